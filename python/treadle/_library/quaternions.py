"""Rotations as quaternions, in the order x, y, z, w."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Float, Matrix33, Matrix44, Quaternion, Vector3
from treadle._library.matrices import matrix_from_rows, trace
from treadle._library.numbers import sign
from treadle._library.precision import epsilon
from treadle._library.products import product
from treadle._library.references import FloatOut, Vector3Out, assign, updating
from treadle._library.scalar import abs, atan2, cos, sin, sqrt
from treadle._library.vectors import cross, dot, length, normalize, outer, skew
from treadle._values import float32, quaternion


@product.overload
def _(a: Quaternion, b: Quaternion) -> Any:
    """The Hamilton product: the rotation b, then a."""
    u, v = a[0:3], b[0:3]
    return quaternion(v * a.w + u * b.w + cross(u, v), a.w * b.w - dot(u, v))


@builtin
def quat_identity(dtype: Any = float32) -> Any:
    """The rotation that changes nothing."""
    return quaternion(0.0, 0.0, 0.0, 1.0, dtype=dtype)


@builtin
def quat_from_axis_angle(axis: Vector3, angle: Float) -> Any:
    """The rotation by `angle` radians about a unit `axis`, which is not normalised here."""
    half = angle * 0.5
    return quaternion(axis * sin(half), cos(half))


@updating
def quat_to_axis_angle(quat: Quaternion) -> Any:
    """The unit axis, and the angle from 0 to pi. The identity's axis is zero."""
    u = quat[0:3]
    return normalize(u) * sign(quat.w), atan2(length(u), abs(quat.w)) * 2.0


@quat_to_axis_angle.overload
def _(quat: Quaternion, axis: Vector3Out, angle: FloatOut) -> None:
    """The same, into the trailing arguments."""
    found, angle = quat_to_axis_angle(quat)  # noqa: RUF059
    assign(axis, found)


@builtin
def quat_rpy(roll: Float, pitch: Float, yaw: Float) -> Any:
    """The rotation by `roll` radians about x, then `pitch` about y, then `yaw` about z."""
    cr, sr = cos(roll * 0.5), sin(roll * 0.5)
    cp, sp = cos(pitch * 0.5), sin(pitch * 0.5)
    cy, sy = cos(yaw * 0.5), sin(yaw * 0.5)
    return quaternion(
        cy * cp * sr - sy * sp * cr,
        cy * sp * cr + sy * cp * sr,
        sy * cp * cr - cy * sp * sr,
        cy * cp * cr + sy * sp * sr,
    )


@builtin
def quat_inverse(quat: Quaternion) -> Any:
    """The conjugate, which undoes a unit quaternion."""
    return quaternion(-quat[0:3], quat.w)


@builtin
def quat_rotate(quat: Quaternion, vec: Vector3) -> Any:
    """`vec` rotated by a unit quaternion."""
    u, twice = quat[0:3], quat.w * 2.0
    return vec * (twice * quat.w - 1.0) + cross(u, vec) * twice + u * (dot(u, vec) * 2.0)


@builtin
def quat_rotate_inv(quat: Quaternion, vec: Vector3) -> Any:
    """`vec` rotated by the inverse of a unit quaternion."""
    return quat_rotate(quat_inverse(quat), vec)


@builtin
def quat_to_matrix(quat: Quaternion) -> Any:
    """The 3x3 matrix of a unit quaternion's rotation."""
    u, twice = quat[0:3], quat.w * 2.0
    result = skew(u * twice) + outer(u, u * 2.0)
    for i in range(3):
        result[i, i] += twice * quat.w - 1.0
    return result


@builtin
def quat_from_matrix(mat: Matrix33) -> Any:
    """The unit quaternion of a rotation matrix."""
    # Each arm is the result times 4 times a component that is known to be large.
    xy, xz, yz = mat[1, 0] + mat[0, 1], mat[0, 2] + mat[2, 0], mat[2, 1] + mat[1, 2]
    wx, wy, wz = mat[2, 1] - mat[1, 2], mat[0, 2] - mat[2, 0], mat[1, 0] - mat[0, 1]
    total = trace(mat)
    if total >= 0.0:
        scaled = quaternion(wx, wy, wz, 1.0 + total)
    elif mat[0, 0] >= mat[1, 1] and mat[0, 0] >= mat[2, 2]:
        scaled = quaternion(1.0 - total + mat[0, 0] * 2.0, xy, xz, wx)
    elif mat[1, 1] >= mat[2, 2]:
        scaled = quaternion(xy, 1.0 - total + mat[1, 1] * 2.0, yz, wy)
    else:
        scaled = quaternion(xz, yz, 1.0 - total + mat[2, 2] * 2.0, wz)
    return normalize(scaled)


@quat_from_matrix.overload
def _(mat: Matrix44) -> Any:
    """The same, for the rotation in the first three rows and columns."""
    return quat_from_matrix(matrix_from_rows(mat[0][0:3], mat[1][0:3], mat[2][0:3]))


@builtin
def quat_slerp(a: Quaternion, b: Quaternion, t: Float) -> Any:
    """The rotation a fraction t of the way from a to b, at a steady rate along the shorter arc."""
    turn = quat_inverse(a) * b
    u, w = turn[0:3] * sign(turn.w), abs(turn.w)
    square = dot(u, u)
    if square > epsilon(a.dtype) * w * w:
        sine = sqrt(square)
        half = atan2(sine, w) * t
        return a * quaternion(u * (sin(half) / sine), cos(half))
    if w == 0.0:
        return type(a)(a)
    # The series in the angle, which keeps the gradient where a equals b.
    part = u * (t / w)
    return a * quaternion(part, 1.0 - dot(part, part) * 0.5)
