"""Tensor, and the buffer that it lends to other libraries."""

from __future__ import annotations

import math
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike

from treadle import _core
from treadle._arrays.dtypes import CODES, DTYPES, Dtype
from treadle._arrays.shapes import Axes, ShapeLike, as_axes, dense_strides
from treadle._arrays.strided import Strided
from treadle._device import CPU, ordinal_of
from treadle._errors import InvalidError
from treadle.cv._formats import PACKED, PLANAR, AnyFormat, Format, UnnamedFormat, structure_of
from treadle.cv._types import TensorLayout


class ExternalBuffer(Strided):
    """Memory for another library to read or write, by DLPack or an array interface."""

    __slots__ = ("_interface",)
    _interface: dict[str, Any]

    @staticmethod
    def _lending(source: Strided) -> ExternalBuffer:
        """`source` on a GPU, uploaded if it must be; with no GPU, where it is."""
        if source._ordinal == CPU and _core.gpu_count():
            source = source._clone(ordinal_of("cuda"))
        return ExternalBuffer._of(source)

    @property
    def strides(self) -> Axes:
        """The step of each axis, in elements."""
        return tuple(stride // self._itemsize for stride in self._strides)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # Programs edit the dictionary to reinterpret the memory, so it is always the same one.
        fresh = super().__cuda_array_interface__
        self._interface = getattr(self, "_interface", fresh)
        self._interface["stream"] = fresh["stream"]
        return self._interface


class Tensor(Strided):
    """An array whose axes may be labelled, new on the current device with undefined contents.

    `Tensor(shape, dtype, layout=None, rowalign=0)` is the general form.
    `Tensor(nimages, imgsize, format, rowalign=0)` holds images of (width, height), as NHWC or NCHW.
    Rows are dense unless `rowalign` asks for their stride to be a multiple of so many bytes.
    """

    __slots__ = ()

    @overload
    def __new__(
        cls, shape: ShapeLike, dtype: DTypeLike, layout: str | None = None, rowalign: int = 0
    ) -> Tensor: ...

    @overload
    def __new__(
        cls, nimages: int, imgsize: ShapeLike, format: AnyFormat, rowalign: int = 0
    ) -> Tensor: ...

    def __new__(cls, *args: Any, **kwargs: Any) -> Tensor:
        third = args[2] if len(args) > 2 else None
        if "format" in kwargs or isinstance(third, Format | UnnamedFormat):
            return _tensor_of_images(*args, **kwargs)
        return new_tensor(*args, **kwargs)

    @property
    def layout(self) -> TensorLayout | None:
        """The labels of the axes, if they have any."""
        return TensorLayout(self._layout[: self.ndim]) or None

    @property
    def id(self) -> int:
        """A number that no other live container has."""
        return id(self)

    def cuda(self) -> ExternalBuffer:
        """The memory on a GPU, uploaded if it must be. With no GPU, the host memory."""
        return ExternalBuffer._lending(self)

    def reshape(self, shape: ShapeLike, layout: str | None = None) -> Tensor:
        """A view with another shape and layout."""
        return self._reshape(as_axes(shape))._with_layout(layout or "")

    def __getitem__(self, key: object) -> Tensor:
        return self._select(key)


class VectorTensor(Tensor):
    """A Tensor of a vector type. The C array has one more axis, which holds the components."""

    __slots__ = ()

    @property
    def shape(self) -> Axes:
        return self._shape[:-1]

    @property
    def ndim(self) -> int:
        return len(self._shape) - 1

    @property
    def dtype(self) -> Dtype:
        return np.dtype((DTYPES[self._code], self._shape[-1:]))

    def reshape(self, shape: ShapeLike, layout: str | None = None) -> Tensor:
        return super().reshape((*as_axes(shape), self._shape[-1]), _with_components(layout))

    def __getitem__(self, key: object) -> Tensor:
        keys = key if isinstance(key, tuple) else (key,)
        return self._select((*keys, slice(None)) if ... in keys else (*keys, ..., slice(None)))


def _with_components(layout: str | None) -> str:
    return layout + ("V" if "C" in layout else "C") if layout else ""


def new_tensor(
    shape: ShapeLike, dtype: DTypeLike, layout: str | None = None, rowalign: int = 0
) -> Tensor:
    extents, element, labels = as_axes(shape), np.dtype(dtype), layout or ""
    if labels and len(labels) != len(extents):
        raise InvalidError(
            f"layout must have one letter for each axis of {extents}, got {layout!r}"
        )
    if rowalign < 0 or rowalign & (rowalign - 1):
        raise InvalidError(f"rowalign must be 0 or a power of two, got {rowalign}")
    row_axis = max(len(extents) - (2 if labels.endswith("WC") else 1), 0)
    kind = Tensor
    if element.shape:
        kind, labels = VectorTensor, _with_components(labels)
        extents, element = (*extents, math.prod(element.shape)), element.base

    code, outer, row = CODES[element], extents[:row_axis], extents[row_axis:]
    if rowalign <= element.itemsize or min(extents, default=0) <= 0:
        return kind._allocate(ordinal_of(None), code, extents, False)._with_layout(labels)
    step = rowalign // element.itemsize
    padded = kind._allocate(
        ordinal_of(None), code, (*outer, -(-math.prod(row) // step) * step), False
    )
    strides = (*padded._strides[:-1], *dense_strides(row, element.itemsize))
    return padded._view(code, extents, strides, 0)._with_layout(labels)


def _tensor_of_images(
    nimages: int, imgsize: ShapeLike, format: AnyFormat, rowalign: int = 0
) -> Tensor:
    width, height = as_axes(imgsize)
    dtype, arrangement, channels = structure_of(format)
    if arrangement is PLANAR:
        return new_tensor((nimages, channels, height, width), dtype, "NCHW", rowalign)
    if arrangement is PACKED and channels:
        return new_tensor((nimages, height, width, channels), dtype, "NHWC", rowalign)
    raise InvalidError(
        f"Tensor: format must be interleaved or planar, not subsampled; got {format}"
    )
