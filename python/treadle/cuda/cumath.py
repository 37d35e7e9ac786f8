"""Mathematical functions of each element of a GPUArray.

Floats keep their type, and integers become the floats that they do in NumPy.
"""

from typing import Protocol

import numpy as np

from treadle._dtypes import Dtype
from treadle.cuda._array_functions import Operand, evaluate
from treadle.cuda._gpuarray import GPUArray
from treadle.cuda._operations import Kind, Operation, like_ufunc
from treadle.cuda.driver import Stream

__all__ = [
    "acos", "asin", "atan", "ceil", "cos", "cosh", "exp", "fabs", "floor", "fmod", "frexp",
    "ldexp", "log", "log10", "modf", "sin", "sinh", "sqrt", "tan", "tanh",
]  # fmt: skip


class _Function(Protocol):
    def __call__(
        self, array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None
    ) -> GPUArray: ...


def _function(name: str, ufunc: np.ufunc, summary: str, takes_complex: bool = True) -> _Function:
    def resolve(kind: Kind) -> tuple[Dtype, ...]:
        if np.dtype(kind).kind == "c" and not takes_complex:
            raise TypeError(f"cumath.{name} needs real numbers, got {kind}")
        return like_ufunc(ufunc).resolve(kind)

    operation = Operation(f"math_{name}", resolve)

    def function(
        array: GPUArray, out: GPUArray | None = None, stream: Stream | None = None
    ) -> GPUArray:
        return evaluate(operation, (array,), out, stream)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The {summary} of each element, in `out` or in a new array."
    return function


fabs = _function("fabs", np.fabs, "absolute value")
ceil = _function("ceil", np.ceil, "ceiling")
floor = _function("floor", np.floor, "floor")
exp = _function("exp", np.exp, "exponential")
log = _function("log", np.log, "natural logarithm")
log10 = _function("log10", np.log10, "logarithm to base 10")
sqrt = _function("sqrt", np.sqrt, "square root")
sin = _function("sin", np.sin, "sine")
cos = _function("cos", np.cos, "cosine")
tan = _function("tan", np.tan, "tangent")
asin = _function("asin", np.arcsin, "inverse sine", takes_complex=False)
acos = _function("acos", np.arccos, "inverse cosine", takes_complex=False)
atan = _function("atan", np.arctan, "inverse tangent", takes_complex=False)
sinh = _function("sinh", np.sinh, "hyperbolic sine")
cosh = _function("cosh", np.cosh, "hyperbolic cosine")
tanh = _function("tanh", np.tanh, "hyperbolic tangent")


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
