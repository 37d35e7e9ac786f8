"""ElementwiseKernel."""

import numpy as np
import pytest
from gpuarray_checks import assert_same, noise

import treadle as td
from treadle.cuda import driver, gpuarray
from treadle.cuda.elementwise import ElementwiseKernel
from treadle.cuda.gpuarray import to_gpu

pytestmark = pytest.mark.usefixtures("on_device")


@pytest.fixture
def scale():
    return ElementwiseKernel("float k, const float *src, float *dst", "dst[i] = k * src[i]", "exp")


@pytest.mark.parametrize("shape", [(), (0,), (1025,), (70, 301)])
@pytest.mark.parametrize("k", [3, 0.1, np.float64(0.1)])
def test_scalars_take_the_declared_type(scale, shape, k):
    host, out = noise(shape), gpuarray.empty(shape, np.float32)
    assert scale(k, to_gpu(host), out) is None
    assert_same(out, np.float32(k) * host)


def test_other_arrays_and_streams(scale):
    out = gpuarray.zeros(5, np.float32)
    scale(2, td.array(noise(5)), out, stream=driver.Stream())
    assert_same(out, 2 * noise(5))


def test_the_first_pointer_gives_the_size():
    kernel = ElementwiseKernel(
        "int shift, long long *out /* sized, by this */, const int *table",
        """
        #define LOOK_UP(k) table[(k) % 3]
        if (i % 2) continue;  // odd ones stay
        out[i] = LOOK_UP(i + shift) + n;
        """,
    )
    out = gpuarray.zeros(6, np.int64)
    kernel(1, out, to_gpu(np.array([10, 20, 30], np.int32)))
    assert out.get().tolist() == [26, 0, 16, 0, 36, 0]


@pytest.mark.parametrize(
    ("keyword", "bounds"),
    [
        ("range", slice(3, 9000)),
        ("range", slice(5, 9000, 2)),
        ("range", slice(9000, 10, -3)),
        ("range", slice(7, 7)),
        ("slice", slice(-5000, None)),
        ("slice", slice(None, None, -2)),
        ("slice", slice(2, 10**6, 7)),
    ],
)
def test_range_and_slice(keyword, bounds):
    out, expected = gpuarray.zeros(10_000, np.int32), np.zeros(10_000, np.int32)
    ElementwiseKernel("int *out, int n", "out[i] += i + n")(out, 1, **{keyword: bounds})
    expected[bounds] = np.arange(10_000)[bounds] + 1
    assert_same(out, expected)


def test_code_around_the_loop():
    kernel = ElementwiseKernel(
        "const short *x, int *total",
        "sum += odd(x[i]) * WEIGHT",
        options=["-DWEIGHT=2"],
        preamble="template <class T> __device__ int odd(T x) { return x & 1; }",
        loop_prep="int sum = 0",
        after_loop="atomicAdd(total, sum)",
    )
    host, total = noise(50_001, "int16"), gpuarray.zeros(1, np.int32)
    kernel(to_gpu(host), total)
    assert total.item() == 2 * (host & 1).sum()


def test_complex_numbers():
    kernel = ElementwiseKernel(
        "pycuda::complex<float> k, pycuda::complex<float> *z", "z[i] = conj(z[i]) + k"
    )
    z = to_gpu(noise(9, "complex64"))
    kernel(1 + 2j, z)
    assert_same(z, noise(9, "complex64").conj() + np.complex64(1 + 2j))


def test_wrong_arguments_are_named(scale):
    a = to_gpu(noise(8))
    with pytest.raises(TypeError, match=r"3 arguments \(k, src, dst\), got 2"):
        scale(1, a)
    with pytest.raises(TypeError, match="src"):
        scale(1, to_gpu(noise(8, "float64")), a)
    with pytest.raises(TypeError, match=r"src.*to_gpu"):
        scale(1, noise(8), a)
    with pytest.raises(ValueError, match="dst must be contiguous"):
        scale(1, a[:4], a[::2])
    with pytest.raises(TypeError, match="not both"):
        scale(1, a, a, range=slice(1), slice=slice(1))


@pytest.mark.parametrize(
    ("arguments", "name", "message"),
    [
        ("float *x", "k() {} void j", "identifier"),
        ("float *x,", "k", "a type and a name"),
        ("float x", "k", "pointer"),
        ("float *x, int i", "k", "index"),
    ],
)
def test_wrong_declarations(arguments, name, message):
    with pytest.raises(ValueError, match=message):
        ElementwiseKernel(arguments, "", name)


def test_an_error_has_the_line_of_the_operation():
    kernel = ElementwiseKernel("float *x", "x[i] = 1;\nx[i] += missing")
    with pytest.raises(driver.CompileError, match=r"operation[:(]2.*missing"):
        kernel(to_gpu(noise(3)))
