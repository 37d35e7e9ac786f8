"""Vectors, matrices, structs, arrays, constants and functions in kernels."""

import enum
import math
from typing import Any

import numpy as np
from language_checks import results, run
from numpy.testing import assert_allclose, assert_array_equal

import treadle as wp

vec5 = wp.types.vector(5, float)


@wp.func
def put(out: wp.array2d[float], row: int, v: Any):
    for k in range(len(v)):
        out[row, k] = float(v[k])


def rows(kernel, expected, *arguments, device):
    out = run(kernel, 1, *arguments, np.zeros((len(expected), 7), np.float32), device=device)[-1]
    assert out.tolist() == [[*row, *[0] * (7 - len(row))] for row in expected]


def test_constructors(device):
    @wp.kernel
    def construct(x: float, out: wp.array2d[float]):
        v = wp.vec3(1, x, 3)
        put(out, 0, wp.vec3() + wp.vec3(x))
        put(out, 1, wp.vec4(v, 4.0))
        put(out, 2, wp.vec3i(v * 1.5))
        put(out, 3, wp.types.vector(2, float)(x, x))
        put(out, 4, wp.types.vector(length=2, dtype=wp.float64)(x))
        put(out, 5, wp.vector(x, 1.0, 2.0, 3.0, 4.0) + vec5(1.0))
        put(out, 6, wp.types.vector(length=3, dtype=float) + v)
        put(out, 7, wp.matrix(1.0, x, 3.0, 4.0, 5.0, 6.0, shape=(2, 3))[1])
        put(out, 8, wp.types.matrix((2, 2), float)(x)[0])
        put(out, 9, wp.quat(ijk=v, real=4.0))
        put(out, 10, wp.quat(x=1.0, y=x, z=3.0, w=4.0))
        put(out, 11, wp.transform(v, wp.quat(4.0, 5.0, 6.0, 7.0)))
        put(out, 12, wp.transform(q=wp.quat(v, x), p=v))
        put(out, 13, wp.transform(v))
        put(out, 14, wp.transform())
        put(out, 15, wp.spatial_vector(v, v=-v))
        put(out, 16, wp.vec2ub(wp.uint8(200), wp.uint8(3)) * wp.uint8(2))
        put(out, 17, wp.vec2h(wp.float16(2049.0)))
        put(out, 18, wp.identity(n=3, dtype=float)[1] + type(v)(v.dtype(1)))

    expected = [
        [2, 2, 2], [1, 2, 3, 4], [1, 3, 4], [2, 2], [2, 2], [3, 2, 3, 4, 5], [1, 2, 3], [4, 5, 6],
        [2, 2], [1, 2, 3, 4], [1, 2, 3, 4], [1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 1, 2, 3, 2],
        [1, 2, 3, 0, 0, 0, 1], [], [1, 2, 3, -1, -2, -3], [144, 6], [2048, 2048], [1, 2, 1],
    ]  # fmt: skip
    rows(construct, expected, 2.0, device=device)


def test_components_and_slices(device):
    @wp.kernel
    def parts(k: int, out: wp.array2d[float]):
        v = vec5(1.0, 2.0, 3.0, 4.0, 5.0)
        m = wp.mat33(1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0)
        put(out, 0, wp.vec4(v[-1], v[k], v[-k], m[k][-1]))
        put(out, 1, v[::-2])
        put(out, 2, m[:, k])
        put(out, 3, m[1:, :2][1])
        w = v
        w[1:4] = w[0:3]
        w[k] *= 10.0
        w[3:] += wp.vec2(1.0, 2.0)
        put(out, 4, w)
        put(out, 5, v)
        m[0] = m[2]
        m[k, k] = 0.0
        m[:, 2] = wp.vec3(-1.0, -2.0, -3.0)
        m[k][0] += 0.5
        put(out, 6, m[0])
        put(out, 7, m[1])
        t = wp.transform_identity()
        t.p = v[:3]
        t.q.x = 9.0
        t.p[k] = 7.0
        put(out, 8, t)
        put(out, 9, wp.mat22(1.0, 2.0, 3.0, 4.0) @ v[:2] + v[:2] * wp.mat22(1.0, 2.0, 3.0, 4.0))
        put(out, 10, wp.vec3(float(v == v), float(v != w), float(v == w)))

    expected = [
        [5, 2, 5, 6], [5, 3, 1], [2, 5, 8], [7, 8], [1, 10, 2, 4, 7], [1, 2, 3, 4, 5], [7, 8, -1],
        [4.5, 0, -2], [1, 7, 3, 9, 0, 0, 1], [12, 21], [1, 1, 0],
    ]  # fmt: skip
    rows(parts, expected, 1, device=device)


