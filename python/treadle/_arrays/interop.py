"""Conversions that share memory with other libraries."""

from typing import Any

from treadle import _foreign_streams
from treadle._arrays.adopt import is_foreign_array
from treadle._arrays.array import array
from treadle._arrays.dtypes import NAMES
from treadle._arrays.elements import ELEMENTS, dtype_from_numpy, scalar_element
from treadle._arrays.strided import Strided
from treadle._device import CPU, Device, DeviceLike, get_device
from treadle._errors import InvalidError
from treadle._stream import Stream, default_stream, get_stream


def from_dlpack(source: object, dtype: Any = None) -> array:
    """An array over a DLPack producer or capsule. `dtype` is as for `array.view`."""
    if is_foreign_array(source):
        result = array(source, copy=False)
    else:
        result = array._from_capsule(source)
        result._typed(scalar_element(result._code))
        # A capsule names no stream, and by DLPack's default was made ready on the legacy one.
        if result._ordinal != CPU:
            result._share(default_stream(result._ordinal))
    return result if dtype is None else result.view(dtype)


def to_dlpack(a: Strided) -> object:
    """A legacy DLPack capsule, for use on the legacy stream. Most consumers take `a` itself."""
    return a.__dlpack__()


def from_torch(
    t: Any,
    dtype: Any = None,
    requires_grad: bool | None = None,
    grad: Any = None,
    retain_grad: bool = False,
) -> array:
    """An array over a torch tensor. `dtype` is as for `array.view`.

    The gradient is `grad`, an array or a tensor, if that is given. Otherwise, if `requires_grad`,
    which by default follows the tensor, it is `t.grad`, made of zeros if there is none yet.
    """
    result = array._over(t.detach())
    if dtype is not None:
        result = result.view(dtype)
    required = t.requires_grad if requires_grad is None else requires_grad
    # torch keeps no gradient in the other tensors.
    if grad is None and required and (t.is_leaf or t.retains_grad):
        if t.grad is None:
            t.grad = t.new_zeros(t.shape)
        grad = t.grad
    if grad is not None and not isinstance(grad, array):
        grad = from_torch(grad, dtype, requires_grad=False)
    return result._with_gradient(grad, required, retain_grad)


def to_torch(a: Strided, requires_grad: bool | None = None) -> Any:
    """A torch tensor over the array, whose last axes are those of a vector or matrix element.

    If `requires_grad`, which by default follows the array, the two share their gradient too.
    """
    import torch

    source = array._over(a)
    if source._form.is_struct:
        raise TypeError(f"torch has no structs, such as {source._form.name}")
    if any(stride < 0 for stride in source._strides):
        raise BufferError("torch has no negative strides; pass a contiguous copy")
    tensor = torch.from_dlpack(source)
    if requires_grad is None:
        requires_grad = source.requires_grad and tensor.is_floating_point()
    if requires_grad:
        tensor.requires_grad_()
        if source.grad is not None:
            tensor.grad = to_torch(source.grad, requires_grad=False)
    return tensor


def device_to_torch(device: DeviceLike) -> str:
    """The name by which torch knows a device."""
    return get_device(device).alias


def device_from_torch(torch_device: Any) -> Device:
    """The device for a `torch.device` or its name. A bare "cuda" is torch's current GPU."""
    import torch

    place = torch.device(torch_device)
    if place.type == "cuda" and place.index is None:
        place = torch.device("cuda", torch.cuda.current_device())
    return get_device("cpu" if place.type == "cpu" else str(place))


def dtype_to_torch(dtype: Any) -> Any:
    """torch's dtype for a scalar type, or for the components of a vector or matrix type."""
    import torch

    element = ELEMENTS[dtype]
    if element.is_struct:
        raise TypeError(f"torch has no structs, such as {element.name}")
    return getattr(torch, NAMES[element.code])


def dtype_from_torch(torch_dtype: Any) -> Any:
    """Treadle's scalar class for a `torch.dtype`."""
    return dtype_from_numpy(str(torch_dtype).removeprefix("torch."))


def stream_from_torch(stream_or_device: Any = None) -> Stream:
    """A Stream over a `torch.cuda.Stream`, or over torch's current stream on a torch device."""
    import torch

    stream = stream_or_device
    if not isinstance(stream, torch.cuda.Stream):
        stream = torch.cuda.current_stream(stream_or_device)
    return _foreign_streams.borrow(stream.device.index, stream.cuda_stream, stream)


def stream_to_torch(stream_or_device: Stream | DeviceLike = None) -> Any:
    """A `torch.cuda.Stream` over a Stream, or over the current stream of a device."""
    import torch

    given = stream_or_device
    stream = given if isinstance(given, Stream) else get_stream(given)
    if stream._ordinal == CPU:
        raise InvalidError(
            "stream_to_torch: torch has streams only on a GPU, and this is the CPU's"
        )
    if not stream.handle:
        return torch.cuda.default_stream(stream._ordinal)
    result = torch.cuda.ExternalStream(stream.handle, stream._ordinal)
    result._treadle_stream = stream  # an ExternalStream does not own its handle
    return result


def from_jax(jax_array: Any, dtype: Any = None) -> array:
    """An array over a JAX array. JAX assumes that nothing writes to it."""
    return from_dlpack(jax_array, dtype)


def to_jax(a: Strided) -> Any:
    """A JAX array over the array, which must not change afterwards."""
    import jax.dlpack

    return jax.dlpack.from_dlpack(a)
