"""`treadle export`. Its output is compiled as users would, and linked to the extension's library.

tests/c/test_exported.c has the library's side."""

import ctypes
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import exported_kernels as kernels
import numpy as np
import pytest

import treadle as td
from treadle import _cli, _core

INCLUDE = Path(__file__).parents[2] / "include"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror", f"-I{INCLUDE}"]
NATIVE = ["-march=native"] if platform.machine() == "x86_64" else []
TD_BAD_INDEX = 8


def export(*arguments):
    """The command's exit status, or its message."""
    command = ["treadle", "export", *map(str, arguments)]
    with (
        mock.patch.multiple(sys, argv=command, path=[*sys.path]),
        pytest.raises(SystemExit) as stopped,
    ):
        _cli.main()
    return stopped.value.code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two exports, of which the second is from a file whose name is not fit for C."""
    folder = tmp_path_factory.mktemp("export")
    names = ["arithmetic", "unfused", "reread", "histogram"]
    assert export(*(f"{kernels.__file__}:{name}" for name in names), "-o", folder / "first") == 0
    (folder / "a*").mkdir()
    odd = shutil.copy(kernels.__file__, folder / "a*" / '"b" \\ 熊??.py')
    references = [f"{odd}:{name}" for name in ["größe", "greet", "reread"]]
    assert export(*references, "--prefix", "my_", "-o", folder / "second.c") == 0
    return folder


@pytest.fixture(scope="module", params=["gcc", "clang"])
def library(request, folder):
    if shutil.which(request.param) is None:
        pytest.skip(f"needs {request.param}")
    path = folder / f"{request.param}.so"
    sources = [folder / "first.c", folder / "second.c"]
    flags = ["-O2", *NATIVE, *STRICT, "-shared", "-fPIC"]
    subprocess.run([request.param, *flags, *sources, _core.__file__, "-lm", "-o", path], check=True)
    loaded = ctypes.CDLL(path)
    loaded.td_last_error.restype = ctypes.c_char_p
    return loaded


def c_array(library, array):
    pointer_of = ctypes.pythonapi["PyCapsule_GetPointer"]
    pointer_of.restype = ctypes.c_void_p
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    tensor = ctypes.c_void_p(pointer_of(capsule, b"dltensor_versioned"))
    ctypes.pythonapi.PyCapsule_SetName(capsule, None)
    out = ctypes.c_void_p()
    assert library.td_array_from_dlpack(tensor, ctypes.byref(out)) == 0
    return out


def launch(library, name, extents, *arguments):
    arrays = {id(x): c_array(library, x) for x in arguments if isinstance(x, td.array)}
    given = [arrays.get(id(argument), argument) for argument in arguments]
    status = library[f"{name}_launch"](None, *map(ctypes.c_int64, extents), *given)
    for array in arrays.values():
        status = status or library.td_device_synchronize(device_of(library, array))
        library.td_array_release(array)
    return status


def device_of(library, array):
    library.td_array_device.restype = ctypes.c_void_p
    return ctypes.c_void_p(library.td_array_device(array))


def floats(*values):
    return (ctypes.c_float * len(values))(*values)


@pytest.mark.parametrize("step", [1, -2])
def test_gives_the_bits_of_a_launch_from_python(library, device, step):
    random = np.random.default_rng(0)
    points = random.standard_normal((4000, 3), np.float32)
    x = td.array(points, dtype=td.vec3, device=device)[::step]
    half = td.array(random.standard_normal(len(x)).astype(np.float16), device=device)
    ours, theirs = (td.zeros((len(x), 4), device=device) for _ in range(2))
    turn, m = (0.0, 0.6, 0.0, 0.8), (1.0, 2.0, 3.0, 4.0)
    values = [ctypes.c_float(0.3), floats(*turn), floats(*m)]
    assert launch(library, "arithmetic", [len(x)], *values, x, half, ours) == 0
    td.launch(kernels.arithmetic, len(x), [0.3, td.quat(*turn), td.mat22(*m), x, half, theirs])
    np.testing.assert_array_equal(ours.numpy(), theirs.numpy())
    expected = 0.3 * points[::step, 0] + points[::step, 1]
    np.testing.assert_allclose(ours.numpy()[:, 0], expected, atol=1e-6)


def test_the_compiler_fuses_no_product(library, device):
    values = np.random.default_rng(1).standard_normal(1000, np.float32)
    x, y = td.array(values, device=device), td.array(values * values, device=device)
    assert launch(library, "unfused", [len(x)], x, y) == 0
    assert not y.numpy().any()


@pytest.mark.parametrize("name", ["reread", "my_reread"])
def test_arrays_of_two_types_may_share_memory(library, device, name):
    x, out = td.zeros(100, device=device), td.zeros(100, dtype=int, device=device)
    assert launch(library, name, [100], x, x.view(td.int32), out) == 0
    assert (out.numpy().view(np.float32) == 1).all()


def test_atomics_and_an_unused_index(library, device):
    values = np.random.default_rng(2).integers(0, 9, (200, 50, 20), np.uint8)
    counts = td.zeros(9, device=device)
    assert launch(library, "histogram", [200, 50, 2], td.array(values, device=device), counts) == 0
    np.testing.assert_array_equal(counts.numpy(), 2 * np.bincount(values.ravel()))


def test_names_stay_text(library, device):
    out = td.zeros(2, dtype=td.int64, device=device)
    five = ctypes.c_uint16(np.float16(5).view(np.uint16).item())
    values = [ctypes.c_int64(2**40), ctypes.c_bool(True), ctypes.c_uint16(60000), five]
    assert launch(library, "my_größe", [2], *values, out) == 0
    assert out.list() == [2**40 + 60005] * 2
    assert launch(library, "my_größe", [3], *values, out) == TD_BAD_INDEX
    message = library.td_last_error().decode()
    assert 'File ""b" \\ 熊??.py", line ' in message
    assert "温度[td.tid()] = double" in message
    assert '# */ "??/ \\ %s\n' in message


def test_prints_and_needs_no_arguments(library, capfd):
    with td.ScopedDevice("cpu"):
        assert launch(library, "my_greet", [1]) == 0
    assert capfd.readouterr().out == '"0" ??/ é\n'


def test_headers_suit_c_and_cpp(folder):
    text = '#include <errno.h>\n#include "first.h"\n#include "second.h"\n'
    for language in ["c", "c++"]:
        command = ["gcc", "-x", language, *STRICT, "-fsyntax-only", "-"]
        subprocess.run(command, input=text, text=True, cwd=folder, check=True)


def test_fast_math_is_refused(folder):
    command = ["gcc", "-E", "-Ofast", f"-I{INCLUDE}", "first.c"]
    assert (
        "without -ffast-math"
        in subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
    )


MODEL = """
from typing import Any
import treadle as td

