"""Functions of numbers that are built from the primitives."""

import math
from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Composite, Float, Numeric, Scalar, Vector
from treadle._library.scalar import (
    abs,
    div,
    erf,
    erfc,
    exp,
    isfinite,
    isinf,
    isnan,
    log,
    max,
    min,
    sqrt,
    trunc,
    where,
)

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # at 0
_WINITZKI = 0.147  # the constant of Winitzki's approximation to erf, which is good to 0.2%


@builtin
def select(cond: Any, value_if_false: Any, value_if_true: Any) -> Any:
    """The older form of `where`, with its values in the other order."""
    return where(cond, value_if_true, value_if_false)


@builtin
def clamp(x: Numeric, low: Numeric, high: Numeric) -> Any:
    """x limited to [low, high], by component. At either end the gradient goes to x."""
    return min(high, max(low, x))


@builtin
def sign(x: Scalar) -> Any:
    """-1 if x is negative, else 1; so the sign of 0 is 1."""
    return where(x < 0, -type(x)(1), type(x)(1))


@sign.overload
def _(x: Vector) -> Any:
    """The sign of each component."""
    result = type(x)()
    for i in range(len(x)):
        result[i] = sign(x[i])
    return result


@builtin
def step(x: Scalar) -> Any:
    """1 if x is negative, else 0."""
    return type(x)(x < 0)


@builtin
def nonzero(x: Scalar) -> Any:
    """0 if x is 0, else 1."""
    return type(x)(x != 0)


@builtin
def frac(x: Float) -> Any:
    """x - trunc(x), which has the sign of x."""
    return x - trunc(x)


@builtin
def degrees(x: Float) -> Any:
    """x radians in degrees."""
    return x * (180.0 / math.pi)


@builtin
def radians(x: Float) -> Any:
    """x degrees in radians."""
    return x * (math.pi / 180.0)


@builtin
def lerp(a: Numeric, b: Numeric, t: Float) -> Any:
    """a * (1 - t) + b * t, by component."""
    return a * (1.0 - t) + b * t


@builtin
def smoothstep(a: Float, b: Float, x: Float) -> Any:
    """A cubic that rises from 0 at x = a to 1 at x = b, and is level outside them."""
    t = clamp(div(x - a, b - a), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


@builtin
def erfinv(x: Float) -> Any:
    """The inverse of erf: infinite at -1 and 1, and NaN beyond them."""
    size = abs(x)
    rest = 1.0 - size
    if not rest > 0.0:
        return -log(rest) * sign(x)
    is_central = size < 0.5
    y = size * (1.0 + math.pi / 12.0 * size * size) / _ERF_SLOPE
    if not is_central:
        w = log(rest * (1.0 + size))
        t = 2.0 / (math.pi * _WINITZKI) + 0.5 * w
        y = sqrt(sqrt(t * t - w / _WINITZKI) - t)
    # Each of Halley's steps triples the digits. In the tail only erfc keeps those of the error.
    for _step in range(3):
        error = erf(y) - size if is_central else rest - erfc(y)
        y -= error / (_ERF_SLOPE * exp(-y * y) + y * error)
    return y * sign(x)


@isnan.overload
def _(x: Composite) -> Any:
    """Whether any component is NaN."""
    found = isnan(x[0])
    for i in range(1, len(x)):
        found = found or isnan(x[i])
    return found


@isinf.overload
def _(x: Composite) -> Any:
    """Whether any component is infinite."""
    found = isinf(x[0])
    for i in range(1, len(x)):
        found = found or isinf(x[i])
    return found


@isfinite.overload
def _(x: Composite) -> Any:
    """Whether every component is finite."""
    return not (isnan(x) or isinf(x))
