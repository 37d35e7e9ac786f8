"""Queries of a Bvh."""

import math
from typing import Annotated, Any

from treadle._lang.function import REFERENCE, builtin
from treadle._lang.intrinsics import described, native, scratch
from treadle._library.hash_grids import Id, Indices, Point
from treadle._library.references import updating
from treadle._values import ArrayType, int32, uint8
from treadle._values.structs import Struct, struct

Tree = Annotated[Any, ArrayType(uint8, 1)]
IndexOut = Annotated[Any, int32, REFERENCE]

WALKS = "geometry/bvh_query.cuh"
_WALK_WORDS = 268  # a tdk_tree_walk


@struct
class BvhDescriptor:
    _object_kind_ = 2

    tree: Tree


@struct
class BvhQuery(Struct):
    """What `bvh_query_aabb` and `bvh_query_ray` give. A copy of it shares its place in the walk."""

    _walk: Indices


Query = Annotated[Any, BvhQuery]


@builtin
def begin_walk(tree: Tree, is_ray: bool, first: Point, second: Point) -> Any:
    walk = scratch(_WALK_WORDS)
    native(WALKS, "tdk_tree_begin", int32, walk, tree, is_ray, first, second)
    return walk


@builtin
def bvh_query_aabb(id: Id, low: Point, high: Point) -> Any:
    """A query, for `for`, of the boxes that overlap or touch this one."""
    return BvhQuery(begin_walk(described(BvhDescriptor, id)[0].tree, False, low, high))


@builtin
def bvh_query_ray(id: Id, start: Point, dir: Point) -> Any:
    """A query, for `for`, of the boxes that a ray meets. Nearer ones tend to come first."""
    return BvhQuery(begin_walk(described(BvhDescriptor, id)[0].tree, True, start, dir))


@updating
def bvh_query_next(query: Query, index: IndexOut, max_dist: float = math.inf) -> Any:
    """Whether the query has another box, whose index it then sets. A ray's query drops the boxes
    that it enters only beyond `start + max_dist * dir`."""
    found = native(WALKS, "tdk_bvh_next", int32, query._walk, max_dist)
    index = found if found >= 0 else index
    return found >= 0


BvhQuery._next_ = bvh_query_next  # type: ignore[attr-defined]
