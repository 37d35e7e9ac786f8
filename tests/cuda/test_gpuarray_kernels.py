"""The paths that only a GPU takes: the CPU runs them with its blocks, and NVRTC builds them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import test_elementwise
import test_gpuarray_arithmetic
import test_reduction
import test_scan
from gpuarray_checks import check, noise

import treadle as td
from treadle.cuda import (
    _map,
    _map_kernel,
    _operations,
    _reduce,
    _templates,
    cumath,
    curandom,
    gpuarray,
)
from treadle.cuda.elementwise import ElementwiseKernel
from treadle.cuda.reduction import ReductionKernel
from treadle.cuda.scan import ExclusiveScanKernel

STAND_IN = Path(__file__).parents[2] / "build/stand_in/cuda"


def forget_kernels():
    for cached in (_map._plan, _map_kernel.map_kernel, _reduce._reducer):
        cached.cache_clear()


@pytest.fixture
def gpu_blocks(monkeypatch):
    threads = _templates.threads_on(0)
    monkeypatch.setattr(_templates, "threads_on", lambda ordinal: threads)
    forget_kernels()
    with td.ScopedDevice("cpu"):
        yield
    forget_kernels()


@pytest.mark.usefixtures("gpu_blocks")
class TestWithGpuBlocks:
    def test_maps(self):
        for function in test_gpuarray_arithmetic.LAYOUTS:
            test_gpuarray_arithmetic.test_broadcasting_and_strides(function)
        check(lambda a, b: a * 3 < b, noise(70_001, "uint8"), noise(70_001, "int16"))
        check(lambda: gpuarray.arange(70_001), reference=lambda: np.arange(70_001))

    def test_elementwise(self):
        test_elementwise.test_code_around_the_loop()
        test_elementwise.test_range_and_slice("range", slice(9000, 10, -3))

    def test_reductions(self):
        test_reduction.test_sums_of_integers_widen("int8")
        test_reduction.test_sums_of_floats("complex128")
        test_reduction.test_a_long_sum_is_accurate_and_repeatable()
        test_reduction.test_kernel_over_vectors()

    def test_scans(self):
        test_scan.test_prefix_sums("uint8")
        test_scan.test_totals_that_need_tiles_of_their_own()
        test_scan.test_operands_keep_their_order()


def maps():
    for dtype in ("uint8", "int64", "float16", "float64"):
        a = gpuarray.empty((4, 5), dtype)
        _ = a // a, a[::2] % 3, a**a, abs(a), a >= 1
    z, signed = gpuarray.empty(4, np.complex64), gpuarray.arange(4)
    _ = z / z, z**z, abs(z), z.conj(), -z, z < 1j, z.astype(np.float16), z * signed
    _ = signed >> 1, signed <= signed.view(np.uint64), gpuarray.where(z, signed, 0.5)
    x = curandom.rand(4)
    _ = cumath.sin(x), cumath.exp(z), cumath.modf(x), cumath.ldexp(*cumath.frexp(x))
    _ = cumath.floor(signed), cumath.ceil(x)
    # take itself would read a range of indices that the stand-in never computes.
    gather = _operations.with_types("take", x.dtype, signed.dtype, signed.dtype, x.dtype)
    _map.apply(gpuarray.GPUArray, gather, (_map.Table(x), x.size, signed))


def folds():
    for dtype in ("bool", "int64", "float16", "complex128"):
        a = gpuarray.empty(4, dtype)
        _ = gpuarray.dot(a, a), gpuarray.max(a)
    ExclusiveScanKernel(a.dtype, "a + b", "0")(a)
    x = gpuarray.empty(4, np.float32)
    ExclusiveScanKernel(x.dtype, "a + b", "0")(x)
    ReductionKernel(x.dtype, "0", "a + b")(x)
    ElementwiseKernel("float k, float *x", "x[i] *= k")(2, x)


@pytest.mark.large
@pytest.mark.skipif(not STAND_IN.exists(), reason="`make build` makes the stand-in driver")
@pytest.mark.parametrize("work", ["maps", "folds"])
def test_nvrtc_compiles_them_without_warnings(work, tmp_path):
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": str(STAND_IN),
        "PYTHONPATH": os.pathsep.join(sys.path),
        "STAND_IN_ARCH": "90",
        "TREADLE_CACHE_DIR": str(tmp_path),
        "TREADLE_DEVICE": "cuda:0",
    }
    program = f"from {__name__} import *; {work}()"
    subprocess.run([sys.executable, "-W", "error", "-c", program], env=environment, check=True)
    assert any(b"\x7fELF" in entry.read_bytes() for entry in tmp_path.iterdir())
