"""What a user is told about a kernel that cannot be compiled. Nothing here runs a compiler."""

import runpy
import sys
import textwrap

import pytest
from language_checks import translate

import treadle as wp

HEADER = """\
from typing import Any
import numpy as np
import treadle as wp

OUTSIDE, TABLE, UP = wp.zeros(3, device="cpu"), np.zeros(3), wp.vec3(0.0, 1.0, 0.0)
ITEMS = [1.0, 2.0]

@wp.struct
class Pair:
    left: float
    right: int

@wp.func
def nothing(x: float):
    pass

def undecorated(x):
    return x
"""
KERNEL = """
@wp.kernel
def k(a: wp.array[float], g: wp.array2d[int], f: float, i: int, v: wp.vec3, m: wp.mat33, s: Pair):
"""

# A body, with the part that gets the carets between « and », and some of the message.
MISTAKES = [
    ("x = «[1, 2]»", "no lists or sets; use a vector"),
    ("x = «{1: 2}»", "no dictionaries"),
    ("x = «[j for j in range(3)]»", "no comprehensions"),
    ("x = «lambda: 1»", "no lambdas"),
    ("«def inner(): pass»", "define a @func outside"),
    ('print(«f"{i}"»)', "no f-strings"),
    ("x = wp.vec3(«*v»)", "no unpacking with *"),
    ("«x, *y = 1, 2, 3»", "no unpacking with *"),
    ("x = («y := 1»)", "`:=`"),
    ("«raise ValueError()»", "no exceptions"),
    ("«try:»\n    pass\nfinally:\n    pass", "no exceptions"),
    ("«import math»", "import at the top"),
    ("«global UP»", "store the value in an array"),
    ("«with a: pass»", "no `with`"),
    ("«del f»", "no `del`"),
    ("«return f»", "a kernel returns nothing"),
    ("for x in «a»: pass", "for i in range(len(a))"),
    ("for j, x in «enumerate(a)»: pass", "runs over range"),
    ("«for j in range(i): pass»\nelse: pass", "cannot have an else"),
    ("«for j in range(f): pass»", "range takes integers, got float32. Cast it with int"),
    ("«for j in range(0, 4, 0): pass»", "cannot be zero"),
    ("«for j in range(wp.static(10**9)): pass»", "take static out"),
    ("x = «f * i» + 1", "`*` cannot take float32 and int32. Types never convert"),
    ("x = 1.0 + («i / 2.0»)", "`/` cannot take int32 and the float 2"),
    ("x = «i * 2**32»", "does not fit"),
    ("x = «f & 1»", "It needs integers"),
    ("x = «~f»", "`~` cannot take float32"),
    ("x = «i ** 2»", "`**` cannot take int32 and the integer 2. It needs floats"),
    ("x = «v * v»", "`*` cannot take vec3f and vec3f. Use cw_mul(a, b)"),
    ("x = «m / m»", "cw_div"),
    ("x = «v + f»", "as in vec3(s)"),
    ("x = «v + wp.vec2()»", "one shape"),
    ("x = «v < v»", "Compare components"),
    ("x = «wp.quat() * v»", "quat_rotate"),
    ("x = «m * wp.vec2()»", "as many columns"),
    ("x = «a + 1.0»", "as in a[i]"),
    ("x = «s + s»", "one field"),
    ("x = «f @ f»", "It multiplies matrices"),
    ("x = «a is None»", "`if a:`"),
    ("x = «i in (1, 2)»", "Compare with =="),
    ("x = «1 in (i, 2)»", "Compare with =="),
    ("x = «1 / 0»", "by zero"),
    ("x = «10 ** 10 ** 10»", "must fit 64 bits"),
    ("x = 2**60 * 2**60\ny = «x * x»", "must fit 64 bits"),
    ("x = 2**40\n«x += i»", "int64 and int32"),
    ("x = «f if i else v»", "each choice must be"),
    ("«if v: pass»", "a condition must be a scalar, got vec3f"),
    ("«f = i»", "'f' is float32, and cannot become int32"),
    ("«a[0] = i»", "must be float32, got int32. Cast it with float32(...)"),
    ("«g[0, 0] += 0.5»", "must be int32, got the float 0.5"),
    ("«g[0] = 1»", "one index for each dimension"),
    ("«g[0] += 1»", "one element of an array"),
    ("«UP[0] = f»", "copy it to a variable"),
    ("«x, y = v»", "2 values are needed to unpack, got one vec3f"),
    ("«x = nothing(f)»", "lack a return"),
    ("«a[0] = wp.tid»", "add ()"),
    ("h = nothing\nif i:\n    «h = wp.sin»", "cannot be chosen at run time"),
    ("x = «missing»", "'missing' is not defined"),
    ("x = «y»\ny = 1", "'y' is used before it is assigned"),
    ("x = «a[f]»", "an index must be an integer, got float32"),
    ("x = «a[0, 1]»", "too many indices"),
    ("x = «a[1:]»", "slice it before the launch"),
    ("x = «a.size»", "has shape, ndim and dtype"),
    ("x = «a.shape[1]»", "out of range"),
    ("x = «v[3]»", "index 3 is out of range for vec3f"),
    ("x = «v[i:]»", "constant integers"),
    ("x = «v[2:1]»", "is empty"),
    ("x = «v.w»", "vec3f has no attribute 'w'"),
    ("x = «s.middle»", "it has left, right"),
    ("x = «OUTSIDE[0]»", "pass it as an argument"),
    ("x = «TABLE[0]»", "pass it as an argument"),
    ("x = «ITEMS[i]»", "needs a constant index"),
    ("x = «wp.vec3(f, f)»", "has 3 components, got 2"),
    ("x = «wp.mat33(v, v, v)»", "matrix_from_rows"),
    ("x = «wp.transform(wp.quat(), v)»", "the position, then the rotation"),
    ("x = «wp.vector(length=i, dtype=float)»", "length must be a constant"),
    ("x = «wp.vector(length=5000, dtype=float)»", "4096"),
    ("x = «wp.quat(x=f)»", "needs 'y' as well"),
    ("x = «Pair(f, f)»", "right must be int32"),
    ("x = «Pair(middle=f)»", "keyword 'middle'"),
    ("x = «min(f, f, f)»", "It takes:"),
    ("x = «wp.sin(i)»", "sin cannot be called with (int32)"),
    ("x = «wp.dot(v, wp.vec3d())»", "wp.dot cannot take (vec3f, vec3d)"),
    ("x = «undecorated(f)»", "functions marked @func"),
    ("x = «np.sin(f)»", "functions marked @func"),
    ("x = «f(1)»", "float32 cannot be called"),
    ("x = «len(f)»", "float32 has no length"),
    ("«x, y, z, w, u = wp.tid()»", "from 1 to 4"),
    ("x = «wp.static(i + 1)»", "known at compile time"),
    ("x = «wp.static({}['key'])»", "KeyError('key')"),
    ("«wp.atomic_add(g, i, 1)»", "takes (array, i, j, value)"),
    ("«wp.atomic_add(a[0], 1.0)»", "takes (array, i, value)"),
    ("«wp.atomic_or(a, 0, 1.0)»", "does not work on an array of float32"),
    ('«wp.printf("%n", i)»', "%n cannot print int32"),
    ('«wp.printf("%s", i)»', "%s cannot print int32"),
    ('«wp.printf("%*d", i, i)»', "cannot print"),
    ('«wp.printf("%d", f)»', "%d cannot print float32"),
    ('«wp.printf("%d", "text")»', "use %s"),
    ('«wp.printf("%d %d", i)»', "needs more values"),
    ('«wp.printf("%d", i, i)»', "uses 1 of the 2"),
    ("«print(s)»", "print takes numbers"),
    ("x = «wp.cast(f, wp.int64)»", "of the new type's size, got float32"),
    ("x = «wp.cast(v, wp.vec3i)»", "keeps the bits of a number"),
    ("x = «wp.tile_load»(a, 4)", "tiles are not implemented"),
    ("x = «wp.volume_sample_f»(i, v, 0)", "volumes are not implemented"),
    ("x = «wp.grad»(nothing)(f)", "not implemented"),
    ("x = «wp.zeros(shape=4, dtype=float)»", "not implemented"),
]


