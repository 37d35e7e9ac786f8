"""The six degrees of freedom of a floating base.

A *rigid* base has no moving joints on it. It turns about the centre of mass of all that is welded
to it, and its spin is integrated by Kahan's method, which keeps its energy from drifting.
"""

from typing import Any

import treadle as td
from treadle.sim._kinematics import Coordinates, Frame, Mount
from treadle.sim._parameters import Controls, Parameters
from treadle.sim._spatial import (
    Response,
    force_from,
    inertia_from,
    inverse_of_inertia,
    symmetric,
)
from treadle.sim._tree import Link


@td.func
def centre_of_mass(inertia: td.spatial_matrix) -> Any:
    """Of a rigid body, from the point that its inertia is taken about."""
    mass = inertia[3, 3]
    return (
        td.vec3(-inertia[1, 5], inertia[0, 5], -inertia[0, 4]) / mass if mass > 0.0 else td.vec3()
    )


@td.func
def free_acceleration(
    model: Parameters,
    controls: Controls,
    link: Link,
    frame: Frame,
    own: Response,
    whole: Response,
    dt: float,
) -> Any:
    """Solves `whole.inertia * a = whole.force`. `own` is the part of that which is not contact."""
    inertia, force = symmetric(whole.inertia), whole.force
    for k in range(6):
        dof = link.qd + k
        damping = model.joint_damping[dof]
        inertia[k, k] += model.joint_armature[dof] + dt * damping
        force[k] += controls.joint_act[dof] - damping * frame.velocity[k]

    if link.is_rigid:
        spin, centre = frame.velocity[:3], centre_of_mass(own.inertia)
        # The step turns the body about that centre exactly, so the turn needs no force.
        centripetal = td.cross(spin, td.cross(spin, centre)) * own.inertia[3, 3]
        force += force_from(td.spatial_vector(td.vec3(), centripetal), centre)
        # The gyroscopic torque is taken halfway through the step, by its derivative.
        moment = inertia_from(own.inertia, -centre)[:3, :3]
        inertia[:3, :3] += (td.skew(spin) * moment - td.skew(moment * spin)) * (0.5 * dt)

    # Eliminating the linear acceleration leaves three equations for the angular one.
    coupling = inertia[:3, 3:]
    mobility = symmetric(inverse_of_inertia(inertia[3:, 3:]))
    lever = coupling * mobility
    turning = inertia[:3, :3] - lever * td.transpose(coupling)
    angular = inverse_of_inertia(turning) * (force[:3] - lever * force[3:])
    return td.spatial_vector(angular, mobility * (force[3:] - angular * coupling))


@td.func
def rotation_by(angles: td.vec3) -> Any:
    """The exponential map, to the fourth order, in a form that is smooth at zero."""
    return td.normalize(td.quat(angles * (0.5 + td.length_sq(angles) / 24.0), 1.0))


@td.func
def displacement(turn: td.quat, point: td.vec3) -> Any:
    """How far a turn moves a point. Subtracting the two places would lose a small turn's digits."""
    tangent = td.cross(turn[:3], point)
    return 2.0 * (turn.w * tangent + td.cross(turn[:3], tangent))


@td.func
def advance_free_joint(
    link: Link,
    mount: Mount,
    frame: Frame,
    own: Response,
    coordinates: Coordinates,
    acceleration: td.spatial_vector,
    dt: float,
) -> Any:
    velocity = coordinates.qd + dt * acceleration
    spin = velocity[:3]
    turn = rotation_by(spin * dt)

    # The pivot goes straight on, and the body turns about it.
    pivot = centre_of_mass(own.inertia) if link.is_rigid else td.vec3()
    pivot_velocity = velocity[3:] + td.cross(spin, pivot)
    velocity[3:] = pivot_velocity - td.cross(spin, pivot + displacement(turn, pivot))
    arm = pivot + td.quat_rotate(frame.rotation, frame.com - mount.in_child.p)
    travel = dt * pivot_velocity - displacement(turn, arm)

    axes = mount.in_parent.q
    position = coordinates.q.p + td.quat_rotate_inv(axes, travel)
    rotation = td.quat(td.quat_rotate_inv(axes, turn[:3]), turn.w) * coordinates.q.q
    return Coordinates(td.transform(position, td.normalize(rotation)), velocity)
