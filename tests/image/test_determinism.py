"""Results do not depend on the device, the thread count or the instruction set."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import treadle as td

from .calls import batch_of, run
from .cases import CORE_CASES, Source, case_params, format_params
from .compare import assert_matches, assert_same_bits
from .reference import Expected

INTEGER_FORMATS = [param for param in format_params() if np.dtype(param.values[1]).kind in "iu"]


def assert_devices_agree(op, actual, wanted, context):
    """The order of a bilateral filter's sums is each implementation's own."""
    if op == "bilateral_filter":
        assert_matches(actual, Expected(wanted, 1, 4e-6), context)
    else:
        assert_same_bits(actual, wanted, context)


@pytest.mark.parametrize(("case", "dtype", "channels"), INTEGER_FORMATS)
def test_gpu_equals_cpu_on_integers(gpu, case, dtype, channels):
    for size in [(3, 2), (531, 141)]:
        source = Source(*size, channels, dtype)
        batch, params = batch_of(source), case.params(source)
        results = [run(case.op, batch, params, device) for device in (gpu, "cpu")]
        assert_devices_agree(case.op, *results, str(source))


@pytest.fixture
def restore_threads():
    count = td.get_num_threads()
    yield
    td.set_num_threads(count)


@pytest.mark.exhaustive
@pytest.mark.usefixtures("restore_threads")
@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_thread_count(case):
    for dtype in {case.dtypes[0], "float32"}:
        source = Source(701, 433, case.channels[0], dtype)
        batch, params = batch_of(source), case.params(source)
        td.set_num_threads(1)
        wanted = run(case.op, batch, params, "cpu")
        for count in (2, 3, 16):
            td.set_num_threads(count)
            assert_same_bits(run(case.op, batch, params, "cpu"), wanted, f"{count} threads")


def integer_results(exhaustive):
    results = {}
    for param in INTEGER_FORMATS:
        if exhaustive or not param.marks:
            case, dtype, channels = param.values
            source = Source(70, 12, channels, dtype)
            pixels = run(case.op, batch_of(source, 1), case.params(source), "cpu")
            results[case.op, param.id] = pixels
    return results


def assert_setting_changes_nothing(name, value, exhaustive):
    """Such settings are read once, so the other value needs a process of its own."""
    program = f"from {__name__} import *; "
    program += f"pickle.dump(integer_results({exhaustive}), sys.stdout.buffer)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), name: value}
    other = pickle.loads(subprocess.check_output([sys.executable, "-c", program], env=environment))
    for (op, label), pixels in integer_results(exhaustive).items():
        assert_devices_agree(op, pixels, other[op, label], label)


@pytest.mark.exhaustive
def test_baseline_instruction_set():
    assert_setting_changes_nothing("TREADLE_ISA", "baseline", exhaustive=True)


@pytest.mark.skipif(os.getenv("TREADLE_IMAGE_KERNELS") != "cuda", reason="the CPU rows are in use")
def test_gpu_kernels_on_the_cpu_equal_its_rows():
    assert_setting_changes_nothing("TREADLE_IMAGE_KERNELS", "", exhaustive=False)
