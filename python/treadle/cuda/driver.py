"""Devices, contexts, memory, streams, events and kernels."""

from typing import TYPE_CHECKING

from treadle.cuda._copies import (
    from_device,
    from_device_like,
    memcpy_dtod,
    memcpy_dtod_async,
    memcpy_dtoh,
    memcpy_dtoh_async,
    memcpy_htod,
    memcpy_htod_async,
    memset_d8,
    memset_d8_async,
    memset_d16,
    memset_d16_async,
    memset_d32,
    memset_d32_async,
    to_device,
)
from treadle.cuda._devices import Context, Device, get_driver_version, get_version, init
from treadle.cuda._enums import (
    ctx_flags,
    device_attribute,
    event_flags,
    func_cache,
    function_attribute,
    host_alloc_flags,
)
from treadle.cuda._errors import (
    ArgumentError,
    CompileError,
    Error,
    LaunchError,
    LogicError,
    MemoryError,
    RuntimeError,
    missing_attribute,
)
from treadle.cuda._function import NO_TEXTURES, Function, Module
from treadle.cuda._memory import (
    DeviceAllocation,
    PointerHolderBase,
    mem_alloc,
    mem_alloc_like,
    mem_get_info,
    pagelocked_empty,
    pagelocked_empty_like,
    pagelocked_zeros,
    pagelocked_zeros_like,
)
from treadle.cuda._streams import Event, Stream
from treadle.cuda._transfers import ArgumentHandler, In, InOut, Out

__all__ = [
    "ArgumentError", "ArgumentHandler", "CompileError", "Context", "Device", "DeviceAllocation",
    "Error", "Event", "Function", "In", "InOut", "LaunchError", "LogicError", "MemoryError",
    "Module", "Out", "PointerHolderBase", "RuntimeError", "Stream", "ctx_flags", "device_attribute",
    "event_flags", "from_device", "from_device_like", "func_cache", "function_attribute",
    "get_driver_version", "get_version", "host_alloc_flags", "init", "mem_alloc", "mem_alloc_like",
    "mem_get_info", "memcpy_dtod", "memcpy_dtod_async", "memcpy_dtoh", "memcpy_dtoh_async",
    "memcpy_htod", "memcpy_htod_async", "memset_d8", "memset_d8_async", "memset_d16",
    "memset_d16_async", "memset_d32", "memset_d32_async", "pagelocked_empty",
    "pagelocked_empty_like", "pagelocked_zeros", "pagelocked_zeros_like", "to_device",
]  # fmt: skip

_LEFT_OUT = {
    r"Array(Descriptor\w*)?|(Texture|Surface)Reference|\w+_to_(array|texref)|\w+_(mode|format)"
    r"|TRS\w+|make_multichannel_2d_array": NO_TEXTURES,
    r"managed_\w+|mem_attach_flags": "use gpuarray, or mem_alloc and copies",
    r"register_host_memory|aligned_\w+": "use pagelocked_empty",
    r"Memcpy[23]D\w*|mem_alloc_pitch|memset_d2d\w+|memcpy_peer\w*": "use slices of arrays",
    r"module_from_\w+": "arguments are checked against the source, so use SourceModule",
    r"IPCMemoryHandle|mem_get_ipc_handle": "memory is not shared between processes",
    r"limit|(start|stop|initialize)_profiler": "use NVIDIA's cuda-bindings in the same context",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name, _LEFT_OUT)
