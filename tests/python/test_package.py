"""Importing, start-up, the command line, and the files that are generated."""

import inspect
import pickle
import runpy
from pathlib import Path

import pytest
from subprocesses import run_python, run_script

import treadle as td
from treadle import cv


def test_import_loads_neither_cv_nor_other_libraries():
    run_script("""
        import sys, treadle
        assert not {"treadle.cv", "torch", "cupy", "jax", "PIL"} & set(sys.modules)
        assert treadle.cv.flip
    """)


def test_cpu_work_never_looks_for_the_driver():
    source = """if True:
        import numpy as np, treadle as td, treadle.cv as cv
        cv.flip(np.zeros((2, 2, 3), np.uint8), 1).numpy()
        with td.ScopedDevice("cpu"):
            td.zeros(3).numpy()
    """
    assert "libcuda" not in run_python("-c", source, LD_DEBUG="libs").stderr
    probe = "import treadle; treadle.is_cuda_available()"
    assert "libcuda" in run_python("-c", probe, LD_DEBUG="libs").stderr


def test_only_the_listed_names_are_public():
    public = {name for name in vars(td) if not name.startswith("_")}
    submodules = {"autograd", "optim", "cv", "cuda", "sim", "utils", "examples", "render", "io"}
    assert public - submodules - {"ray"} == set(td.__all__)


def test_init_prints_once_unless_quiet():
    once = run_script("import treadle; treadle.init()")
    assert td.__version__ in once
    assert run_script("import treadle; treadle.init(); treadle.init()") == once
    assert run_script("import treadle; treadle.config.quiet = True; treadle.init()") == ""


def test_info_names_every_device():
    report = run_python("-m", "treadle", "info").stdout
    assert all(device.alias in report for device in td.get_devices())


def test_unknown_command_fails_with_usage():
    result = run_python("-m", "treadle", "frobnicate", check=False)
    assert result.returncode == 2
    assert "usage: treadle" in result.stderr


def test_forked_child_uses_the_thread_pool():
    run_script("""
        import os, numpy as np, treadle as td, treadle.cv as cv
        td.set_num_threads(3)
        image = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
        expected = cv.gaussian(image, 5, 1.0).numpy()
        if (child := os.fork()) == 0:
            os._exit(int(not np.array_equal(cv.gaussian(image, 5, 1.0), expected)))
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_exit_is_clean_with_live_objects(device):
    source = f"""if True:
        import numpy as np, treadle as td, treadle.cv as cv
        stream = td.Stream({device!r})
        stream.__enter__()
        wrapped = cv.as_tensor(np.zeros((4, 4, 3), np.uint8))
        capsule = td.to_dlpack(wrapped)
        batch = cv.flip([td.clone(wrapped, {device!r})], 0)
    """
    assert run_python("-X", "dev", "-c", source).stderr == ""


def test_thread_count_is_set_and_checked():
    before = td.get_num_threads()
    td.set_num_threads(3)
    assert td.get_num_threads() == 3
    td.set_num_threads(before)
    with pytest.raises(ValueError, match="1024"):
        td.set_num_threads(0)


def test_operators_are_plain_functions():
    parameters = inspect.signature(cv.gaussian).parameters
    assert list(parameters)[:4] == ["src", "kernel_size", "sigma", "border"]
    assert parameters["border"].default is cv.Border.CONSTANT
    assert list(inspect.signature(cv.resize_into).parameters) == ["dst", "src", "interp", "stream"]
    assert pickle.loads(pickle.dumps(cv.flip)) is cv.flip
    for name in cv._operators.__all__:
        function = getattr(cv, name)
        for parameter in inspect.signature(function).parameters:
            assert f"{parameter}: " in function.__doc__


@pytest.mark.parametrize("name", ["generate_operator_docs.py", "generate_stubs.py"])
def test_generated_files_are_current(name):
    script = Path(__file__).parents[2] / "tools" / name
    for path, text in runpy.run_path(str(script))["generated_files"]().items():
        assert path.read_text() == text, f"run tools/{script.name}"
