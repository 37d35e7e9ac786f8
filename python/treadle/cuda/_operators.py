"""The operators of GPUArray, with NumPy's types and broadcasting."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from treadle._arrays.adopt import is_foreign_array
from treadle.cuda._map import apply
from treadle.cuda._operations import like_ufunc
from treadle.cuda._views import Views

_Array = TypeVar("_Array", bound=Views)

_READY = (Views, np.number, np.bool_)
_PYTHON_NUMBERS = (bool, int, float, complex)


def as_operand(cls: type[Views], value: object) -> Any:
    """An array or a scalar that `apply` takes, or NotImplemented."""
    if isinstance(value, _READY) or type(value) in _PYTHON_NUMBERS:
        return value
    if isinstance(value, np.ndarray):
        if value.ndim > 0:
            raise TypeError("a NumPy array is on the host; upload it with gpuarray.to_gpu")
        return as_operand(cls, value[()])
    if is_foreign_array(value):
        return cls._over(value)._aligned()
    # Such as a member of an IntEnum.
    return np.asarray(value).item() if isinstance(value, _PYTHON_NUMBERS) else NotImplemented


def _unary(ufunc: np.ufunc) -> Callable[[_Array], _Array]:
    operation = like_ufunc(ufunc)
    return lambda self: apply(type(self), operation, (self,))


def _binary(ufunc: np.ufunc, form: str = "") -> Callable[[_Array, object], _Array]:
    operation = like_ufunc(ufunc)
    is_reflected, is_in_place = form == "reflected", form == "in place"
    is_power = ufunc is np.power and not is_reflected

    def method(self: _Array, other: object) -> _Array:
        other = as_operand(type(self), other)
        if other is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        if is_power:
            _check_exponent(self, other)
        operands = (other, self) if is_reflected else (self, other)
        return apply(type(self), operation, operands, self if is_in_place else None)

    return method


def _check_exponent(base: Views, exponent: object) -> None:
    if isinstance(exponent, int | np.integer) and exponent < 0 and base.dtype.kind in "biu":
        raise ValueError("integers cannot be raised to a negative integer power")


def _forms(ufunc: np.ufunc) -> tuple[Callable[[_Array, object], _Array], ...]:
    return _binary(ufunc), _binary(ufunc, "reflected"), _binary(ufunc, "in place")


def _comparison(ufunc: np.ufunc) -> Callable[[_Array, object], _Array]:
    compare: Callable[[_Array, object], _Array] = _binary(ufunc)

    def method(self: _Array, other: object) -> _Array:
        if type(other) is int and self.dtype.kind in "iu":
            limits = np.iinfo(self.dtype)
            if not limits.min <= other <= limits.max:
                other = math.inf if other > 0 else -math.inf
        return compare(self, other)

    return method


class Operators(Views):
    """An array with arithmetic."""

    # Makes NumPy's scalars leave `scalar * array` to the reflected method.
    __array_priority__ = 100

    __add__, __radd__, __iadd__ = _forms(np.add)
    __sub__, __rsub__, __isub__ = _forms(np.subtract)
    __mul__, __rmul__, __imul__ = _forms(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _forms(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _forms(np.floor_divide)
    __mod__, __rmod__, __imod__ = _forms(np.remainder)
    __pow__, __rpow__, __ipow__ = _forms(np.power)
    __and__, __rand__, __iand__ = _forms(np.bitwise_and)
    __or__, __ror__, __ior__ = _forms(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _forms(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _forms(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _forms(np.right_shift)

    __neg__ = _unary(np.negative)
    __pos__ = _unary(np.positive)
    __abs__ = _unary(np.absolute)
    __invert__ = _unary(np.invert)

    __lt__ = _comparison(np.less)
    __le__ = _comparison(np.less_equal)
    __gt__ = _comparison(np.greater)
    __ge__ = _comparison(np.greater_equal)
    __eq__ = _comparison(np.equal)  # type: ignore[assignment]
    __ne__ = _comparison(np.not_equal)  # type: ignore[assignment]
