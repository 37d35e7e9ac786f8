"""The kernel that steps articulations, one to a thread.

One source has two forms. For a Pattern, the loops over links are unrolled and each link's `Work`
is in local variables. Otherwise they are loops, and it is in an array.
"""

import functools
from typing import Any

import treadle as td
from treadle.sim._articulation import (
    Given,
    Yield,
    drift_of,
    has_one_freedom,
    newton_euler,
    read_given,
    through_joint,
)
from treadle.sim._contact import JointResponse, Pressing, is_settled, with_ground, with_limits
from treadle.sim._free_joint import advance_free_joint, free_acceleration
from treadle.sim._kinds import JOINT_FREE
from treadle.sim._kinematics import (
    Frame,
    child_frame,
    pose_of,
    world_frame,
    write_coordinates,
)
from treadle.sim._parameters import Controls, Parameters
from treadle.sim._spatial import Response, joined, motion_at
from treadle.sim._tree import MAX_UNROLLED, Pattern, Tables, looped_walk, unrolled_walk

# The most guesses at which stops push. A step with none needs one, and most others two or three.
MAX_GUESSES = 12


@td.struct
class Work:
    """What a step knows about one link."""

    given: Given
    frame: Frame
    drift: td.spatial_vector
    body: Response  # by itself
    subtree: Response  # the body, its contacts, and all that hangs from it
    joint: JointResponse  # the drive and the limits
    gives: Yield
    qdd: float
    change: td.spatial_vector  # the body's acceleration, less its drift


@functools.cache
def step_kernel(pattern: Pattern | None, has_contact: bool) -> td.Kernel:
    walk = unrolled_walk(pattern) if pattern else looped_walk()
    local_work: Any = (Work(),) * len(pattern.links) if pattern else ()

    def step(
        model: Parameters,
        tables: Tables,
        controls: Controls,
        gravity: td.vec3,
        up: td.vec3,
        dt: float,
        joint_q: td.array[float],
        joint_qd: td.array[float],
        body_f: td.array[td.spatial_vector],
        next_q: td.array[float],
        next_qd: td.array[float],
        body_q: td.array[td.transform],
        body_qd: td.array[td.spatial_vector],
        workspace: td.array[Work],
    ) -> None:
        thread = td.tid()
        start, stop = walk.span(tables, thread)
        if local_work:  # noqa: SIM108 (a second assignment makes variables of the tuple's items)
            work = local_work
        else:
            work = workspace

        # Reading everything first lets a GPU wait for its memory only once.
        for i in range(start, stop):
            link = walk.link(tables, thread, i)
            work[i].given = read_given(model, controls, link, joint_q, joint_qd, body_f, dt)

        # Outward: where each body is, and how it would respond by itself.
        for i in range(start, stop):
            link, given = walk.link(tables, thread, i), work[i].given
            parent, drift = world_frame(), td.spatial_vector()
            if walk.parent(tables, i) >= 0:
                parent = work[walk.parent(tables, i)].frame
                drift = work[walk.parent(tables, i)].drift
            frame = child_frame(link, given.mount, parent, given.coordinates)
            drift = drift_of(frame, given.coordinates.qd[0], parent.velocity[:3], drift)
            work[i].frame, work[i].drift = frame, drift
            work[i].qdd, work[i].change = 0.0, td.spatial_vector()
            if link.moves:
                work[i].body = newton_euler(given, frame, drift, gravity)

        # A rigid free body is gathered into its base.
        for i in reversed(range(start, stop)):
            link = walk.link(tables, thread, i)
            if link.is_rigid and link.parent_moves:
                whole = work[walk.parent(tables, i)].body
                whole = joined(whole, work[i].body, work[i].frame.offset)
                work[walk.parent(tables, i)].body, work[i].body = whole, Response()

        before = Pressing()
        for guess in range(MAX_GUESSES):
            # The stops that push, if the accelerations are as last found.
            pressing = Pressing()
            for i in range(start, stop):
                link = walk.link(tables, thread, i)
                if has_one_freedom(link):
                    given = work[i].given
                    work[i].joint, pressing = with_limits(
                        given.drive, pressing, model, link,
                        given.coordinates, given.limits, work[i].qdd, dt,
                    )  # fmt: skip
                if link.moves:
                    body = work[i].body
                    if has_contact and link.has_shapes:
                        body, pressing = with_ground(
                            body, pressing, model, tables, link,
                            work[i].frame, work[i].change, guess > 0, up, dt,
                        )  # fmt: skip
                    work[i].subtree = body
            if guess > int(pressing.grip > 0.0) and is_settled(pressing, before):
                break
            before = pressing

            # Inward: each subtree's response passes through its joint to the parent.
            for i in reversed(range(start, stop)):
                link = walk.link(tables, thread, i)
                if link.moves:
                    felt = work[i].subtree
                    if has_one_freedom(link):
                        freedom = work[i].frame.freedom
                        work[i].gives, felt = through_joint(felt, work[i].joint, freedom)
                    if link.parent_moves:
                        whole = work[walk.parent(tables, i)].subtree
                        whole = joined(whole, felt, work[i].frame.offset)
                        work[walk.parent(tables, i)].subtree = whole

            # Outward: each joint yields to its parent's acceleration.
            for i in range(start, stop):
                link = walk.link(tables, thread, i)
                change = td.spatial_vector()
                if link.parent_moves:
                    change = motion_at(work[walk.parent(tables, i)].change, work[i].frame.offset)
                if has_one_freedom(link):
                    qdd = work[i].gives.free - td.dot(work[i].gives.recoil, change)
                    work[i].qdd = qdd
                    change += work[i].frame.freedom * qdd
                elif link.kind == JOINT_FREE:
                    change = free_acceleration(
                        model, controls, link, work[i].frame, work[i].body, work[i].subtree, dt
                    )
                work[i].change = change

        # Outward: velocities advance, then coordinates, and the bodies follow.
        for i in range(start, stop):
            link = walk.link(tables, thread, i)
            coordinates, mount = work[i].given.coordinates, work[i].given.mount
            if has_one_freedom(link):
                coordinates.qd[0] += dt * work[i].qdd
                coordinates.q[0] += dt * coordinates.qd[0]
            elif link.kind == JOINT_FREE:
                coordinates = advance_free_joint(
                    link, mount, work[i].frame, work[i].body, coordinates, work[i].change, dt
                )
            if link.moves:
                parent = world_frame()
                if walk.parent(tables, i) >= 0:
                    parent = work[walk.parent(tables, i)].frame
                work[i].frame = child_frame(link, mount, parent, coordinates)
            write_coordinates(link, coordinates, next_q, next_qd)
            body_q[link.body] = pose_of(work[i].frame)
            body_qd[link.body] = work[i].frame.velocity

    # With fast_math the zeros of the world's motion, of sliders and of inertias cost nothing.
    return td.Kernel(step, options={"max_unroll": MAX_UNROLLED, "fast_math": True})
