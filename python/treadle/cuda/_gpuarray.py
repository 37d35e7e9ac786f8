"""treadle.cuda.gpuarray.GPUArray."""

from collections.abc import Callable, Iterator
from typing import Any, Self, SupportsInt, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from treadle._arrays.adopt import is_foreign_array
from treadle._arrays.dtypes import CODES
from treadle._arrays.shapes import ShapeLike, as_axes
from treadle._device import CPU, ScopedDevice, ordinal_of
from treadle._errors import InvalidError
from treadle.cuda import driver
from treadle.cuda._errors import translated
from treadle.cuda._layouts import broadcast_strides, span_of, strides_in_order
from treadle.cuda._map import apply
from treadle.cuda._operations import BOOL, COPY, like_ufunc
from treadle.cuda._operators import Operators, as_operand
from treadle.cuda._reduce import reduce
from treadle.cuda.driver import Stream

Allocator: TypeAlias = Callable[[int], SupportsInt]

_BYTES = CODES[np.uint8]


class _Address(int):
    """The `gpudata` of an array that has no allocation of its own. It keeps the memory alive."""

    array: "GPUArray | None"

    def free(self) -> None:
        """Gives up this hold on the memory, which is released when its arrays are gone too."""
        self.array = None


class GPUArray(Operators):
    """A strided array on the current device, which behaves as NumPy's does.

    Args:
        shape: The extents.
        dtype: A type of NumPy's numbers, or a record such as `vec.float4`.
        allocator: Called with a number of bytes, for the memory. By default, Treadle's pool.
        base: An object to keep alive with the array.
        gpudata: An allocation or an address, to use as the memory.
        strides: Bytes from one entry to the next on each axis. By default, dense in `order`.
        order: "C" for row-major, or "F" for column-major.
    """

    allocator: Allocator = staticmethod(driver.mem_alloc)
    _allocation: SupportsInt | None = None

    def __new__(
        cls,
        shape: ShapeLike,
        dtype: DTypeLike = np.float64,
        allocator: Allocator | None = None,
        base: object = None,
        gpudata: SupportsInt | None = None,
        strides: ShapeLike | None = None,
        order: str = "C",
    ) -> Self:
        extents, element, ordinal = as_axes(shape), np.dtype(dtype), ordinal_of(None)
        if min(extents, default=0) < 0:
            raise InvalidError(f"shape must have no negative extent, got {extents}")
        is_pooled = gpudata is None and (allocator in (None, driver.mem_alloc) or 0 in extents)
        if is_pooled and strides is None:
            return cls._new(ordinal, element, extents, order)
        dense = strides_in_order(extents, element.itemsize, order)
        steps = dense if strides is None else as_axes(strides)
        if len(steps) != len(extents):
            raise InvalidError(f"strides must have {len(extents)} entries, got {steps}")
        low, high = span_of(extents, steps, element.itemsize)
        memory = gpudata
        if memory is None:
            memory = (allocator or driver.mem_alloc)(high - low)
        start = 0 if gpudata is None else low
        if isinstance(memory, driver.DeviceAllocation):
            ordinal = memory._ordinal
            if start < 0 or high - low > memory.size:
                raise InvalidError(f"shape {extents} reaches outside the {memory.size} bytes given")
        address, owners = int(memory) + start, (memory, base)
        block = cls._from_address(ordinal, address, _BYTES, (high - low,), (1,), False, owners)
        result = block._read_as(element, extents, steps, -low)._aligned()
        result.base = base
        result._allocation = memory if int(memory) == result.ptr else None
        result.allocator = allocator or driver.mem_alloc
        return result

    @property
    def ptr(self) -> int:
        """The address of the first element."""
        return self._address()

    @property
    def gpudata(self) -> SupportsInt | None:
        """The memory from the first element on, for kernels and `driver`; None if there is none."""
        if self._allocation is not None or self.size == 0:
            return self._allocation
        address = _Address(self.ptr)
        address.array = self
        return address

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return self._part(0) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: object) -> None:
        self.real._assign(value)

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts; for real numbers, new zeros."""
        if self.dtype.kind == "c":
            return self._part(1)
        return self._new(self._ordinal, self.dtype, self.shape).fill(0)

    @imag.setter
    def imag(self, value: object) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary parts to set")
        self.imag._assign(value)

    def _part(self, index: int) -> Self:
        part = np.finfo(self.dtype).dtype
        return self._derive(part, self.shape, self.strides, index * part.itemsize)

    def get(self, ary: NDArray[Any] | None = None, pagelocked: bool = False) -> NDArray[Any]:
        """A copy on the host: in `ary`, which has the same dtype and size, or in a new array."""
        if ary is None:
            make: Callable[..., NDArray[Any]] = driver.pagelocked_empty if pagelocked else np.empty
            ary = make(self.shape, self.dtype, self._order() or "C")
        self._download(ary, None)
        return ary

    def get_async(
        self, stream: Stream | None = None, ary: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """As `get`, on a stream. Wait for the stream before reading the result."""
        if ary is None:
            ary = driver.pagelocked_empty(self.shape, self.dtype, self._order() or "C")
        self._download(ary, stream)
        return ary

    def _download(self, host: NDArray[Any], stream: Stream | None) -> None:
        if host.dtype != self.dtype or host.size != self.size:
            raise ValueError(
                f"ary must hold {self.size} of {self.dtype}, got {host.size} of {host.dtype}"
            )
        source = self if host.shape == self.shape else self.reshape(host.shape)
        if stream is not None and source._is_laid_out_as(host):
            driver.memcpy_dtoh_async(host, source, stream)
        else:
            self._over_host(host)._take_values(source, stream)

    def _is_laid_out_as(self, host: NDArray[Any]) -> bool:
        """Whether the bytes can be copied as they are, which is how a copy can be left queued."""
        is_alike = (self.dtype, self.shape, self.strides) == (host.dtype, host.shape, host.strides)
        return is_alike and host.flags.forc and host.size > 0

    def set(self, ary: object) -> None:
        """Copies in an array of the same size, converting its type."""
        self.set_async(ary)

    def set_async(self, ary: object, stream: Stream | None = None) -> None:
        """As `set`, on a stream."""
        if stream is not None and isinstance(ary, np.ndarray) and self._is_laid_out_as(ary):
            driver.memcpy_htod_async(self, ary, stream)
            return
        source = self._source(ary)
        if source.size != self.size:
            raise ValueError(f"ary must have {self.size} elements, got shape {source.shape}")
        self._assign(source if source.shape == self.shape else source.reshape(self.shape), stream)

    def fill(self, value: object, stream: Stream | None = None) -> Self:
        """Sets every element to `value`, and returns the array."""
        if is_foreign_array(value) and not isinstance(value, np.ndarray):
            self._assign(value, stream)
            return self
        element = np.array(value, self.dtype)
        if element.ndim != 0:
            raise ValueError(f"fill: value must be one element, got shape {element.shape}")
        if self._record is not None:
            self._assign(element, stream)
        elif self._ordinal == CPU or (stream is None and not any(element.tobytes())):
            self._fill(element.tobytes())
        else:
            apply(type(self), COPY, (element[()],), self, stream)
        return self

    def __setitem__(self, key: object, value: object) -> None:
        if np.isscalar(value):
            self[key].fill(value)
        else:
            self[key]._assign(value)

    def _source(self, value: object) -> "GPUArray":
        if isinstance(value, GPUArray):
            return value
        if isinstance(value, np.ndarray) or not is_foreign_array(value):
            return self._over_host(np.asarray(value, self.dtype))
        return self._over(value)._aligned()

    def _assign(self, value: object, stream: Stream | None = None) -> None:
        source = self._source(value)
        while source.ndim > self.ndim and source.shape[0] == 1:
            source = source[0]
        if source._ordinal != self._ordinal and (
            source.shape != self.shape or source.dtype != self.dtype
        ):
            nearby = self._new(self._ordinal, source.dtype, source.shape)
            nearby._take_values(source, stream)
            source = nearby
        if source.dtype != self.dtype:
            apply(type(self), COPY, (source,), self, stream)
            return
        if source.shape != self.shape:
            strides = broadcast_strides(source.shape, source.strides, self.shape)
            source = source._read_as(self.dtype, self.shape, strides)
        # `a[key] += b` ends by assigning a view to itself.
        if source._layout_key() != self._layout_key() or source.ptr != self.ptr:
            self._take_values(source, stream)

    @translated
    def _take_values(self, source: "GPUArray", stream: Stream | None) -> None:
        """Only row-major blocks cross between devices without a second copy."""
        if self._ordinal != source._ordinal and self._order() == "F":
            self.T._copy_from(source.T, stream)
        else:
            self._copy_from(source, stream)

    def astype(self, dtype: DTypeLike, stream: Stream | None = None) -> Self:
        """A copy with the values converted to another type."""
        element = np.dtype(dtype)
        if element == self.dtype:
            return self.copy(stream)
        out = self._new(self._ordinal, element, self.shape, self._order() or "C")
        return apply(type(self), COPY, (self,), out, stream)

    def conj(self, out: Self | None = None) -> Self:
        """The complex conjugates."""
        operation = like_ufunc(np.conjugate) if self.dtype.kind == "c" else COPY
        return apply(type(self), operation, (self,), out)

    conjugate = conj

    def any(self, stream: Stream | None = None, allocator: Allocator | None = None) -> "GPUArray":
        """Whether any element is not zero, as an array with no axes."""
        return placed(reduce("maximum", [self], BOOL, stream), allocator, stream)

    def all(self, stream: Stream | None = None, allocator: Allocator | None = None) -> "GPUArray":
        """Whether no element is zero, as an array with no axes."""
        return placed(reduce("minimum", [self], BOOL, stream), allocator, stream)

    def item(self) -> Any:
        """The only element, as a Python value."""
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not one value; use any() or all()")
        return self.get().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[object, ...]:
        return to_gpu, (self.get(),)

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self.get())

    def __format__(self, specification: str) -> str:
        return format(self.get(), specification)


def as_gpuarray(value: object) -> GPUArray:
    """The array itself, or a view of one of another class or library."""
    array = as_operand(GPUArray, value)
    if not isinstance(array, GPUArray):
        raise TypeError(f"a GPUArray is needed, got {type(value).__name__}")
    return array


def placed(result: GPUArray, allocator: Allocator | None, stream: Stream | None) -> GPUArray:
    """A new array, moved to the memory of `allocator` if there is one."""
    if allocator is None:
        return result
    with ScopedDevice(result.device):
        moved = GPUArray(result.shape, result.dtype, allocator, order=result._order() or "C")
    moved._copy_from(result, stream)
    return moved


def to_gpu(ary: ArrayLike, allocator: Allocator | None = None) -> GPUArray:
    """A copy of a host array on the current device. A column-major one stays so."""
    return to_gpu_async(ary, allocator)


def to_gpu_async(
    ary: ArrayLike, allocator: Allocator | None = None, stream: Stream | None = None
) -> GPUArray:
    """As `to_gpu`, on a stream."""
    host = ary.get() if isinstance(ary, GPUArray) else np.asarray(ary)
    order = "F" if host.flags.fnc else "C"
    result = GPUArray(host.shape, host.dtype.newbyteorder("="), allocator, order=order)
    result.set_async(host, stream)
    return result
