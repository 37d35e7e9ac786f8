"""treadle.array."""

import math
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from treadle._device import CPU, DeviceLike, ordinal_of
from treadle._dtypes import CODES, Dtype, kernel_dtype
from treadle._errors import InvalidError
from treadle._shapes import Axes, ShapeLike, as_axes, dense_strides
from treadle._strided import Strided


def refuse_gradients(*requests: object) -> None:
    if any(request is not None and request is not False for request in requests):
        raise NotImplementedError("arrays do not have gradients yet; leave requires_grad false")


class _Lender:
    """Stands for memory given by its address. Its end calls the deleter."""


class array(Strided):
    """A strided array on the CPU or a GPU.

    Args:
        data: Values to start with: nested lists, or any library's array.
        dtype: The type of the elements; `int` and `float` have 32 bits. By default, that of `data`.
        shape: The extents. Without `data` the contents are undefined.
        strides: Bytes from one entry to the next on each axis, for `ptr`.
        ptr: The address of memory on `device` to use without a copy.
        capacity: The number of bytes at `ptr`.
        device: Where the array goes; by default, the current device.
        pinned: Whether an array on the CPU is in page-locked memory.
        copy: If false, the array shares the memory of `data`, wherever that is.
        deleter: Called with `ptr` and its size once nothing uses that memory.
        ndim: The number of axes of an array with no data and no shape, which is empty.
        grad: Not implemented yet.
        requires_grad: Not implemented yet.
    """

    __slots__ = ()

    def __new__(
        cls,
        data: object = None,
        dtype: DTypeLike | Any = Any,
        shape: ShapeLike | None = None,
        strides: ShapeLike | None = None,
        ptr: int | None = None,
        capacity: int | None = None,
        device: DeviceLike = None,
        pinned: bool = False,
        copy: bool = True,
        deleter: Callable[[int, int], object] | None = None,
        ndim: int | None = None,
        grad: "array | None" = None,
        requires_grad: bool = False,
    ) -> Self:
        refuse_gradients(grad, requires_grad)
        element = None if dtype is Any or dtype is None else kernel_dtype(dtype)
        if ptr is not None:
            if data is not None or element is None or shape is None:
                raise InvalidError("array: ptr needs dtype and shape, and excludes data")
            return cls._at(ptr, element, as_axes(shape), strides, capacity, device, deleter)
        if strides is not None:
            raise InvalidError("array: strides describe the memory at ptr; new arrays are dense")
        if data is not None:
            return cls._with_data(data, element, shape, device, pinned, copy)
        if shape is None:
            shape, device = (0,) * (ndim or 1), device or "cpu"
        code = CODES[np.float32 if element is None else element]
        return cls._new(ordinal_of(device), code, as_axes(shape), pinned)

    @classmethod
    def _new(cls, ordinal: int, code: int, shape: Axes, pinned: bool) -> Self:
        return cls._allocate(ordinal, code, shape, pinned and ordinal == CPU)

    @classmethod
    def _with_data(
        cls,
        data: object,
        dtype: Dtype | None,
        shape: ShapeLike | None,
        device: DeviceLike,
        pinned: bool,
        copy: bool,
    ) -> Self:
        if copy:
            source = cls._holding(data, dtype)
            result = cls._new(ordinal_of(device), source._code, source.shape, pinned)
            result._copy_from(source)
        else:
            result = cls._over(data)
            if dtype is not None and dtype != result.dtype:
                raise InvalidError(f"array: data is {result.dtype}, so {dtype} needs copy=True")
            if device is not None and ordinal_of(device) != result._ordinal:
                raise InvalidError(
                    f"array: data is on {result.device}, so {device} needs copy=True"
                )
        return result if shape is None else result.reshape(shape)

    @classmethod
    def _at(
        cls,
        ptr: int,
        dtype: Dtype,
        shape: Axes,
        strides: ShapeLike | None,
        capacity: int | None,
        device: DeviceLike,
        deleter: Callable[[int, int], object] | None,
    ) -> Self:
        steps = dense_strides(shape, dtype.itemsize) if strides is None else as_axes(strides)
        lender = _Lender()
        result = cls._from_address(
            ordinal_of(device), ptr, CODES[dtype], shape, steps, False, lender
        )
        if capacity is not None and capacity < result.capacity:
            raise InvalidError(f"array: the shape spans {result.capacity} bytes, over {capacity=}")
        if deleter is not None:
            size = result.capacity if capacity is None else capacity
            weakref.finalize(lender, deleter, ptr, size).atexit = False
        return result

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def strides(self) -> Axes:
        """The bytes from one entry to the next on each axis."""
        return self._strides

    @property
    def ptr(self) -> int:
        """The address of the first element."""
        return self._address()

    @property
    def capacity(self) -> int:
        """The number of bytes that the elements span."""
        axes = zip(self._shape, self._strides, strict=True)
        return self.size and self._itemsize + sum((n - 1) * abs(stride) for n, stride in axes)

    @property
    def pinned(self) -> bool:
        """Whether the array was made in page-locked host memory."""
        return self._pinned

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements are dense and row-major."""
        return self._is_dense()

    def zero_(self) -> None:
        """Sets every element to zero."""
        self._fill(bytes(self._itemsize))

    def fill_(self, value: complex) -> None:
        """Sets every element to `value`."""
        if np.ndim(value) != 0:
            raise InvalidError(f"fill_: value must be one number, got shape {np.shape(value)}")
        self._fill(np.array(value, self.dtype).tobytes())

    def assign(self, src: object) -> None:
        """Copies in the values of a list or of any library's array, converting their type."""
        source = array._holding(src, self.dtype)
        if source.shape != self.shape and source.size == self.size:
            source = source.contiguous().reshape(self.shape)
        self._copy_from(source)

    def to(self, device: DeviceLike) -> Self:
        """The array itself if it is on `device`, else a copy there."""
        return self._on(ordinal_of(device))

    def contiguous(self) -> Self:
        """The array itself if it is contiguous, else a copy that is."""
        return self if self._is_dense() else self._clone(self._ordinal)

    def reshape(self, shape: ShapeLike) -> Self:
        """A view with another shape, of which one extent may be -1."""
        return self._reshape(as_axes(shape))

    def flatten(self) -> Self:
        """A view with one axis."""
        return self._reshape((self.size,))

    def view(self, dtype: DTypeLike) -> Self:
        """A view that reads the same bits as another type of the same size."""
        element = kernel_dtype(dtype)
        if element.itemsize != self._itemsize:
            raise InvalidError(f"view: dtype must have {self._itemsize} bytes, got {element}")
        return self._view(CODES[element], self._shape, self._strides, 0)

    def transpose(self, axes: ShapeLike | None = None) -> Self:
        """A view with the axes in another order; by default, reversed."""
        order = tuple(reversed(range(self.ndim))) if axes is None else as_axes(axes)
        if sorted(axis + self.ndim * (axis < 0) for axis in order) != [*range(self.ndim)]:
            raise InvalidError(f"transpose: axes must name each of {self.ndim} once, got {order}")
        return self._permute(order)

    def __getitem__(self, key: object) -> Self:
        view = self._select(key)
        if view.ndim == 0:
            raise InvalidError("an index must leave an axis; read single elements through numpy()")
        return view

    def list(self) -> list[Any]:
        """The elements in row-major order, as Python numbers."""
        return [*self.numpy().ravel().tolist()]

    def __str__(self) -> str:
        return str(self.numpy())
