"""InclusiveScanKernel and ExclusiveScanKernel."""

import numpy as np
import pytest
from gpuarray_checks import assert_same, noise

from treadle.cuda import driver, gpuarray
from treadle.cuda.gpuarray import to_gpu
from treadle.cuda.scan import ExclusiveScanKernel, InclusiveScanKernel

pytestmark = pytest.mark.usefixtures("on_device")

SIZES = [0, 1, 15, 16, 3840, 3841, 16_384, 16_385, 100_003]


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "complex128"])
def test_prefix_sums(dtype):
    inclusive, exclusive = (
        InclusiveScanKernel(dtype, "a + b"),
        ExclusiveScanKernel(dtype, "a+b", "0"),
    )
    for size in SIZES:
        host = noise(size, "uint16").astype(dtype)
        sums, a = np.cumsum(host, dtype=dtype), to_gpu(host)
        assert_same(exclusive(a, "new"), sums - host)
        assert inclusive(a) is a
        assert_same(a, sums)


def test_totals_that_need_tiles_of_their_own():
    host = noise(700_001, "uint8").astype(np.complex128)
    assert_same(InclusiveScanKernel(host.dtype, "a + b")(to_gpu(host)), np.cumsum(host))


def test_operands_keep_their_order():
    latest = InclusiveScanKernel(
        np.int32, "pick(a, b)", preamble="__device__ int pick(int a, int b) { return b ? b : a; }"
    )
    for size in SIZES:
        chosen = np.random.default_rng(size).random(size) < 0.01
        host = np.arange(size, dtype=np.int32) * chosen
        assert_same(latest(to_gpu(host), stream=driver.Stream()), np.maximum.accumulate(host))


@pytest.mark.parametrize(
    ("source", "target"),
    [(np.s_[:-1], np.s_[1:]), (np.s_[::-1], np.s_[:]), (np.s_[::2], np.s_[1::2])],
)
def test_views_that_overlap(source, target):
    host = noise(40_000, "uint32")
    a = to_gpu(host)
    InclusiveScanKernel(np.uint32, "a + b")(a[source], a[target])
    host[target] = np.cumsum(host[source], dtype=np.uint32)
    assert_same(a, host)


def test_wrong_arguments():
    with pytest.raises(ValueError, match="neutral"):
        ExclusiveScanKernel(np.int32, "a + b")
    scan = InclusiveScanKernel(np.int32, "a + b")
    with pytest.raises(TypeError, match="float32"):
        scan(gpuarray.zeros(3, np.float32))
    with pytest.raises(ValueError, match="one axis"):
        scan(gpuarray.zeros((3, 3), np.int32))
    with pytest.raises(ValueError, match="one size"):
        scan(gpuarray.zeros(3, np.int32), gpuarray.zeros(2, np.int32))
