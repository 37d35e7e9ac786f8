"""Perlin's gradient noise, in one to four dimensions."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Float, FloatVector, Int, Vector, Vector2, Vector3, Vector4
from treadle._library.random import advance, fraction, rand_init
from treadle._library.scalar import floor, where
from treadle._library.vectors import cross, dot, normalize
from treadle._values import int32, uint32, vector

# What each coordinate of a lattice point is multiplied by, for its hash.
_PRIMES = (73856093, 19349663, 53471161, 10000019)
# The offsets from one of curl noise's three potentials to the next.
_SECOND_FIELD, _THIRD_FIELD = 10019689, 13112221


@builtin
def _slope_at(state: uint32, point: Vector, dtype: Any) -> Any:
    """The field's gradient at a lattice point: a unit vector, or in one dimension up to 1."""
    last = len(point) - 1
    key = uint32(point[last]) * _PRIMES[last] + state
    for k in range(last):
        key ^= uint32(point[k]) * _PRIMES[k]
    slope = vector(length=len(point), dtype=dtype)
    for k in range(len(point)):
        key = advance(key)
        slope[k] = dtype(fraction(key) * 2.0 - 1.0)
    if last > 0:
        slope = normalize(slope)
    return slope


@builtin
def _perlin(state: uint32, x: FloatVector, periods: Vector, wraps: Any) -> Any:
    """The noise at x, and its gradient. `wraps` is a constant that says whether periods apply."""
    lower, upper = type(periods)(), type(periods)()
    inside, fade, fade_rate = type(x)(), type(x)(), type(x)()
    for k in range(len(x)):
        lower[k] = int32(floor(x[k]))
        upper[k] = lower[k] + 1
        if wraps:
            lower[k] -= lower[k] // periods[k] * periods[k]
            upper[k] -= upper[k] // periods[k] * periods[k]
        t = x[k] - floor(x[k])
        inside[k] = t
        fade[k] = t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
        fade_rate[k] = t * t * (t - 1.0) * (t - 1.0) * 30.0

    value, gradient = x.dtype(0.0), type(x)()
    corner = int32(0)
    while corner < 1 << len(x):  # unrolled, 16 corners would take seconds to compile
        point, offset = type(periods)(), type(x)()
        weight, weight_gradient = x.dtype(1.0), type(x)()
        for k in range(len(x)):
            is_upper = (corner >> k) & 1 == 1
            point[k] = where(is_upper, upper[k], lower[k])
            offset[k] = where(is_upper, inside[k] - 1.0, inside[k])
            factor = where(is_upper, fade[k], 1.0 - fade[k])
            for j in range(k):
                weight_gradient[j] *= factor
            weight_gradient[k] = where(is_upper, fade_rate[k], -fade_rate[k]) * weight
            weight *= factor
        slope = _slope_at(state, point, x.dtype)
        height = dot(slope, offset)
        value += height * weight
        gradient += slope * weight + weight_gradient * height
        corner += 1
    return value, gradient


@builtin
def _endless(state: uint32, x: FloatVector) -> Any:
    return _perlin(state, x, vector(length=len(x), dtype=int32), False)


@builtin
def noise(state: uint32, x: Float) -> Any:
    """Smooth noise in [-1, 1], which is zero at whole coordinates. `state` is not changed."""
    return _endless(state, vector(x, length=1))[0]


@noise.overload
def _(state: uint32, xy: Vector2) -> Any:
    return _endless(state, xy)[0]


@noise.overload
def _(state: uint32, xyz: Vector3) -> Any:
    return _endless(state, xyz)[0]


@noise.overload
def _(state: uint32, xyzt: Vector4) -> Any:
    return _endless(state, xyzt)[0]


@builtin
def pnoise(state: uint32, x: Float, px: int) -> Any:
    """`noise` that repeats with a period for each axis. Unlike Warp's, it does so across zero."""
    return _perlin(state, vector(x, length=1), vector(px, length=1), True)[0]


@pnoise.overload
def _(state: uint32, xy: Vector2, px: int, py: int) -> Any:
    return _perlin(state, xy, vector(px, py), True)[0]


@pnoise.overload
def _(state: uint32, xyz: Vector3, px: int, py: int, pz: int) -> Any:
    return _perlin(state, xyz, vector(px, py, pz), True)[0]


@pnoise.overload
def _(state: uint32, xyzt: Vector4, px: int, py: int, pz: int, pt: int) -> Any:
    return _perlin(state, xyzt, vector(px, py, pz, pt), True)[0]


@builtin
def _curl(state: uint32, x: FloatVector, octaves: Int, lacunarity: Float, gain: Float) -> Any:
    total = vector(length=2 if len(x) == 2 else 3, dtype=x.dtype)
    frequency, amplitude = x.dtype(1.0), x.dtype(1.0)
    for _octave in range(int32(octaves)):
        if len(x) == 2:
            gradient = _endless(state, x * frequency)[1]
            total += vector(-gradient.y, gradient.x) * amplitude
        else:
            # The potential has a field of its own along each axis.
            axis, k = vector(amplitude, 0.0, 0.0), int32(0)
            while k < 3:
                if k > 0:
                    state = rand_init(int32(state), where(k == 1, _SECOND_FIELD, _THIRD_FIELD))
                total += cross(_endless(state, x * frequency)[1][0:3], axis)
                axis = vector(axis.z, axis.x, axis.y)
                k += 1
        frequency *= lacunarity
        amplitude *= gain
    return total


@builtin
def curlnoise(
    state: uint32, xy: Vector2, octaves: Int = 1, lacunarity: Float = 2.0, gain: Float = 0.5
) -> Any:
    """A smooth random field with no divergence. Each octave has `lacunarity` times the frequency
    of the one before, and `gain` times its amplitude."""
    return _curl(state, xy, octaves, lacunarity, gain)


@curlnoise.overload
def _(
    state: uint32, xyz: Vector3, octaves: Int = 1, lacunarity: Float = 2.0, gain: Float = 0.5
) -> Any:
    return _curl(state, xyz, octaves, lacunarity, gain)


@curlnoise.overload
def _(
    state: uint32, xyzt: Vector4, octaves: Int = 1, lacunarity: Float = 2.0, gain: Float = 0.5
) -> Any:
    """A field of three components, which changes with the fourth coordinate."""
    return _curl(state, xyzt, octaves, lacunarity, gain)
