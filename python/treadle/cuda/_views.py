"""The part of GPUArray that needs no arithmetic: its layout, its views and its copies."""

import functools
import math
import operator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle._arrays.dtypes import CODES, DTYPES, Dtype
from treadle._arrays.shapes import Axes, ShapeLike, as_axes, is_dense
from treadle._arrays.strided import Strided
from treadle._errors import InvalidError
from treadle.cuda._errors import translated
from treadle.cuda._layouts import order_of, select_with_new_axes, strides_in_order
from treadle.cuda._memory import Order
from treadle.cuda.driver import Stream


class Flags(NamedTuple):
    """Whether the elements are dense in row-major order, in column-major order, or in either."""

    c_contiguous: bool
    f_contiguous: bool
    forc: bool


@functools.cache
def part_type(dtype: Dtype) -> Dtype:
    """What the C array holds for a dtype. A record is an extra axis of its members, or of bytes."""
    if dtype.fields is None:
        return DTYPES[CODES[dtype]]
    if dtype.hasobject or dtype.itemsize == 0:
        raise TypeError(f"a record must have members, and none may be an object, got {dtype}")
    first, *others = {field[0].base for field in dtype.fields.values()}
    is_uniform = not others and first.kind in "iufc" and dtype.itemsize % first.itemsize == 0
    return DTYPES[CODES[first if is_uniform else np.uint8]]


def _axes_from(arguments: tuple[ShapeLike, ...]) -> Axes:
    """Reads both `f(2, 3)` and `f((2, 3))`."""
    return as_axes(arguments[0]) if len(arguments) == 1 else tuple(map(operator.index, arguments))  # type: ignore[arg-type]


