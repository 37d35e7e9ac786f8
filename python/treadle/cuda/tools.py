"""Contexts, caches, C's names for types, and memory pools."""

import functools
import os
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from treadle import _core
from treadle.cuda._devices import Context, Device, current_ordinal
from treadle.cuda._errors import ArgumentError, missing_attribute
from treadle.cuda._memory import DeviceAllocation, mem_alloc, pagelocked_empty

__all__ = [
    "DeviceData", "DeviceMemoryPool", "PageLockedMemoryPool", "clear_context_caches",
    "context_dependent_memoize", "dtype_to_ctype", "make_default_context", "register_dtype",
]  # fmt: skip

_Result = TypeVar("_Result")

_C_TYPES: dict[np.dtype[Any], str] = {
    np.dtype(name): c_type
    for name, c_type in {
        "bool": "bool",
        "int8": "signed char",
        "uint8": "unsigned char",
        "int16": "short",
        "uint16": "unsigned short",
        "int32": "int",
        "uint32": "unsigned int",
        "int64": "long",
        "uint64": "unsigned long",
        "float32": "float",
        "float64": "double",
        "complex64": "pycuda::complex<float>",
        "complex128": "pycuda::complex<double>",
    }.items()
}

_caches: list[dict[Hashable, Any]] = []


def make_default_context() -> Context:
    """Pushes the context of device CUDA_DEVICE, which every thread then starts with. By default
    it is that of the current device."""
    setting = os.environ.get("CUDA_DEVICE")
    if not setting:
        return Context.get_device().make_context()
    if not setting.isdecimal():
        raise ArgumentError(f"CUDA_DEVICE must be the number of a device, got {setting!r}")
    device = Device(int(setting))
    _core.set_default_device(device._ordinal)
    return device.make_context()


def context_dependent_memoize(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Remembers the results of `function` for each device."""
    cache: dict[Hashable, _Result] = {}
    _caches.append(cache)

    @functools.wraps(function)
    def wrapper(*args: Hashable, **kwargs: Hashable) -> _Result:
        key = (current_ordinal(), args, frozenset(kwargs.items()))
        if key not in cache:
            cache[key] = function(*args, **kwargs)
        return cache[key]

    return wrapper


def clear_context_caches() -> None:
    """Forgets what `context_dependent_memoize` has remembered."""
    for cache in _caches:
        cache.clear()


def register_dtype(dtype: DTypeLike, c_name: str) -> None:
    """Gives `dtype_to_ctype` the name of a struct."""
    _C_TYPES[np.dtype(dtype)] = c_name


def dtype_to_ctype(dtype: DTypeLike) -> str:
    """The name of a NumPy type in a kernel."""
    if dtype is None or np.dtype(dtype) not in _C_TYPES:
        raise ValueError(f"dtype_to_ctype: {dtype} has no name in C; register_dtype gives it one")
    return _C_TYPES[np.dtype(dtype)]


class DeviceData:
    """The limits of a device; by default, of the current one.

    Attributes:
        max_threads, registers, shared_memory: The most for one block; the last is in bytes.
        warp_size: The threads in a warp.
        warps_per_mp, thread_blocks_per_mp: The most that a multiprocessor holds at once.
    """

    def __init__(self, dev: Device | None = None) -> None:
        device = Context.get_device() if dev is None else dev
        self.max_threads = device.max_threads_per_block
        self.warp_size = device.warp_size
        self.warps_per_mp = device.max_threads_per_multiprocessor // device.warp_size
        self.thread_blocks_per_mp = device.max_blocks_per_multiprocessor
        self.registers = device.max_registers_per_block
        self.shared_memory = device.max_shared_memory_per_block


class _Pool:
    """Holds nothing back: arrays that are given no allocator come from Treadle's own pool."""

    held_blocks = 0
    """Always 0."""

    def free_held(self) -> None:
        """There is nothing to free."""

    stop_holding = free_held


class DeviceMemoryPool(_Pool):
    """An allocator of device memory, for programs that expect one. It holds nothing back."""

    def allocate(self, size: int) -> DeviceAllocation:
        """The same as `mem_alloc`."""
        return mem_alloc(size)


class PageLockedMemoryPool(_Pool):
    """An allocator of page-locked NumPy arrays. It holds nothing back."""

    allocate = staticmethod(pagelocked_empty)
    """The same as `pagelocked_empty`."""


_LEFT_OUT = {
    "OccupancyRecord": "use a Function's attributes",
    "mark_cuda_test": "every thread has a context, so tests need no mark",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name, _LEFT_OUT)
