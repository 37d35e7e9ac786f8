"""Arrays over what users give as data: lists, structs, other arrays and addresses."""

import math
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from treadle._arrays.adopt import is_foreign_array
from treadle._arrays.dtypes import DTYPES
from treadle._arrays.elements import ELEMENTS, Element, scalar_element
from treadle._arrays.shapes import Axes, ShapeLike, as_axes, dense_strides
from treadle._device import DeviceLike, ordinal_of
from treadle._errors import InvalidError
from treadle._gradients.recording import record_conversion
from treadle._values import Struct
from treadle._values.structs import Referents

if TYPE_CHECKING:
    from treadle._arrays.array import array

_Array = TypeVar("_Array", bound="array")


class _Lender:
    """Stands for memory given by its address. Its end calls the deleter."""


def holding(
    cls: type[_Array], data: Any, element: Element | None, shape: ShapeLike | None = None
) -> _Array:
    """An instance with the values of an array, a list or a number, copied only to convert."""
    if isinstance(data, np.ndarray) and data.dtype == object:
        data = data.tolist()
    if element is None and isinstance(data, list | tuple) and data:
        element = ELEMENTS[type(data[0])] if isinstance(data[0], Struct) else None
    if element is not None and element.is_struct:
        source = _holding_structs(cls, data, element)
    else:
        source = _holding_numbers(cls, data, element)
    element = element or source._form
    if shape is not None:
        axes = as_axes(shape)
    else:
        axes = source.shape if source._form == element else element.axes_in(source._shape)
    if source._form == element and source.shape == axes:
        return source
    if -1 not in axes and math.prod(axes + element.shape) != math.prod(source._shape):
        raise InvalidError(
            f"data of shape {source.shape} does not fill shape {axes} with {element.name}"
        )
    dense = source.contiguous()
    return dense._derive(element, lambda part: part._reshape(axes + element.shape))


def _holding_numbers(cls: type[_Array], data: Any, element: Element | None) -> _Array:
    if not isinstance(data, np.ndarray) and is_foreign_array(data):
        source = cls._over(data)
        if element is None or (element.code == source._code and not source._form.is_struct):
            return source
        record_conversion(source, element)
        data = source.numpy()
    scalar = element and DTYPES[element.code]
    try:
        numbers = np.asarray(data, scalar)
    except ValueError:
        if element is None or not element.shape:
            raise
        # The parts of an element may differ in length, as a transform's position and rotation do.
        numbers = np.array([element.kind(*parts) for parts in data], scalar)
    return cls._over(numbers)


def _holding_structs(cls: type[_Array], data: Any, element: Element) -> _Array:
    if isinstance(data, cls) and data._form == element:
        return data
    if isinstance(data, np.ndarray):
        return _over_records(cls, np.ascontiguousarray(data, element.kind.numpy_dtype()), element)
    values = np.array(data, object)
    referents: Referents = {}
    packed = bytearray()
    for value in values.flat:
        if type(value) is not element.kind:
            raise TypeError(f"data must hold instances of {element.name}, got {value!r}")
        packed += value._pack_(referents)
    records = np.frombuffer(packed, np.uint8).reshape(*(values.shape or (1,)), element.size)
    return cls._from_buffer(records)._typed(element, referents)


def _over_records(cls: type[_Array], records: NDArray[Any], element: Element) -> _Array:
    return cls._from_buffer(records[..., None].view(np.uint8))._typed(element)


def sharing(cls: type[_Array], data: object, element: Element | None, device: DeviceLike) -> _Array:
    """An instance over the memory of `data`."""
    if element is not None and element.is_struct and isinstance(data, np.ndarray):
        if data.dtype != element.kind.numpy_dtype():
            raise InvalidError(f"array: data is {data.dtype}, so {element.name} needs copy=True")
        data = _over_records(cls, data, element)
    source = cls._over(data)
    element = element or source._form
    if element.code != source._code:
        raise InvalidError(f"array: data is {source._form.name}, so {element.name} needs copy=True")
    if device is not None and ordinal_of(device) != source._ordinal:
        raise InvalidError(f"array: data is on {source.device}, so {device} needs copy=True")
    if element == source._form:
        return source._derive(element, cls._of)
    scalars = source._derive(scalar_element(source._code), cls._of)
    whole = element.axes_in(scalars.shape) + element.shape
    return scalars.reshape(whole).view(element.kind)


def at_address(
    cls: type[_Array],
    ptr: int,
    element: Element,
    shape: Axes,
    strides: ShapeLike | None,
    capacity: int | None,
    device: DeviceLike,
    deleter: Callable[[int, int], object] | None,
) -> _Array:
    steps = dense_strides(shape, element.size) if strides is None else as_axes(strides)
    steps += dense_strides(element.shape, DTYPES[element.code].itemsize)
    lender = _Lender()
    result = cls._from_address(
        ordinal_of(device), ptr, element.code, shape + element.shape, steps, False, lender
    )._typed(element)
    if capacity is not None and capacity < result.capacity:
        raise InvalidError(f"array: the shape spans {result.capacity} bytes, over {capacity=}")
    if deleter is not None:
        size = result.capacity if capacity is None else capacity
        weakref.finalize(lender, deleter, ptr, size).atexit = False
    return result