class Views(Strided):
    """A strided array whose elements may be records."""

    _record: Dtype | None = None
    base: object = None

    @classmethod
    @translated
    def _new(cls, ordinal: int, dtype: Dtype, shape: Axes, order: str = "C") -> Self:
        part = part_type(dtype)
        if order == "C" and dtype.fields is None:
            return cls._allocate(ordinal, CODES[part], shape, False)
        strides = strides_in_order(shape, dtype.itemsize, order)
        count = math.prod(shape) * dtype.itemsize // part.itemsize
        return cls._allocate(ordinal, CODES[part], (count,), False)._read_as(dtype, shape, strides)

    @classmethod
    def _over_host(cls, host: NDArray[Any]) -> Self:
        if host.dtype.fields is None:
            return cls._from_buffer(host)
        result = cls._from_buffer(host[..., None].view(part_type(host.dtype)))
        result._record = host.dtype
        return result

    def _read_as(self, dtype: Dtype, shape: Axes, strides: Axes, offset: int = 0) -> Self:
        if dtype.fields is None:
            return self._view(CODES[dtype], shape, strides, offset)
        part = part_type(dtype)
        parts = dtype.itemsize // part.itemsize
        result = self._view(CODES[part], (*shape, parts), (*strides, part.itemsize), offset)
        result._record = dtype
        return result

    def _derive(self, dtype: Dtype, shape: Axes, strides: Axes, offset: int = 0) -> Self:
        view = self._read_as(dtype, shape, strides, offset)
        view.base = self if self.base is None else self.base
        return view

    def _layout_key(self) -> tuple[int, Dtype, Axes, Axes]:
        dtype = DTYPES[self._code] if self._record is None else self._record
        return self._ordinal, dtype, self._shape, self._strides

    def _order(self) -> Order | None:
        return order_of(self.shape, self.strides, self.itemsize)

    def _aligned(self) -> Self:
        """A misaligned access would end the use of a GPU, so such an array is never made."""
        steps = [step for n, step in zip(self._shape, self._strides, strict=True) if n > 1]
        unit = DTYPES[self._code].alignment
        if self.size and any(value % unit for value in (self._address(), *steps)):
            raise InvalidError(f"elements of {self.dtype} must be aligned to {unit} bytes")
        return self

    @property
    def dtype(self) -> Dtype:
        """The type of the elements."""
        return DTYPES[self._code] if self._record is None else self._record

    @property
    def shape(self) -> Axes:
        """The extent of each axis."""
        return self._shape if self._record is None else self._shape[:-1]

    @property
    def strides(self) -> Axes:
        """The bytes from one entry to the next on each axis."""
        return self._strides if self._record is None else self._strides[:-1]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    mem_size = size

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.size * self.itemsize

    @property
    def flags(self) -> Flags:
        """`c_contiguous`, `f_contiguous`, and `forc` for either."""
        by_rows = is_dense(self.shape, self.strides, self.itemsize)
        by_columns = is_dense(self.shape[::-1], self.strides[::-1], self.itemsize)
        return Flags(by_rows, by_columns, by_rows or by_columns)

    @property
    def T(self) -> Self:
        """A view with the axes reversed."""
        return self._derive(self.dtype, self.shape[::-1], self.strides[::-1])

    def __getitem__(self, key: object) -> Self:
        return self._derive(self.dtype, *select_with_new_axes(self.shape, self.strides, key))

    def copy(self, stream: Stream | None = None) -> Self:
        """A dense copy, which is column-major if the array is."""
        return self._copy_in(self._order() or "C", stream)

    def _copy_in(self, order: str, stream: Stream | None = None) -> Self:
        result = self._new(self._ordinal, self.dtype, self.shape, order)
        result._copy_from(self, stream)
        return result

    def reshape(self, *shape: ShapeLike, order: str = "C") -> Self:
        """The elements in another shape, of which one extent may be -1. A view if it can be."""
        extents = _axes_from(shape)
        if order == "F":
            return self.T.reshape(extents[::-1]).T
        if order != "C":
            raise ValueError(f"order must be 'C' or 'F', got {order!r}")
        try:
            parts = self._reshape(extents + self._shape[self.ndim :])
        except InvalidError:
            if self._is_dense():
                raise
            return self._copy_in("C").reshape(extents)
        rank = len(extents)
        return self._derive(self.dtype, parts._shape[:rank], parts._strides[:rank])

    def ravel(self, order: str = "C") -> Self:
        """The elements along one dense axis. A view if it can be."""
        flat = self.reshape(self.size, order=order)
        return flat if flat._is_dense() else flat.copy()

    def squeeze(self, axis: ShapeLike | None = None) -> Self:
        """A view without the given axes of extent 1; by default, without any."""
        ones = [k for k, extent in enumerate(self.shape) if extent == 1]
        dropped = ones if axis is None else [k + self.ndim * (k < 0) for k in as_axes(axis)]
        if not set(dropped) <= set(ones):
            raise ValueError(f"squeeze: axis {axis} of shape {self.shape} does not have extent 1")
        return self[tuple(0 if k in dropped else slice(None) for k in range(self.ndim))]

    def transpose(self, *axes: ShapeLike | None) -> Self:
        """A view with the axes in another order; by default, reversed."""
        given = tuple(axis for axis in axes if axis is not None)
        if not given:
            return self.T
        order = _axes_from(given)
        if sorted(axis + self.ndim * (axis < 0) for axis in order) != [*range(self.ndim)]:
            raise ValueError(f"transpose: axes must name each of {self.ndim} once, got {order}")
        shape, strides = (tuple(old[axis] for axis in order) for old in (self.shape, self.strides))
        return self._derive(self.dtype, shape, strides)

    def view(self, dtype: DTypeLike | None = None) -> Self:
        """The same bytes as another type. One of another size changes the last extent."""
        element = self.dtype if dtype is None else np.dtype(dtype)
        shape, strides = self.shape, self.strides
        if element.itemsize != self.itemsize:
            if not shape or not is_dense(shape[-1:], strides[-1:], self.itemsize):
                raise ValueError("view: a type of another size needs a dense last axis")
            extent, rest = divmod(shape[-1] * self.itemsize, element.itemsize)
            if rest:
                raise ValueError(f"view: the last axis is not a whole number of {element}")
            shape, strides = (*shape[:-1], extent), (*strides[:-1], element.itemsize)
        return self._derive(element, shape, strides)._aligned()
