"""What Featherstone's articulated-body algorithm does at one link.

A body's acceleration is its *drift*, which it has while no joint accelerates, plus a *change* that
is linear in the joints' accelerations. Drifts are found first and counted as forces, so the inward
and outward passes solve for the changes alone.
"""

from typing import Any

import treadle as td
from treadle.sim._contact import JointResponse
from treadle.sim._kinds import JOINT_PRISMATIC, JOINT_REVOLUTE
from treadle.sim._kinematics import Coordinates, Frame
from treadle.sim._parameters import Controls, Parameters
from treadle.sim._spatial import Response, motion_at, plus_cross, symmetric
from treadle.sim._tree import Link


@td.func
def has_one_freedom(link: Link) -> Any:
    return (link.kind == JOINT_REVOLUTE) | (link.kind == JOINT_PRISMATIC)


@td.func
def drift_of(
    link: Link, frame: Frame, qd: float, parent_spin: td.vec3, parent_drift: td.spatial_vector
) -> Any:
    relative = frame.freedom * qd
    drift = td.spatial_vector()
    if link.parent_moves:
        drift = motion_at(parent_drift, frame.offset)
        # The centripetal and Coriolis accelerations.
        sweep = plus_cross(2.0 * relative[3:], parent_spin, frame.offset)
        drift[3:] = plus_cross(drift[3:], parent_spin, sweep)
    if link.kind == JOINT_REVOLUTE:
        drift[:3] = plus_cross(drift[:3], parent_spin, relative[:3])
        drift[3:] = plus_cross(drift[3:], relative[:3], relative[3:])
    return drift


@td.func
def newton_euler(
    model: Parameters,
    link: Link,
    frame: Frame,
    drift: td.spatial_vector,
    applied: td.spatial_vector,
    gravity: td.vec3,
) -> Any:
    """The response of one body by itself."""
    axes, spin = td.quat_to_matrix(frame.rotation), frame.velocity[:3]
    mass = model.body_mass[link.body]
    moment = symmetric(axes * symmetric(model.body_inertia[link.body]) * td.transpose(axes))
    body = Response()
    body.inertia[:3, :3] = moment
    body.inertia[3:, 3:] = td.diag(td.vec3(mass))
    body.force[:3] = plus_cross(applied[:3] - moment * drift[:3], moment * spin, spin)
    body.force[3:] = applied[3:] + mass * (gravity - drift[3:])
    return body


@td.func
def driven_joint(
    model: Parameters, controls: Controls, link: Link, coordinates: Coordinates, dt: float
) -> Any:
    """The response of a joint by itself. Its springs and dampers act at the end of the step."""
    dof, q, qd = link.qd, coordinates.q[0], coordinates.qd[0]
    ke, kd = model.joint_target_ke[dof], model.joint_target_kd[dof]
    slope = model.joint_damping[dof] + kd + dt * ke
    drive = ke * (controls.joint_target[dof] - q) + kd * controls.joint_target_qd[dof]
    return JointResponse(
        model.joint_armature[dof] + dt * slope, controls.joint_act[dof] + drive - slope * qd
    )


@td.struct
class Yield:
    """A joint's acceleration is `free - dot(recoil, a)`, when its parent carries it along at a."""

    free: float
    recoil: td.spatial_vector


@td.func
def through_joint(subtree: Response, joint: JointResponse, freedom: td.spatial_vector) -> Any:
    """How a joint yields, and the response of its subtree as the parent feels it."""
    reaction = symmetric(subtree.inertia) * freedom
    inertia = joint.inertia + td.dot(freedom, reaction)
    # A joint that has nothing to move keeps its speed.
    mobility = td.where(inertia > 0.0, 1.0 / inertia, 0.0)
    free = mobility * (joint.force + td.dot(freedom, subtree.force))
    recoil = mobility * reaction
    felt = Response(subtree.inertia - td.outer(reaction, recoil), subtree.force - reaction * free)
    return Yield(free, recoil), felt
