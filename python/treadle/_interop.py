"""Conversions that share memory with other libraries."""

from typing import Any

from numpy.typing import DTypeLike

from treadle._adopt import is_foreign_array
from treadle._array import array, refuse_gradients
from treadle._device import CPU
from treadle._stream import default_stream
from treadle._strided import Strided


def from_dlpack(source: object, dtype: DTypeLike | None = None) -> array:
    """An array over a DLPack producer or capsule. `dtype` reads the same bits as another type."""
    if is_foreign_array(source):
        result = array._over(source)
    else:
        result = array._from_capsule(source)
        # A capsule names no stream, and by DLPack's default was made ready on the legacy one.
        if result._ordinal != CPU:
            result._share(default_stream(result._ordinal))
    return result if dtype is None else result.view(dtype)


def to_dlpack(a: Strided) -> object:
    """A legacy DLPack capsule, for use on the legacy stream. Most consumers take `a` itself."""
    return a.__dlpack__()


def from_torch(
    t: Any,
    dtype: DTypeLike | None = None,
    requires_grad: bool | None = None,
    grad: object = None,
) -> array:
    """An array over a torch tensor. One that requires a gradient needs `requires_grad=False`."""
    refuse_gradients(t.requires_grad if requires_grad is None else requires_grad, grad)
    return from_dlpack(t.detach(), dtype)


def to_torch(a: Strided, requires_grad: bool | None = None) -> Any:
    """A torch tensor over the array."""
    import torch

    refuse_gradients(requires_grad)
    if any(stride < 0 for stride in a._strides):
        raise BufferError("torch has no negative strides; pass a contiguous copy")
    return torch.from_dlpack(a)


def from_jax(jax_array: Any, dtype: DTypeLike | None = None) -> array:
    """An array over a JAX array. JAX assumes that nothing writes to it."""
    return from_dlpack(jax_array, dtype)


def to_jax(a: Strided) -> Any:
    """A JAX array over the array, which must not change afterwards."""
    import jax.dlpack

    return jax.dlpack.from_dlpack(a)
