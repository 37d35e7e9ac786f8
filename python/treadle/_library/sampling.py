"""Random points in shapes, and random counts."""

import math
from typing import Annotated, Any

from treadle import _values
from treadle._lang.function import builtin
from treadle._library.annotations import Float
from treadle._library.random import randf
from treadle._library.references import State, updating
from treadle._library.scalar import abs, cbrt, cos, exp, floor, log, sin, sqrt
from treadle._library.search import lower_bound
from treadle._values import ArrayType, float32, float64, uint32, vector

FloatArray = Annotated[Any, ArrayType(_values.Float, 1)]

_HALF_LOG_TAU = math.log(math.tau) / 2


@updating
def sample_unit_ring(state: State) -> Any:
    """A vec2, uniform on the circle of radius 1."""
    angle = randf(state) * math.tau
    return vector(cos(angle), sin(angle))


@updating
def sample_unit_disk(state: State) -> Any:
    """A vec2, uniform inside the circle of radius 1."""
    radius = sqrt(randf(state))
    return sample_unit_ring(state) * radius


@updating
def _sample_at_height(state: State, z: Float) -> Any:
    return vector(sample_unit_ring(state) * sqrt(1.0 - z * z), z)


@updating
def sample_unit_sphere_surface(state: State) -> Any:
    """A vec3, uniform on the sphere of radius 1."""
    z = 1.0 - randf(state) * 2.0
    return _sample_at_height(state, z)


@updating
def sample_unit_sphere(state: State) -> Any:
    """A vec3, uniform inside the sphere of radius 1."""
    direction = sample_unit_sphere_surface(state)
    return direction * cbrt(randf(state))


@updating
def sample_unit_hemisphere_surface(state: State) -> Any:
    """A vec3, uniform on the half of the sphere of radius 1 where z > 0."""
    z = 1.0 - randf(state)
    return _sample_at_height(state, z)


@updating
def sample_unit_hemisphere(state: State) -> Any:
    """A vec3, uniform inside the half of the sphere of radius 1 where z > 0."""
    direction = sample_unit_hemisphere_surface(state)
    return direction * cbrt(randf(state))


@updating
def sample_unit_square(state: State) -> Any:
    """A vec2 with each component uniform in [-0.5, 0.5)."""
    return vector(randf(state) - 0.5, randf(state) - 0.5)


@updating
def sample_unit_cube(state: State) -> Any:
    """A vec3 with each component uniform in [-0.5, 0.5)."""
    return vector(sample_unit_square(state), randf(state) - 0.5)


@updating
def sample_triangle(state: State) -> Any:
    """A vec2 of two barycentric coordinates, uniform over a triangle."""
    root = sqrt(randf(state))
    return vector(1.0 - root, randf(state) * root)


@updating
def sample_cdf(state: State, cdf: FloatArray) -> Any:
    """An index i, with probability cdf[i] - cdf[i - 1]. `cdf` must rise to 1."""
    return lower_bound(cdf, cdf.dtype(randf(state)))


@builtin
def _log_factorial(k: float64) -> Any:
    """By Stirling's series, which is within 5e-6 from k = 1 on."""
    if k == 0.0:
        return k
    n = k + 1.0
    tail = (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / (n * n)) / (n * n)) / n
    return (n - 0.5) * log(n) - n + _HALF_LOG_TAU + tail


@updating
def _poisson_by_rejection(state: State, lam: float64) -> Any:
    """Hörmann's transformed rejection with squeeze (1993), for a mean of 10 or more.

    The last test subtracts terms of the size of lam * log(lam), so it needs float64.
    """
    b = 0.931 + sqrt(lam) * 2.53
    a = b * 0.02483 - 0.059
    k = float64(-1.0)
    while k < 0.0:
        u = float64(randf(state)) - 0.5
        v = float64(randf(state))
        margin = 0.5 - abs(u)
        k = floor((a * 2.0 / margin + b) * u + lam + 0.43)
        if k >= 0.0 and (margin < 0.07 or v > 0.9277 - 3.6224 / (b - 2.0)):
            height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)
            if log(height) > k * log(lam) - lam - _log_factorial(k):
                k = float64(-1.0)
    return uint32(k)


@updating
def poisson(state: State, lam: Float) -> Any:
    """A uint32 from the Poisson distribution with mean `lam`; 0 unless `lam` is positive."""
    if lam >= 10.0:
        return _poisson_by_rejection(state, float64(lam))
    count = uint32(0)
    if lam > 0.0:
        limit = exp(-float32(lam))
        chance = randf(state)
        while chance > limit:
            chance *= randf(state)
            count += 1
    return count
