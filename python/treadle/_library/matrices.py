"""Functions of matrices."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Matrix, Matrix22, Matrix33, Matrix44, Vector
from treadle._library.scalar import div, where
from treadle._library.vectors import cross, dot
from treadle._values import float32, matrix, vector


@builtin
def diag(vec: Vector) -> Any:
    """The square matrix with `vec` on its diagonal, and zeros elsewhere."""
    result = matrix(shape=(len(vec), len(vec)), dtype=vec.dtype)
    for i in range(len(vec)):
        result[i, i] = vec[i]
    return result


@builtin
def identity(n: int, dtype: Any = float32) -> Any:
    """The n by n identity matrix. `n` must be a constant."""
    return diag(vector(1, length=n, dtype=dtype))


@builtin
def get_diag(mat: Matrix) -> Any:
    """The diagonal of a square matrix."""
    if mat.shape[0] != mat.shape[1]:
        raise TypeError("the matrix must be square")
    result = vector(length=mat.shape[0], dtype=mat.dtype)
    for i in range(mat.shape[0]):
        result[i] = mat[i, i]
    return result


@builtin
def trace(a: Matrix) -> Any:
    """The sum of the diagonal of a square matrix."""
    diagonal = get_diag(a)
    total = diagonal[0]
    for i in range(1, len(diagonal)):
        total += diagonal[i]
    return total


@builtin
def transpose(a: Matrix) -> Any:
    """The matrix whose rows are the columns of a."""
    result = matrix(shape=(a.shape[1], a.shape[0]), dtype=a.dtype)
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            result[j, i] = a[i, j]
    return result


@builtin
def ddot(a: Matrix, b: Matrix) -> Any:
    """The sum of the products of the components."""
    if a.shape[0] != b.shape[0] or a.shape[1] != b.shape[1]:
        raise TypeError("the matrices must have the same shape")
    total = dot(a[0], b[0])
    for i in range(1, a.shape[0]):
        total += dot(a[i], b[i])
    return total


@builtin
def _with_row(top: Matrix, row: Vector) -> Any:
    if top.shape[1] != len(row):
        raise TypeError("the vectors must have the same length")
    result = matrix(shape=(top.shape[0] + 1, len(row)), dtype=top.dtype)
    for i in range(top.shape[0]):
        result[i] = top[i]
    result[top.shape[0]] = row
    return result


@builtin
def matrix_from_rows(a: Vector, b: Vector) -> Any:
    """The matrix with these two, three or four rows."""
    first = matrix(shape=(1, len(a)), dtype=a.dtype)
    first[0] = a
    return _with_row(first, b)


@matrix_from_rows.overload
def _(a: Vector, b: Vector, c: Vector) -> Any:
    return _with_row(matrix_from_rows(a, b), c)


@matrix_from_rows.overload
def _(a: Vector, b: Vector, c: Vector, d: Vector) -> Any:
    return _with_row(matrix_from_rows(a, b, c), d)


@builtin
def matrix_from_cols(a: Vector, b: Vector) -> Any:
    """The matrix with these two, three or four columns."""
    return transpose(matrix_from_rows(a, b))


@matrix_from_cols.overload
def _(a: Vector, b: Vector, c: Vector) -> Any:
    return transpose(matrix_from_rows(a, b, c))


@matrix_from_cols.overload
def _(a: Vector, b: Vector, c: Vector, d: Vector) -> Any:
    return transpose(matrix_from_rows(a, b, c, d))


@builtin
def _minors(a: Vector, b: Vector) -> Any:
    """The six 2x2 minors of two rows of a 4x4 matrix: three without its last column, three with."""
    return cross(a[0:3], b[0:3]), a[0:3] * b[3] - b[0:3] * a[3]


@builtin
def determinant(a: Matrix22) -> Any:
    """The determinant of a 2x2, 3x3 or 4x4 matrix."""
    return a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]


@determinant.overload
def _(a: Matrix33) -> Any:
    return dot(a[0], cross(a[1], a[2]))


@determinant.overload
def _(a: Matrix44) -> Any:
    s, u = _minors(a[0], a[1])
    t, v = _minors(a[2], a[3])
    return dot(s, v) + dot(t, u)


@builtin
def _inverse_from(cofactors: Matrix, a: Matrix) -> Any:
    scale = determinant(a)
    return where(scale == 0.0, type(a)(), transpose(cofactors) * div(1.0, scale))


@builtin
def inverse(a: Matrix22) -> Any:
    """The inverse of a 2x2, 3x3 or 4x4 matrix; zeros if its determinant is zero."""
    return _inverse_from(type(a)(a[1, 1], -a[1, 0], -a[0, 1], a[0, 0]), a)


@inverse.overload
def _(a: Matrix33) -> Any:
    cofactors = matrix_from_rows(cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1]))
    return _inverse_from(cofactors, a)


@builtin
def _cofactors(row: Vector, without_last: Vector, with_last: Vector) -> Any:
    """The 3x3 minors, with alternating signs, of `row` and the two rows that gave these _minors."""
    first = cross(row[0:3], with_last) + without_last * row[3]
    return type(row)(first.x, first.y, first.z, -dot(row[0:3], without_last))


@inverse.overload
def _(a: Matrix44) -> Any:
    s, u = _minors(a[0], a[1])
    t, v = _minors(a[2], a[3])
    cofactors = matrix_from_rows(
        _cofactors(a[1], t, v),
        -_cofactors(a[0], t, v),
        _cofactors(a[3], s, u),
        -_cofactors(a[2], s, u),
    )
    return _inverse_from(cofactors, a)
