"""Containers over other libraries' arrays. Nothing is copied, and the source is kept alive."""

from collections.abc import Sequence

from treadle._arrays.shapes import ShapeLike
from treadle.cv._batches import ImageBatchVarShape, TensorBatch
from treadle.cv._formats import AnyFormat, Format
from treadle.cv._gradients import DetachedTensor, hides_gradient, tensor_over
from treadle.cv._image import Image, relabel
from treadle.cv._tensor import Tensor


def as_tensor(buffer: object, layout: str | None = None) -> Tensor:
    """A Tensor over any library's array, on any device and with any strides.

    An Image gives rank 4: NHWC if it has interleaved channels, else NCHW. An array with a gradient
    keeps it.
    """
    if isinstance(buffer, Image):
        is_interleaved = buffer.format.channels > 1 and buffer.format.planes == 1
        tensor = relabel(buffer._as_operand(), layout or ("NHWC" if is_interleaved else "NCHW"))
        return DetachedTensor._of(tensor) if hides_gradient(buffer) else tensor
    return tensor_over(buffer, layout)


def reshape(tensor: Tensor, shape: ShapeLike, layout: str | None = None) -> Tensor:
    """A view of `tensor` with another shape and layout."""
    viewed = tensor if isinstance(tensor, Tensor) else tensor_over(tensor)
    return viewed.reshape(shape, layout)


def as_image(buffer: object, format: AnyFormat = Format.NONE) -> Image:
    """An Image over an array or a list of planes.

    An array with three axes is HWC if its last extent is at most 4, else CHW.
    """
    return Image._wrapping(buffer, format)


def as_images(buffers: Sequence[object], format: AnyFormat = Format.NONE) -> ImageBatchVarShape:
    """A full batch with `as_image` of each buffer."""
    batch = ImageBatchVarShape(len(buffers))
    batch.pushback([as_image(buffer, format) for buffer in buffers])
    return batch


def as_tensors(buffers: Sequence[object], layout: str | None = None) -> TensorBatch:
    """A full batch with `as_tensor` of each buffer."""
    batch = TensorBatch(len(buffers))
    batch.pushback([as_tensor(buffer, layout) for buffer in buffers])
    return batch
