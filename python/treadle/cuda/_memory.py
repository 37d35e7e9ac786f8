"""Allocations, and what else can stand for device memory."""

import math
import operator
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle import _core
from treadle._arrays.adopt import is_foreign_array
from treadle._arrays.dtypes import CODES
from treadle._arrays.shapes import ShapeLike, as_axes
from treadle._device import CPU
from treadle.cuda._devices import current_ordinal
from treadle.cuda._errors import translated

Order = Literal["C", "F"]


class DeviceAllocation(_core.Allocation):
    """Memory from `mem_alloc`, which `int()` gives the address of. It has no type."""


class PointerHolderBase:
    """A base for classes whose `get_pointer()` gives a device address."""

    def get_pointer(self) -> int:
        """The address. A subclass must define it."""
        raise NotImplementedError(f"{type(self).__name__} must define get_pointer")

    def __index__(self) -> int:
        return int(self.get_pointer())


def memory_of(source: Any) -> _core.Array | int:
    """An array if `source` is any library's, else the address that it holds."""
    if isinstance(source, _core.Array) or is_foreign_array(source):
        return _core.Array._of(source)
    address = getattr(source, "gpudata", source)
    if not hasattr(address, "__index__"):
        raise TypeError(f"a number, an array or an address is needed, got {type(source).__name__}")
    return operator.index(address)


def mem_alloc(nbytes: int) -> DeviceAllocation:
    """Uninitialised memory on the current device."""
    return DeviceAllocation._create(current_ordinal(), nbytes)


def mem_alloc_like(ary: NDArray[Any]) -> DeviceAllocation:
    """Uninitialised memory with as many bytes as `ary`."""
    return mem_alloc(ary.nbytes)


def mem_get_info() -> tuple[int, int]:
    """The free and the total bytes of the current device."""
    return _core.free_memory(current_ordinal()), _core.total_memory(current_ordinal())


def order_of(ary: NDArray[Any]) -> Order:
    return "F" if ary.flags.f_contiguous and not ary.flags.c_contiguous else "C"


@translated
def pagelocked_empty(
    shape: ShapeLike, dtype: DTypeLike, order: Order = "C", mem_flags: int = 0
) -> NDArray[Any]:
    """A NumPy array that is copied to and from a GPU without blocking. `mem_flags` is not used."""
    axes = as_axes(shape)
    nbytes = math.prod(axes) * np.dtype(dtype).itemsize
    memory = _core.Array._allocate(CPU, CODES[np.uint8], (nbytes,), current_ordinal() != CPU)
    return np.frombuffer(memoryview(memory), dtype).reshape(axes, order=order)


def pagelocked_zeros(
    shape: ShapeLike, dtype: DTypeLike, order: Order = "C", mem_flags: int = 0
) -> NDArray[Any]:
    """As `pagelocked_empty`, filled with zeros."""
    result = pagelocked_empty(shape, dtype, order, mem_flags)
    result.fill(0)
    return result


def pagelocked_empty_like(array: NDArray[Any], mem_flags: int = 0) -> NDArray[Any]:
    """As `pagelocked_empty`, with the shape, dtype and order of `array`."""
    return pagelocked_empty(array.shape, array.dtype, order_of(array), mem_flags)


def pagelocked_zeros_like(array: NDArray[Any], mem_flags: int = 0) -> NDArray[Any]:
    """As `pagelocked_empty_like`, filled with zeros."""
    return pagelocked_zeros(array.shape, array.dtype, order_of(array), mem_flags)


_core.set_hook("kernel_memory", memory_of)
