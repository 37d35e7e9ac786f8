"""Scalars in kernels: every width, casts, division, literals and atomics."""

import os
from typing import Any

import numpy as np
import pytest
from language_checks import results, run
from numpy.testing import assert_allclose, assert_array_equal

import treadle as wp

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [np.float16, np.float32, np.float64]


def wrapped(number, dtype):
    info = np.iinfo(dtype)
    return (number - info.min) % (1 << info.bits) + info.min


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@wp.kernel
def integer_operations(a: wp.array[Any], b: wp.array[Any], out: wp.array2d[Any]):
    i = wp.tid()
    x, y, row = a[i], b[i], out[i]
    row[0], row[1], row[2], row[3] = x + y, x - y, x * y, -x
    row[4], row[5], row[6] = x / y, x // y, x % y
    row[7], row[8], row[9], row[10] = x & y, x | y, x ^ y, ~x
    row[11], row[12] = x << (y & 7), x >> (y & 7)
    row[13], row[14], row[15] = min(x, y), max(x, y), abs(x)
    row[16] = type(x)(x < y) + 2 * type(x)(x >= y) + 4 * a.dtype(x + y > x) + 8 * a.dtype(x < -1)
    row[17] = (x * 100 + 27) / 3
    row[18] = a.dtype(wp.int8(x)) + a.dtype(wp.uint16(y))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap_around(device, dtype):
    info = np.iinfo(dtype)
    edges = {wrapped(n, dtype) for n in (info.min, info.max, info.max // 2, 1, 2, 7, -1, -2, -7)}
    pairs = [(x, y) for x in sorted(edges | {0}) for y in sorted(edges) if y != 0]
    a, b = np.array(pairs, dtype).T.copy()
    out = run(integer_operations, len(a), a, b, np.zeros((len(a), 19), dtype), device=device)[2]
    for (x, y), row in zip(pairs, out.tolist(), strict=True):
        expected = [
            x + y, x - y, x * y, -x, toward_zero(x, y), x // y, x - toward_zero(x, y) * y,
            x & y, x | y, x ^ y, ~x, x << (y & 7), x >> (y & 7), min(x, y), max(x, y), abs(x),
            (x < y) + 2 * (x >= y) + 4 * (wrapped(x + y, dtype) > x) + 8 * (x < -1),
            toward_zero(wrapped(x * 100 + 27, dtype), 3),
            wrapped(x, np.int8) + wrapped(y, np.uint16),
        ]  # fmt: skip
        assert row == [wrapped(number, dtype) for number in expected], (x, y)


@wp.kernel
def float_operations(a: wp.array[Any], b: wp.array[Any], out: wp.array2d[Any]):
    i = wp.tid()
    x, y, row = a[i], b[i], out[i]
    row[0], row[1], row[2], row[3] = x + y, x * y, x / y, x * 0.1
    row[4], row[5], row[6] = x // y, x % y, (x + y) - y
    row[7], row[8] = a.dtype(int(x)), a.dtype(wp.float16(x))
    row[9] = a.dtype(wp.bool(x)) + a.dtype(x < 0.1)
    row[10] = x**2


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_round_at_each_step(device, dtype):
    x = np.array([-7.5, 7.5, 0.1, 0.0, 100.3, -0.9], dtype)
    y = np.array([2.0, -2.0, 3.0, 1.0, 0.7, 512.0], dtype)
    out = run(float_operations, 6, x, y, np.zeros((6, 11), dtype), device=device)[2].T
    expected = [
        x + y, x * y, x / y, x * dtype(0.1), np.floor(x / y), np.fmod(x, y), (x + y) - y,
        np.trunc(x), x.astype(np.float16), (x != 0).astype(int) + (x < dtype(0.1)),
    ]  # fmt: skip
    assert_array_equal(out[:10], expected)
    assert_allclose(out[10], x * x, rtol=2 * np.finfo(dtype).eps)


def test_literals_take_the_type_of_their_use(device):
    @wp.func
    def scaled(x: wp.float64, by: wp.float64 = 0.1):
        return x * by

    @wp.func
    def floored(x: wp.float64):
        if x < 0:
            return 0
        return x

    @wp.kernel
    def literals(d: wp.float64, u: wp.uint32, n: int, out: wp.array[wp.float64]):
        tenth = 0.1
        total, best, steps = 0.0, 1e300, 0
        for k in range(n):
            total = total + d * wp.float64(k)
            if d < best:
                best = d
            steps += 0.5
        out[0], out[1], out[2], out[3] = total, best, wp.float64(steps), 1
        out[4], out[5], out[6] = d * tenth, scaled(3), floored(d) + floored(-d)
        out[7] = wp.float64(u * 2654435761 + 1)
        out[8] = wp.float64(wp.uint64(0xFFFFFFFFFFFFFFFF) >> 11)
        out[9], out[10], out[11], out[12] = -7 / 2, -7 // 2, -7 % 2, -7.5 % 2.0
        out[13], out[14], out[15] = 1.0 / 3.0, 2**-1, wp.pi
        out[16] = wp.float64(wp.isnan((-8.0) ** 0.5) and wp.isinf(1.0 / 0.0) and bool(2))
        out[17] = wp.float64(n < 3.5 and u > -1 and n < 2**63 and d > n - 3)
        out[18] = wp.float64(int(-2.7) + int(wp.uint8(300)) + int(True))

    assert results(literals, 19, 0.25, 7, 3, device=device, dtype=np.float64) == [
        0.75, 0.25, 1.5, 1, 0.25 * 0.1, 3 * 0.1, 0.25, (7 * 2654435761 + 1) % 2**32, 2**53 - 1,
        -3, -4, -1, -1.5, 1 / 3, 0.5, np.pi, 1, 1, -2 + 44 + 1,
    ]  # fmt: skip


def test_large_literals(device):
    @wp.kernel
    def hashes(i: int, wide: wp.int64, out: wp.array[wp.int64]):
        out[0] = wp.int64((i * 2654435761 ^ 0x9E3779B9) & 0xFFFFFFFF)
        fnv, large, unsigned = 0x811C9DC5, 2**40, 0xFFFFFFFF
        for k in range(i):
            fnv = (fnv ^ k) * 16777619
            large += wide
            unsigned /= wp.uint32(2)
        out[1], out[2], out[3] = wp.int64(fnv), large, wp.int64(unsigned)

    fnv = 0x811C9DC5
    for k in range(3):
        fnv = (fnv ^ k) * 16777619
    mixed = wrapped(3 * 2654435761 ^ 0x9E3779B9, np.int32)
    expected = [mixed, wrapped(fnv, np.int32), 2**40 + 15, 2**29 - 1]
    assert results(hashes, 4, 3, 5, device=device, dtype=np.int64) == expected


@wp.kernel
def every_atomic(values: wp.array[Any], out: wp.array[Any], earlier: wp.array2d[Any]):
    i = wp.tid()
    x = values[i]
    wp.atomic_add(out, 0, x)
    wp.atomic_sub(out, 1, x)
    wp.atomic_min(out, 2, x)
    wp.atomic_max(out, 3, value=x)
    out[4] += x
    out[5] -= x
    earlier[0, i] = wp.atomic_add(out, 6, 1)
    earlier[1, i] = wp.atomic_exch(out, 7, x)
    earlier[2, i] = wp.atomic_cas(out, 8, 9, x)
    if wp.static(wp.types.type_is_int(values.dtype)):
        wp.atomic_and(out, 9, x | 8)
        wp.atomic_or(out, 10, x)
        wp.atomic_xor(out, -1, x)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_atomics(device, dtype):
    x = np.random.default_rng(0).integers(-8, 8, 100).astype(dtype)
    start, nine = np.full(12, 9, dtype), np.array([9], dtype)
    _, out, earlier = run(every_atomic, 100, x, start, np.zeros((3, 100), dtype), device=device)
    plus, minus = nine + x.sum(dtype=dtype), nine - x.sum(dtype=dtype)
    lowest, highest = np.minimum(nine, x.min()), np.maximum(nine, x.max())
    assert_array_equal(out[:7], np.concatenate([plus, minus, lowest, highest, plus, minus, [109]]))
    assert sorted(earlier[0]) == list(range(9, 109))
    assert sorted([*earlier[1], out[7]]) == sorted([*x, *nine])
    assert x[earlier[2] == 9].tolist() == [out[8]]
    if dtype in INTEGERS:
        assert out[9] == np.bitwise_and.reduce(x | 8) & 9
        assert out[10] == np.bitwise_or.reduce(x) | 9
        assert out[11] == np.bitwise_xor.reduce(x) ^ 9


def test_atomics_on_vectors_fields_and_views(device):
    @wp.struct
    class Tally:
        count: int
        weight: wp.vec2

    @wp.kernel
    def tally(
        x: wp.array[wp.vec2],
        bounds: wp.array2d[wp.vec2],
        outer: wp.array4d[wp.mat22],
        totals: wp.array[Tally],
    ):
        v = x[wp.tid()]
        wp.atomic_min(bounds, 0, 0, v)
        wp.atomic_max(bounds[0], 1, v)
        wp.atomic_sub(outer, 0, 0, 0, 0, wp.outer(v, v))
        totals[0].count += 1
        totals[0].weight.y += v.x

    x = np.random.default_rng(1).integers(-9, 9, (500, 2)).astype(np.float32)
    _, bounds, outer, totals = run(
        tally,
        500,
        wp.array(x, dtype=wp.vec2, device=device),
        wp.zeros((1, 2), dtype=wp.vec2, device=device),
        wp.zeros((1, 1, 1, 1), dtype=wp.mat22, device=device),
        wp.zeros(1, dtype=Tally, device=device),
        device=device,
    )
    assert_array_equal(bounds[0], [x.min(0), x.max(0)])
    assert_array_equal(outer[0, 0, 0, 0], -x.T @ x)
    assert (totals["count"][0], *totals["weight"][0]) == (500, 0, x[:, 0].sum())


@wp.kernel
def choose_in_a_loop(x: wp.array[Any], y: wp.array[Any], out: wp.array2d[Any]):
    total = -x.dtype(0)
    products = total
    for i in range(len(x)):
        if x[i] < y[i]:
            total += x[i]
        out[i, 0] = total
    for i in range(len(x)):
        a, b = x[i], y[i]
        if a <= b:
            products += a * b
        out[i, 1] = products
        out[i, 2] = wp.min(a, b)
        out[i, 3] = wp.max(a, b)
        out[i, 4] = wp.where(a == b or a > 2.0, a, b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_choices_keep_nans_infinities_and_signed_zeros(device, dtype):
    x = np.array([np.nan, np.inf, 1, -2, 3, np.nan, 0.5], dtype)
    y = np.array([1, 0, np.nan, 4, 3, np.nan, 2], dtype)
    out = wp.zeros((len(x), 5), dtype, device)
    wp.launch(choose_in_a_loop, 1, [wp.array(x, device=device), wp.array(y, device=device), out])
    with np.errstate(invalid="ignore"):
        sums = np.cumsum([np.where(x < y, x, -0.0), np.where(x <= y, x * y, -0.0)], axis=1)
    expected = [*sums, np.fmin(x, y), np.fmax(x, y), np.where((x == y) | (x > 2), x, y)]
    np.testing.assert_array_equal(out.numpy().T, expected)
    np.testing.assert_array_equal(np.signbit(out.numpy().T[:2]), np.signbit(sums))


def test_operators_as_functions_and_casts_of_bits(device):
    @wp.kernel
    def spelled(a: int, b: int, x: float, y: wp.float64, out: wp.array[wp.int64]):
        found = wp.types.vector(
            wp.floordiv(a, b), wp.bit_and(a, b), wp.bit_or(a, b), wp.bit_xor(a, b),
            wp.lshift(a, b), wp.rshift(a, b), wp.invert(a), wp.extract(wp.vec4i(5, 6, 7, 8), b),
            wp.cast(x, int), int(wp.cast(wp.uint32(0x42280000), dtype=float)), wp.block_dim(),
        )  # fmt: skip
        for i in wp.range(len(found)):
            out[i] = wp.int64(found[i])
        out[11] = wp.cast(y, wp.int64)

    out = wp.zeros(12, wp.int64, device)
    wp.launch(spelled, 1, [-7, 3, -1.5, 0.1, out], block_dim=64)
    operators = [-7 // 3, -7 & 3, -7 | 3, -7 ^ 3, -7 << 3, -7 >> 3, ~-7]
    block = 1 if device == "cpu" and os.environ.get("TREADLE_KERNELS") != "cuda" else 64
    bits = np.float32(-1.5).view(np.int32), np.float64(0.1).view(np.int64)
    assert out.list() == [*operators, 8, bits[0], 42, block, bits[1]]
    binary = wp.floordiv, wp.bit_and, wp.bit_or, wp.bit_xor, wp.lshift, wp.rshift
    assert [*(function(-7, 3) for function in binary), wp.invert(-7)] == operators
