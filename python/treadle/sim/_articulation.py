"""What Featherstone's articulated-body algorithm does at one link.

A body's acceleration is its *drift*, which it has while no joint accelerates, plus a *change* that
is linear in the joints' accelerations. Drifts are found first and counted as forces, so the inward
and outward passes solve for the changes alone.
"""

from typing import Any

import treadle as td
from treadle.sim._contact import JointResponse
from treadle.sim._kinds import JOINT_PRISMATIC, JOINT_REVOLUTE
from treadle.sim._kinematics import Coordinates, Frame, Mount, read_coordinates, read_mount
from treadle.sim._parameters import Controls, Parameters
from treadle.sim._spatial import Response, motion_at, plus_cross, symmetric
from treadle.sim._tree import Link


@td.func
def has_one_freedom(link: Link) -> Any:
    return (link.kind == JOINT_REVOLUTE) | (link.kind == JOINT_PRISMATIC)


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
class Given:
    """What a step reads about one link."""

    coordinates: Coordinates
    mount: Mount
    mass: float
    inertia: td.mat33
    applied: td.spatial_vector
    limits: td.vec2
    drive: JointResponse


@td.func
def read_given(
    model: Parameters,
    controls: Controls,
    link: Link,
    joint_q: td.array[float],
    joint_qd: td.array[float],
    body_f: td.array[td.spatial_vector],
    dt: float,
) -> Any:
    given = Given()
    given.coordinates = read_coordinates(link, joint_q, joint_qd)
    given.mount = read_mount(model, link)
    if link.moves:
        given.mass = model.body_mass[link.body]
        given.inertia = symmetric(model.body_inertia[link.body])
        given.applied = body_f[link.body]
    if has_one_freedom(link):
        given.limits = td.vec2(model.joint_limit_lower[link.qd], model.joint_limit_upper[link.qd])
        given.drive = driven_joint(model, controls, link, given.coordinates, dt)
    return given


@td.func
def drift_of(frame: Frame, qd: float, parent_spin: td.vec3, parent_drift: td.spatial_vector) -> Any:
    """The parent's drift, with the Coriolis and centripetal accelerations."""
    relative = frame.freedom * qd
    drift = motion_at(parent_drift, frame.offset)
    sweep = plus_cross(2.0 * relative[3:], parent_spin, frame.offset)
    return td.spatial_vector(
        plus_cross(drift[:3], parent_spin, relative[:3]),
        plus_cross(plus_cross(drift[3:], parent_spin, sweep), relative[:3], relative[3:]),
    )


@td.func
def newton_euler(given: Given, frame: Frame, drift: td.spatial_vector, gravity: td.vec3) -> Any:
    """The response of one body by itself."""
    axes, spin = td.quat_to_matrix(frame.rotation), frame.velocity[:3]
    moment = symmetric(axes * symmetric(given.inertia) * td.transpose(axes))
    body = Response()
    body.inertia[:3, :3] = moment
    body.inertia[3:, 3:] = td.diag(td.vec3(given.mass))
    body.force[:3] = plus_cross(given.applied[:3] - moment * drift[:3], moment * spin, spin)
    body.force[3:] = given.applied[3:] + given.mass * (gravity - drift[3:])
    return body


@td.struct
class Yield(td.Struct):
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