@wp.struct
class Particle:
    alive: wp.bool
    position: wp.vec3
    mass: wp.float64


@wp.struct
class System:
    first: Particle
    weights: wp.array2d[float]


@wp.func
def heavier(p: Particle, by: float) -> Particle:
    p.mass += wp.float64(by)
    return p


@wp.func
def add(a: Particle, b: Particle):
    return Particle(a.alive or b.alive, mass=a.mass + b.mass)


def test_structs(device):
    @wp.kernel
    def structs(system: System, particles: wp.array[Particle]):
        i = wp.tid()
        p = Particle()
        p.position.y = system.weights[i, -1]
        other = heavier(system.first, 1.0) if i == 0 else Particle(True, wp.vec3(5.0), 7.0)
        p.mass = (other + system.first).mass
        p.alive = other.alive
        particles[i] = p
        particles[i].position[2] = other.position.x
        copy = system
        copy.first.mass = wp.float64(0.0)
        copy.weights[i, 0] = float(system.first.mass)

    system = System()
    system.first.mass = 0.5
    system.weights = wp.array([[1, 2], [3, 4]], dtype=float, device=device)
    (out,) = run(structs, 2, system, wp.zeros(2, dtype=Particle, device=device), device=device)
    assert out["alive"].tolist() == [False, True]
    assert out["position"].tolist() == [[0, 2, 0], [0, 4, 5]]
    assert out["mass"].tolist() == [2, 7.5]
    assert system.weights.numpy().tolist() == [[0.5, 2], [0.5, 4]]


def test_views_and_arrays_chosen_at_run_time(device):
    @wp.func
    def total(row: wp.array(dtype=float)):
        s = float(0.0)  # noqa: UP018
        for k in range(row.shape[0]):
            s += row[k]
        return s

    @wp.func
    def either(first: bool, a: wp.array3d(dtype=float), b: wp.array3d(dtype=float)):
        if first:
            return a
        return b

    @wp.kernel
    def views(
        a: wp.array3d[float], b: wp.array3d[float], no: wp.array[int], out: wp.array3d[float]
    ):
        i, j = wp.tid()
        out[i, j, 0] = total(a[i, j]) + total(b[-1][-1 - j])
        out[i][j][1] = either(i == j, a, b)[i, j, -1]
        source, target = a, b
        for _ in range(i + j):
            source, target = target, source
        out[i, j, 2] = source[wp.uint8(i), wp.int64(j), 0]
        out[i, j, 3] = float(b.shape[j] + 10 * len(b[0]) + 100 * b.ndim)
        if no:
            out[i, j, 3] = float(no[0])

    rng = np.random.default_rng(2)
    a, b = (rng.integers(0, 99, shape).astype(np.float32) for shape in [(2, 3, 4), (5, 3, 2)])
    out = run(views, (2, 3), a, b, None, np.zeros((2, 3, 4), np.float32), device=device)[2]
    for i, j in np.ndindex(2, 3):
        assert out[i, j].tolist() == [
            a[i, j].sum() + b[-1, -1 - j].sum(),
            (a if i == j else b)[i, j, -1],
            (b if (i + j) % 2 else a)[i, j, 0],
            b.shape[j] + 330,
        ]


def test_four_indices(device):
    @wp.kernel
    def number(out: wp.array4d[int]):
        i, j, k, m = wp.tid()
        out[i, j, k, m] = ((i * 3 + j) * 4 + k) * 5 + m

    (out,) = run(number, (2, 3, 4, 5), np.zeros((2, 3, 4, 5), np.int32), device=device)
    assert_array_equal(out.ravel(), np.arange(120))


