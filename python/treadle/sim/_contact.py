"""Stops that only push: the ground, and the limits of joints.

A stop is a spring and a damper, felt at the *end* of the step. Its force is then linear in the
unknown acceleration, and acts as an extra inertia, which makes it stable however stiff it is.
Which stops push depends on the answer, so each function here takes a guess at that.
"""

from typing import Any

import treadle as td
from treadle.sim._kinds import GEO_BOX, GEO_CAPSULE, GEO_CYLINDER, GEO_SPHERE
from treadle.sim._kinematics import Coordinates, Frame, to_world
from treadle.sim._parameters import Parameters
from treadle.sim._spatial import Response, joined, motion_at
from treadle.sim._tree import Link, Tables

# Below this speed, in metres a second, friction is proportional to the speed.
CREEP_SPEED = 1e-4
# A cylinder that leans by less, in radians, has no lowest point worth following.
UPRIGHT = 1e-3
# The relative change in friction from one guess to the next at which it counts as settled.
FRICTION_TOLERANCE = 1e-3


@td.struct
class Pressing(td.Struct):
    """A summary of the stops that push, by which two guesses are compared."""

    which: int  # a hash
    grip: float  # the sum of the contacts' friction for each unit of speed


@td.func
def noting(pressing: Pressing, stop: int, grip: float) -> Any:
    return Pressing((pressing.which + stop + 1) * 0x9E3779B1, pressing.grip + grip)


@td.func
def is_settled(now: Pressing, before: Pressing) -> Any:
    is_steady = abs(now.grip - before.grip) <= FRICTION_TOLERANCE * now.grip
    return now.which == before.which and is_steady


@td.func
def stop_force(depth: float, ke: float, kd: float, dt: float) -> Any:
    """`rest` and `slope`, such that the force is rest - slope * v, at a speed v out of the stop.

    The damper feels only the part of the step's travel that is inside. So the force has no jump
    at the surface, which a gradient could not see.
    """
    return ke * depth + kd * min(depth, 0.0) / dt, kd + ke * dt


@td.struct
class JointResponse(td.Struct):
    """As a Response, for one coordinate."""

    inertia: float
    force: float


@td.func
def with_limits(
    joint: JointResponse,
    pressing: Pressing,
    model: Parameters,
    link: Link,
    coordinates: Coordinates,
    limits: td.vec2,
    guess: float,
    dt: float,
) -> Any:
    """Adds a limit that pushes if the joint accelerates at `guess`."""
    q, qd = coordinates.q[0], coordinates.qd[0]
    lower, upper = limits[0], limits[1]
    final_qd = qd + dt * guess
    final_q = q + dt * final_qd
    if final_q < lower or final_q > upper:
        is_low = final_q < lower
        outward = td.where(is_low, 1.0, -1.0)
        depth = td.where(is_low, lower - q, q - upper)
        ke, kd = model.joint_limit_ke[link.qd], model.joint_limit_kd[link.qd]
        rest, slope = stop_force(depth, ke, kd, dt)
        if rest > slope * outward * final_qd:
            joint.inertia += dt * slope
            joint.force += outward * rest - slope * qd
            pressing = noting(pressing, 2 * link.qd + int(is_low), 0.0)
    return joint, pressing


@td.func
def point_count(kind: int) -> Any:
    return 1 if kind == GEO_SPHERE else 2 if kind == GEO_CAPSULE else 8


@td.func
def surface_point(kind: int, size: td.vec3, down: td.vec3, index: int) -> Any:
    """One of the points at which a shape can meet the ground. Both vectors are in its frame."""
    end = td.where(index & 1, 1.0, -1.0)
    if kind == GEO_BOX:
        corner = td.vec3(td.where(index & 2, 1.0, -1.0), end, td.where(index & 4, 1.0, -1.0))
        return td.cw_mul(size, corner)
    if kind == GEO_CYLINDER:
        # Four points on each rim. One of them is its lowest, so that the cylinder rolls smoothly.
        spoke = td.vec2(down.x, down.z)
        spoke = td.normalize(spoke) if td.length(spoke) > UPRIGHT else td.vec2(1.0, 0.0)
        spoke = td.where(index & 2, td.vec2(-spoke.y, spoke.x), spoke)
        spoke *= td.where(index & 4, size.x, -size.x)
        return td.vec3(spoke.x, end * size.y, spoke.y)
    return down * size.x + td.vec3(0.0, end * size.y if kind == GEO_CAPSULE else 0.0, 0.0)


@td.func
def with_ground(
    body: Response,
    pressing: Pressing,
    model: Parameters,
    tables: Tables,
    link: Link,
    frame: Frame,
    guess: td.spatial_vector,
    is_solved: bool,
    up: td.vec3,
    dt: float,
) -> Any:
    """Adds the contacts that push if the body accelerates at `guess`.

    Until a guess `is_solved` for, it overstates an impact, so friction counts only the spring.
    """
    final_velocity = frame.velocity + dt * guess
    height = td.dot(frame.centre, up)
    for entry in range(tables.first_shapes[link.joint], tables.first_shapes[link.joint + 1]):
        shape = tables.shapes[entry]
        kind, size = model.shape_type[shape], model.shape_size[shape]
        placement = model.shape_transform[shape]
        middle = to_world(frame, placement.p - frame.com)
        rise = td.dot(middle + dt * motion_at(final_velocity, middle)[3:], up)
        reach = (size.x + size.y + size.z) * (1.0 + dt * td.length(final_velocity[:3]))
        axes = td.quat_to_matrix(frame.rotation * placement.q)
        for index in range(point_count(kind) if height + rise < reach else 0):
            point = middle + axes * surface_point(kind, size, -up * axes, index)
            depth = -(height + td.dot(point, up))
            rest, slope = stop_force(depth, model.shape_ke[shape], model.shape_kd[shape], dt)
            velocity = motion_at(final_velocity, point)[3:]
            push = rest - slope * td.dot(velocity, up)
            if push > 0.0 and depth > dt * td.dot(velocity, up):
                # Coulomb's friction, as the viscosity that gives it at the guessed speed.
                slip = max(td.length(velocity - up * td.dot(velocity, up)), CREEP_SPEED)
                mu = model.shape_mu[shape] if model.shape_kf[shape] > 0.0 else 0.0
                grip = mu * (push if is_solved else min(push, max(rest, 0.0))) / slip
                drag = td.outer(up, up) * (slope - grip) + td.diag(td.vec3(grip))
                contact = Response()
                contact.inertia[3:, 3:] = drag * dt
                contact.force[3:] = up * rest - drag * motion_at(frame.velocity, point)[3:]
                body = joined(body, contact, point)
                pressing = noting(pressing, 8 * shape + index, grip)
    return body, pressing
