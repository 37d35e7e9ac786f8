"""One more than each figure in docs/limits.md is refused, with a message that names the figure."""

import functools
import re
import runpy
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from manual import text_of
from subprocesses import run_python

import treadle as td
from treadle import _core, cv, io, sim
from treadle.cuda.compiler import SourceModule

ROWS = dict(re.findall(r"^\| (?!What )(.+) \| (.+) \|$", text_of("docs/limits.md"), re.MULTILINE))


def figure(text):
    """The first number in a cell, such as 4,096 or a difference of powers of two."""
    first, _, second = text.partition(" \N{MINUS SIGN} ")
    if exponent := re.fullmatch("2([⁰¹²³⁴-⁹]+)", first):
        value = 2 ** int(exponent[1].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")))
    else:
        value = int(re.search(r"\d[\d,]*", first)[0].replace(",", ""))
    return value - figure(second) if second else value


def repeated(*shape, dtype=np.uint8):
    """An array that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def elements(count, dtype):
    """The same, as a Treadle array."""
    one = td.zeros(1, dtype)
    return td.array(
        ptr=one.ptr, dtype=dtype, shape=count, strides=(0,), deleter=lambda *_, kept=one: None
    )


def write_kernel(body="pass", parameters="a: td.array[float]", definitions=""):
    header = f"import treadle as td\nfrom typing import Any\n{definitions}"
    Path("program.py").write_text(f"{header}@td.kernel\ndef k({parameters}):\n {body}\n")


def translate(*parts, **named):
    write_kernel(*parts, **named)
    runpy.run_path("program.py")["k"]._build()


@td.kernel
def nothing(a: td.array[Any]):
    pass


def launch(dim=1, argument=None, **options):
    td.launch(nothing, dim, [td.zeros(1) if argument is None else argument], **options)


def launch_as_cuda(parameter, argument, dim=1):
    """In a new process, which takes a GPU's path with or without one."""
    write_kernel(parameters=f"a: {parameter}")
    code = f"from program import *; td.launch(k, {dim}, [{argument}], block_dim=1)"
    raise ValueError(run_python("-c", code, check=False, TREADLE_KERNELS="cuda").stderr)


def functions(count, body):
    """f0 is two operations, and each of the others calls the one before it, as `g`."""
    bodies = ["td.abs(x) * x", *(body.replace("g", f"f{n}") for n in range(count))]
    return "".join(f"@td.func\ndef f{n}(x: float):\n return {x}\n" for n, x in enumerate(bodies))


def struct_of(*fields):
    annotations = {f"x{n}": field for n, field in enumerate(fields)}
    return td.struct(type("Nest", (), {"__annotations__": annotations}))


@functools.cache
def raw_kernel():
    return SourceModule("__global__ void k() {}").get_function("k")


def keep_objects(count):
    """Only their ids, as whole grids would take seconds."""
    kept = []
    try:
        kept.extend(_core.Handle(-1, 1) for _ in range(count))
    finally:
        kept.clear()  # the traceback would leave other tests no room


def parse_robot(inside):
    Path("a.urdf").write_text(f'<robot name="r"><link name="l">{inside}</link></robot>')
    with warnings.catch_warnings(action="error"):
        sim.parse_urdf("a.urdf", sim.ModelBuilder())


def parse_mesh_of(size):
    with Path("a.stl").open("wb") as file:
        file.truncate(size)
    parse_robot('<visual><geometry><mesh filename="a.stl"/></geometry></visual>')


def read_image_of(pixels):
    Path("a.pgm").write_bytes(b"P5 %d 1 255 " % pixels)
    io.imread("a.pgm")


def adaptive(block_size, method):
    cv.adaptivethreshold(GREY, 255, method, block_size=block_size, c=0)


def past_mebibytes(n):
    return ((n - 1) << 20) + 1


GREY = repeated(4, 4)
ERODE = cv.MorphologyType.ERODE
PLACE = (0, 0, 0), (0, 0, 0, 1), (0, 0, 0)

# How each row starts, and the calls that go past it when `n` is one more than its figure.
CALLS = {
    "Axes": [lambda n: td.zeros((1,) * n)],
    "Channels": [lambda n: cv.flip(repeated(2, 2, n), 0)],
    "Width": [lambda n: cv.flip(repeated(1, n), 0), lambda n: cv.resize(GREY, size=(1, n))],
    "Side of a Gaussian": [
        lambda n: cv.gaussian(GREY, n + 1, 1.0),
        lambda n: cv.averageblur(GREY, n),
        lambda n: cv.conv2d(GREY, np.ones((1, n))),
    ],
    "Block of": [lambda n: adaptive(n + 1, cv.AdaptiveThresholdType.MEAN_C)],
    "Gaussian block": [lambda n: adaptive(n + 1, cv.AdaptiveThresholdType.GAUSSIAN_C)],
    "Bilateral": [lambda n: cv.bilateral_filter(GREY, n, 1.0, 1.0)],
    "Side of a median": [lambda n: cv.median_blur(GREY, n + 1)],
    "Side of a `morphology`": [
        lambda n: cv.morphology(GREY, ERODE, n),
        lambda n: cv.morphology(repeated(1, 2 * n), ERODE, 3, iteration=n // 2),
    ],
    "Side of a `laplacian`": [lambda n: cv.laplacian(GREY, n + 1)],
    "Boxes": [lambda n: cv.nms(repeated(n, 4, dtype="f4"), repeated(n, dtype="f4"))],
    "Keys": [lambda n: td.utils.radix_sort_pairs(elements(n, int), elements(n, int), n)],
    "CPU threads": [td.set_num_threads],
    "Dimensions": [
        lambda n: launch((1,) * n),
        lambda n: translate(parameters=f"a: td.array(dtype=float, ndim={n})"),
    ],
    "Extent": [launch, lambda n: launch(1, elements(n, float))],
    "Threads of a launch": [lambda n: launch((2**31 - 1, n // (2**31 - 1) + 1))],
    "Blocks of a launch": [lambda n: launch_as_cuda("float", 0, (2, n // 2))],
    "`block_dim`": [lambda n: launch(block_dim=n)],
    "Parameters": [lambda n: translate(parameters=", ".join(f"a{i}: int" for i in range(n)))],
    "Scalars": [
        lambda n: translate(f"v = td.vector(length={n}, dtype=float)"),
        lambda n: translate(f"v = td.matrix(shape=({n}, {n}), dtype=float)"),
        lambda n: translate(parameters=f"a: td.types.vector({n - 1}, float), b: float"),
    ],
    "Bytes of arguments": [
        lambda n: launch_as_cuda("td.types.vector(4096, td.float64)", [0] * 4096)
    ],
    "Nested structs": [lambda n: functools.reduce(lambda x, _: struct_of(x), range(n), float)],
    "Bytes in the fields": [lambda n: struct_of(td.types.vector(n - 1, td.uint8), td.uint8)],
    "Nested branches": [
        lambda n: translate(" el".join(f"if a[0] < {i}: pass\n" for i in range(n))),
    ],
    "Nested calls": [
        lambda n: translate(f"f{n + 20}(a[0])", definitions=functions(n + 20, "g(x)"))
    ],
    "Statements": [
        lambda n: translate(f"for i in range(td.static({n})): pass"),
        lambda n: translate(f"for i in range(td.static({n // 2 + 1})): a[0] = 1; a[1] = 2"),
    ],
    "Versions": [
        lambda n: translate(
            f"for i in range(td.static({n})): f(i)", definitions="@td.func\ndef f(x: Any): pass\n"
        )
    ],
    # The function with the number k has 2**(k + 1) operations.
    "Scalar operations in a function": [
        lambda n: translate(
            f"f{n.bit_length() - 2}(a[0])", definitions=functions(n.bit_length(), "g(g(x))")
        )
    ],
    "Scalar operations in a kernel": [
        lambda n: translate(
            "x = a[0]" + "; x = f15(x)" * (n >> 16), definitions=functions(15, "g(g(x))")
        )
    ],
    "Threads of a block": [lambda n: raw_kernel()(block=(5, n // 5))],
    "Threads of a block along z": [lambda n: raw_kernel()(block=(1, 1, n))],
    "Blocks of a grid along x": [lambda n: raw_kernel()(block=1, grid=n)],
    "Blocks of a grid along y": [
        lambda n: raw_kernel()(block=1, grid=(1, n)),
        lambda n: raw_kernel()(block=1, grid=(1, 1, n)),
    ],
    "Bytes of dynamic": [lambda n: raw_kernel()(block=1, shared=n)],
    "Meshes": [keep_objects],
    "Triangles": [
        lambda n: td.Mesh(td.zeros(3, td.vec3), elements(3 * n, int)),
        lambda n: td.Bvh(elements(n, td.vec3), elements(n, td.vec3)),
    ],
    "Cells": [
        lambda n: td.HashGrid(n, 1, 1),
        lambda n: td.HashGrid(1, 1, 1).build(elements(n, td.vec3), 1.0),
    ],
    "Particles": [
        lambda n: sim.ModelBuilder().add_particle_grid(*PLACE, n, 1, 1, 1, 1, 1, 1, 0),
        lambda n: sim.ModelBuilder().add_cloth_grid(*PLACE, n // 2 - 1, 1, 1, 1, 1),
    ],
    "MiB in a URDF": [lambda n: parse_robot(" " * past_mebibytes(n))],
    "Nested elements": [lambda n: parse_robot("<a>" * (n - 2) + "</a>" * (n - 2))],
    "MiB in a mesh": [lambda n: parse_mesh_of(past_mebibytes(n))],
    "Pixels": [read_image_of],
    "Side of a JPEG": [lambda n: io.imwrite("a.jpg", repeated(1, n))],
    "Side of a GIF": [lambda n: io.imwrite("a.gif", repeated(1, n))],
    "Side of an AVIF": [lambda n: io.imwrite("a.avif", repeated(1, n))],
    "Side of a WebP": [lambda n: io.imwrite("a.webp", repeated(n, 1))],
    "Side of a `Preview": [lambda n: td.render.PreviewRenderer("a.png", size=(n, 1))],
}

# What the messages say where it is not the figure's digits.
WORDING = {
    "Extent": r"below 2\*\*31",
    "Bytes of arguments": r"a GPU allows (32\d\d\d|4\d\d\d)\b",
    "Nested calls": "nest too deeply for Python's limit",
    "Triangles": r"2\^28",
    "Cells": r"2\*\*30",
}


@pytest.mark.parametrize("row", ROWS)
def test_past_the_limit(row, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start = max(filter(row.startswith, CALLS), key=len)
    limit = figure(ROWS[row])
    refusals = ValueError, td.KernelError, io.DecodeError, UserWarning
    for call in CALLS[start]:
        with td.ScopedDevice("cpu"), pytest.raises(refusals) as caught:
            call(limit + 1)
        reason = str(caught.value).partition('File "program.py"')[0]
        assert re.search(WORDING.get(start, rf"\b{limit}(?!\d)"), reason)


@pytest.mark.parametrize("start", ["Nested branches", "Nested structs", "Nested elements"])
def test_the_deepest_nesting_is_accepted_and_no_more(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (limit,) = (figure(text) for row, text in ROWS.items() if row.startswith(start))
    (call,) = CALLS[start]
    call(limit)
    with pytest.raises((ValueError, td.KernelError), match=str(limit)):
        call(limit + 1)


def test_sizes_past_any_integer_type():
    with pytest.raises(ValueError, match="must fit 64 bits"):
        td.zeros(10**30)
    with pytest.raises(ValueError, match=r"fewer than 2\*\*31 components"):
        td.types.matrix((2**16, 2**15), float)
