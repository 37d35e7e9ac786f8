"""Spatial vectors: three angular components, then three linear ones."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Matrix33, Vector6
from treadle._library.vectors import cross, dot
from treadle._values import matrix, vector


@builtin
def spatial_top(svec: Vector6) -> Any:
    """The angular part."""
    return svec[0:3]


@builtin
def spatial_bottom(svec: Vector6) -> Any:
    """The linear part."""
    return svec[3:6]


@builtin
def spatial_dot(a: Vector6, b: Vector6) -> Any:
    """The sum of the products of the components: of a force and a velocity, the power."""
    return dot(a, b)


@builtin
def spatial_cross(a: Vector6, b: Vector6) -> Any:
    """The rate of change of a motion b that is carried along at the velocity a."""
    return vector(cross(a[0:3], b[0:3]), cross(a[3:6], b[0:3]) + cross(a[0:3], b[3:6]))


@builtin
def spatial_cross_dual(a: Vector6, b: Vector6) -> Any:
    """The rate of change of a force b that is carried along at the velocity a."""
    return vector(cross(a[0:3], b[0:3]) + cross(a[3:6], b[3:6]), cross(a[0:3], b[3:6]))


@builtin
def spatial_adjoint(r: Matrix33, s: Matrix33) -> Any:
    """The 6x6 matrix of the blocks [[r, 0], [s, r]]."""
    result = matrix(shape=(6, 6), dtype=r.dtype)
    for i in range(3):
        result[i] = vector(r[i], 0.0, 0.0, 0.0)
        result[i + 3] = vector(s[i], r[i])
    return result