class Kind(enum.IntEnum):
    SOLID = 3
    FLUID = 5


class Flags(enum.IntFlag):
    A = 1
    B = 4


class Settings:
    GAIN = wp.constant(1.5)


GRAVITY = wp.constant(wp.vec3(0.0, -9.5, 0.0))
MASK = wp.constant(wp.uint32(0xFF))
COUNT = wp.constant(3)
WEIGHTS = (1, 2.5, 4)
ENABLED = False


def test_constants_closures_and_static(device):
    offset, first = np.float32(0.25), Particle(True, (1, 2, 3), 4.0)

    def multiplier(factor):
        @wp.func
        def multiply(x: float):
            return x * factor

        return multiply

    stages = [multiplier(factor) for factor in (2.0, 3.0, 5.0)]
    table, mode = {"a": 7.0}, "fast"

    @wp.kernel
    def constants(kind: int, out: wp.array[float]):
        out[0] = GRAVITY[1] * Settings.GAIN + GRAVITY.y + offset
        out[1] = float(wp.uint32(0x1234) & MASK)
        out[2] = float(kind == Kind.FLUID) + float(Kind.SOLID.value + (kind & (Flags.A | Flags.B)))
        out[3] = WEIGHTS[kind - 4] + WEIGHTS[-1]
        out[4] = first.position.z + float(first.mass)
        x = 1.0
        for k in range(wp.static(len(stages))):
            x = wp.static(stages[k])(x) + wp.static(math.factorial(k + 1))
        out[5] = x
        if wp.static(mode == "slow") or ENABLED:
            out[6] = not_compiled  # noqa: F821
        elif wp.static(any(value > COUNT for value in table.values())):
            out[6] = wp.static(table["a"])
        for k in range(wp.static(COUNT * 10)):
            out[7] += wp.static(float(str(k)[-1]))
        out[8] = math.sin(x - x + math.pi / 2) + float(wp.static(len(GRAVITY)))

    expected = [-23.5, 0x34, 9, 6.5, 7, 61, 7, 135, 4]
    assert_allclose(results(constants, 9, 5, device=device), expected, rtol=1e-6)


def test_functions(device):
    @wp.func
    def size(x: float):
        return abs(x)

    @wp.func
    def size(x: wp.vec2):  # noqa: F811
        return size(x[0]) + size(x[1])

    @wp.func
    def size(x: int):  # noqa: F811
        return 100.0

    @wp.func
    def blend(a: float, b: float = 2.0, weight: float = 0.5, shift: wp.vec3 = GRAVITY):
        return a + (b - a) * weight + shift.y

    @wp.func
    def ordered(a: Any, b: Any):
        if a > b:
            return b, a, True
        return a, b, False

    @wp.func
    def doubled(v: Any):
        v *= type(v[0])(2)
        return v

    @wp.func
    def apply(f: Any, x: float):
        return f(x)

    @wp.kernel
    def functions(x: float, out: wp.array[float]):
        """A docstring."""
        v = wp.vec2(x, -1.0)
        out[0] = size(v) + size(1) + size(-0.5)
        out[1] = blend(x) + blend(weight=1.0, a=0.0, b=x, shift=wp.vec3())
        low, high, swapped = ordered(x, 1.0)
        out[2] = low + 10.0 * high + float(swapped)
        both = ordered(5, 7)
        out[3] = float(both[0] * both[1])
        out[4] = doubled(v)[0] + v[0] + float(doubled(wp.vec3i(4))[2])
        out[5] = apply(size, -x)
        pair = (1.0, 2.0)
        if x < 0.0:
            pair = (x, x)
        first, second = pair if x > 0.0 else (x, x)
        a = b = first + second
        c: float = round(0.5) if type(x) == float else 0  # noqa: E721
        out[6] = a + b + c

    assert results(functions, 7, 4.0, device=device) == [105.5, -2.5, 42, 35, 20, 4, 7]
