"""The arguments of a launch that the extension does not read by itself."""

import math
from typing import Any

import numpy as np

from treadle import _core
from treadle._arrays.adopt import adopt
from treadle._values import (
    FLOAT_TYPES,
    INT_TYPES,
    SCALAR_TYPES,
    ArrayType,
    Composite,
    is_literal,
    matches,
    matrix_type,
    type_name,
    type_of,
    vector_type,
)
from treadle._values.composites import composite_type, flatten
from treadle._values.scalars import NUMBERS

_SCALAR_BY_CODE = {scalar._code_: scalar for scalar in SCALAR_TYPES}


def _check_number(number: Any, scalar: Any) -> None:
    if scalar not in FLOAT_TYPES and isinstance(number, float | np.floating):
        raise TypeError(f"{type_name(scalar)} is needed, got the float {number}")
    if scalar in INT_TYPES and int(scalar(number)) != int(number):
        raise OverflowError(f"{number} does not fit in {type_name(scalar)}")


def value_bytes(value: Any, kind: Any) -> bytes:
    is_composite = issubclass(kind, Composite)
    if isinstance(value, Composite):
        suits = value._type_ is kind
    elif isinstance(value, np.ndarray):
        suits = is_composite or value.ndim == 0
    else:
        suits = isinstance(value, NUMBERS) or (is_composite and isinstance(value, list | tuple))
    if not suits:
        raise TypeError(f"{type_name(kind)} is needed, got {type(value).__name__}")
    numbers = flatten([value])
    for number in numbers:
        _check_number(number, kind._scalar_ if is_composite else kind)
    if not is_composite:
        return np.array(kind(numbers[0]), kind._numpy_).tobytes()
    size = math.prod(kind._shape_)
    if len(numbers) != size and not isinstance(value, NUMBERS):
        raise ValueError(f"{type_name(kind)} has {size} components, got {len(numbers)}")
    return bytes(kind(*numbers)._data.tobytes())


def _describe_array(value: Any, dtype: str, shape: str) -> str:
    if getattr(value, "_element", None) is not None:
        return f"a {value.ndim}-dimensional array of {type_name(value._element)}"
    return f"{dtype} of shape {shape}"


def _foreign_array_type(value: Any, pattern: ArrayType) -> ArrayType:
    """Axes beyond the pattern's own belong to the elements."""
    if isinstance(value, np.ndarray):
        value = _core.Array._from_buffer(value)
    memory = value if isinstance(value, _core.Array) else adopt(value)
    if (scalar := _SCALAR_BY_CODE.get(memory._code)) is None:
        raise TypeError("a kernel's arrays hold booleans, integers or IEEE floats")
    shape, kind = memory._shape, getattr(pattern.dtype, "_kind_", None)
    inner_axes = len(kind._shape_) if kind else 0
    ndim = len(shape) - inner_axes if pattern.ndim is Any else pattern.ndim
    inner = shape[ndim:]
    if kind and len(inner) == inner_axes:
        return ArrayType(composite_type(kind, inner, scalar), ndim)
    if len(inner) in (1, 2):
        element = vector_type(inner[0], scalar) if len(inner) == 1 else matrix_type(inner, scalar)
        return ArrayType(element, ndim)
    return ArrayType(scalar, len(shape))


def infer_type(value: Any, pattern: Any) -> Any:
    """The type that `value` gives a generic parameter."""
    if value is None:
        raise TypeError("None has no type; launch the kernel that `overload` gives")
    if isinstance(pattern, ArrayType) and getattr(value, "_element", None) is None:
        return _foreign_array_type(value, pattern)
    kind = type_of(value)
    # An integer serves where only floats do.
    return type_of(0.0) if is_literal(value) and not matches(pattern, kind) else kind


_core.set_hook("value_bytes", value_bytes)
_core.set_hook("describe_array", _describe_array)
