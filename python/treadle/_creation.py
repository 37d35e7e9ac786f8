"""Functions that make and copy arrays."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle._array import array, refuse_gradients
from treadle._device import DeviceLike, ordinal_of
from treadle._errors import InvalidError
from treadle._shapes import ShapeLike
from treadle._stream import Stream
from treadle._strided import Strided


def empty(
    shape: ShapeLike,
    dtype: DTypeLike = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
) -> array:
    """An array whose contents are undefined."""
    return array(None, dtype, shape, device=device, pinned=pinned, requires_grad=requires_grad)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
) -> array:
    """An array of zeros."""
    return full(shape, 0, dtype, device, requires_grad, pinned)


def ones(
    shape: ShapeLike,
    dtype: DTypeLike = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
) -> array:
    """An array of ones."""
    return full(shape, 1, dtype, device, requires_grad, pinned)


def full(
    shape: ShapeLike,
    value: complex,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
) -> array:
    """An array of one value. With no `dtype`, an int gives int32 and a float float32."""
    result = empty(shape, type(value) if dtype is None else dtype, device, requires_grad, pinned)
    result.fill_(value)
    return result


def empty_like(src: Strided, device: DeviceLike = None, requires_grad: bool | None = None) -> array:
    """An array with the shape and dtype of `src`, by default on its device."""
    refuse_gradients(requires_grad)
    model = array._over(src)
    ordinal = model._ordinal if device is None else ordinal_of(device)
    return array._new(ordinal, model._code, model.shape, model.pinned)._with_layout(model._layout)


def zeros_like(src: Strided, device: DeviceLike = None, requires_grad: bool | None = None) -> array:
    """As `empty_like`, filled with zeros."""
    result = empty_like(src, device, requires_grad)
    result.zero_()
    return result


def ones_like(src: Strided, device: DeviceLike = None, requires_grad: bool | None = None) -> array:
    """As `empty_like`, filled with ones."""
    result = empty_like(src, device, requires_grad)
    result.fill_(1)
    return result


def full_like(src: Strided, value: complex) -> array:
    """As `empty_like`, filled with `value`."""
    result = empty_like(src)
    result.fill_(value)
    return result


def clone(src: Strided, device: DeviceLike = None, requires_grad: bool | None = None) -> array:
    """A dense copy of `src`, by default on its device."""
    source = array._over(src)
    result = empty_like(source, device, requires_grad)
    result._copy_from(source)
    return result


def copy(
    dest: Strided,
    src: Strided,
    dest_offset: int = 0,
    src_offset: int = 0,
    count: int = 0,
    stream: Stream | None = None,
) -> None:
    """Copies elements of one dtype between any devices.

    Offsets and `count` are in elements, in row-major order. A `count` of 0 is the rest of `src`.
    """
    target, source = array._over(dest), array._over(src)
    if target.shape != source.shape or dest_offset or src_offset or count not in (0, source.size):
        count = count or source.size - src_offset
        target = _run_of("dest", target, dest_offset, count)
        source = _run_of("src", source.contiguous(), src_offset, count)
    target._copy_from(source, stream)


def _run_of(name: str, whole: array, offset: int, count: int) -> array:
    if offset < 0 or count < 0 or offset + count > whole.size:
        raise InvalidError(
            f"copy: {count} elements from offset {offset} do not fit the {whole.size} of {name}"
        )
    return whole.flatten()[offset : offset + count]


def from_numpy(
    arr: NDArray[Any],
    dtype: DTypeLike | None = None,
    shape: ShapeLike | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> array:
    """A copy of a NumPy array."""
    return array(np.asarray(arr), dtype, shape, device=device, requires_grad=requires_grad)
