"""Vectors, rotations and transforms on the host, as tuples of floats.

A builder handles thousands of these one at a time, where `treadle.transform` and NumPy are slow.
"""

import math
from typing import Any

from treadle._values.composites import flatten

Numbers = tuple[float, ...]

ZERO: Numbers = (0.0, 0.0, 0.0)
NO_ROTATION: Numbers = (0.0, 0.0, 0.0, 1.0)
IDENTITY: Numbers = ZERO + NO_ROTATION


def as_number(value: Any, name: str, least: float = -math.inf) -> float:
    """A finite float of at least `least`."""
    (number,) = as_numbers(value, 1, name)
    if number < least:
        raise ValueError(f"{name} must be at least {least:g}, got {number:g}")
    return number


def as_numbers(value: Any, count: int, name: str) -> Numbers:
    """The `count` finite floats in a value, an array or nested sequences."""
    try:
        is_flat = type(value) is tuple and set(map(type, value)) == {float}
        numbers = value if is_flat else tuple(map(float, flatten([value])))
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be made of numbers, got {value!r}") from None
    if len(numbers) != count:
        raise ValueError(f"{name} must have {count} number{'s' * (count > 1)}, got {len(numbers)}")
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} must be finite, got {value!r}")
    return numbers


def as_unit(value: Any, count: int, name: str) -> Numbers:
    """A direction or a quaternion, scaled to length 1."""
    numbers = as_numbers(value, count, name)
    length = math.hypot(*numbers)
    if length == 0:
        raise ValueError(f"{name} must not be zero")
    return numbers if length == 1 else tuple(number / length for number in numbers)


def as_pose(value: Any, name: str) -> Numbers:
    """A position and a unit quaternion, from a transform, a pair or 7 numbers. None is no move."""
    if value is None:
        return IDENTITY
    numbers = as_numbers(value, 7, name)
    return numbers[:3] + as_unit(numbers[3:], 4, f"the rotation of {name}")


def rotate(rotation: Numbers, vector: Numbers) -> Numbers:
    x, y, z, w = rotation
    a, b, c = vector
    u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u


def move_point(pose: Numbers, point: Numbers) -> Numbers:
    x, y, z = rotate(pose[3:], point)
    return pose[0] + x, pose[1] + y, pose[2] + z


def compose(outer: Numbers, inner: Numbers) -> Numbers:
    """The transform that applies `inner`, then `outer`."""
    x, y, z, w = outer[3:]
    a, b, c, d = inner[3:]
    return (
        *move_point(outer, inner[:3]),
        w * a + x * d + y * c - z * b,
        w * b + y * d + z * a - x * c,
        w * c + z * d + x * b - y * a,
        w * d - x * a - y * b - z * c,
    )


def invert(pose: Numbers) -> Numbers:
    a, b, c, x, y, z, w = pose
    rotation = (-x, -y, -z, w)
    return rotate(rotation, (-a, -b, -c)) + rotation
