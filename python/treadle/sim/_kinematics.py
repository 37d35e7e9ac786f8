"""From joint coordinates to the poses and velocities of bodies."""

from typing import TYPE_CHECKING, Any

import treadle as td
from treadle.sim._kinds import JOINT_FIXED, JOINT_FREE, JOINT_PRISMATIC, JOINT_REVOLUTE
from treadle.sim._parameters import Parameters, view_as
from treadle.sim._spatial import motion_at, sin_and_cos
from treadle.sim._state import State
from treadle.sim._tree import BLOCK_SIZE, Link, Tables

if TYPE_CHECKING:
    from treadle.sim._model import Model


@td.struct
class Coordinates(td.Struct):
    """A joint's position and velocity. A revolute or prismatic one has only the first of each."""

    q: td.transform
    qd: td.spatial_vector


@td.func
def read_coordinates(link: Link, joint_q: td.array[float], joint_qd: td.array[float]) -> Any:
    coordinates = Coordinates()
    if link.kind == JOINT_FREE:
        for k in range(7):
            coordinates.q[k] = joint_q[link.q + k]
        for k in range(6):
            coordinates.qd[k] = joint_qd[link.qd + k]
    elif link.kind != JOINT_FIXED:
        coordinates.q[0] = joint_q[link.q]
        coordinates.qd[0] = joint_qd[link.qd]
    return coordinates


@td.func
def write_coordinates(
    link: Link, coordinates: Coordinates, joint_q: td.array[float], joint_qd: td.array[float]
) -> None:
    if link.kind == JOINT_FREE:
        for k in range(7):
            joint_q[link.q + k] = coordinates.q[k]
        for k in range(6):
            joint_qd[link.qd + k] = coordinates.qd[k]
    elif link.kind != JOINT_FIXED:
        joint_q[link.q] = coordinates.q[0]
        joint_qd[link.qd] = coordinates.qd[0]


@td.struct
class Mount(td.Struct):
    """How a body is joined to its parent."""

    in_parent: td.transform
    in_child: td.transform
    axis: td.vec3
    com: td.vec3  # of the body; but its origin if it is welded to the world


@td.func
def read_mount(model: Parameters, link: Link) -> Any:
    return Mount(
        model.joint_X_p[link.joint],
        model.joint_X_c[link.joint],
        model.joint_axis[link.joint] if link.kind != JOINT_FIXED else td.vec3(),
        model.body_com[link.body] if link.moves else td.vec3(),
    )


@td.struct
class Frame:
    """Where a body is and how it moves. Vectors are in world axes, except for `com`."""

    rotation: td.quat
    centre: td.vec3  # where Mount.com is
    com: td.vec3  # the same point, in the body's frame
    velocity: td.spatial_vector
    offset: td.vec3  # from the parent's centre to this one
    freedom: td.spatial_vector  # the velocity that a unit of qd gives the body


@td.func
def world_frame() -> Any:
    frame = Frame()
    frame.rotation = td.quat_identity()
    return frame


@td.func
def to_world(frame: Frame, vector: td.vec3) -> Any:
    # A frame turns several vectors, and the compiler shares the matrix among them.
    return td.quat_to_matrix(frame.rotation) * vector


@td.func
def pose_of(frame: Frame) -> Any:
    return td.transform(frame.centre - to_world(frame, frame.com), frame.rotation)


