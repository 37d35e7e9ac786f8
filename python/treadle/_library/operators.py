"""Python's operators, as functions."""

import operator
from typing import Any

from treadle._lang.function import builtin, primitive
from treadle._library.annotations import Composite, Matrix, Numeric, Scalar
from treadle._library.host import by_component
from treadle._values.arithmetic import floor_divide


@primitive("floordiv")
def floordiv(a: Scalar, b: Scalar) -> Any:
    """`a // b`."""
    return by_component(floor_divide, a, b)


@primitive("and")
def bit_and(a: Numeric, b: Numeric) -> Any:
    """`a & b`, by component."""
    return by_component(operator.and_, a, b)


@primitive("or")
def bit_or(a: Numeric, b: Numeric) -> Any:
    """`a | b`, by component."""
    return by_component(operator.or_, a, b)


@primitive("xor")
def bit_xor(a: Numeric, b: Numeric) -> Any:
    """`a ^ b`, by component."""
    return by_component(operator.xor, a, b)


@primitive("shl")
def lshift(a: Numeric, b: Numeric) -> Any:
    """`a << b`, by component."""
    return by_component(operator.lshift, a, b)


@primitive("shr")
def rshift(a: Numeric, b: Numeric) -> Any:
    """`a >> b`, by component."""
    return by_component(operator.rshift, a, b)


@primitive("not")
def invert(a: Numeric) -> Any:
    """`~a`, by component."""
    return by_component(operator.invert, a)


@builtin
def extract(a: Composite, i: int) -> Any:
    """`a[i]`."""
    return a[i]


@extract.overload
def _(a: Matrix, i: int, j: int) -> Any:
    """`a[i, j]`."""
    return a[i, j]