@td.struct
class Pair:
    a: float

@td.kernel
def generic(x: td.array[Any]):
    x[td.tid()] += x[0]

for_floats = td_kernel = td.overload(generic, [td.array[float]])

@td.kernel
def pairs(x: td.array[Pair]):
    x[0].a = 1.0

@td.kernel
def meshes(mesh: td.uint64, out: td.array[td.vec3]):
    out[0] = td.mesh_get_point(mesh, 0)

@td.kernel
def mistaken(x: td.array[float]):
    x[0] = [1.0]
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("model.py").write_text(MODEL)
    yield
    sys.modules.pop("model", None)


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.py:generic", "parameter 'x' is generic"),
        ("model.py:pairs", "structs cannot be passed"),
        ("model.py:meshes", "it uses a Mesh"),
        ("model.py:mistaken", "x[0] = [1.0]"),
        ("model.py:Pair", "not a function marked with @kernel"),
        ("model.py:absent", "has no 'absent'"),
        ("model.py:td_kernel", "td_kernel_launch are Treadle's own"),
        ("model.py:for_floats", "two kernels are called for_floats"),
        ("--prefix 2d", "start of an identifier"),
        ("-o out/", "must end in a name"),
        ("-o model.py/out", "cannot write"),
    ],
)
def test_refusals_write_nothing(arguments, message):
    assert message in export("-o", "out", "model.py:for_floats", *arguments.split())
    assert [path.name for path in Path().iterdir()] == ["model.py"]


@pytest.mark.usefixtures("model")
def test_replaces_only_its_own_files_and_both_or_neither(tmp_path):
    assert export("model.py:for_floats", "-o", "new/out") == 0
    header, source = Path("new/out.h").read_text(), Path("new/out.c").read_text()
    assert str(tmp_path) not in source
    assert export(f"{tmp_path}/model.py:for_floats", "-o", "new/out") == 0
    assert Path("new/out.c").read_text() == source

    Path("new/out.c").write_text("int main;")
    assert "was not exported" in export("model.py:for_floats", "-o", "new/out")
    assert Path("new/out.c").read_text() == "int main;"

    Path("new/out.c").unlink()
    Path("new/out.c").mkdir()
    assert "Is a directory" in export("model.py:for_floats", "--prefix", "a", "-o", "new/out")
    assert Path("new/out.h").read_text() == header
    assert len(list(Path("new").iterdir())) == 2
