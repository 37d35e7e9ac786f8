"""Mathematical functions of each element of a GPUArray.

Floats keep their type, and integers become the floats that they do in NumPy.
"""

import functools

import numpy as np

from treadle._arrays.dtypes import Dtype
from treadle.cuda._array_functions import Operand, evaluate
from treadle.cuda._gpuarray import GPUArray
from treadle.cuda._operations import Kind, Operation, like_ufunc
from treadle.cuda.driver import Stream

__all__ = [
    "acos", "asin", "atan", "ceil", "cos", "cosh", "exp", "fabs", "floor", "fmod", "frexp",
    "ldexp", "log", "log10", "modf", "sin", "sinh", "sqrt", "tan", "tanh",
]  # fmt: skip

_FOR_REALS_ONLY = ("asin", "acos", "atan")


@functools.cache
def _operation(name: str, ufunc: np.ufunc) -> Operation:
    def resolve(kind: Kind) -> tuple[Dtype, ...]:
        if np.dtype(kind).kind == "c" and name in _FOR_REALS_ONLY:
            raise TypeError(f"cumath.{name} needs real numbers, got {kind}")
        return like_ufunc(ufunc).resolve(kind)

    return Operation(f"math_{name}", resolve)


def fabs(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The absolute value of each element, in `out` or in a new array."""
    return evaluate(_operation("fabs", np.fabs), (array,), out, stream)


def ceil(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The ceiling of each element, in `out` or in a new array."""
    return evaluate(_operation("ceil", np.ceil), (array,), out, stream)


def floor(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The floor of each element, in `out` or in a new array."""
    return evaluate(_operation("floor", np.floor), (array,), out, stream)


def exp(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The exponential of each element, in `out` or in a new array."""
    return evaluate(_operation("exp", np.exp), (array,), out, stream)


def log(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The natural logarithm of each element, in `out` or in a new array."""
    return evaluate(_operation("log", np.log), (array,), out, stream)


def log10(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The logarithm to base 10 of each element, in `out` or in a new array."""
    return evaluate(_operation("log10", np.log10), (array,), out, stream)


def sqrt(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The square root of each element, in `out` or in a new array."""
    return evaluate(_operation("sqrt", np.sqrt), (array,), out, stream)


def sin(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The sine of each element, in `out` or in a new array."""
    return evaluate(_operation("sin", np.sin), (array,), out, stream)


def cos(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The cosine of each element, in `out` or in a new array."""
    return evaluate(_operation("cos", np.cos), (array,), out, stream)


def tan(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The tangent of each element, in `out` or in a new array."""
    return evaluate(_operation("tan", np.tan), (array,), out, stream)


def asin(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The inverse sine of each element, in `out` or in a new array."""
    return evaluate(_operation("asin", np.arcsin), (array,), out, stream)


def acos(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The inverse cosine of each element, in `out` or in a new array."""
    return evaluate(_operation("acos", np.arccos), (array,), out, stream)


def atan(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The inverse tangent of each element, in `out` or in a new array."""
    return evaluate(_operation("atan", np.arctan), (array,), out, stream)


def sinh(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The hyperbolic sine of each element, in `out` or in a new array."""
    return evaluate(_operation("sinh", np.sinh), (array,), out, stream)


def cosh(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The hyperbolic cosine of each element, in `out` or in a new array."""
    return evaluate(_operation("cosh", np.cosh), (array,), out, stream)


def tanh(array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """The hyperbolic tangent of each element, in `out` or in a new array."""
    return evaluate(_operation("tanh", np.tanh), (array,), out, stream)


def _scaling_types(significand: Kind, exponent: Kind) -> tuple[Dtype, ...]:
    real = like_ufunc(np.fabs).resolve(significand)[0]
    return real, np.dtype(np.float64), real


_LDEXP = Operation("scale_by_power_of_two", _scaling_types)


def fmod(arg: Operand, mod: Operand, stream: Stream | None = None) -> GPUArray:
    """The remainders of `arg / mod`, with the sign of `arg`."""
    return evaluate(like_ufunc(np.fmod), (arg, mod), stream=stream)


def ldexp(significand: Operand, exponent: Operand, stream: Stream | None = None) -> GPUArray:
    """`significand * 2**exponent`. An exponent that is a float is rounded toward zero."""
    return evaluate(_LDEXP, (significand, exponent), stream=stream)


def frexp(arg: GPUArray, stream: Stream | None = None) -> tuple[GPUArray, GPUArray]:
    """The significands and the exponents, both as floats."""
    return _real("significand_of", arg, stream), _real("exponent_of", arg, stream)


def modf(arg: GPUArray, stream: Stream | None = None) -> tuple[GPUArray, GPUArray]:
    """The fractional parts and the whole parts."""
    return _real("fractional_part", arg, stream), _real("whole_part", arg, stream)


def _real(function: str, arg: GPUArray, stream: Stream | None) -> GPUArray:
    return evaluate(like_ufunc(np.fabs, function), (arg,), stream=stream)
