"""Copies and fills of raw device memory. Those with no stream have finished when they return."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle import Stream, _core
from treadle._arrays.dtypes import CODES
from treadle._arrays.shapes import ShapeLike, as_axes
from treadle.cuda._devices import current_ordinal
from treadle.cuda._errors import ArgumentError, translated
from treadle.cuda._memory import DeviceAllocation, Order, mem_alloc, memory_of, order_of
from treadle.cuda._streams import stream_on


class _Span(NamedTuple):
    """Bytes of device memory, and the array that they belong to if there is one."""

    ordinal: int
    address: int
    array: _core.Array | None = None


def _span(what: str, source: object, nbytes: int, written: bool) -> _Span:
    memory = memory_of(source)
    if isinstance(memory, _core.Array):
        if written and memory._read_only:
            raise ArgumentError(f"{what}: the destination is read-only")
        span = _Span(memory._ordinal, memory._address(), memory)
        if written:
            memory._prepare_write()
        axes = zip(memory._shape, memory._strides, strict=True)
        last = sum((extent - 1) * max(stride, 0) for extent, stride in axes)
        size = 0 if 0 in memory._shape else last + memory._itemsize
    elif isinstance(source, DeviceAllocation):
        span, size = _Span(source._ordinal, memory), source.size
    else:
        span, size = _Span(current_ordinal(), memory), max(nbytes, 0) if memory > 0 else 0
    if not 0 <= nbytes <= size:
        raise ArgumentError(f"{what}: {nbytes} bytes do not fit in device memory of {size} bytes")
    return span


@contextlib.contextmanager
def _ordered(stream: object, *spans: _Span) -> Iterator[Stream]:
    """The stream to use. What is queued on it takes its place in the work on the spans' arrays."""
    queue = stream_on(max(span.ordinal for span in spans), stream)
    arrays = [span.array for span in spans if span.array is not None]
    for array in arrays:
        array._begin_on(queue)
    yield queue
    for array in arrays:
        array._end_on(queue)


def _upload(dest: object, src: object, stream: object) -> Stream:
    address, nbytes = _core.host_span(src, False)
    span = _span("memcpy_htod", dest, nbytes, written=True)
    with _ordered(stream, span) as queue:
        _core.copy_bytes(queue, span.address, address, nbytes)
    return queue


def _download(dest: object, src: object, stream: object) -> Stream:
    address, nbytes = _core.host_span(dest, True)
    span = _span("memcpy_dtoh", src, nbytes, written=False)
    with _ordered(stream, span) as queue:
        _core.copy_bytes(queue, address, span.address, nbytes)
    return queue


def _copy(dest: object, src: object, size: int, stream: object) -> Stream:
    target = _span("memcpy_dtod", dest, size, written=True)
    source = _span("memcpy_dtod", src, size, written=False)
    with _ordered(stream, target, source) as queue:
        _core.copy_bytes(queue, target.address, source.address, size)
    return queue


@translated
def memcpy_htod(dest: object, src: object) -> None:
    """Copies all of `src`, any contiguous buffer, in the order of its memory."""
    _upload(dest, src, None).sync()


@translated
def memcpy_dtoh(dest: object, src: object) -> None:
    """Fills all of `dest`, any contiguous buffer, in the order of its memory."""
    _download(dest, src, None).sync()


@translated
def memcpy_dtod(dest: object, src: object, size: int) -> None:
    """Copies `size` bytes."""
    _copy(dest, src, size, None).sync()


@translated
def memcpy_htod_async(dest: object, src: object, stream: Stream | None = None) -> None:
    """As `memcpy_htod`, but queued on `stream`."""
    _upload(dest, src, stream)


@translated
def memcpy_dtoh_async(dest: object, src: object, stream: Stream | None = None) -> None:
    """As `memcpy_dtoh`, but queued on `stream`."""
    _download(dest, src, stream)


@translated
def memcpy_dtod_async(dest: object, src: object, size: int, stream: Stream | None = None) -> None:
    """As `memcpy_dtod`, but queued on `stream`."""
    _copy(dest, src, size, stream)


@translated
def _fill(dest: object, value: int, count: int, width: int, stream: object) -> Stream:
    what, bits = f"memset_d{8 * width}", operator.index(value)
    if not -(1 << 8 * width - 1) <= bits < 1 << 8 * width:
        raise ArgumentError(f"{what}: the value must fit in {8 * width} bits, got {value}")
    span = _span(what, dest, operator.index(count) * width, written=True)
    words = _core.Array._from_address(
        span.ordinal, span.address, CODES[f"u{width}"], (count,), (width,), False, dest
    )
    with _ordered(stream, span) as queue, queue:
        words._fill(bits.to_bytes(width, "little", signed=bits < 0))
    return queue


@translated
def memset_d8(dest: object, data: int, count: int) -> None:
    """Sets `count` bytes to `data`."""
    _fill(dest, data, count, 1, None).sync()


@translated
def memset_d16(dest: object, data: int, count: int) -> None:
    """Sets `count` words of 16 bits to `data`."""
    _fill(dest, data, count, 2, None).sync()


@translated
def memset_d32(dest: object, data: int, count: int) -> None:
    """Sets `count` words of 32 bits to `data`."""
    _fill(dest, data, count, 4, None).sync()


def memset_d8_async(dest: object, data: int, count: int, stream: Stream | None = None) -> None:
    """As `memset_d8`, but queued on `stream`."""
    _fill(dest, data, count, 1, stream)


def memset_d16_async(dest: object, data: int, count: int, stream: Stream | None = None) -> None:
    """As `memset_d16`, but queued on `stream`."""
    _fill(dest, data, count, 2, stream)


def memset_d32_async(dest: object, data: int, count: int, stream: Stream | None = None) -> None:
    """As `memset_d32`, but queued on `stream`."""
    _fill(dest, data, count, 4, stream)


def to_device(bf_obj: object) -> DeviceAllocation:
    """A new allocation with the bytes of a contiguous buffer."""
    allocation = mem_alloc(_core.host_span(bf_obj, False)[1])
    memcpy_htod(allocation, bf_obj)
    return allocation


def from_device(
    devptr: object, shape: ShapeLike, dtype: DTypeLike, order: Order = "C"
) -> NDArray[Any]:
    """A new NumPy array with the bytes at `devptr`."""
    result = np.empty(as_axes(shape), dtype, order)
    memcpy_dtoh(result, devptr)
    return result


def from_device_like(devptr: object, other_ary: NDArray[Any]) -> NDArray[Any]:
    """As `from_device`, with the shape, dtype and order of `other_ary`."""
    return from_device(devptr, other_ary.shape, other_ary.dtype, order_of(other_ary))
