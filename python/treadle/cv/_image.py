"""One image and its format."""

from __future__ import annotations

from typing import Any

from numpy.typing import DTypeLike, NDArray

from treadle._arrays.shapes import ShapeLike, as_axes
from treadle._device import CPU
from treadle._errors import InvalidError
from treadle.cv._formats import (
    PACKED,
    PLANAR,
    AnyFormat,
    Format,
    UnnamedFormat,
    format_for,
    structure_of,
)
from treadle.cv._gradients import hides_gradient
from treadle.cv._tensor import ExternalBuffer, Tensor, new_tensor

_MAX_CHANNELS = 4


class Image:
    """An image on the current device.

    `Image(size, format, rowalign=0)` has (width, height) and undefined contents.
    `Image(buffer, format=Format.NONE, rowalign=0)` copies an array, or a list of planes.
    """

    __slots__ = ("__weakref__", "_format", "_hides_gradient", "_parts", "_wrapped")

    _format: AnyFormat
    _hides_gradient: bool  # set only where it wraps arrays: whether one has a gradient
    _parts: list[Tensor]  # one array labelled HW, HWC or CHW; or one for each separate plane
    _wrapped: bool  # whether exports keep the shapes of the parts

    def __init__(
        self,
        buffer: Any = None,
        format: AnyFormat = Format.NONE,
        rowalign: int = 0,
        *,
        size: ShapeLike | None = None,
    ) -> None:
        if size is None and isinstance(buffer, list | tuple) and all(map(_is_integer, buffer)):
            size = buffer
        self._wrapped = False
        if size is not None:
            self._format, self._parts = format, _allocate(size, format, rowalign)
            return
        source = Image._wrapping(buffer, format)
        self._format = source.format
        self._parts = _allocate(source.size, source.format, rowalign)
        for target, plane in zip(self._planes(), source._planes(), strict=True):
            target._copy_from(plane)

    @staticmethod
    def zeros(size: ShapeLike, format: AnyFormat, rowalign: int = 0) -> Image:
        """An image of zeros with (width, height)."""
        image = Image(None, format, rowalign, size=size)
        for part in image._parts:
            part._fill(bytes(part._itemsize))
        return image

    @staticmethod
    def _from_parts(parts: list[Tensor], format: AnyFormat, wrapped: bool) -> Image:
        image = Image.__new__(Image)
        image._parts, image._format, image._wrapped = parts, format, wrapped
        return image

    @staticmethod
    def _wrapping(buffer: Any, format: AnyFormat) -> Image:
        buffers = buffer if isinstance(buffer, list | tuple) else [buffer]
        parts = [_label(Tensor._over(each), format) for each in buffers]
        if not parts:
            raise InvalidError("an image needs at least one plane")
        image = Image._from_parts(parts, format, True)
        image._hides_gradient = hides_gradient(buffers)
        if len(parts) == 1 and format is Format.NONE:
            image._format = format_for(structure_of_array(parts[0]))
            return image
        found = [(plane.dtype, plane.shape) for plane in image._planes()]
        if format is Format.NONE:
            is_nv12 = [shape[2] for _, shape in found] == [1, 2]
            planar = UnnamedFormat(parts[0].dtype, PLANAR, len(found))
            image._format = Format.NV12_ER if is_nv12 else format_for(planar)
        dtype = structure_of(image.format).dtype
        needed = structure_of(image.format).plane_shapes(*image.size)
        if found != [(dtype, shape) for shape in needed] or len(needed) > _MAX_CHANNELS:
            given = ", ".join(f"{kind} {shape}" for kind, shape in found)
            raise InvalidError(f"{image.format} needs {dtype} planes of {needed}, got {given}")
        return image

    @property
    def format(self) -> AnyFormat:
        """The dtype, the channels and their planes."""
        return self._format

    @property
    def width(self) -> int:
        """In pixels."""
        return _extent(self._parts[0], "W")

    @property
    def height(self) -> int:
        """In pixels."""
        return _extent(self._parts[0], "H")

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.width, self.height

    @property
    def id(self) -> int:
        """A number that no other live container has."""
        return id(self)

    def cuda(self, layout: str | None = None) -> ExternalBuffer | list[ExternalBuffer]:
        """The pixels on a GPU, as `Tensor.cuda` gives them; a list if the planes are separate.

        The shape is (H, W), (H, W, C) or (C, H, W). `layout` may add or drop axes of extent 1.
        """
        buffers = [part.cuda() for part in self._exported(layout)]
        return buffers if len(buffers) > 1 else buffers[0]

    def cpu(self, layout: str | None = None) -> NDArray[Any] | list[NDArray[Any]]:
        """A NumPy copy of the pixels, shaped as by `cuda`."""
        copies = [part._clone(CPU).numpy() for part in self._exported(layout)]
        return copies if len(copies) > 1 else copies[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        first, *others = self._exported(None)
        if others:
            raise TypeError("an image with separate planes is not one array; use cpu()")
        return first.__array__(dtype, copy)

    def _exported(self, layout: str | None) -> list[Tensor]:
        if layout:
            return [relabel(part, layout) for part in self._parts]
        if not self._wrapped and self.format.channels == 1:
            return [relabel(self._parts[0], "HW")]
        return self._parts

    def _planes(self) -> list[Tensor]:
        """Each plane as HWC."""
        planes: list[Tensor] = []
        for part in self._parts:
            split = [part._item(c) for c in range(len(part))] if part._layout == "CHW" else [part]
            planes += (relabel(plane, "HWC") for plane in split)
        return planes

    def _as_operand(self) -> Tensor:
        if len(self._parts) > 1 or structure_of(self.format).arrangement not in (PACKED, PLANAR):
            raise NotImplementedError(
                f"an image in {self.format} that is subsampled or has separate planes is not one "
                "array; use the planes that cuda() gives, or cvtcolor from NV12 or NV21"
            )
        return self._parts[0]

    def __repr__(self) -> str:
        return f"<Image {self.width}x{self.height} {self.format}, on {self._parts[0].device}>"


def _is_integer(value: object) -> bool:
    return hasattr(value, "__index__") and not hasattr(value, "__len__")


def _extent(array: Tensor, label: str) -> int:
    return array._shape[array._layout.index(label)] if label in array._layout else 1


def structure_of_array(array: Tensor) -> UnnamedFormat:
    channels = _extent(array, "C")
    is_planar = channels > 1 and array._layout.endswith("CHW")
    return UnnamedFormat(array.dtype, PLANAR if is_planar else PACKED, channels)


def relabel(array: Tensor, layout: str) -> Tensor:
    """A view with the axes of `layout`, which may add or drop those of extent 1."""
    if layout == array._layout:
        return array
    long = [label for label in array._layout if _extent(array, label) != 1]
    if long != [label for label in layout if label in long]:
        raise InvalidError(
            f"layout {layout} would reorder or drop axes of {array._layout} {array.shape}"
        )
    return array.reshape([_extent(array, label) for label in layout], layout)


def _label(array: Tensor, format: AnyFormat) -> Tensor:
    """Decides which axes of a buffer are the height, the width and the channels."""
    while array.ndim > 3 and array.shape[0] == 1:
        array = array._item(0)
    if array.ndim not in (2, 3) or 0 in array.shape:
        raise InvalidError(f"an image has shape (H, W), (H, W, C) or (C, H, W), got {array.shape}")
    if array._layout in ("HW", "HWC", "CHW"):
        labelled = array
    elif array.ndim == 2:
        labelled = array._with_layout("HW")
    else:
        _, arrangement, channels = structure_of(format)
        is_planar = arrangement is PLANAR and array.shape[0] == channels and array.shape[2] != 1
        labelled = array._with_layout(
            "CHW" if is_planar or array.shape[2] > _MAX_CHANNELS else "HWC"
        )
    if _extent(labelled, "C") > _MAX_CHANNELS:
        raise InvalidError(f"an image has 1 to {_MAX_CHANNELS} channels, got shape {array.shape}")
    return labelled


def _allocate(size: ShapeLike, format: AnyFormat, rowalign: int) -> list[Tensor]:
    extents = as_axes(size)
    if len(extents) != 2 or min(extents) < 1 or format is Format.NONE:
        raise InvalidError(
            f"Image: needs a positive (width, height) and a format, got {extents}, {format}"
        )
    width, height = extents
    dtype, arrangement, channels = structure_of(format)
    if arrangement is PLANAR:
        return [new_tensor((channels, height, width), dtype, "CHW", rowalign)]
    shapes = structure_of(format).plane_shapes(width, height)
    return [new_tensor(shape, dtype, "HWC", rowalign) for shape in shapes]
