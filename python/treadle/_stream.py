"""Streams, and each thread's current one."""

from __future__ import annotations

import functools
import threading
import weakref
from typing import TYPE_CHECKING, Self

from treadle import _core
from treadle._device import Device, DeviceLike, choose_device, device_at, ordinal_of

if TYPE_CHECKING:
    from treadle._event import Event


class _Nesting(threading.local):
    """The streams that this thread's open `with` blocks replaced."""

    def __init__(self) -> None:
        self.outer: list[Stream | None] = []


_nesting = _Nesting()

# By handle, so that a stream that another library has borrowed is recognised when it comes back.
own_streams: weakref.WeakValueDictionary[int, Stream] = weakref.WeakValueDictionary()


class _StreamClass(type):
    @property
    def default(cls) -> Stream:
        """The default stream of the current device."""
        return default_stream(ordinal_of(None))

    @property
    def current(cls) -> Stream:
        """The stream that this thread's calls use when they are given none."""
        current = Stream._get_current()
        return cls.default if current is None else current


class Stream(_core.Stream, metaclass=_StreamClass):
    """A queue of work on one device. `with stream:` makes it this thread's `Stream.current`.

    A new stream does not wait for CUDA's legacy stream. On the CPU, work has finished by the time
    its call returns. A GPU prefers the streams whose `priority` is lowest: -1 is high, 0 normal.
    """

    def __new__(cls, device: DeviceLike = None, priority: int = 0) -> Self:
        stream = cls._create(ordinal_of(device), priority)
        if stream.handle:
            own_streams[stream.handle] = stream
        return stream

    @property
    def device(self) -> Device:
        """The device whose work it queues."""
        return device_at(self._ordinal)

    @property
    def id(self) -> int:
        """A number that no other live stream has."""
        return id(self)

    @property
    def is_capturing(self) -> bool:
        """Whether this thread's work on the stream is being recorded into a graph."""
        return self.device.is_capturing

    def record_event(self, event: Event | None = None) -> Event:
        """Places `event`, or a new one, after the work queued so far."""
        from treadle._event import Event

        event = Event(self.device) if event is None else event
        event._record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Makes later work wait for the latest recording of `event`."""
        event._hold_back(self)

    def wait_stream(self, other: Stream) -> None:
        """Makes later work wait for the work queued so far on `other`."""
        self._wait_stream(other)

    def __enter__(self) -> Self:
        _nesting.outer.append(Stream._get_current())
        Stream._set_current(self)
        return self

    def __exit__(self, *exception: object) -> None:
        Stream._set_current(_nesting.outer.pop())

    def __int__(self) -> int:
        return self.handle

    def __repr__(self) -> str:
        return f"<Stream {self.handle:#x} on {self.device}>"


@functools.cache
def default_stream(ordinal: int) -> Stream:
    return Stream._default_of(ordinal)


def get_stream(device: DeviceLike = None) -> Stream:
    """The stream that this thread's work on `device` uses."""
    ordinal = ordinal_of(device)
    current = Stream._get_current()
    if current is not None and current._ordinal == ordinal:
        return current
    return default_stream(ordinal)


def set_stream(stream: Stream, device: DeviceLike = None, sync: bool = False) -> None:
    """Makes `stream` this thread's current one. With `sync` it first waits for the one before."""
    if device is not None and ordinal_of(device) != stream._ordinal:
        raise ValueError(f"set_stream: the stream is on {stream.device}, but device is {device}")
    if sync:
        stream.wait_stream(get_stream(stream.device))
    Stream._set_current(stream)


def synchronize_stream(stream_or_device: Stream | DeviceLike = None) -> None:
    """Waits for a stream, or for the current stream of a device."""
    if isinstance(stream_or_device, Stream):
        stream_or_device.sync()
    else:
        get_stream(stream_or_device).sync()


def wait_stream(other: Stream) -> None:
    """Makes later work on the current stream wait for the work queued so far on `other`."""
    get_stream().wait_stream(other)


class ScopedStream:
    """Makes a stream and its device current for a `with` block. None keeps them.

    With `sync_enter` the stream first waits for the one it replaces. With `sync_exit` that one
    waits for it afterwards.
    """

    def __init__(
        self, stream: Stream | None, sync_enter: bool = True, sync_exit: bool = False
    ) -> None:
        self._stream = stream
        self._sync_enter = sync_enter
        self._sync_exit = sync_exit
        self._outer_devices: list[int | None] = []

    def __enter__(self) -> Stream | None:
        if self._stream is not None:
            if self._sync_enter:
                self._stream.wait_stream(get_stream(self._stream.device))
            self._outer_devices.append(choose_device(self._stream._ordinal))
            self._stream.__enter__()
        return self._stream

    def __exit__(self, *exception: object) -> None:
        if self._stream is not None:
            self._stream.__exit__()
            choose_device(self._outer_devices.pop())
            if self._sync_exit:
                get_stream(self._stream.device).wait_stream(self._stream)
