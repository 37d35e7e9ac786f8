"""cv.map: a user's function of each pixel."""

from __future__ import annotations

import builtins
import functools
import math
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from treadle import _core
from treadle._arrays.array import array
from treadle._arrays.creation import empty
from treadle._errors import InvalidError
from treadle._forking import late_import
from treadle._lang.arguments import value_bytes
from treadle._lang.function import Function
from treadle._launch import launch
from treadle._stream import ScopedStream, Stream
from treadle._values import (
    ArrayType,
    as_type,
    is_generic,
    is_literal,
    type_name,
    type_of,
    vector_type,
)
from treadle.cv._batches import ImageBatchVarShape
from treadle.cv._gradients import has_gradient, hides_gradient, tensor_over
from treadle.cv._tensor import Tensor

if TYPE_CHECKING:
    from treadle._lang.elementwise import Elementwise

_PLAIN_AXES = {2: "HW", 3: "HWC", 4: "NHWC"}
_IMAGE_AXES = ("HW", "HWC", "CHW", "NHW", "NHWC", "NCHW")


class _Mapping:
    """A function, for pixels and values of certain types."""

    def __init__(self, func: Function, pixels: tuple[Any, ...], given: dict[str, Any]) -> None:
        def examine(argument: Any) -> Any:
            return argument.type if isinstance(argument, _Pixel) else type_of(argument)

        self.pixels = pixels
        self.overload, _ = func._resolve([*builtins.map(_Pixel, pixels)], given, examine)
        declared = self.overload.parameters
        self.values = {
            name: declared[name] if is_literal(x) and not is_generic(declared[name]) else type_of(x)
            for name, x in given.items()
        }
        self._kernels: dict[int, Elementwise] = {}
        kernel = self.kernel(func, 1)
        shape = getattr(kernel.result, "_shape_", (1,))
        if len(shape) != 1 or shape[0] > 4 or hasattr(kernel.result, "_fields_"):
            raise TypeError(
                f"{func.name} must return a number or a vector of up to 4, "
                f"got {type_name(kernel.result)}"
            )
        self.channels: int = shape[0]
        self.scalar = getattr(kernel.result, "_scalar_", kernel.result)
        self.stage = _core.pixel_function(kernel.program)

    def kernel(self, func: Function, rank: int) -> Elementwise:
        if rank not in self._kernels:
            with late_import():
                from treadle._lang.elementwise import Elementwise

            self._kernels[rank] = Elementwise(func, self.overload, self.pixels, self.values, rank)
        return self._kernels[rank]

    def pack(self, given: dict[str, Any]) -> bytes:
        packed = b""
        for name, kind in self.values.items():
            alignment = getattr(kind, "_scalar_", kind).itemsize
            packed += bytes(-len(packed) % alignment) + value_bytes(given[name], kind)
        return packed


class _Pixel:
    def __init__(self, type_: Any) -> None:
        self.type = type_


_mappings: weakref.WeakKeyDictionary[Function, dict[Any, _Mapping]] = weakref.WeakKeyDictionary()


def _axes_of(image: Tensor) -> str:
    axes = image._layout or _PLAIN_AXES.get(len(image._shape), "")
    if axes not in _IMAGE_AXES:
        raise InvalidError(
            f"an image's axes must be one of {_IMAGE_AXES}, got shape {image._shape}"
        )
    return axes


@functools.cache
def _pixel_type(dtype: np.dtype[Any], channels: int) -> Any:
    if not 1 <= channels <= 4:
        raise InvalidError(f"an image has from 1 to 4 channels, got {channels}")
    return as_type(dtype) if channels == 1 else vector_type(channels, dtype)


def _pixel_of(image: Tensor) -> Any:
    axis = _axes_of(image).find("C")
    return _pixel_type(image.dtype, image._shape[axis] if axis >= 0 else 1)


def _as_pixels(scalars: array, axes: str, pixel: Any) -> array:
    """A view whose elements are the pixels, or a copy if their channels are apart."""
    if "C" in axes:
        scalars = scalars.transpose(sorted(range(len(axes)), key=lambda axis: axes[axis] == "C"))
        if scalars.shape[-1] == 1:
            scalars = scalars[..., 0]
        elif scalars.strides[-1] != scalars.dtype.itemsize:
            scalars = scalars.contiguous()
    if hasattr(pixel, "_shape_") and pixel._shape_ == (1,):
        scalars = scalars.reshape((*scalars.shape, 1))
    return scalars.view(pixel)