@pytest.fixture
def load(tmp_path):
    def load(body, definitions=""):
        path = tmp_path / "program.py"
        path.write_text(HEADER + definitions + KERNEL + textwrap.indent(body, "    "))
        return runpy.run_path(str(path))["k"]

    return load


def message_of(kernel):
    with pytest.raises(wp.KernelError) as caught:
        translate(kernel)
    return str(caught.value)


@pytest.mark.parametrize(("body", "advice"), MISTAKES)
def test_a_mistake_is_shown_and_explained(load, tmp_path, body, advice):
    lines = body.splitlines()
    (index,) = [n for n, line in enumerate(lines) if "«" in line]
    marked = lines[index].strip()
    start, end = marked.index("«"), marked.index("»") - 1
    *message, place, text, carets = message_of(load(body.translate({171: "", 187: ""}))).split("\n")
    assert advice in "\n".join(message)
    number = (HEADER + KERNEL).count("\n") + 1 + index
    assert place == f'  File "{tmp_path / "program.py"}", line {number}, in k'
    assert text == "    " + marked.translate({171: "", 187: ""})
    assert carets == " " * (4 + start) + "^" * (end - start)


@pytest.mark.parametrize(
    ("definition", "advice"),
    [
        ("(x: float):\n    return inner(x)", "inner calls itself"),
        ("(x: float):\n    return outer(x)", "outer calls itself"),
        ("(x: float):\n    return wp.tid()", "pass the index"),
        ("(x: float) -> int:\n    return x", "declared to return int32, got float32"),
        ("(x: float):\n    if x: return x\n    return UP", "gives float32, and this one vec3f"),
        ("(x: float):\n    if x: return x\n    return x, x", "gives 1 values, and this one 2"),
        ("(x: 'wp.tile'):\n    pass", "tiles are not implemented"),
    ],
)
def test_a_mistake_in_a_function_shows_the_calls(load, definition, advice):
    functions = f"@wp.func\ndef inner{definition}\n@wp.func\ndef outer(x: float):\n    inner(x)\n"
    message = message_of(load("outer(f)", functions))
    assert advice in message
    places = [line.split()[-1] for line in message.splitlines() if line.startswith("  File")]
    assert places == ["inner", "outer", "k"]


