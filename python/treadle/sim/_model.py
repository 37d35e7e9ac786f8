"""The description of a simulated world, on a device."""

from typing import Any

from treadle._arrays.array import array
from treadle._arrays.creation import clone, zeros_like
from treadle._device import Device
from treadle.sim._kinematics import eval_fk
from treadle.sim._mesh import Mesh
from treadle.sim._particle_model import ParticleModel
from treadle.sim._poses import Numbers, as_numbers
from treadle.sim._state import Control, State
from treadle.sim._tree import Tree


class Model(ParticleModel):
    """Bodies, joints, shapes and particles on one device. `ModelBuilder.finalize` makes one.

    Units are metres, kilograms, seconds and radians. Float arrays may be changed in place, or
    given `requires_grad = True`, at any time. Integer arrays are the structure, and are read-only.

    Attributes:
        device: Where the arrays are.
        requires_grad: Whether states and controls have gradients unless told otherwise.
        num_envs: The number of copies that `add_builder` made, or 1.
        body_count, joint_count, shape_count, articulation_count: How many there are of each.
        joint_coord_count, joint_dof_count: The lengths of `joint_q` and `joint_qd`.
        up_vector: The unit normal of the ground.
        ground: Whether the plane through the origin is solid. Writable; True at first.
        joint_attach_ke, joint_attach_kd: No effect, as joints never stretch.
        body_q, body_qd: The bodies' poses and velocities when the model was made, as in `State`.
        body_mass, body_com: Each body's mass, and the centre of that in the body's frame.
        body_inertia: The inertia about the centre of mass, in the body's axes.
        joint_type: `JOINT_FIXED`, `JOINT_REVOLUTE`, `JOINT_PRISMATIC` or `JOINT_FREE`.
        joint_parent, joint_child: Bodies; the parent -1 is the world. Each body is the child of
            one joint, which comes before the joints that hang from it.
        joint_X_p, joint_X_c: The joint's frame in the parent and in the child, so that
            `child = parent * X_p * motion(q) * inverse(X_c)`.
        joint_axis: The unit axis, in the joint's frame.
        joint_q, joint_qd: The initial coordinates and velocities. A revolute or prismatic joint
            has one of each. A free joint has the 7 numbers of a transform, and as its 6
            velocities the child's `body_qd`.
        joint_q_start, joint_qd_start: Where each joint's numbers start, and last, their count.
        articulation_start: The first joint of each independent group, and last, the joint count.
        joint_armature: Inertia added to a degree of freedom. This and the `joint_` arrays below
            are laid out as `joint_qd`.
        joint_damping: The passive force against each unit of velocity.
        joint_limit_lower, joint_limit_upper: The range, infinite where there is no limit.
        joint_limit_ke, joint_limit_kd: The stiffness and damping outside that range.
        joint_target_ke, joint_target_kd: The stiffness and damping of the drive.
        joint_act, joint_target, joint_target_qd: The default `Control`.
        shape_body, shape_transform: Each shape's body (-1 is the world) and its pose in that.
        shape_type: `GEO_SPHERE`, `GEO_BOX`, `GEO_CAPSULE`, `GEO_CYLINDER` or `GEO_MESH`.
        shape_size: A sphere's (radius, 0, 0); a box's half extents; (radius, half height, 0) for a
            capsule or cylinder, which lies along its Y; a mesh's scale.
        shape_ke, shape_kd: The stiffness and damping of contact.
        shape_mu, shape_kf: The coefficient of friction, which acts unless `shape_kf` is 0.
        body_name, joint_name, shape_mesh, shape_visible, shape_collides, shape_color: Lists on
            the host.
    """

    body_q: array
    body_qd: array
    body_mass: array
    body_com: array
    body_inertia: array
    body_name: list[str]

    joint_type: array
    joint_parent: array
    joint_child: array
    joint_X_p: array
    joint_X_c: array
    joint_axis: array
    joint_q_start: array
    joint_qd_start: array
    joint_name: list[str]
    articulation_start: array

    joint_q: array
    joint_qd: array
    joint_armature: array
    joint_damping: array
    joint_limit_lower: array
    joint_limit_upper: array
    joint_limit_ke: array
    joint_limit_kd: array
    joint_target_ke: array
    joint_target_kd: array
    joint_act: array
    joint_target: array
    joint_target_qd: array

    shape_body: array
    shape_transform: array
    shape_type: array
    shape_size: array
    shape_ke: array
    shape_kd: array
    shape_kf: array
    shape_mu: array
    shape_mesh: list[Mesh | None]
    shape_visible: list[bool]
    shape_collides: list[bool]
    shape_color: list[Numbers | None]

    num_envs: int
    body_count: int
    joint_count: int
    joint_coord_count: int
    joint_dof_count: int
    articulation_count: int
    shape_count: int

    _tree: Tree

    def __init__(self, device: Device, up_vector: Numbers, requires_grad: bool) -> None:
        self.device = device
        self.up_vector = up_vector
        self.requires_grad = requires_grad
        self.ground = True
        self.joint_attach_ke = 0.0
        self.joint_attach_kd = 0.0

    @property
    def gravity(self) -> Numbers:
        """The acceleration of free fall, as 3 numbers. Writable."""
        return self._gravity

    @gravity.setter
    def gravity(self, acceleration: Any) -> None:
        self._gravity = as_numbers(acceleration, 3, "gravity")

    def state(self, requires_grad: bool | None = None) -> State:
        """A new state at `joint_q`, `joint_qd` and the particles' start, with no forces."""
        grad = self.requires_grad if requires_grad is None else requires_grad
        state = State(
            joint_q=clone(self.joint_q, requires_grad=grad),
            joint_qd=clone(self.joint_qd, requires_grad=grad),
            body_q=zeros_like(self.body_q, requires_grad=grad),
            body_qd=zeros_like(self.body_qd, requires_grad=grad),
            body_f=zeros_like(self.body_qd, requires_grad=grad),
            particle_q=clone(self.particle_q, requires_grad=grad),
            particle_qd=clone(self.particle_qd, requires_grad=grad),
            particle_f=zeros_like(self.particle_qd, requires_grad=grad),
        )
        eval_fk(self, self.joint_q, self.joint_qd, None, state)
        return state

    def control(self, requires_grad: bool | None = None) -> Control:
        """A new control with copies of `joint_act`, `joint_target` and `joint_target_qd`."""
        grad = self.requires_grad if requires_grad is None else requires_grad
        return Control(
            joint_act=clone(self.joint_act, requires_grad=grad),
            joint_target=clone(self.joint_target, requires_grad=grad),
            joint_target_qd=clone(self.joint_target_qd, requires_grad=grad),
        )
