"""Queries of a HashGrid."""

from typing import Annotated, Any

from treadle._lang.function import REFERENCE, builtin
from treadle._lang.intrinsics import described, native, scratch
from treadle._library.references import updating
from treadle._values import ArrayType, float32, int32, uint64
from treadle._values.named import vec3, vec3i
from treadle._values.structs import Struct, struct

Id = Annotated[Any, uint64]
Point = Annotated[Any, vec3]
Indices = Annotated[Any, ArrayType(int32, 1)]

_NATIVES = "geometry/grid_query.cuh"
_WALK_WORDS = 20  # a tdk_grid_walk


@struct
class GridDescriptor:
    _object_kind_ = 3

    order: Indices
    row_starts: Indices
    cell_starts: Annotated[Any, ArrayType(int32, 3)]
    dims: Annotated[Any, vec3i]
    scale: float32


@struct
class HashGridQuery(Struct):
    """What `hash_grid_query` gives. A copy of it shares its place in the walk."""

    _walk: Indices


@builtin
def hash_grid_query(id: Id, point: Point, max_dist: float) -> Any:
    """A query, for `for`, of the points in the cells that come within `max_dist` of `point` along
    every axis. Each is given once; test its distance yourself."""
    grid = described(GridDescriptor, id)[0]
    query = HashGridQuery(scratch(_WALK_WORDS))
    native(
        _NATIVES, "tdk_grid_begin", int32, query._walk, grid.order, grid.row_starts,
        grid.cell_starts, grid.dims, grid.scale, point, max_dist,
    )  # fmt: skip
    return query


@updating
def hash_grid_query_next(
    query: Annotated[Any, HashGridQuery], index: Annotated[Any, int32, REFERENCE]
) -> Any:
    """Whether the query has another point, whose index it then sets."""
    found = native(_NATIVES, "tdk_grid_next", int32, query._walk)
    index = found if found >= 0 else index
    return found >= 0


@builtin
def hash_grid_point_id(id: Id, index: int) -> Any:
    """The point that has this place in the order of the cells. Threads that take their points so
    find their neighbours in the cache."""
    return described(GridDescriptor, id)[0].order[index]


HashGridQuery._next_ = hash_grid_query_next  # type: ignore[attr-defined]
