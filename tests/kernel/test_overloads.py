"""How a call chooses among the bodies of a function, and how functions run in ordinary Python."""

from typing import Any

import numpy as np
import pytest

import treadle as td

# Redefinition is how overloads are written.
# ruff: noqa: F811


@td.func
def chosen(x: float):
    return "float"


@td.func
def chosen(x: td.Int):
    return "Int"


@td.func
def chosen(x: td.uint8):
    return "uint8"


@td.func
def chosen(x: td.types.vector(Any, td.Float)):
    return "vector"


@td.func
def chosen(x: td.vec3):
    return "vec3"


@td.func
def chosen(x):
    return "Any"


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (1.0, "float"), (1, "Int"), (td.int64(1), "Int"), (np.uint8(1), "uint8"), (True, "Any"),
        (td.float64(1), "Any"), (td.vec3(), "vec3"), (td.vec3d(), "vector"), (td.vec3i(), "Any"),
    ],
)  # fmt: skip
def test_the_narrowest_exact_overload_wins(argument, expected):
    assert chosen(argument) == expected


def test_literals_take_the_parameter_s_type():
    @td.func
    def types(a: float, b: td.float64, c: td.uint8 = 3):
        return type(a), type(b), type(c)

    assert types(1, b=2) == (float, td.float64, td.uint8)
    with pytest.raises(TypeError, match=r"\(int32, int32, c=float32\)(.|\n)*c: uint8 = 3"):
        types(1, 2, c=3.0)


def test_a_later_definition_replaces_one_with_the_same_types():
    made = []
    for number in range(2):

        @td.func
        def version(x: float, number: int = number):
            return number

        made.append(version)
    assert [each(0.0) for each in made] == [0, 1]


def test_values_are_passed_by_copy():
    @td.func
    def raised(v: td.vec3):
        v.y += 1.0
        return v

    v = td.vec3()
    assert (raised(v), v) == ((0, 1, 0), (0, 0, 0))


def test_sequences_serve_as_composites_outside_kernels():
    assert td.cross((1, 0, 0), np.array([0.0, 1.0, 0.0])) == td.vec3(0, 0, 1)
    assert td.determinant([[1, 2], [3, 4]]) == -2
    with pytest.raises(TypeError, match=r"cross cannot be called with \(tuple, vec3f\)"):
        td.cross((1, 0), td.vec3())


def test_bad_parameters_are_named():
    @td.func
    def text(label: str): ...

    @td.func
    def many(*values): ...

    with pytest.raises(TypeError, match=r"parameter label of text: .*str.* is not a type"):
        text("a")
    with pytest.raises(TypeError, match="number of arguments must be fixed"):
        many()


def test_custom_derivatives_attach_to_the_overload_with_their_types():
    @td.func
    def f(x: float): ...

    @td.func
    def f(x: td.vec2): ...

    @td.func_grad(f)
    def f_grad(x: td.vec2, adj_result: float): ...

    @td.func_replay(f)
    def f_replay(x: float): ...

    attached = [
        (each.grad and each.grad.name, each.replay and each.replay.name) for each in f._overloads
    ]
    assert attached == [(None, "f_replay"), ("f_grad", None)]
    with pytest.raises(TypeError, match=r"must take f's parameters \(x: float32\)"):

        @td.func_grad(f)
        def misfit(x: int, adj_result: float): ...

    with pytest.raises(TypeError, match="made with @func"):
        td.func_grad(td.sin)(f_grad)


def test_repeated_calls_tell_a_float64_from_numpy_s_literal():
    assert [chosen(x) for x in (np.float64(1), td.float64(1)) * 2] == ["float", "Any"] * 2
