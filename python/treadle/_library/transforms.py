"""Rigid transforms: a rotation `q`, then a translation `p`."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Matrix33, Matrix44, Quaternion, Transform, Vector3
from treadle._library.matrices import identity
from treadle._library.products import product
from treadle._library.quaternions import (
    quat_from_matrix,
    quat_identity,
    quat_inverse,
    quat_rotate,
    quat_to_matrix,
)
from treadle._library.vectors import cw_mul, dot
from treadle._values import float32, transformation, vector


@builtin
def transform_identity(dtype: Any = float32) -> Any:
    """The transform that changes nothing."""
    return transformation(vector(length=3, dtype=dtype), quat_identity(dtype))


@builtin
def transform_get_translation(xform: Transform) -> Any:
    """The position, `xform.p`."""
    return xform.p


@builtin
def transform_get_rotation(xform: Transform) -> Any:
    """The rotation, `xform.q`."""
    return xform.q


@builtin
def transform_vector(xform: Transform, vec: Vector3) -> Any:
    """`vec` rotated, but not translated."""
    return quat_rotate(xform.q, vec)


@transform_vector.overload
def _(mat: Matrix44, vec: Vector3) -> Any:
    """The first three components of `mat` times the column (vec, 0)."""
    return vector(dot(mat[0][0:3], vec), dot(mat[1][0:3], vec), dot(mat[2][0:3], vec))


@builtin
def _translation(mat: Matrix44) -> Any:
    return vector(mat[0, 3], mat[1, 3], mat[2, 3])


@builtin
def transform_point(xform: Transform, point: Vector3) -> Any:
    """`point` rotated, then translated."""
    return xform.p + transform_vector(xform, point)


@transform_point.overload
def _(mat: Matrix44, point: Vector3) -> Any:
    """The first three components of `mat` times the column (point, 1), with no division."""
    return transform_vector(mat, point) + _translation(mat)


@builtin
def transform_multiply(a: Transform, b: Transform) -> Any:
    """The transform b, then a; the same as `a * b`."""
    return transformation(transform_point(a, b.p), a.q * b.q)


@product.overload
def _(a: Transform, b: Transform) -> Any:
    """The transform b, then a."""
    return transform_multiply(a, b)


@builtin
def transform_inverse(xform: Transform) -> Any:
    """The transform that undoes `xform`, whose rotation must be a unit quaternion."""
    back = quat_inverse(xform.q)
    return transformation(-quat_rotate(back, xform.p), back)


@builtin
def _homogeneous(linear: Matrix33, translation: Vector3) -> Any:
    result = identity(4, linear.dtype)
    for i in range(3):
        result[i] = vector(linear[i, 0], linear[i, 1], linear[i, 2], translation[i])
    return result


@builtin
def transform_to_matrix(xform: Transform) -> Any:
    """The 4x4 matrix that does the same to columns (x, y, z, 1)."""
    return _homogeneous(quat_to_matrix(xform.q), xform.p)


@builtin
def transform_from_matrix(mat: Matrix44) -> Any:
    """The transform of a 4x4 matrix that only rotates and translates."""
    return transformation(_translation(mat), quat_from_matrix(mat))


@builtin
def transform_compose(position: Vector3, rotation: Quaternion, scale: Vector3) -> Any:
    """The 4x4 matrix that scales each axis, then rotates, then translates."""
    linear = quat_to_matrix(rotation)
    for i in range(3):
        linear[i] = cw_mul(linear[i], scale)
    return _homogeneous(linear, position)
