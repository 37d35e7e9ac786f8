"""Whole programs: their compilers, their cache, their modules and what they print."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from subprocesses import run_python

import treadle as td

STAND_IN = Path(__file__).parents[2] / "build/stand_in/cuda"
LOAD_LINE = r"Module (\S+) load on device '(\S+)' took \d+\.\d\d ms"

LENGTHS = """
import sys
import numpy as np
import treadle as wp

exec(sys.argv[1])
wp.init()

@wp.kernel
def length(points: wp.array(dtype=wp.vec3), lengths: wp.array(dtype=float)):
    tid = wp.tid()
    lengths[tid] = wp.length(points[tid])

samples = np.random.default_rng(0).random((1024, 3))
points = wp.array(samples, dtype=wp.vec3)
lengths = wp.zeros(1024, dtype=float)
wp.launch(kernel=length, dim=len(points), inputs=[points, lengths])
print(lengths)
np.testing.assert_allclose(lengths.numpy(), np.linalg.norm(samples, axis=1), rtol=1e-6)
"""


@pytest.fixture
def run(tmp_path):
    def run(setup="", source=LENGTHS, check=True, **variables):
        (tmp_path / "program.py").write_text(source)
        usual = {"TREADLE_CACHE_DIR": str(tmp_path / "cache"), "TREADLE_DEVICE": "cpu"}
        variables = usual | {"TREADLE_KERNELS": ""} | variables
        return run_python(tmp_path / "program.py", setup, check=check, **variables)

    return run


def entries(folder):
    return {path: path.stat().st_ino for path in folder.iterdir()}


def test_first_program_reports_its_module_and_reuses_or_mends_the_cache(run, tmp_path, device):
    output = run(TREADLE_DEVICE=device).stdout
    assert re.findall(LOAD_LINE, output) == [("__main__", device)]
    assert re.search(LOAD_LINE + r"\n\[0\.\d+ ", output)
    before = entries(tmp_path / "cache")
    assert run("wp.config.quiet = True", TREADLE_DEVICE=device).stdout.startswith("[0.")
    assert entries(tmp_path / "cache") == before
    (path,) = before
    sound = path.read_bytes()
    path.write_bytes(sound[:100] + bytes(200) + sound[300:])
    run(TREADLE_DEVICE=device)
    assert path.read_bytes()[100:300] == sound[100:300]


def test_the_cuda_translation_runs_on_the_cpu(run):
    assert "'absent' was not found" in run(check=False, TREADLE_KERNELS="cuda", CXX="absent").stderr
    run(TREADLE_KERNELS="cuda")


def test_the_cpp_compiler_serves_where_there_is_no_c_compiler(run, tmp_path):
    for name in ("c++", "as", "ld"):
        (tmp_path / name).symlink_to(shutil.which(name))
    run(PATH=str(tmp_path), CC="", CXX="")


def test_a_missing_compiler_gives_the_install_command(run):
    errors = run(check=False, CC="absent").stderr
    assert "'absent' was not found" in errors
    assert "pip install 'treadle[cc]'" in errors


@pytest.mark.parametrize("translation", ["", "cuda"])
def test_the_cc_extra_serves_where_there_is_no_compiler(run, tmp_path, translation):
    pytest.importorskip("ziglang")
    paths = os.pathsep.join(sys.path)
    run(PATH=str(tmp_path), CC="", CXX="", PYTHONPATH=paths, TREADLE_KERNELS=translation)


@pytest.mark.skipif(not STAND_IN.exists(), reason="`make build` makes the stand-in driver")
def test_nvrtc_compiles_the_first_program(run):
    source = LENGTHS.partition("print(lengths)")[0]
    output = run(source=source, LD_LIBRARY_PATH=str(STAND_IN), TREADLE_DEVICE="cuda").stdout
    assert re.findall(LOAD_LINE, output) == [("__main__", "cuda:0")]


def test_a_kernel_prints_in_order_with_python(run):
    source = """
