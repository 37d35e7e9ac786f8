"""Devices and their primary contexts. The CPU stands in for a GPU when it is the current device."""

from __future__ import annotations

import operator
import threading
from typing import TYPE_CHECKING

from treadle import _core
from treadle._device import CPU, choose_device, device_at, ordinal_of
from treadle.cuda._device_attributes import DeviceAttributes
from treadle.cuda._enums import device_attribute
from treadle.cuda._errors import ArgumentError, LogicError, translated

# The limits that the CPU's runner enforces, and its __CUDA_ARCH__. What is not listed is 0.
_CPU_ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": 1024,
    "MAX_BLOCK_DIM_X": 1024,
    "MAX_BLOCK_DIM_Y": 1024,
    "MAX_BLOCK_DIM_Z": 64,
    "MAX_GRID_DIM_X": 2**31 - 1,
    "MAX_GRID_DIM_Y": 65535,
    "MAX_GRID_DIM_Z": 65535,
    "MAX_SHARED_MEMORY_PER_BLOCK": 48 << 10,
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 227 << 10,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 227 << 10,
    "MAX_THREADS_PER_MULTIPROCESSOR": 1024,
    "MAX_BLOCKS_PER_MULTIPROCESSOR": 1,
    "MAX_REGISTERS_PER_BLOCK": 65536,
    "MAX_REGISTERS_PER_MULTIPROCESSOR": 65536,
    "MAX_PITCH": 2**31 - 1,
    "TOTAL_CONSTANT_MEMORY": 64 << 10,
    "WARP_SIZE": 32,
    "CLOCK_RATE": 1_000_000,  # kHz: clock64 counts nanoseconds
    "COMPUTE_CAPABILITY_MAJOR": 7,
    "COMPUTE_CAPABILITY_MINOR": 5,
    "INTEGRATED": 1,
    "UNIFIED_ADDRESSING": 1,
}


@translated
def current_ordinal() -> int:
    return ordinal_of(None)


def init(flags: int = 0) -> None:
    """Finds the devices. It is optional."""
    current_ordinal()


def get_driver_version() -> int:
    """The CUDA version of the driver, as 12040 for 12.4; on the CPU, 0."""
    return 0 if current_ordinal() == CPU else _core.cuda_versions()[0]


def get_version() -> tuple[int, int, int]:
    """The CUDA version of the compiler. The CPU's runner follows the language of 12.0."""
    return (12, 0, 0) if current_ordinal() == CPU else (*_core.cuda_versions()[1:], 0)


class Device(DeviceAttributes):
    """GPU number `number`. Each `device_attribute` can be read in lower case, as `warp_size`."""

    def __init__(self, number: int) -> None:
        if not 0 <= operator.index(number) < Device.count():
            raise ArgumentError(f"the device must be from 0 to {Device.count() - 1}, got {number}")
        self._ordinal = CPU if current_ordinal() == CPU else int(number)

    @staticmethod
    def count() -> int:
        """The number of usable GPUs; 1 when the CPU stands in for them."""
        return 1 if current_ordinal() == CPU else _core.gpu_count()

    def name(self) -> str:
        """The product name."""
        name = device_at(self._ordinal).name
        return f"CPU ({name})" if self._ordinal == CPU else name

    def compute_capability(self) -> tuple[int, int]:
        """The major and minor numbers, as (9, 0) for sm_90."""
        return self.compute_capability_major, self.compute_capability_minor

    def total_memory(self) -> int:
        """The bytes of memory, used or free."""
        return _core.total_memory(self._ordinal)

    def pci_bus_id(self) -> str:
        """The address on the bus, such as "0000:3B:00.0"."""
        bus = self.get_attribute(device_attribute.PCI_BUS_ID)
        return f"{self.pci_domain_id:04X}:{bus:02X}:{self.pci_device_id:02X}.0"

    def get_attribute(self, attribute: int) -> int:
        """The value of a `device_attribute`."""
        if self._ordinal != CPU:
            return _core.gpu_attribute(self._ordinal, attribute)
        if attribute == device_attribute.MULTIPROCESSOR_COUNT:
            return _core.get_num_threads()
        return _CPU_ATTRIBUTES.get(device_attribute(attribute).name, 0)

    def get_attributes(self) -> dict[device_attribute, int]:
        """The value of every `device_attribute`."""
        return {attribute: self.get_attribute(attribute) for attribute in device_attribute}

    def retain_primary_context(self) -> Context:
        """The device's context, which is not made current."""
        return Context(self)

    def make_context(self, flags: int = 0) -> Context:
        """The same context, made current. `flags` are hints that Treadle does not use."""
        context = Context(self)
        context.push()
        return context

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> int:
            if name.upper() not in device_attribute.__members__:
                raise AttributeError(f"'Device' object has no attribute {name!r}")
            return self.get_attribute(device_attribute[name.upper()])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._ordinal == other._ordinal

    def __hash__(self) -> int:
        return self._ordinal

    def __repr__(self) -> str:
        return f"<Device {device_at(self._ordinal)}>"


class _Stack(threading.local):
    """Each context that this thread has pushed, with the choice of device that it replaced."""

    def __init__(self) -> None:
        self.entries: list[tuple[Context, int | None]] = []


_stack = _Stack()


class Context:
    """A device's primary context. A thread that has pushed none uses the default device's."""

    def __init__(self, device: Device) -> None:
        self._device = device

    @property
    def handle(self) -> int:
        """The CUcontext; on the CPU, 0."""
        return _core.context_handle(self._device._ordinal)

    def push(self) -> None:
        """Makes it current on this thread, for Treadle and for other CUDA libraries."""
        _core.context_push(self._device._ordinal)
        _stack.entries.append((self, choose_device(self._device._ordinal)))

    @staticmethod
    def pop() -> None:
        """Undoes this thread's latest push."""
        if not _stack.entries:
            raise LogicError("pop: this thread has pushed no context")
        context, outer = _stack.entries.pop()
        choose_device(outer)
        _core.context_pop(context._device._ordinal)

    def detach(self) -> None:
        """Pops the context if it was the latest to be pushed. Its memory and modules stay valid."""
        if _stack.entries and _stack.entries[-1][0] is self:
            self.pop()

    @staticmethod
    @translated
    def synchronize() -> None:
        """Waits for all work on the current device."""
        _core.synchronize(ordinal_of(None))

    @staticmethod
    def get_device() -> Device:
        """This thread's current device."""
        return Device(max(current_ordinal(), 0))

    @staticmethod
    def get_current() -> Context:
        """The context of this thread's current device."""
        return Context(Context.get_device())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self._device == other._device

    def __hash__(self) -> int:
        return hash(self._device)
