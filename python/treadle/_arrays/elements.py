"""How the elements of a treadle.array lie in the C array, which knows only scalars."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from treadle._arrays.dtypes import CODES, DTYPES, NAMES
from treadle._arrays.shapes import Axes
from treadle._errors import InvalidError
from treadle._values import (
    FLOAT_TYPES,
    ArrayType,
    Composite,
    Struct,
    as_type,
    is_generic,
    matrix_type,
    type_name,
    type_of,
    vector_type,
)

_NOT_IN_KERNELS = ("bfloat16", "complex64", "complex128")


class Element(NamedTuple):
    """An element is a dense block of scalars, on the last axes. A struct is a block of bytes."""

    kind: Any
    """Treadle's class, or None for a scalar that kernels lack."""
    code: int
    shape: Axes
    size: int
    is_struct: bool = False

    @property
    def name(self) -> str:
        return NAMES[self.code] if self.kind is None else type_name(self.kind)

    def encode(self, value: Any) -> bytes:
        """The bytes of `value` as one element. One number fills every component."""
        if self.is_struct:
            if type(value) is self.kind:
                return value._pack_()  # type: ignore[no-any-return]
            if isinstance(value, int) and value == 0:
                return bytes(self.size)
            raise InvalidError(f"value must be an instance of {self.name}, or 0, got {value!r}")
        if value is None or isinstance(value, str | Struct):
            raise InvalidError(f"value must be one {self.name}, got {value!r}")
        scalars = np.array(value, DTYPES[self.code])
        if scalars.ndim == 0:
            return scalars.tobytes() * math.prod(self.shape)
        if not self.shape or scalars.shape not in (self.shape, (math.prod(self.shape),)):
            raise InvalidError(f"value must be one {self.name}, got shape {scalars.shape}")
        return scalars.tobytes()

    def axes_in(self, scalars: Axes) -> Axes:
        """The shape of the array that these scalars make, once the elements take their axes."""
        if not self.shape:
            return scalars
        if scalars[-len(self.shape) :] == self.shape:
            return scalars[: -len(self.shape)] or (1,)
        count, rest = divmod(scalars[-1] if scalars else 1, math.prod(self.shape))
        if rest:
            raise InvalidError(f"numbers of shape {scalars} do not divide into {self.name}")
        return (*scalars[:-1], count) if count != 1 else scalars[:-1] or (1,)


def _describe(dtype: Any) -> Element:
    if isinstance(dtype, type) and issubclass(dtype, Struct) and not is_generic(dtype):
        return Element(dtype, CODES[np.uint8], (dtype._size_,), dtype._size_, is_struct=True)
    if is_pattern(dtype):
        raise TypeError(f"an array with elements needs a concrete dtype, got {type_name(dtype)}")
    if isinstance(dtype, type) and issubclass(dtype, Composite):
        code, shape = dtype._scalar_._code_, dtype._shape_
        return Element(dtype._type_, code, shape, math.prod(shape) * DTYPES[code].itemsize)
    code = CODES[np.int32 if dtype is int else np.float32 if dtype is float else dtype]
    kind = None if NAMES[code] in _NOT_IN_KERNELS else as_type(DTYPES[code])
    return Element(kind, code, (), DTYPES[code].itemsize)


class _Elements(dict[object, Element]):
    def __missing__(self, dtype: object) -> Element:
        self[dtype] = _describe(dtype)
        return self[dtype]


ELEMENTS = _Elements()
"""By anything that users give as a dtype."""


def scalar_element(code: int) -> Element:
    """Works for bfloat16 too, which NumPy may not know."""
    return Element(None, code, (), 2) if NAMES[code] == "bfloat16" else ELEMENTS[DTYPES[code]]


def is_pattern(dtype: object) -> bool:
    """Whether `dtype` stands for several types."""
    try:
        return is_generic(as_type(dtype))
    except TypeError:
        return False


def composite_of(scalar: Any, shape: Axes) -> Any:
    """The vector or matrix type of that shape if there is one, else `scalar`."""
    kind = ELEMENTS[scalar].kind
    if kind is None or 0 in shape or len(shape) not in (1, 2):
        return scalar
    return vector_type(shape[0], kind) if len(shape) == 1 else matrix_type(shape, kind)


def dtype_for(value: Any) -> Any:
    """The dtype of an array filled with `value`. Python's ints and floats have 32 bits."""
    if isinstance(value, np.ndarray):
        return composite_of(value.dtype, value.shape)
    if isinstance(value, list | tuple):
        numbers = np.array(value)
        scalar = {"i": int, "f": float}.get(numbers.dtype.kind, numbers.dtype)
        return composite_of(scalar, numbers.shape)
    return type(value) if isinstance(value, complex | np.generic) else type_of(value)


def dtype_from_numpy(numpy_dtype: Any) -> Any:
    """Treadle's scalar class for one of NumPy's."""
    return as_type(np.dtype(numpy_dtype))


def dtype_to_numpy(dtype: Any) -> Any:
    """NumPy's scalar class for one of Treadle's."""
    element = ELEMENTS[dtype]
    if element.shape:
        raise TypeError(f"dtype must be a scalar type, got {element.name}")
    return DTYPES[element.code].type


def float_blocks(element: Element, offset: int = 0) -> Iterator[tuple[Element, int]]:
    """The parts of an element that can have a derivative, each with its offset in bytes."""
    if element.is_struct:
        for name, kind in element.kind._fields_.items():
            if not isinstance(kind, ArrayType):
                yield from float_blocks(ELEMENTS[kind], offset + element.kind._offsets_[name])
    elif getattr(element.kind, "_scalar_", element.kind) in FLOAT_TYPES:
        yield element, offset
