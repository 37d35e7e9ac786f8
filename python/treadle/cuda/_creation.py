"""The functions of gpuarray that make an array."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle._arrays.shapes import ShapeLike
from treadle._device import ScopedDevice
from treadle.cuda._gpuarray import Allocator, GPUArray, as_gpuarray
from treadle.cuda._map import Position, apply
from treadle.cuda._operations import with_types
from treadle.cuda.driver import Stream


def empty(
    shape: ShapeLike,
    dtype: DTypeLike = np.float64,
    allocator: Allocator | None = None,
    order: str = "C",
) -> GPUArray:
    """An array whose contents are undefined."""
    return GPUArray(shape, dtype, allocator, order=order)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike = np.float64,
    allocator: Allocator | None = None,
    order: str = "C",
) -> GPUArray:
    """An array of zeros."""
    return empty(shape, dtype, allocator, order).fill(0)


def ones(
    shape: ShapeLike,
    dtype: DTypeLike = np.float64,
    allocator: Allocator | None = None,
    order: str = "C",
) -> GPUArray:
    """An array of ones."""
    return empty(shape, dtype, allocator, order).fill(1)


def empty_like(
    other: GPUArray | NDArray[Any], dtype: DTypeLike | None = None, order: str = "K"
) -> GPUArray:
    """As `empty`, with the shape of `other`, and by default its dtype and order."""
    if order in ("K", "A"):
        order = "F" if other.flags.f_contiguous and not other.flags.c_contiguous else "C"
    element = other.dtype if dtype is None else dtype
    if not isinstance(other, GPUArray):
        return empty(other.shape, element, order=order)
    with ScopedDevice(other.device):
        return empty(other.shape, element, other.allocator, order)


def zeros_like(
    other: GPUArray | NDArray[Any], dtype: DTypeLike | None = None, order: str = "K"
) -> GPUArray:
    """As `empty_like`, filled with zeros."""
    return empty_like(other, dtype, order).fill(0)


def ones_like(
    other: GPUArray | NDArray[Any], dtype: DTypeLike | None = None, order: str = "K"
) -> GPUArray:
    """As `empty_like`, filled with ones."""
    return empty_like(other, dtype, order).fill(1)


def arange(
    start: float = 0,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """Evenly spaced values, from `start` and short of `stop`. One argument is `stop`."""
    start, stop = (0, start) if stop is None else (start, stop)
    if dtype is None:
        dtype = np.result_type(np.int64, *(np.asarray(x).dtype for x in (start, stop, step)))
    start, stop, step = (np.asarray(x).item() for x in (start, stop, step))
    is_whole = all(isinstance(x, int) for x in (start, stop, step))
    count = -((start - stop) // step) if is_whole else math.ceil((stop - start) / step)
    out = empty(max(count, 0), dtype, allocator)
    # As in NumPy, the step is the difference of the first two elements once they are converted.
    first, second = (np.array(x).astype(out.dtype) for x in (start, start + step))
    operation = with_types("arange", np.dtype(np.int64), *[out.dtype] * 3)
    return apply(GPUArray, operation, (Position(), first[()], second - first), out, stream)


def concatenate(
    arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None
) -> GPUArray:
    """The arrays end to end along an axis that they have."""
    parts = [as_gpuarray(array) for array in arrays]
    if not parts:
        raise ValueError("at least one array is needed")
    axis = _axis_among(axis, parts[0].ndim)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    for part in parts:
        if part.ndim <= axis or (part.shape[:axis], part.shape[axis + 1 :]) != (before, after):
            raise ValueError(f"shapes {parts[0].shape} and {part.shape} differ outside axis {axis}")
    shape = (*before, sum(part.shape[axis] for part in parts), *after)
    with ScopedDevice(parts[0].device):
        out = empty(shape, np.result_type(*(part.dtype for part in parts)), allocator)
    end = 0
    for part in parts:
        begin, end = end, end + part.shape[axis]
        out[(slice(None),) * axis + (slice(begin, end),)] = part
    return out


def stack(
    arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None
) -> GPUArray:
    """Arrays of one shape, along a new axis."""
    parts = [as_gpuarray(array) for array in arrays]
    raised = [part[(slice(None),) * _axis_among(axis, part.ndim + 1) + (None,)] for part in parts]
    return concatenate(raised, axis, allocator)


def _axis_among(axis: int, count: int) -> int:
    if not -count <= axis < count:
        raise np.exceptions.AxisError(axis, count)
    return axis % count
