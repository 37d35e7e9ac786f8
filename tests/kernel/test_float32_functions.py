"""The float32 functions that the CPU has its own versions of, against NumPy in float64."""

import os

import numpy as np
import pytest

import treadle as td

FUNCTIONS = [np.exp, np.log, np.sin, np.cos, np.tanh]


def max_ulp(device):
    """CUDA's and libm's functions are within 2 ulp of the rounded result, not of the exact one."""
    uses_libm = os.getenv("TREADLE_ISA") == "baseline" or os.getenv("TREADLE_KERNELS") == "cuda"
    return 2.5 if uses_libm or td.get_device(device).is_cuda else 2


@td.kernel
def all_functions(x: td.array[float], y: td.array2d[float]):
    i = td.tid()
    y[0, i] = td.exp(x[i])
    y[1, i] = td.log(x[i])
    y[2, i] = td.sin(x[i])
    y[3, i] = td.cos(x[i])
    y[4, i] = td.tanh(x[i])


@td.kernel
def in_one_thread(x: td.array[float], y: td.array2d[float]):
    """The loop is not vectorised, and has too many calls for them to be inlined."""
    for i in range(x.shape[0] // 2):
        for half in range(2):
            j = 2 * i + half
            y[0, j] = td.exp(x[j])
            y[1, j] = td.log(x[j])
            y[2, j] = td.sin(x[j])
            y[3, j] = td.cos(x[j])
            y[4, j] = td.tanh(x[j])


def arguments():
    rng = np.random.default_rng(0)
    limits = np.finfo(np.float32)
    edges = [0, limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan, 1, 0.5**0.5]
    edges += [0.75, 0.79, 10, 87.33655, 88.72284, 103.97208, 104, 2.0**50, 2.0**77, 2.0**102]
    # Near multiples of pi / 2 the reduction cancels.
    edges += [252.898209, 16367173 * 2.0**72, *(np.arange(1, 200) * np.pi / 2)]
    bits = np.array(edges, np.float32).view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)
    sizes = np.concatenate(
        [
            bits.ravel().view(np.float32),
            rng.integers(0, 2**31, 100_000, np.int32).view(np.float32),
            rng.uniform(0, 2, 30_000).astype(np.float32),
            rng.uniform(0, 110, 30_000).astype(np.float32),
        ]
    )
    return np.concatenate([sizes, -sizes])


def results(kernel, threads, x, device):
    y = td.zeros((len(FUNCTIONS), len(x)), dtype=float, device=device)
    td.launch(kernel, threads, [td.array(x, dtype=float, device=device), y], device=device)
    return y.numpy()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_within_two_ulp_everywhere(function, device):
    x = arguments()
    actual = results(all_functions, len(x), x, device)[FUNCTIONS.index(function)]
    with np.errstate(all="ignore"):
        exact = function(x.astype(np.float64))
        rounded = exact.astype(np.float32)
    is_special = ~np.isfinite(rounded) | (exact == 0)
    np.testing.assert_array_equal(actual[is_special], rounded[is_special])
    is_number = ~np.isnan(exact)
    np.testing.assert_array_equal(np.signbit(actual[is_number]), np.signbit(exact[is_number]))

    x, actual, exact = x[~is_special], actual[~is_special], exact[~is_special]
    errors = abs(actual - exact) / np.maximum(np.ldexp(1.0, np.frexp(exact)[1] - 24), 2.0**-149)
    assert errors.max() <= max_ulp(device), f"at {x[errors.argmax()]!r}"


def test_scalar_and_vector_loops_give_the_same_bits(device):
    x = arguments()
    together = results(all_functions, len(x), x, device)
    alone = results(in_one_thread, 1, x, device)
    np.testing.assert_array_equal(together, alone)
    is_number = ~np.isnan(alone)
    np.testing.assert_array_equal(np.signbit(together[is_number]), np.signbit(alone[is_number]))
