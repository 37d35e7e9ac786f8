"""Treadle: one array and one stream model, on the GPU and on the CPU alike.

The image operators are in `treadle.cv`.
"""

import importlib as _importlib
import typing as _typing

from treadle import _core, config
from treadle._array import array
from treadle._creation import (
    array1d,
    array2d,
    array3d,
    array4d,
    clone,
    copy,
    empty,
    empty_like,
    from_numpy,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from treadle._device import (
    Device,
    ScopedDevice,
    get_cuda_device_count,
    get_cuda_devices,
    get_device,
    get_devices,
    get_preferred_device,
    is_cpu_available,
    is_cuda_available,
    set_device,
    synchronize,
    synchronize_device,
)
from treadle._elements import dtype_from_numpy, dtype_to_numpy
from treadle._event import (
    Event,
    get_event_elapsed_time,
    record_event,
    synchronize_event,
    wait_event,
)
from treadle._fusion import explain, fuse
from treadle._interop import (
    device_from_torch,
    device_to_torch,
    dtype_from_torch,
    dtype_to_torch,
    from_dlpack,
    from_jax,
    from_torch,
    stream_from_torch,
    stream_to_torch,
    to_dlpack,
    to_jax,
    to_torch,
)
from treadle._runtime import get_num_threads, init, set_num_threads
from treadle._stream import (
    ScopedStream,
    Stream,
    get_stream,
    set_stream,
    synchronize_stream,
    wait_stream,
)
from treadle._timer import ScopedTimer
from treadle._values.structs import struct

__version__: str = _core.version

__all__ = [
    "Device", "Event", "ScopedDevice", "ScopedStream", "Stream", "array", "clone", "config", "copy",
    "empty", "empty_like", "explain", "from_dlpack", "from_jax", "from_numpy", "from_torch", "full",
    "full_like", "fuse", "get_cuda_device_count", "get_cuda_devices", "get_device", "get_devices",
    "get_event_elapsed_time", "get_num_threads", "get_preferred_device", "get_stream", "init",
    "is_cpu_available", "is_cuda_available", "ones", "ones_like", "record_event", "set_device",
    "set_num_threads", "set_stream", "synchronize", "synchronize_device", "synchronize_event",
    "synchronize_stream", "to_dlpack", "to_jax", "to_torch", "wait_event", "wait_stream", "zeros",
    "zeros_like",
]  # fmt: skip
__all__ += [
    "ScopedTimer", "array1d", "array2d", "array3d", "array4d", "device_from_torch",
    "device_to_torch", "dtype_from_numpy", "dtype_from_torch", "dtype_to_numpy", "dtype_to_torch",
    "stream_from_torch", "stream_to_torch", "struct",
]  # fmt: skip

if _typing.TYPE_CHECKING:
    from treadle import cv as cv
else:

    def __getattr__(name: str) -> object:
        if name == "cv":
            return _importlib.import_module("treadle.cv")
        raise AttributeError(f"module 'treadle' has no attribute {name!r}")
