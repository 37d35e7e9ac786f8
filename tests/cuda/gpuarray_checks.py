"""Seeded inputs for the GPUArray tests, and the comparison with NumPy."""

import numpy as np
import pytest

from treadle.cuda import gpuarray

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]

numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="the reference is NumPy 2's promotion")


def noise(shape, dtype="float32", seed=0):
    """Integers cover their whole range, and other numbers are near 1 in size."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    imaginary = 1j * rng.standard_normal(shape) if dtype.kind == "c" else 0
    return np.asarray(rng.standard_normal(shape) + imaginary, dtype)


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.min, -7, -2, -1, 0, 1, 2, 3, 7, limits.bits - 1, limits.bits, limits.max]
        return np.array([x for x in values if x >= limits.min], dtype)
    return np.array([-np.inf, -7.5, -2, -1, -0.0, 0, 0.1, 1, 2, 3, 7.5, np.inf, np.nan], dtype)


def all_pairs(first, second):
    return [grid.ravel() for grid in np.meshgrid(first, second)]


def assert_same(actual, expected, ulps=0):
    assert isinstance(actual, gpuarray.GPUArray)
    actual, expected = actual.get(), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if ulps:
        np.testing.assert_allclose(actual, expected, rtol=ulps * np.finfo(expected.dtype).eps)
    else:
        np.testing.assert_array_equal(actual, expected)


def check(function, *operands, reference=None, ulps=0):
    """Calls `function` with the NumPy arrays among `operands` uploaded, and then as they are."""
    uploaded = [gpuarray.to_gpu(x) if isinstance(x, np.ndarray) else x for x in operands]
    actual = function(*uploaded)
    with np.errstate(all="ignore"):
        assert_same(actual, (reference or function)(*operands), ulps)
    return actual
