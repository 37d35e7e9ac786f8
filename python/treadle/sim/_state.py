"""What changes as a model moves, and what steers it."""

from dataclasses import dataclass

from treadle._arrays.array import array


@dataclass(eq=False, repr=False)
class State:
    """A model at one moment. `Model.state` makes one.

    A step reads the joint coordinates and derives the bodies' poses, so to move a body, change
    `joint_q`. A step never writes the forces: they act until `clear_forces`.

    Attributes:
        joint_q: Joint coordinates, laid out as `Model.joint_q`.
        joint_qd: Joint velocities, laid out as `Model.joint_qd`.
        body_q: Each body's transform in the world.
        body_qd: Each body's angular velocity, then the velocity of its centre of mass, in world
            axes.
        body_f: The external torque on each body, then the force at its centre of mass, in world
            axes.
        particle_q: The particles' positions.
        particle_qd: Their velocities.
        particle_f: The external forces on them.
    """

    joint_q: array
    joint_qd: array
    body_q: array
    body_qd: array
    body_f: array
    particle_q: array
    particle_qd: array
    particle_f: array

    @property
    def requires_grad(self) -> bool:
        """Whether the coordinates have gradients."""
        return self.joint_q.requires_grad or self.particle_q.requires_grad

    @property
    def body_count(self) -> int:
        """The number of bodies."""
        return self.body_q.size

    @property
    def particle_count(self) -> int:
        """The number of particles."""
        return self.particle_q.size

    def clear_forces(self) -> None:
        """Sets the external forces to zero."""
        for forces in (self.body_f, self.particle_f):
            if forces.size:
                forces.zero_()


@dataclass(eq=False, repr=False)
class Control:
    """What drives the joints during a step. `Model.control` makes one.

    Each array has a number for each degree of freedom, laid out as `Model.joint_qd`.

    Attributes:
        joint_act: A force or torque.
        joint_target: The coordinate that `Model.joint_target_ke` pulls toward.
        joint_target_qd: The velocity that `Model.joint_target_kd` pulls toward.
    """

    joint_act: array
    joint_target: array
    joint_target_qd: array
