"""What `*` and `@` mean between two composites."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Matrix, Numeric, Vector
from treadle._values import matrix, vector


@builtin
def product(a: Matrix, b: Matrix) -> Any:
    """The matrix product."""
    if a.shape[1] != b.shape[0]:
        raise TypeError("the left matrix must have as many columns as the right one has rows")
    result = matrix(shape=(a.shape[0], b.shape[1]), dtype=a.dtype)
    for i in range(a.shape[0]):
        result[i] = product(a[i], b)
    return result


@product.overload
def _(a: Matrix, b: Vector) -> Any:
    """The product of a matrix and a column."""
    if a.shape[1] != len(b):
        raise TypeError("the matrix must have as many columns as the vector has components")
    result = vector(length=a.shape[0], dtype=a.dtype)
    for i in range(a.shape[0]):
        total = a[i, 0] * b[0]
        for k in range(1, len(b)):
            total += a[i, k] * b[k]
        result[i] = total
    return result


@product.overload
def _(a: Vector, b: Matrix) -> Any:
    """The product of a row and a matrix."""
    if len(a) != b.shape[0]:
        raise TypeError("the matrix must have as many rows as the vector has components")
    result = b[0] * a[0]
    for k in range(1, len(a)):
        result += b[k] * a[k]
    return result


@builtin
def mul(a: Numeric, b: Numeric) -> Any:
    """a * b, which for two matrices is their product."""
    return a * b