def _launch_over(
    func: Function, mapping: _Mapping, images: list[Any], given: dict[str, Any]
) -> Any:
    """The function as a kernel of its own, which a tape can record."""
    tensors = [Tensor._over(image) for image in images]
    inputs = [
        _as_pixels(
            image.view(tensor.dtype) if isinstance(image, array) else array._over(tensor),
            _axes_of(tensor),
            pixel,
        )
        for image, tensor, pixel in zip(images, tensors, mapping.pixels, strict=True)
    ]
    extents = inputs[0].shape
    if any(other.shape != extents for other in inputs):
        raise InvalidError(f"the images must have one size, got {[each.shape for each in inputs]}")
    axes = _axes_of(tensors[0])
    has_channels = "C" in axes or mapping.channels > 1
    packed = axes.replace("C", "") + "C" * has_channels
    has_grad = mapping.scalar.kind == "f" and any(
        getattr(each, "requires_grad", False) for each in (*inputs, *given.values())
    )
    shape = (*extents, mapping.channels) if has_channels else extents
    result = empty(shape, mapping.scalar, inputs[0].device, has_grad)
    kernel = mapping.kernel(func, len(extents))
    if math.prod(extents):
        launch(
            kernel, extents, [*given.values(), *inputs, _as_pixels(result, packed, kernel.result)]
        )
    if "C" in axes and axes != packed:
        result = result.transpose([packed.index(letter) for letter in axes]).contiguous()
    return tensor_over(result, tensors[0]._layout and (axes if "C" in axes else packed))


def _map(func: Function, images: tuple[Any, ...], stream: Stream | None, given: Any) -> Any:
    if not isinstance(func, Function) or not images:
        raise TypeError("it needs a function marked with @func, and at least one image")
    if _core.Tape._current() and any(hides_gradient(x) for x in images if not isinstance(x, array)):
        raise NotImplementedError("map: a tape cannot follow the gradients in a list or a batch")
    tensors = [Tensor._of(image) for image in images]
    first = tensors[0]
    if first._ragged and first._shape[0] == 0:
        return ImageBatchVarShape._from_result(first, images[0])
    pixels = tuple(builtins.map(_pixel_of, tensors))
    key = pixels, *((name, is_literal(x), type_of(x)) for name, x in given.items())
    known = _mappings.setdefault(func, {})
    mapping = known.get(key) or known.setdefault(key, _Mapping(func, pixels, given))

    is_plain = not any(
        isinstance(kind, ArrayType) or hasattr(kind, "_fields_") for kind in mapping.values.values()
    )
    # Only a launch tells a tape of values that have lost their gradient.
    may_be_taped = any(has_gradient(x) for x in images) or _core.Tape._current() is not None
    if mapping.stage is not None and is_plain and not may_be_taped:
        result = _core.map_pixels(mapping.stage, mapping.pack(given), stream, *tensors)
    elif not any(tensor._ragged for tensor in tensors):
        with ScopedStream(stream, sync_enter=False):
            return _launch_over(func, mapping, [*images], given)
    elif any(len(each._shape) < 3 or each._shape[0] != first._shape[0] for each in tensors):
        raise InvalidError("the batches must have as many images")
    else:
        with ScopedStream(stream, sync_enter=False):
            members = ([each._item(i) for each in tensors] for i in range(first._shape[0]))
            result = Tensor._of([_launch_over(func, mapping, each, given) for each in members])
    return ImageBatchVarShape._from_result(result, images[0]) if result._ragged else result


def map(func: Function, *images: Any, stream: Stream | None = None, **values: Any) -> Any:
    """Applies a `@treadle.func` to every pixel of one or more images of the same size.

    A pixel is a number, or a vector with a component for each channel, of the image's dtype. The
    function returns such a pixel, of any dtype. `values` go to its other parameters, and changing
    them compiles nothing.
    """
    try:
        return _map(func, images, stream, values)
    except (InvalidError, TypeError) as error:
        raise type(error)(f"map: {str(error).removeprefix('map: ')}") from None
