"""The forces of damped springs."""

from typing import Any

import treadle as td
from treadle.sim._particle_types import Floats, Ints, Vec3, Vec3s

# A vector whose square is below this has no direction. Above it, derivatives stay finite.
TINY_SQUARE = 1e-16


@td.func
def direction_or(offset: Vec3, fallback: Vec3) -> Any:
    square = td.length_sq(offset)
    if square > TINY_SQUARE:
        return offset * (1.0 / td.sqrt(square))
    return fallback


@td.kernel
def spring_forces(
    q: Vec3s,
    qd: Vec3s,
    indices: Ints,
    rest_length: Floats,
    stiffness: Floats,
    damping: Floats,
    control: Floats,
    slots: Ints,
    corner_f: Vec3s,
) -> None:
    spring = td.tid()
    i, j = indices[2 * spring], indices[2 * spring + 1]
    span = q[j] - q[i]
    axis = direction_or(span, td.vec3())
    rest = rest_length[spring] * (1.0 + control[spring])
    # In this form a spring with no rest length has the right derivative where its ends meet.
    force = stiffness[spring] * (span - rest * axis)
    force += damping[spring] * td.dot(qd[j] - qd[i], axis) * axis
    corner_f[slots[2 * spring]] = force
    corner_f[slots[2 * spring + 1]] = -force
