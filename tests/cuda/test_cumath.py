"""cumath and curandom."""

import numpy as np
import pytest
from gpuarray_checks import all_pairs, assert_same, check, edges, noise

import treadle as td
from treadle.cuda import cumath, curandom, driver
from treadle.cuda.gpuarray import to_gpu

pytestmark = pytest.mark.usefixtures("on_device")

RENAMED = {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
UNARY = sorted(set(cumath.__all__) - {"fmod", "frexp", "ldexp", "modf"})


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, "float32") for name in UNARY), ("sin", "float64"), ("exp", "float16")],
)
def test_functions(name, dtype):
    def reference(values):
        return getattr(np, RENAMED.get(name, name))(values.astype(np.float64)).astype(dtype)

    values = np.concatenate([noise(999, dtype), edges(dtype)])
    check(getattr(cumath, name), values, reference=reference, ulps=4)


def test_integers_and_complex_numbers():
    check(cumath.sqrt, np.arange(99, dtype=np.int32), reference=np.sqrt)
    check(cumath.exp, noise(99, "complex64"), reference=np.exp, ulps=8)
    check(cumath.sqrt, noise(99, "complex128"), reference=np.sqrt, ulps=8)
    with pytest.raises(TypeError, match="real numbers"):
        cumath.asin(to_gpu(noise(9, "complex64")))
    integers = noise(9, "int64")
    assert_same(cumath.floor(to_gpu(integers)), np.floor(integers))


def test_out_may_be_the_input():
    a = to_gpu(noise(99))
    assert cumath.floor(a, out=a, stream=driver.Stream()) is a
    assert_same(a, np.floor(noise(99)))


def test_functions_of_two_parts():
    values = np.concatenate([noise(99) * 100, edges("float32")])
    for function, reference in [(cumath.modf, np.modf), (cumath.frexp, np.frexp)]:
        for part, expected in zip(function(to_gpu(values)), reference(values), strict=True):
            assert_same(part, expected.astype(np.float32))
    assert_same(cumath.ldexp(*cumath.frexp(to_gpu(values))), values)
    check(cumath.fmod, *all_pairs(values, values), reference=np.fmod)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_rand_is_uniform(dtype):
    np.random.seed(1)
    values = curandom.rand((400, 250), dtype).get()
    assert (values.shape, values.dtype) == ((400, 250), dtype)
    unit = values.ravel() / 2**32 + 0.5 if dtype == "int32" else values.ravel()
    assert 0 <= unit.min() < unit.max() < 1
    counts = np.histogram2d(unit[::2], unit[1::2], 10, [(0, 1), (0, 1)])[0]
    chi_squared = ((counts - 500) ** 2 / 500).sum()
    assert 55 < chi_squared < 155  # 99 degrees of freedom: outside once in thousands


def test_rand_follows_numpys_seed_on_every_device():
    np.random.seed(2)
    first, second = curandom.rand(5000).get(), curandom.rand(5000).get()
    assert (first != second).mean() > 0.99
    np.random.seed(2)
    with td.ScopedDevice("cpu"):
        assert_same(curandom.rand(5000), first)


def test_generators_say_that_they_are_left_out():
    with pytest.raises(NotImplementedError, match=r"leaves out.*XORWOW"):
        curandom.XORWOWRandomNumberGenerator()