@pytest.mark.parametrize(
    "name",
    [
        "tile_load", "tile", "launch_tiled", "Volume", "volume_sample_f", "capture_if",
        "capture_while", "func_native", "grad", "indexedarray", "map",
    ],
)  # fmt: skip
def test_what_is_left_out_says_so(name):
    with pytest.raises(AttributeError, match="not implemented"):
        getattr(wp, name)


def chain(depth, parameter, first, body):
    functions = [f"@wp.func\ndef f0({parameter}):\n    return {first}\n"]
    for n in range(1, depth + 1):
        functions.append(f"@wp.func\ndef f{n}({parameter}):\n    {body.format(f'f{n - 1}')}\n")
    return "".join(functions)


def test_calls_that_multiply_are_refused(load):
    doubling = chain(40, "x: float", "wp.sin(x)", "return {0}({0}(x))")
    assert "too large" in message_of(load("a[0] = f40(f)", doubling))
    literals = chain(30, "x: Any", "x", "return {0}(2 * x) + {0}(2 * x + 1)")
    assert "annotate such parameters" in message_of(load("a[0] = f30(0)", literals))
    retrying = chain(40, "x: Any", "missing", "s = 0.0; s = {0}(s); return s")
    assert "'missing' is not defined" in message_of(load("a[0] = f40(f)", retrying))


def test_deep_nesting_is_refused(load):
    calls = chain(300, "x: float", "x", "return {0}(x)")
    assert "nest too deeply" in message_of(load("a[0] = f300(f)", calls))
    arms = "".join(f"elif i == {n}: a[0] = f\n" for n in range(250))
    assert "nest more than 200 deep" in message_of(load("if i < 0: pass\n" + arms))


def count_calls(kernel):
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(None))
    try:
        translate(kernel)
    finally:
        sys.setprofile(None)
    return len(events)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: "".join(f"s{k} = 0\ns{k} += wp.float64(f)\n" for k in range(n)),
        lambda n: "".join(f"if i == {k}: return\na[{k}] = wp.static({k})\n" for k in range(n)),
        lambda n: "a[0] = " + " + ".join(["f"] * 3 * n),
    ],
    ids=["retyped", "returns", "sum"],
)
def test_work_is_linear_in_the_size_of_a_kernel(load, make):
    small, large = (count_calls(load(make(n))) for n in (50, 200))
    assert large < 4.5 * small
