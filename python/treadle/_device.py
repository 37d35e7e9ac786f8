"""Devices, and each thread's current one."""

import functools
import threading
from typing import TypeAlias

from treadle import _core
from treadle._errors import InvalidError

CPU = -1


class Device:
    """The CPU or one GPU, from `get_device`. It compares equal to its alias.

    Attributes:
        alias: "cpu" or "cuda:N".
        name: The product name of a GPU, or the architecture of the CPU.
        ordinal: The number of a GPU, or -1.
        arch: The compute capability of a GPU (90 for sm_90), or 0.
    """

    __slots__ = ("alias", "arch", "name", "ordinal")
    alias: str
    name: str
    arch: int

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self.alias, self.name, self.arch = _core.device_info(ordinal)

    @property
    def is_cpu(self) -> bool:
        """Whether it is the host."""
        return self.ordinal == CPU

    @property
    def is_cuda(self) -> bool:
        """Whether it is a GPU."""
        return self.ordinal != CPU

    @property
    def is_capturing(self) -> bool:
        """Whether this thread's work on the device is being recorded into a graph."""
        return _core.Graph._capturing_on() == self.ordinal

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Device):
            return self.ordinal == other.ordinal
        if not isinstance(other, str):
            return NotImplemented
        if other == "cuda":
            return self.is_cuda and self.ordinal == _core.find_device(other)
        return self.alias == other

    def __hash__(self) -> int:
        return hash(self.alias)

    def __str__(self) -> str:
        return self.alias

    def __repr__(self) -> str:
        return f"Device({self.alias!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return get_device, (self.alias,)


DeviceLike: TypeAlias = Device | str | None

device_at = functools.cache(Device)


class _Choice(threading.local):
    """What this thread gave to `set_device`. Asking C for it would load the driver."""

    ordinal: int | None = None


_choice = _Choice()


def choose_device(ordinal: int | None) -> int | None:
    """Sets this thread's device, or restores the default. Returns the earlier choice."""
    _core.set_device(ordinal)
    previous, _choice.ordinal = _choice.ordinal, ordinal
    return previous


def ordinal_of(device: DeviceLike) -> int:
    if isinstance(device, Device):
        return device.ordinal
    if device is not None and not isinstance(device, str):
        raise InvalidError(f"device must be 'cpu', 'cuda', 'cuda:N' or a Device, got {device!r}")
    return _core.find_device(device)


def get_device(ident: DeviceLike = None) -> Device:
    """The device called "cpu", "cuda" or "cuda:N"; by default, this thread's current one."""
    return device_at(ordinal_of(ident))


def set_device(ident: DeviceLike) -> None:
    """Sets where this thread's new arrays go."""
    choose_device(ordinal_of(ident))


def get_cuda_device_count() -> int:
    """The number of usable GPUs."""
    return _core.gpu_count()


def get_cuda_devices() -> list[Device]:
    """The usable GPUs."""
    return [device_at(ordinal) for ordinal in range(_core.gpu_count())]


def get_devices() -> list[Device]:
    """The CPU, then the usable GPUs."""
    return [device_at(CPU), *get_cuda_devices()]


def get_preferred_device() -> Device:
    """The first GPU, else the CPU."""
    return device_at(0 if is_cuda_available() else CPU)


def is_cuda_available() -> bool:
    """Whether any GPU is usable. `treadle info` says why not."""
    return _core.gpu_count() > 0


def is_cpu_available() -> bool:
    """Always true."""
    return True


def synchronize_device(device: DeviceLike = None) -> None:
    """Waits for all work on one device."""
    _core.synchronize(ordinal_of(device))


def synchronize() -> None:
    """Waits for all work on every device."""
    for ordinal in range(CPU, _core.gpu_count()):
        _core.synchronize(ordinal)


class ScopedDevice:
    """Sets this thread's current device for a `with` block. None keeps it."""

    def __init__(self, device: DeviceLike) -> None:
        self._device = get_device(device)
        self._outer: list[int | None] = []

    def __enter__(self) -> Device:
        self._outer.append(choose_device(self._device.ordinal))
        return self._device

    def __exit__(self, *exception: object) -> None:
        choose_device(self._outer.pop())
