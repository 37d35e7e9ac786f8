"""A model's joints and shapes, arranged for kernels that give each thread one articulation."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import treadle as td
from treadle.sim._kinds import COORDINATE_COUNTS, GEO_MESH, JOINT_FIXED, JOINT_FREE, VELOCITY_COUNTS

# The most moving joints, and the most joints, that a kernel is unrolled for. They bound the time
# that it takes to compile.
MAX_UNROLLED_MOVING = 8
MAX_UNROLLED = 16

# Threads are few and long, so small blocks spread them over more of a GPU.
BLOCK_SIZE = 32


@td.struct
class Link:
    """A joint and its child."""

    joint: int
    body: int
    q: int  # where the joint's coordinates start
    qd: int  # and its velocities
    kind: int
    parent: int  # the joint of the parent body, or -1 for the world
    moves: int  # 0 if it is welded to the world
    parent_moves: int
    is_rigid: int  # it is part of a free body that has no moving joints
    has_shapes: int  # that can touch the ground


_COLUMNS = ("joint", "body", "q", "qd", "kind", "parent")
_FLAGS = ("moves", "parent_moves", "is_rigid", "has_shapes")


@td.struct
class Tables(td.Struct):
    links: td.array[Link]
    first_links: td.array[int]  # of each articulation, and then their count
    shapes: td.array[int]  # in the order of their links
    first_shapes: td.array[int]  # of each link, and then their count


class Pattern(NamedTuple):
    """The links of the first thread, where all the others have the same."""

    links: tuple[tuple[int, ...], ...]  # the fields of each Link
    strides: tuple[int, ...]  # how far a thread's joint, body, q and qd are from the last one's


class Tree:
    """It is made with the model, from the host's arrays, so that a step reads nothing back.

    Attributes:
        tables: What kernels read.
        pattern: None unless the model repeats one small structure.
        articulations: Their number.
        threads: The repeats of the pattern, or else the articulations.
        can_touch: Whether a shape can touch the ground.
    """

    def __init__(
        self,
        arrays: Mapping[str, Any],
        shape_collides: Sequence[bool],
        environments: int,
        device: td.Device,
    ) -> None:
        links = _links(arrays)
        shapes, first_shapes = _shapes_by_link(arrays, shape_collides, links)
        links["has_shapes"] = np.diff(first_shapes) > 0
        self.tables = Tables(
            td.array(links, Link, device=device),
            *(
                td.array(indices, td.int32, device=device)
                for indices in (arrays["articulation_start"], shapes, first_shapes)
            ),
        )
        self.can_touch = len(shapes) > 0
        self.articulations = len(arrays["articulation_start"]) - 1
        self.pattern = _pattern(links, self.articulations) or _pattern(links, environments)
        self.threads = len(links) // len(self.pattern.links) if self.pattern else self.articulations


def _joint_of(bodies: Any, joint_child: Any) -> Any:
    """The joint whose child each body is. The world, -1, stays so."""
    return np.append(np.argsort(joint_child), [-1])[bodies]


def _links(arrays: Mapping[str, Any]) -> Any:
    kinds = arrays["joint_type"]
    links = np.zeros(len(kinds), [(name, np.int32) for name in (*_COLUMNS, *_FLAGS)])
    links["joint"] = np.arange(len(kinds))
    links["body"] = arrays["joint_child"]
    links["q"] = arrays["joint_q_start"][:-1]
    links["qd"] = arrays["joint_qd_start"][:-1]
    links["kind"] = kinds
    links["parent"] = _joint_of(arrays["joint_parent"], arrays["joint_child"])

    # The entry after the last is the world's, which the parent -1 finds.
    moves, roots = [False] * (len(kinds) + 1), [*range(len(kinds))]
    for joint, (kind, parent) in enumerate(links[["kind", "parent"]].tolist()):
        moves[joint] = kind != JOINT_FIXED or moves[parent]
        roots[joint] = joint if parent < 0 else roots[parent]
    links["moves"] = moves[:-1]
    links["parent_moves"] = np.array(moves)[links["parent"]]
    root = np.array(roots, int)
    is_jointed = np.isin(root, root[(kinds != JOINT_FIXED) & (kinds != JOINT_FREE)])
    links["is_rigid"] = (kinds[root] == JOINT_FREE) & ~is_jointed
    return links


def _shapes_by_link(
    arrays: Mapping[str, Any], collides: Sequence[bool], links: Any
) -> tuple[Any, Any]:
    owners = _joint_of(arrays["shape_body"], links["body"])
    moves = np.append(links["moves"], [0])[owners] != 0
    shapes = np.flatnonzero(np.array(collides, bool) & (arrays["shape_type"] != GEO_MESH) & moves)
    shapes = shapes[np.argsort(owners[shapes], kind="stable")]
    return shapes, np.searchsorted(owners[shapes], np.arange(len(links) + 1))


def _pattern(links: Any, repeats: int) -> Pattern | None:
    """What the links are `repeats` copies of, if that is small."""
    if repeats == 0 or len(links) % repeats or not 0 < len(links) // repeats <= MAX_UNROLLED:
        return None
    copies = links.reshape(repeats, -1).copy()
    copies["has_shapes"] = copies["has_shapes"].any(axis=0)
    first, size = copies[0].copy(), copies.shape[1]
    kinds = first["kind"]
    strides = (
        size,
        size,
        sum(COORDINATE_COUNTS[k] for k in kinds),
        sum(VELOCITY_COUNTS[k] for k in kinds),
    )
    repeat = np.arange(repeats, dtype=np.int32)[:, None]
    for name, stride in zip(_COLUMNS, strides, strict=False):
        copies[name] -= repeat * stride
    copies["parent"] -= np.where(first["parent"] < 0, 0, repeat * size)
    if first["moves"].sum() > MAX_UNROLLED_MOVING or (copies != first).any():
        return None
    return Pattern(tuple(first.tolist()), strides)


class Walk(NamedTuple):
    """How a thread finds its links. These are kernel functions."""

    span: Any  # (tables, thread) -> the start and the stop of a range of indices
    link: Any  # (tables, thread, index) -> a Link
    parent: Any  # (tables, index) -> the index of its parent, or -1


def looped_walk() -> Walk:
    """Indices are those of joints, and are read from the tables."""

    @td.func
    def span(tables: Tables, thread: int) -> Any:
        return tables.first_links[thread], tables.first_links[thread + 1]

    @td.func
    def link(tables: Tables, thread: int, index: int) -> Any:
        return tables.links[index]

    @td.func
    def parent(tables: Tables, index: int) -> Any:
        return tables.links[index].parent

    return Walk(span, link, parent)


def unrolled_walk(pattern: Pattern) -> Walk:
    """Indices are literals, so loops over links unroll and tests of their kinds fold away."""
    links = tuple(Link(*fields) for fields in pattern.links)
    parents = tuple(fields[_COLUMNS.index("parent")] for fields in pattern.links)
    count = len(links)
    joints, bodies, coordinates, velocities = pattern.strides

    @td.func
    def span(tables: Tables, thread: int) -> Any:
        return 0, count

    @td.func
    def link(tables: Tables, thread: int, index: Any) -> Any:
        found = links[index]
        found.joint += thread * joints
        found.body += thread * bodies
        found.q += thread * coordinates
        found.qd += thread * velocities
        return found

    @td.func
    def parent(tables: Tables, index: Any) -> Any:
        return parents[index]

    return Walk(span, link, parent)