@td.func
def child_frame(link: Link, mount: Mount, parent: Frame, coordinates: Coordinates) -> Any:
    """child = parent * X_p * motion(q) * inverse(X_c), and the rate of that."""
    # In the parent's axes.
    axis = td.quat_rotate(mount.in_parent.q, mount.axis)
    to_joint = mount.in_parent.p - parent.com
    turn = mount.in_parent.q * td.quat_inverse(mount.in_child.q)
    if link.kind == JOINT_REVOLUTE:
        sine, cosine = sin_and_cos(0.5 * coordinates.q[0])
        turn = cosine * turn + sine * (td.quat(axis, 0.0) * turn)
    elif link.kind == JOINT_PRISMATIC:
        to_joint += axis * coordinates.q[0]
    elif link.kind == JOINT_FREE:
        to_joint += td.quat_rotate(mount.in_parent.q, coordinates.q.p)
        turn = mount.in_parent.q * td.normalize(coordinates.q.q) * td.quat_inverse(mount.in_child.q)

    # In the world's.
    child = Frame()
    child.rotation = parent.rotation * turn
    child.com = mount.com
    from_joint = to_world(child, child.com - mount.in_child.p)
    child.offset = to_world(parent, to_joint) + from_joint
    child.centre = parent.centre + child.offset
    axis = to_world(parent, axis)

    if link.kind == JOINT_REVOLUTE:
        child.freedom = td.spatial_vector(axis, td.cross(axis, from_joint))
    elif link.kind == JOINT_PRISMATIC:
        child.freedom = td.spatial_vector(td.vec3(), axis)
    relative = coordinates.qd if link.kind == JOINT_FREE else child.freedom * coordinates.qd[0]
    child.velocity = motion_at(parent.velocity, child.offset) + relative
    return child


@td.kernel
def place_bodies(
    model: Parameters,
    tables: Tables,
    joint_q: td.array[float],
    joint_qd: td.array[float],
    mask: td.array[Any],
    state_q: td.array[float],
    state_qd: td.array[float],
    body_q: td.array[td.transform],
    body_qd: td.array[td.spatial_vector],
) -> None:
    articulation = td.tid()
    if mask and not mask[articulation]:
        return
    for joint in range(tables.first_links[articulation], tables.first_links[articulation + 1]):
        link = tables.links[joint]
        parent = world_frame()
        if link.parent >= 0:
            body = tables.links[link.parent].body
            parent.rotation = body_q[body].q
            parent.com = model.body_com[body]
            parent.centre = body_q[body].p + to_world(parent, parent.com)
            parent.velocity = body_qd[body]
        coordinates = read_coordinates(link, joint_q, joint_qd)
        frame = child_frame(link, read_mount(model, link), parent, coordinates)
        write_coordinates(link, coordinates, state_q, state_qd)
        body_q[link.body] = pose_of(frame)
        body_qd[link.body] = frame.velocity


place_all_bodies = td.overload(place_bodies, {"mask": td.array[td.bool]})


def check_length(given: Any, wanted: int, name: str, field: str = "") -> None:
    length = given._shape[0] if isinstance(given, td.array) else len(given)  # `len` is slower
    if length != wanted:
        raise ValueError(f"{name}{field} has {length} elements, but the model needs {wanted}")


def check_state(name: str, model: "Model", state: State) -> None:
    check_length(state.joint_q, model.joint_coord_count, name, ".joint_q")
    check_length(state.joint_qd, model.joint_dof_count, name, ".joint_qd")
    check_length(state.body_q, model.body_count, name, ".body_q")
    check_length(state.body_qd, model.body_count, name, ".body_qd")


def eval_fk(model: "Model", joint_q: Any, joint_qd: Any, mask: Any, state: State) -> None:
    """Puts a state at the given joint coordinates, and derives its `body_q` and `body_qd`.

    Args:
        joint_q, joint_qd: Arrays laid out as the model's. They may be the state's own.
        mask: None, or an array with a bool or an integer for each articulation. Those for which it
            is zero are left as they are.
    """
    tree = model._tree
    check_length(joint_q, model.joint_coord_count, "joint_q")
    check_length(joint_qd, model.joint_dof_count, "joint_qd")
    check_state("state", model, state)
    if mask is not None:
        check_length(mask, tree.articulations, "mask")
    if tree.articulations:
        td.launch(
            place_all_bodies if mask is None else place_bodies,
            tree.articulations,
            (view_as(Parameters, model), tree.tables, joint_q, joint_qd, mask),
            (state.joint_q, state.joint_qd, state.body_q, state.body_qd),
            block_dim=BLOCK_SIZE,
        )
