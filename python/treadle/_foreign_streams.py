"""The streams that torch and CuPy are using. Neither library is ever imported here."""

import sys
from typing import Any

from treadle import _core
from treadle._stream import Stream, default_stream, own_streams

LEGACY = 1

# Handle 2, the per-thread stream, waits for the legacy stream and is waited for by it.
_DEFAULT_HANDLES = (0, LEGACY, 2)


def borrow(ordinal: int, handle: int, owner: object) -> Stream:
    """A Stream for `handle`, which stays valid for as long as `owner` lives."""
    if handle in _DEFAULT_HANDLES:
        return default_stream(ordinal)
    own = own_streams.get(handle)
    return Stream._borrow(ordinal, handle, owner) if own is None else own


def _torch_stream(ordinal: int) -> Stream:
    # Another thread may be halfway through importing the library.
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return default_stream(ordinal)
    stream = cuda.current_stream(ordinal)
    return borrow(ordinal, stream.cuda_stream, stream)


def _cupy_stream(ordinal: int) -> Stream:
    cuda = getattr(sys.modules.get("cupy"), "cuda", None)
    if cuda is None:
        return default_stream(ordinal)
    stream = cuda.get_current_stream(ordinal)
    return borrow(ordinal, stream.ptr, stream)


def _is_instance(source: object, library: str, name: str) -> bool:
    return isinstance(source, getattr(sys.modules.get(library), name, ()))


def of_producer(source: Any, ordinal: int) -> Stream:
    """The stream on which the library of `source` works on it; the legacy one if it is unknown."""
    if _is_instance(source, "torch", "Tensor"):
        return _torch_stream(ordinal)
    if _is_instance(source, "cupy", "ndarray"):
        return _cupy_stream(ordinal)
    # JAX names no stream there, and blocks when it is asked.
    if _is_instance(source, "jax", "Array"):
        return default_stream(ordinal)
    interface = getattr(source, "__cuda_array_interface__", {})
    return reported_by(source, ordinal, interface.get("stream") or LEGACY)


def of_likely_consumer(ordinal: int) -> Stream:
    """The current stream of a library that is not on its default one; else the legacy stream."""
    stream = _torch_stream(ordinal)
    return stream if stream.handle else _cupy_stream(ordinal)


def with_handle(ordinal: int, handle: int) -> Stream | None:
    """The stream with this handle, if its owner can be found and so kept alive."""
    if handle in _DEFAULT_HANDLES or handle in own_streams:
        return borrow(ordinal, handle, None)
    # torch's stream may be a wrapper of CuPy's that does not own it.
    for current in (_cupy_stream, _torch_stream):
        stream = current(ordinal)
        if stream.handle == handle:
            return stream
    return None


def reported_by(source: object, ordinal: int, handle: int) -> Stream:
    """The stream that `source` names. CuPy's arrays do not keep theirs alive, so it is sought."""
    stream = with_handle(ordinal, handle)
    return borrow(ordinal, handle, source) if stream is None else stream


_core.set_hook("producer_stream", reported_by)