import treadle as wp
wp.config.quiet = True

@wp.kernel
def speak(n: int):
    wp.printf("kernel %d\\n", n)

print("before")
wp.launch(speak, 1, [7])
print("after", flush=True)
"""
    assert run(source=source).stdout == "before\nkernel 7\nafter\n"


def make_fill(value, module=None):
    @td.kernel(module=module)
    def fill(a: td.array2d(dtype=int)):
        i, j = td.tid()
        a[i, j] = value

    return fill


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(td.config, "kernel_cache_dir", str(tmp_path))
    yield tmp_path
    monkeypatch.undo()
    td._runtime.apply_cache_setting()


def test_loaded_code_serves_closures_that_are_made_again(cache):
    a = np.zeros((2, 2), np.int32)
    td.launch(make_fill(1001), a.shape, [a])
    (cache / "notes.txt").write_text("not the cache's")
    assert len(entries(cache)) == 2
    td.clear_kernel_cache()
    td.launch(make_fill(1001), a.shape, [a])
    assert [path.name for path in entries(cache)] == ["notes.txt"]
    td.launch(make_fill(1002), a.shape, [a])
    assert (a == 1002).all()


def test_load_module_compiles_past_a_bad_kernel_and_reports_once(cache, capsys, monkeypatch):
    monkeypatch.setattr(td.config, "quiet", False)

    @td.kernel(module="early")
    def broken(a: td.array(dtype=int)):
        a[0] = missing  # noqa: F821

    kernels = [make_fill(1003, "early"), make_fill(1004, "early.inner"), make_fill(1005, "early")]
    with pytest.raises(RuntimeError, match="missing"):
        td.load_module("early", "cpu", recursive=True)
    loaded = entries(cache)
    for kernel in kernels:
        td.launch(kernel, (2, 2), [np.zeros((2, 2), np.int32)])
    assert len(loaded) == 3
    assert entries(cache) == loaded
    reports = re.findall(LOAD_LINE, capsys.readouterr().out)
    assert reports == [("early", "cpu"), ("early.inner", "cpu")]


@pytest.mark.parametrize(
    ("settings", "lines"),
    [({"verbose": True}, 1), ({"log_level": 10}, 1), ({"verbose": True, "log_level": 30}, 0)],
)
def test_verbose_reports_each_kernel(settings, lines, capsys, monkeypatch):
    for name, value in ({"quiet": False} | settings).items():
        monkeypatch.setattr(td.config, name, value)
    td.launch(make_fill(1001, "talkative"), (0, 0), [None], device="cpu")
    assert capsys.readouterr().out.count("Kernel talkative.fill load on device 'cpu'") == lines


@pytest.mark.parametrize(("fast_math", "expected"), [(False, np.nan), (True, 1.0)])
def test_fast_math_drops_products_with_zero(fast_math, expected):
    def add_nothing(x: td.array[float]):
        x[0] = x[0] * 0.0 + 1.0

    x = np.float32([np.inf])
    td.launch(td.Kernel(add_nothing, options={"fast_math": fast_math}), 1, [x])
    np.testing.assert_equal(x[0], expected)


def test_options_belong_to_the_calling_module_and_follow_config(monkeypatch):
    monkeypatch.setattr(td.config, "max_unroll", 5)
    td.set_module_options({"fast_math": True})
    options = td.get_module_options(sys.modules[__name__])
    assert (options["max_unroll"], options["fast_math"]) == (5, True)
    assert td.get_module_options("elsewhere")["fast_math"] is False
    for wrong in ({"speed": 1}, {"mode": "quick"}, {"max_unroll": -1}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            td.set_module_options(wrong)
    assert td.get_module_options() == options


def test_a_kernel_cannot_be_called():
    with pytest.raises(TypeError, match=r"use launch\(fill"):
        make_fill(0)(None)
