"""Whether two triangles meet."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.hash_grids import Point
from treadle._library.matrices import matrix_from_rows
from treadle._library.scalar import max, min
from treadle._library.vectors import cross, length_sq
from treadle._values import int32


@builtin
def _longer(a: Point, b: Point) -> Any:
    return a if length_sq(a) >= length_sq(b) else b


@builtin
def _separates(axis: Point, first: Any, second: Any) -> Any:
    a, b = first @ axis, second @ axis
    return max(a) < min(b) or max(b) < min(a)


@builtin
def intersect_tri_tri(v0: Point, v1: Point, v2: Point, u0: Point, u1: Point, u2: Point) -> Any:
    """1 if the two triangles cross or touch, else 0. They may lie in one plane, or have no area."""
    first = matrix_from_rows(v0 - v0, v1 - v0, v2 - v0)
    second = matrix_from_rows(u0 - v0, u1 - v0, u2 - v0)
    edges = matrix_from_rows(v1 - v0, v2 - v1, v0 - v2)
    others = matrix_from_rows(u1 - u0, u2 - u1, u0 - u2)
    normal, other_normal = cross(edges[0], edges[1]), cross(others[0], others[1])
    if _separates(normal, first, second) or _separates(other_normal, first, second):
        return 0
    # If all six corners lie in one plane, this is its normal; if in one line, that is the line.
    edge, other = _longer(edges[0], edges[1]), _longer(others[0], others[1])
    line = _longer(_longer(edge, other), u0 - v0)
    plane = _longer(
        _longer(_longer(normal, other_normal), cross(edge, other)),
        cross(_longer(edge, other), u0 - v0),
    )
    is_apart = _separates(line, first, second)
    for i in range(3):
        is_apart = is_apart or _separates(cross(plane, edges[i]), first, second)
        is_apart = is_apart or _separates(cross(plane, others[i]), first, second)
        for k in range(3):
            is_apart = is_apart or _separates(cross(edges[i], others[k]), first, second)
    return int32(not is_apart)
