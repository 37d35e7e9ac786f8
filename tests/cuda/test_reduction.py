"""The reductions of GPUArray, and ReductionKernel."""

import numpy as np
import pytest
from gpuarray_checks import assert_same, check, noise

import treadle as td
from treadle.cuda import driver, gpuarray
from treadle.cuda.gpuarray import to_gpu, vec
from treadle.cuda.reduction import ReductionKernel

pytestmark = pytest.mark.usefixtures("on_device")

SIZES = [1, 31, 257, 4096, 4097, 32_769, 300_007]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32"])
def test_sums_of_integers_widen(dtype):
    for size in [0, *SIZES]:
        check(gpuarray.sum, noise(size, dtype), reference=np.sum)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_sums_of_floats(dtype):
    for size in SIZES:
        values = (noise(size, dtype) + 4) / 64
        exact = values.sum(dtype=np.promote_types(dtype, "float64")).astype(dtype)
        assert_same(gpuarray.sum(to_gpu(values)), exact, ulps=8)


def test_a_long_sum_is_accurate_and_repeatable():
    values = np.random.default_rng(0).random(20_000_003, np.float32)
    a, threads = to_gpu(values), td.get_num_threads()
    total = gpuarray.sum(a).get()
    assert total == pytest.approx(values.sum(dtype=np.float64), rel=1e-6)
    td.set_num_threads(threads + 1)
    try:
        assert gpuarray.sum(a).get() == total
    finally:
        td.set_num_threads(threads)


def test_sum_of_views_and_in_a_given_type():
    host = noise((40, 50), "int8")
    for view in (lambda a: a.T, lambda a: a[::-2, 3:], lambda a: a[1, 2]):
        assert_same(gpuarray.sum(view(to_gpu(host))), view(host).sum())
    assert_same(gpuarray.sum(to_gpu(host), np.int8), host.sum(dtype=np.int8))


@pytest.mark.parametrize("dtype", ["int64", "float32", "complex64"])
@pytest.mark.parametrize("name", ["min", "max"])
def test_extremes(name, dtype):
    function, reference = getattr(gpuarray, name), getattr(np, name)
    for size in SIZES:
        check(function, noise(size, dtype, size), reference=reference)
    with pytest.raises(ValueError, match="empty"):
        function(gpuarray.empty(0, dtype))


@pytest.mark.parametrize("place", [0, 777, -1])
def test_extremes_keep_nan(place):
    values = noise(100_003)
    values[place] = np.nan
    assert np.isnan(gpuarray.min(to_gpu(values)).get())
    assert np.isnan(gpuarray.max(to_gpu(values)).get())


def test_dot():
    a, b = noise((70, 90), "int32", 1), noise((90, 70), "int16", 2)
    assert_same(gpuarray.dot(to_gpu(a), to_gpu(b).T), np.dot(a.ravel(), b.T.ravel()))
    check(gpuarray.dot, noise(99, "complex64") + 3, noise(99) + 3, reference=np.dot, ulps=8)
    with pytest.raises(ValueError, match="one size"):
        gpuarray.dot(to_gpu(a), to_gpu(b)[1:])


@pytest.mark.parametrize("values", [[], [0, -0.0], [0, 0.5], [-1, np.nan]])
def test_any_and_all(values):
    check(lambda a: a.any(), np.array(values, np.float32))
    check(lambda a: a.all(), np.array(values, np.float32))


def test_kernel_maps_and_reduces():
    kernel = ReductionKernel(
        np.int64,
        neutral="0",
        reduce_expr="a + b",
        map_expr="k * twice(a[i]) * b[n - 1 - i] // mirrored",
        arguments="int k, const short *a, const short *b",
        preamble="__device__ long long twice(short x) { return 2 * x; }",
    )
    for size in [0, *SIZES]:
        a, b = noise(size, "int16", 1), noise(size, "int16", 2)
        assert_same(kernel(3, to_gpu(a), to_gpu(b)), 6 * (a.astype(np.int64) * b[::-1]).sum())


def test_kernel_defaults_and_out():
    kernel = ReductionKernel(np.float32, "-INFINITY", "fmaxf(a, b)")
    values, out, stream = noise(50_000), gpuarray.zeros(3, np.float32), driver.Stream()
    kernel(to_gpu(values), out=out[1], stream=stream)
    assert out.get().tolist() == [0, values.max(), 0]
    with pytest.raises(ValueError, match="out must be one float32"):
        kernel(to_gpu(values), out=out)


def test_kernel_over_vectors():
    bounds = ReductionKernel(
        vec.float2,
        "make_float2(INFINITY, -INFINITY)",
        "make_float2(fminf(a.x, b.x), fmaxf(a.y, b.y))",
        "make_float2(x[i], x[i])",
        "const float *x",
    )
    values = noise(70_000)
    assert bounds(to_gpu(values)).item() == (values.min(), values.max())


def test_an_error_names_the_expression():
    with pytest.raises(driver.CompileError, match=r"reduce_expr[:(]1.*missing"):
        ReductionKernel(np.float32, "0", "a + missing")(to_gpu(noise(3)))
