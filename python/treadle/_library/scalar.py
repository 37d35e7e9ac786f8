"""The primitives: functions that the compiler supplies, with their versions for Python."""

import builtins
import copy
import math
import operator
from typing import Any

import numpy as np

from treadle._lang.function import primitive
from treadle._library.annotations import Float, Numeric, Scalar
from treadle._library.host import by_component, in_floats
from treadle._values.arithmetic import divide, remainder


@primitive("add")
def add(a: Numeric, b: Numeric) -> Any:
    """The sum, by component."""
    return by_component(operator.add, a, b)


@primitive("sub")
def sub(a: Numeric, b: Numeric) -> Any:
    """The difference, by component."""
    return by_component(operator.sub, a, b)


@primitive("mul")
def mul(a: Numeric, b: Numeric) -> Any:
    """The product, by component."""
    return by_component(operator.mul, a, b)


@primitive("div")
def div(a: Numeric, b: Numeric) -> Any:
    """The quotient, by component. Integers round toward zero."""
    return by_component(divide, a, b)


@primitive("mod")
def mod(a: Numeric, b: Numeric) -> Any:
    """The remainder of a / b, which has the sign of a."""
    return by_component(remainder, a, b)


@primitive("neg")
def neg(x: Numeric) -> Any:
    """The negative, by component."""
    return by_component(operator.neg, x)


@primitive("abs")
def abs(x: Numeric) -> Any:
    """The magnitude, by component. Its derivative at 0 is 1."""
    return by_component(builtins.abs, x)


@primitive("min")
def min(a: Numeric, b: Numeric) -> Any:
    """The smaller, by component. At a tie the gradient goes to b."""
    return by_component(lambda x, y: x if x < y or y != y else y, a, b)


@primitive("max")
def max(a: Numeric, b: Numeric) -> Any:
    """The larger, by component. At a tie the gradient goes to b."""
    return by_component(lambda x, y: x if x > y or y != y else y, a, b)


@primitive("pow")
def pow(x: Float, y: Float) -> Any:
    """x to the power y."""
    return in_floats(np.power, x, y)


@primitive("sqrt")
def sqrt(x: Float) -> Any:
    """The square root. Its derivative at 0 is infinite."""
    return in_floats(np.sqrt, x)


@primitive("cbrt")
def cbrt(x: Float) -> Any:
    """The cube root."""
    return in_floats(np.cbrt, x)


@primitive("exp")
def exp(x: Float) -> Any:
    """e to the power x."""
    return in_floats(np.exp, x)


@primitive("log")
def log(x: Float) -> Any:
    """The natural logarithm."""
    return in_floats(np.log, x)


@primitive("log2")
def log2(x: Float) -> Any:
    """The logarithm to base 2."""
    return in_floats(np.log2, x)


@primitive("log10")
def log10(x: Float) -> Any:
    """The logarithm to base 10."""
    return in_floats(np.log10, x)


@primitive("sin")
def sin(x: Float) -> Any:
    """The sine of x radians."""
    return in_floats(np.sin, x)


@primitive("cos")
def cos(x: Float) -> Any:
    """The cosine of x radians."""
    return in_floats(np.cos, x)


@primitive("tan")
def tan(x: Float) -> Any:
    """The tangent of x radians."""
    return in_floats(np.tan, x)


@primitive("asin")
def asin(x: Float) -> Any:
    """The arc sine in radians, of x clamped to [-1, 1]."""
    return in_floats(lambda sine: np.arcsin(np.clip(sine, -1, 1)), x)


@primitive("acos")
def acos(x: Float) -> Any:
    """The arc cosine in radians, of x clamped to [-1, 1]."""
    return in_floats(lambda cosine: np.arccos(np.clip(cosine, -1, 1)), x)


@primitive("atan")
def atan(x: Float) -> Any:
    """The arc tangent in radians."""
    return in_floats(np.arctan, x)


@primitive("atan2")
def atan2(y: Float, x: Float) -> Any:
    """The angle of the point (x, y), from -pi to pi."""
    return in_floats(np.arctan2, y, x)


@primitive("sinh")
def sinh(x: Float) -> Any:
    """The hyperbolic sine."""
    return in_floats(np.sinh, x)


@primitive("cosh")
def cosh(x: Float) -> Any:
    """The hyperbolic cosine."""
    return in_floats(np.cosh, x)


@primitive("tanh")
def tanh(x: Float) -> Any:
    """The hyperbolic tangent."""
    return in_floats(np.tanh, x)


@primitive("erf")
def erf(x: Float) -> Any:
    """The error function."""
    return in_floats(math.erf, x)


@primitive("erfc")
def erfc(x: Float) -> Any:
    """1 - erf(x), accurate for large x too."""
    return in_floats(math.erfc, x)


@primitive("copysign")
def copysign(x: Float, y: Float) -> Any:
    """The magnitude of x with the sign of y."""
    return in_floats(math.copysign, x, y)


@primitive("floor")
def floor(x: Float) -> Any:
    """The nearest whole number that is not above x."""
    return in_floats(np.floor, x)


@primitive("ceil")
def ceil(x: Float) -> Any:
    """The nearest whole number that is not below x."""
    return in_floats(np.ceil, x)


@primitive("trunc")
def trunc(x: Float) -> Any:
    """x without its fraction."""
    return in_floats(np.trunc, x)


@primitive("round")
def round(x: Float) -> Any:
    """The nearest whole number; halves go away from zero."""
    return in_floats(lambda y: np.trunc(y) + np.trunc(2 * np.modf(y)[0]), x)


@primitive("rint")
def rint(x: Float) -> Any:
    """The nearest whole number; halves go to the even one."""
    return in_floats(np.rint, x)


@primitive("isnan")
def isnan(x: Scalar) -> Any:
    """Whether x is NaN."""
    return math.isnan(x)


@primitive("isinf")
def isinf(x: Scalar) -> Any:
    """Whether x is infinite."""
    return math.isinf(x)


@primitive("isfinite")
def isfinite(x: Scalar) -> Any:
    """Whether x is neither infinite nor NaN."""
    return math.isfinite(x)


@primitive("where")
def where(cond: Any, value_if_true: Any, value_if_false: Any) -> Any:
    """One of two values of one type. Both are evaluated."""
    return copy.copy(value_if_true if cond else value_if_false)
