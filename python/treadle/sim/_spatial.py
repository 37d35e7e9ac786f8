"""Spatial algebra in world axes. Three angular components come before three linear ones.

Each quantity is taken about a link's centre of mass, since a distant origin would cost float32 its
digits. So going from link to link is a translation, and never a rotation.
"""

import math
from typing import Any

import treadle as td

_PI_REMAINDER = math.pi - float(td.float32(math.pi))


@td.func
def sin_and_cos(angle: float) -> Any:
    """Both, from one reduction and with no branch, in a third of the builtins' instructions."""
    half_turns = td.rint(angle * (1.0 / math.pi))
    x = angle - half_turns * math.pi - half_turns * _PI_REMAINDER
    sine, cosine = 0.0, 0.0
    for n in range(6, 0, -1):
        sine = sine * (x * x) + td.static((-1) ** (n - 1) / math.factorial(2 * n - 1))
        cosine = cosine * (x * x) + td.static((-1) ** n / math.factorial(2 * n))
    sign = td.where(td.frac(0.5 * half_turns) == 0.0, 1.0, -1.0)
    return sign * x * sine, sign * (cosine * (x * x) + 1.0)


@td.func
def plus_cross(base: td.vec3, a: td.vec3, b: td.vec3) -> Any:
    """base + a x b, in the order that takes two fused operations for each component."""
    return td.vec3(
        base.x + a.y * b.z - a.z * b.y,
        base.y + a.z * b.x - a.x * b.z,
        base.z + a.x * b.y - a.y * b.x,
    )


@td.func
def motion_at(motion: td.spatial_vector, offset: td.vec3) -> Any:
    """The same rigid motion, at a point that is `offset` further on."""
    return td.spatial_vector(motion[:3], plus_cross(motion[3:], motion[:3], offset))


@td.func
def force_from(force: td.spatial_vector, offset: td.vec3) -> Any:
    """The effect here of a torque and a force that act at `offset`."""
    return td.spatial_vector(plus_cross(force[:3], offset, force[3:]), force[3:])


@td.func
def symmetric(matrix: Any) -> Any:
    """Mirrors the upper triangle, so that the lower one is never computed."""
    for row in range(len(matrix)):
        for column in range(row):
            matrix[row, column] = matrix[column, row]
    return matrix


@td.func
def inertia_from(inertia: td.spatial_matrix, offset: td.vec3) -> Any:
    """The parallel-axis theorem: what an inertia about the point at `offset` is about this one."""
    inertia = symmetric(inertia)
    for k in range(6):
        inertia[:, k] = force_from(inertia[:, k], offset)
    for k in range(6):
        inertia[k] = force_from(inertia[k], offset)
    return symmetric(inertia)


@td.struct
class Response(td.Struct):
    """How something answers a push. For an acceleration a, it needs `inertia * a - force`."""

    inertia: td.spatial_matrix
    force: td.spatial_vector


@td.func
def joined(whole: Response, part: Response, offset: td.vec3) -> Any:
    """`whole` with `part` fixed to it at `offset`."""
    return Response(
        symmetric(whole.inertia + inertia_from(part.inertia, offset)),
        whole.force + force_from(part.force, offset),
    )


@td.func
def inverse_of_inertia(matrix: td.mat33) -> Any:
    """Zeros if there is none. The scale keeps a small body's determinant from underflowing."""
    scale = 1.0 / max(td.trace(matrix), 1e-30)
    return td.inverse(matrix * scale) * scale
