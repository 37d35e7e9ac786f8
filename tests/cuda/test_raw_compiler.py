"""SourceModule: ordinary sources, names, logs and included files."""

import gc
import pickle
import warnings

import numpy as np
import pytest
from raw_sources import ALGORITHMS, CPLUSPLUS, ORDINARY, kernel, module

import treadle.cuda.driver as cuda
from treadle.cuda.compiler import SourceModule

pytestmark = pytest.mark.usefixtures("on_device")


def result_of(function, dtype, *args, count=1):
    out = np.zeros(count, dtype)
    function(cuda.Out(out), *args, block=(1, 1, 1))
    return out


def test_what_nvcc_provides():
    single, double = np.finfo(np.float32), np.finfo(np.float64)
    expected = [np.pi, np.inf, np.nan, 2**31 - 1, single.max, double.eps, 255, 1.5, 2, single.min]
    found = result_of(kernel("constants", ORDINARY), np.float64, count=13)
    np.testing.assert_array_equal(found[:10], expected)
    np.testing.assert_allclose(found[10:], [2.25, 4, 1], rtol=1e-6)


@pytest.mark.parametrize("z", [0.5 + 2j, -3 - 0.25j])
def test_complex_numbers(z):
    functions = (np.exp, np.log, np.sqrt, np.sin, np.cos, np.tan, np.sinh, np.tanh)
    expected = [z * z + 1, 2 / z, z / np.conj(z), *(function(z) for function in functions)]
    found = result_of(kernel("complex_functions", ORDINARY), np.complex128, z, count=15)
    np.testing.assert_allclose(found, [*expected, z**3, z**z, abs(z), np.angle(z)], rtol=1e-12)


def test_kernels_with_cplusplus_linkage():
    assert result_of(kernel("fill<float>", CPLUSPLUS), np.float32, 3)[0] == 3
    assert result_of(kernel("space::one", CPLUSPLUS), np.int32)[0] == 1
    assert result_of(kernel("two", CPLUSPLUS), np.int32)[0] == 2


@pytest.mark.parametrize("name", ["absent", "twice", "fill", "", "two); int x = (1"])
def test_unknown_kernels(name):
    with pytest.raises(cuda.LogicError, match=r"kernels? named"):
        kernel(name, CPLUSPLUS)


def test_unknown_variables():
    with pytest.raises(cuda.LogicError, match="variable named 'absent'"):
        module(ALGORITHMS).get_global("absent")


def test_errors_have_the_whole_log_and_the_sources_lines():
    lines = [f"__device__ int f{i}() {{ return {'long_' * 30}name_{i}; }}" for i in range(1, 81)]
    with pytest.raises(cuda.CompileError) as caught:
        SourceModule("\n".join(lines))
    error = pickle.loads(pickle.dumps(caught.value))
    assert len(error.stderr) > 8192 or "too many errors" in error.stderr
    assert caught.match(r"kernel\.cu[:(]17\b.*name_17\b")


def test_warnings_come_from_the_cache_too():
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"kernel\.cu[:(]2\b.*look here"):
            SourceModule("\n#warning look here\n__global__ void k() {}")


def test_a_changed_header_is_compiled_again(tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    (folder / "outer.h").write_text('#include "inner.h"\n')
    source = "#include <outer.h>\n__global__ void k(Number *out) { *out = 1; }"
    for name in ("int", "float"):
        (folder / "inner.h").write_text(f"typedef {name} Number;\n")
        function = SourceModule(source, include_dirs=[folder]).get_function("k")
        assert function.parameters[0].type == f"{name} *"


def test_a_function_keeps_its_module():
    function = SourceModule("__global__ void k(int *x) { *x = 5; }", cache_dir=False).get_function(
        "k"
    )
    gc.collect()
    assert result_of(function, np.int32)[0] == 5


def test_bad_options():
    with pytest.raises(cuda.LogicError, match="-I needs a value"):
        SourceModule("", options=["-I"])
    with pytest.raises(TypeError, match="must be lists"):
        SourceModule("", options="-O3")
    with pytest.raises(ValueError, match="null"):
        SourceModule("\0")


def test_a_warp_synchronous_sum():
    steps = "".join(f"v[i] += v[i + {step}];" for step in (32, 16, 8, 4, 2, 1))
    source = f"""__global__ void k(int *out) {{
        __shared__ int ones[64];
        int i = threadIdx.x;
        ones[i] = 1;
        __syncthreads();
        volatile int *v = ones;
        if (i < 32) {{ {steps} }}
        if (i == 0) *out = v[0];
    }}"""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*volatile")
        function = SourceModule(source).get_function("k")
    out = np.zeros(1, np.int32)
    function(cuda.Out(out), block=(64, 1, 1))
    assert out[0] == 64


def test_what_only_a_gpu_can_run(device):
    source = """#include <cuda_fp16.h>
    __global__ void k(half *out, half value) { *out = __hadd(value, value); }"""
    ptx = '__global__ void k(int *out) { asm("mov.u32 %0, 7;" : "=r"(*out)); }'
    if device == "cpu":
        with pytest.raises(cuda.CompileError, match=r"kernel\.cu:1: inline PTX needs a GPU"):
            SourceModule(ptx)
    else:
        assert result_of(SourceModule(ptx).get_function("k"), np.int32)[0] == 7
        assert result_of(SourceModule(source).get_function("k"), np.float16, 1.25)[0] == 2.5
