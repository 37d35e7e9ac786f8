"""The scalar types: NumPy's scalar classes, with the casts and the arithmetic of kernels."""

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from treadle._arrays.dtypes import CODES
from treadle._values.arithmetic import divide, floor_divide, remainder

if TYPE_CHECKING:
    _Pattern = Any

    class _Arithmetic:
        """What `_methods` does to the types of results."""

        @overload
        def __add__(self, other: float | Self, /) -> Self: ...
        @overload
        def __add__(self, other: object, /) -> Any: ...
        def __add__(self, other: object, /) -> Any: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = __add__
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __add__

        @property
        def value(self) -> Any:
            """The Python number."""

else:
    _Pattern = object

    class _NoBase:
        def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[()]:
            return ()

    _Arithmetic = _NoBase()


class Scalar(_Pattern):
    """In an annotation: any integer or floating-point type."""


class Float(_Pattern):
    """In an annotation: any floating-point type."""


class Int(_Pattern):
    """In an annotation: any integer type."""


class ScalarType(type):
    """Makes a scalar class equal to its NumPy class and dtype.

    It also supplies the methods, because NumPy finds the dtype of a subclass only through its first
    base, which rules out a mixin.
    """

    _code_: int
    _numpy_: np.dtype[Any]

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        cls._numpy_ = np.dtype(bases[0])
        cls._code_ = CODES[cls._numpy_]
        for key, method in _methods(cls._numpy_).items():
            setattr(cls, key, method)

    def __eq__(cls, other: object) -> bool:
        if isinstance(other, np.dtype):
            return cls._numpy_ == other
        if isinstance(other, str):
            return cls._numpy_.name == other
        return other is cls or other is cls._numpy_.type

    def __hash__(cls) -> int:
        return hash(cls.__base__)

    def __str__(cls) -> str:
        return cls._numpy_.name

    def __repr__(cls) -> str:
        return f"treadle.{cls}"

    # What programs read from an array's dtype.
    name = property(lambda cls: cls._numpy_.name)
    """NumPy's name, such as "float32"."""
    kind = property(lambda cls: cls._numpy_.kind)
    """NumPy's letter: "b", "i", "u" or "f"."""
    itemsize = property(lambda cls: cls._numpy_.itemsize)
    """The bytes in one value."""
    type = property(lambda cls: cls._numpy_.type)
    """NumPy's own class."""


def _converter(dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """A function from any number to a Python number that NumPy stores in `dtype` unchallenged."""
    if dtype.kind == "b":
        return bool
    if dtype.kind == "f":
        # Magnitudes from here on round to infinity, about which NumPy would warn.
        limit = {2: 2.0**16 - 2.0**4, 4: 2.0**128 - 2.0**103, 8: math.inf}[dtype.itemsize]
        return lambda x: x * math.inf if abs(x := float(x)) >= limit else x
    span = 1 << 8 * dtype.itemsize
    lowest = -span // 2 if dtype.kind == "i" else 0
    return lambda x: (int(x) - lowest) % span + lowest


NUMBERS = (float, int, np.floating, np.integer, np.bool_)

_OPERATORS = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "truediv": divide,
    "floordiv": floor_divide, "mod": remainder,
}  # fmt: skip
_BIT_OPERATORS = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor, "lshift": operator.lshift,
    "rshift": operator.rshift,
}  # fmt: skip


def _methods(dtype: np.dtype[Any]) -> dict[str, Any]:
    base, convert = dtype.type, _converter(dtype)
    native = float if dtype.kind == "f" else int
    literals = (int, float) if native is float else (int,)

    def checked(value: Any) -> Any:
        if not isinstance(value, NUMBERS) and not hasattr(value, "__float__"):
            raise TypeError(f"{dtype} needs a number, got {type(value).__name__}")
        return convert(value)

    def binary(name: str, operation: Callable[[Any, Any], Any], is_reflected: bool) -> Any:
        def method(self: Any, other: Any) -> Any:
            if type(other) not in literals and not isinstance(other, base):
                return getattr(base, name)(self, other)
            a, b = (other, self) if is_reflected else (self, other)
            return type(self)(operation(native(a), native(b)))

        return method

    def unary(operation: Callable[[Any], Any]) -> Any:
        return lambda self: type(self)(operation(native(self)))

    methods: dict[str, Any] = {"_convert_": staticmethod(checked)}
    if dtype.kind == "b":
        # NumPy's two booleans are the only instances that it allows.
        return methods | {"__new__": lambda cls, value=False: checked(value)}
    for name, operation in (_OPERATORS | (_BIT_OPERATORS if native is int else {})).items():
        methods[f"__{name}__"] = binary(f"__{name}__", operation, False)
        methods[f"__r{name}__"] = binary(f"__r{name}__", operation, True)
    if native is int:
        methods["__invert__"] = unary(operator.invert)
    return methods | {
        "__new__": lambda cls, value=0: base.__new__(cls, checked(value)),
        "__neg__": unary(operator.neg),
        "__pos__": unary(operator.pos),
        "__abs__": unary(abs),
        "__repr__": lambda self: f"{dtype}({base(self)!s})",
        "__reduce__": lambda self: (type(self), (native(self),)),
        "__copy__": lambda self: self,
        "__deepcopy__": lambda self, memo: self,
        "value": property(native),
    }


