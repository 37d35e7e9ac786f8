"""The GPU's side with no GPU: real NVRTC, and a stand-in driver whose launches do nothing."""

import ctypes
import importlib
import os
import threading
import warnings
from pathlib import Path

import pytest
import test_raw_compiler
import test_raw_driver
from raw_sources import ALGORITHMS, CPLUSPLUS, ORDINARY, SIGNATURES, STAND_IN, kernel, run_program

import treadle as td
import treadle.cuda.driver as cuda
from treadle.cuda.compiler import SourceModule


def types_match_the_cpus():
    names = {
        ALGORITHMS: ["multiply", "histogram", "saxpy"],
        SIGNATURES: ["put_body", "put_mode", "put_complex", "put_short", "take_const", "many"],
        ORDINARY: ["constants", "complex_functions"],
        CPLUSPLUS: ["fill<float>", "space::one", "two"],
    }
    for source, name in [(text, name) for text in names for name in names[text]]:
        on_gpu = kernel(name, source).parameters
        with td.ScopedDevice("cpu"):
            assert kernel(name, source).parameters == on_gpu
    assert kernel("take_nothing", SIGNATURES).parameters == ()
    kernel("put_mode", SIGNATURES)(td.empty(1, dtype=int), 1, block=(1, 1, 1))
    with pytest.raises(cuda.LogicError, match="must be on cuda:0"):
        kernel("take_float", SIGNATURES)(td.empty(1, device="cpu"), block=(1, 1, 1))


def logs_names_and_headers():
    test_raw_compiler.test_errors_have_the_whole_log_and_the_sources_lines()
    test_raw_compiler.test_warnings_come_from_the_cache_too()
    test_raw_compiler.test_a_changed_header_is_compiled_again(Path())
    for name in ("absent", "twice", "fill", "", "two); int x = (1"):
        test_raw_compiler.test_unknown_kernels(name)
    for name in ("int", "float"):
        Path("number.h").write_text(f"typedef {name} Number;\n")
        source = '#define NAME "number.h"\n#include NAME\n__global__ void k(Number x) {}'
        assert SourceModule(source, include_dirs=["."]).get_function("k").parameters[0].type == name
    with pytest.raises(cuda.CompileError, match="no-such-flag"):
        SourceModule("", options=["--no-such-flag"])
    flags = ["-use_fast_math", "-Xptxas", "-O2", "-maxrregcount", "32", "-gencode=arch=compute_52"]
    source = "#include <cuda_fp16.h>\n__global__ void k(half x) {}"
    try:
        function = SourceModule(source, options=flags).get_function("k")
    except cuda.CompileError as error:  # NVRTC's own wheel has no headers
        assert "cannot open source file" in str(error)  # noqa: PT017
    else:
        with pytest.raises(ValueError, match="range of float16"):
            function(1e6, block=(1, 1, 1))


def contexts_and_streams():
    def current():
        handle = ctypes.c_void_p()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(handle))
        return handle.value

    test_raw_driver.test_copies_follow_the_order_of_memory()
    test_raw_driver.test_asynchronous_copies()
    test_raw_driver.test_bad_uses_of_memory()
    test_raw_driver.test_events()

    os.environ["CUDA_DEVICE"] = "1"
    context = importlib.import_module("treadle.cuda.autoprimaryctx").context
    assert current() == context.handle
    other = cuda.Device(0).make_context()
    assert current() == other.handle != context.handle
    memory = cuda.mem_alloc(4)
    other.pop()
    assert current() == context.handle
    with pytest.raises(cuda.LogicError, match="allocation is on cuda:0"):
        kernel("invert")(memory, block=(1, 1, 1))

    found = []
    worker = threading.Thread(target=lambda: found.append(cuda.Context.get_device()))
    worker.start()
    worker.join()
    assert found == [cuda.Device(1)]

    # The fields of stand_in_state.
    state = (ctypes.c_int * 9).in_dll(ctypes.CDLL("libcuda.so.1"), "stand_in")
    sticky_error, launches, stream_flags = 0, 6, 8
    stream = cuda.Stream()
    assert state[stream_flags] == 0
    kernel("invert")(td.empty(1, dtype="u1"), block=(1, 1, 1), stream=stream)
    assert (state[launches], stream.is_done()) == (1, False)
    for code, error in [(700, cuda.LogicError), (719, cuda.LaunchError)]:
        state[sticky_error] = code
        with pytest.raises(error, match=f"CUDA error {code}"):
            stream.synchronize()


def strictly(check):
    warnings.simplefilter("error", UserWarning)
    check()


@pytest.mark.skipif(not STAND_IN.exists(), reason="`make build` makes the stand-in driver")
@pytest.mark.parametrize(
    "check", [types_match_the_cpus, logs_names_and_headers, contexts_and_streams]
)
def test_with_the_stand_in_driver(check, tmp_path):
    program = f"from {__name__} import *; strictly({check.__name__})"
    variables = {"LD_LIBRARY_PATH": str(STAND_IN), "STAND_IN_GPUS": "2", "TREADLE_DEVICE": ""}
    assert run_program(program, tmp_path, **variables).stderr == ""
