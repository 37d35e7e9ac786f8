"""Arrays over other libraries' memory, for the kinds that the extension does not read itself."""

from typing import Any

import numpy as np

from treadle import _core, _foreign_streams
from treadle._arrays.dtypes import CODES
from treadle._arrays.shapes import as_axes, dense_strides
from treadle._device import ordinal_of
from treadle._errors import InvalidError

DLPACK_CPU = 1
DLPACK_CUDA = 2
DLPACK_CUDA_MANAGED = 13
DLPACK_VERSION = (1, 0)


def _capsule_of(source: Any, **options: int) -> object:
    try:
        return source.__dlpack__(max_version=DLPACK_VERSION, **options)
    except TypeError:  # how a producer from before version 1.0 answers
        return source.__dlpack__(**options)


def _from_dlpack(source: Any) -> _core.Array:
    kind, ordinal = source.__dlpack_device__()
    if kind not in (DLPACK_CUDA, DLPACK_CUDA_MANAGED):
        return _core.Array._from_capsule(_capsule_of(source))
    stream = _foreign_streams.of_producer(source, ordinal)
    capsule = _capsule_of(source, stream=stream.handle or _foreign_streams.LEGACY)
    result = _core.Array._from_capsule(capsule)
    result._share(stream)
    return result


def _from_cuda_interface(source: object, interface: dict[str, Any]) -> _core.Array:
    if interface.get("mask") is not None:
        raise InvalidError("an array with a mask cannot be used; apply the mask first")
    dtype = np.dtype(interface["typestr"])
    shape = as_axes(interface["shape"])
    strides = as_axes(interface.get("strides") or dense_strides(shape, dtype.itemsize))
    address, read_only = interface["data"]
    ordinal = _core.device_of_pointer(address) if address else ordinal_of("cuda")
    result = _core.Array._from_address(
        ordinal, address, CODES[dtype], shape, strides, read_only, source
    )
    handle = interface.get("stream") or _foreign_streams.LEGACY
    result._share(_foreign_streams.reported_by(source, ordinal, handle))
    return result


def is_foreign_array(source: object) -> bool:
    """Whether `source` offers its memory by a protocol that reaches GPUs."""
    if isinstance(source, np.generic):  # newer releases give these scalars DLPack too
        return False
    return hasattr(source, "__dlpack__") or hasattr(source, "__cuda_array_interface__")


def adopt(source: Any) -> _core.Array:
    if hasattr(source, "_as_operand"):
        operand: _core.Array = source._as_operand()
        return operand
    if hasattr(source, "__dlpack__"):
        return _from_dlpack(source)
    if (interface := getattr(source, "__cuda_array_interface__", None)) is not None:
        return _from_cuda_interface(source, interface)
    if hasattr(source, "__array_interface__") or isinstance(source, memoryview):
        return _core.Array._from_buffer(np.asarray(source))
    raise TypeError(
        "an array is needed (NumPy, torch, CuPy, JAX, or any with DLPack or an array interface), "
        f"got {type(source).__name__}"
    )


_core.set_hook("ndarray", np.ndarray)
_core.set_hook("adopt", adopt)
