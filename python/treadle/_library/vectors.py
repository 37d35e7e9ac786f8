"""Functions of vectors. Those that need only components serve quaternions too."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import (
    Composite,
    FloatVector,
    Quaternion,
    ScalarVector3,
    Vector,
)
from treadle._library.scalar import div, max, min, mul, sqrt, where
from treadle._values import matrix, uint32


@builtin
def cw_mul(a: Composite, b: Composite) -> Any:
    """The product, by component."""
    return mul(a, b)


@builtin
def cw_div(a: Composite, b: Composite) -> Any:
    """The quotient, by component."""
    return div(a, b)


@builtin
def _sum_of_products(a: Composite, b: Composite) -> Any:
    if len(a) != len(b):
        raise TypeError("the vectors must have the same length")
    total = a[0] * b[0]
    for i in range(1, len(a)):
        total += a[i] * b[i]
    return total


@builtin
def dot(a: Vector, b: Vector) -> Any:
    """The sum of the products of the components."""
    return _sum_of_products(a, b)


@dot.overload
def _(a: Quaternion, b: Quaternion) -> Any:
    return _sum_of_products(a, b)


@builtin
def length_sq(a: Vector) -> Any:
    """The square of the length."""
    return _sum_of_products(a, a)


@length_sq.overload
def _(a: Quaternion) -> Any:
    return _sum_of_products(a, a)


@builtin
def _length(a: Composite) -> Any:
    square = _sum_of_products(a, a)
    return where(square == 0.0, square, sqrt(square))


@builtin
def length(a: FloatVector) -> Any:
    """The Euclidean length. Its gradient at zero is zero."""
    return _length(a)


@length.overload
def _(a: Quaternion) -> Any:
    return _length(a)


@builtin
def normalize(a: FloatVector) -> Any:
    """a over its length. Zero gives zero."""
    size = _length(a)
    return where(size > 0.0, a / size, type(a)())


@normalize.overload
def _(a: Quaternion) -> Any:
    """A zero quaternion gives the identity."""
    size = _length(a)
    return where(size > 0.0, a / size, type(a)(0.0, 0.0, 0.0, 1.0))


@builtin
def cross(a: ScalarVector3, b: ScalarVector3) -> Any:
    """The cross product, by the right-hand rule."""
    return type(a)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@builtin
def skew(vec: ScalarVector3) -> Any:
    """The matrix whose product with any v is cross(vec, v)."""
    x, y, z = vec.x, vec.y, vec.z
    return matrix(0, -z, y, z, 0, -x, -y, x, 0, shape=(3, 3), dtype=vec.dtype)


@builtin
def outer(a: Vector, b: Vector) -> Any:
    """The matrix of a[i] * b[j]."""
    result = matrix(shape=(len(a), len(b)), dtype=a.dtype)
    for i in range(len(a)):
        result[i] = b * a[i]
    return result


@min.overload
def _(a: Vector) -> Any:
    """The smallest component."""
    least = a[0]
    for i in range(1, len(a)):
        least = min(a[i], least)
    return least


@max.overload
def _(a: Vector) -> Any:
    """The largest component."""
    most = a[0]
    for i in range(1, len(a)):
        most = max(a[i], most)
    return most


@builtin
def argmin(a: Vector) -> Any:
    """The index, as a uint32, of the first of the smallest components."""
    index, least = uint32(0), a[0]
    for i in range(1, len(a)):
        if a[i] < least:
            index, least = uint32(i), a[i]
    return index


@builtin
def argmax(a: Vector) -> Any:
    """The index, as a uint32, of the first of the largest components."""
    index, most = uint32(0), a[0]
    for i in range(1, len(a)):
        if a[i] > most:
            index, most = uint32(i), a[i]
    return index
