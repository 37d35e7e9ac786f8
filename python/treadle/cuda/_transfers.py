"""In, Out and InOut: host arrays that a launch copies to the device and back."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from treadle import Stream, _core
from treadle._arrays.dtypes import CODES, NAMES
from treadle.cuda._errors import ArgumentError
from treadle.cuda._memory import DeviceAllocation


class ArgumentHandler:
    """A contiguous NumPy `array` for a pointer parameter. Any number of launches can use it."""

    _uploads: ClassVar[bool] = False
    _downloads: ClassVar[bool] = False

    def __init__(self, ary: NDArray[Any]) -> None:
        self.array = ary

    def _stage(self, ordinal: int, stream: Stream) -> _core.Array | DeviceAllocation:
        """Device memory for one launch. It has the array's type, so that the launch checks that."""
        address, nbytes = _core.host_span(self.array, self._downloads)
        host = np.asarray(self.array)
        if host.dtype.hasobject or not host.dtype.isnative:
            raise ArgumentError(f"a kernel cannot read an array of {host.dtype}")
        memory: _core.Array | DeviceAllocation
        if host.dtype.name in NAMES:
            shape = host.shape if host.ndim < 3 else (host[..., :1].size, host.shape[-1])
            memory = _core.Array._allocate(ordinal, CODES[host.dtype], shape, False)
            memory._begin_on(stream)
        else:
            memory = DeviceAllocation._create(ordinal, nbytes)
        if self._uploads:
            _core.copy_bytes(stream, _address_of(memory), address, nbytes)
        return memory

    def _collect(self, memory: _core.Array | DeviceAllocation, stream: Stream) -> None:
        if self._downloads:
            address, nbytes = _core.host_span(self.array, True)
            _core.copy_bytes(stream, address, _address_of(memory), nbytes)


def _address_of(memory: _core.Array | DeviceAllocation) -> int:
    return memory._address() if isinstance(memory, _core.Array) else int(memory)


class In(ArgumentHandler):
    """The kernel gets a copy of the array."""

    _uploads = True


class Out(ArgumentHandler):
    """The kernel gets uninitialised memory, which is copied into the array before the call ends."""

    _downloads = True


class InOut(In, Out):
    """The kernel gets a copy of the array, which is copied back before the call ends."""


_core.set_hook("Transfer", ArgumentHandler)
