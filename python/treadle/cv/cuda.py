"""Streams, where CV-CUDA's programs look for them."""

import ctypes as _ctypes
import typing as _typing

from treadle import _device, _foreign_streams
from treadle._stream import Stream

__all__ = ["Stream", "as_stream"]


def as_stream(stream: _typing.Any) -> Stream:
    """A Stream for a torch or CuPy stream, which it keeps alive, or for a bare handle.

    A handle, as an int or a `ctypes.c_void_p`, belongs to the current GPU and must stay valid.
    """
    if isinstance(stream, Stream):
        return stream
    ordinal = -1
    if isinstance(stream, int):
        handle = stream
    elif isinstance(stream, _ctypes.c_void_p):
        handle = stream.value or 0
    elif hasattr(stream, "cuda_stream"):
        handle, ordinal = stream.cuda_stream, stream.device.index
    elif hasattr(stream, "ptr") and hasattr(stream, "device_id"):
        handle, ordinal = stream.ptr, stream.device_id
    else:
        raise TypeError(
            "as_stream: stream must be a torch or CuPy stream, an int or a ctypes.c_void_p, "
            f"got {type(stream).__name__}"
        )
    if ordinal < 0:
        ordinal = _device.ordinal_of("cuda" if handle else None)
    return _foreign_streams.borrow(ordinal, handle, stream)