# NumPy's stubs declare most of these bases as aliases or as final.
# mypy: disable-error-code="misc"
# fmt: off
class bool_(np.bool_, metaclass=ScalarType):
    """True or false, in one byte."""
class int8(_Arithmetic, np.int8, metaclass=ScalarType):
    """A signed integer of 8 bits, which wraps around."""
class int16(_Arithmetic, np.int16, metaclass=ScalarType):
    """A signed integer of 16 bits, which wraps around."""
class int32(_Arithmetic, np.int32, metaclass=ScalarType):
    """A signed integer of 32 bits: what `int` means in kernels and as a dtype."""
class int64(_Arithmetic, np.int64, metaclass=ScalarType):
    """A signed integer of 64 bits, which wraps around."""
class uint8(_Arithmetic, np.uint8, metaclass=ScalarType):
    """An unsigned integer of 8 bits, which wraps around."""
class uint16(_Arithmetic, np.uint16, metaclass=ScalarType):
    """An unsigned integer of 16 bits, which wraps around."""
class uint32(_Arithmetic, np.uint32, metaclass=ScalarType):
    """An unsigned integer of 32 bits, which wraps around."""
class uint64(_Arithmetic, np.uint64, metaclass=ScalarType):
    """An unsigned integer of 64 bits, which wraps around."""
class float16(_Arithmetic, np.float16, metaclass=ScalarType):
    """A half-precision float, which rounds after each operation."""
class float32(_Arithmetic, np.float32, metaclass=ScalarType):
    """A single-precision float: what `float` means in kernels and as a dtype."""
class float64(_Arithmetic, np.float64, metaclass=ScalarType):
    """A double-precision float."""
# fmt: on


INT_TYPES: tuple[Any, ...] = (int8, int16, int32, int64, uint8, uint16, uint32, uint64)
FLOAT_TYPES: tuple[Any, ...] = (float16, float32, float64)
SCALAR_TYPES: tuple[Any, ...] = (*INT_TYPES, *FLOAT_TYPES, bool_)

# The scalar classes that each pattern stands for.
SCALAR_PATTERNS: dict[Any, tuple[Any, ...]] = {
    Float: FLOAT_TYPES, Int: INT_TYPES, Scalar: INT_TYPES + FLOAT_TYPES, Any: SCALAR_TYPES,
}  # fmt: skip

# The types of literals. Their values are Python's own numbers outside kernels.
DEFAULT_TYPES: dict[Any, Any] = {bool: bool_, int: int32, float: float32}

_BY_NUMPY = {scalar._numpy_: scalar for scalar in SCALAR_TYPES}


def as_scalar(dtype: Any) -> Any:
    """The scalar class or pattern that a Python type, a NumPy type or a dtype's name stands for."""
    if isinstance(dtype, type):
        if dtype in DEFAULT_TYPES:
            return DEFAULT_TYPES[dtype]
        if dtype in SCALAR_PATTERNS:
            return dtype
        if issubclass(dtype, np.generic):
            dtype = np.dtype(dtype)
    elif isinstance(dtype, str) and dtype in np.sctypeDict:
        dtype = np.dtype(dtype)
    if isinstance(dtype, np.dtype) and dtype in _BY_NUMPY:
        return _BY_NUMPY[dtype]
    raise TypeError(f"{dtype!r} is not a scalar type of the kernel language")


def is_literal(value: object) -> bool:
    """Whether `value` is a number that takes the type of its context."""
    if isinstance(type(value), ScalarType):
        return False
    return isinstance(value, int | float | np.int64)


def scalar_type_of(value: Any) -> Any:
    """The type of a number; for a literal, its default type."""
    if not is_literal(value):
        return as_scalar(type(value))
    return bool_ if isinstance(value, bool) else float32 if isinstance(value, float) else int32
