"""Streams and events."""

from __future__ import annotations

from typing import Self

import treadle
from treadle import _core
from treadle._device import device_at, ordinal_of
from treadle._stream import default_stream, get_stream, own_streams
from treadle.cuda._enums import event_flags
from treadle.cuda._errors import ArgumentError, translated

_NON_BLOCKING = 1


class Stream(treadle.Stream):
    """A stream of the current device. It and the default stream wait for each other, unless `flags`
    is 1. It is accepted wherever a `treadle.Stream` is."""

    @translated
    def __new__(cls, flags: int = 0) -> Self:
        if flags not in (0, _NON_BLOCKING):
            raise ArgumentError(f"Stream: flags must be 0 or 1, got {flags!r}")
        create = cls._create if flags == _NON_BLOCKING else cls._create_blocking
        stream = create(ordinal_of(None))
        if stream.handle:
            own_streams[stream.handle] = stream
        return stream

    @translated
    def synchronize(self) -> None:
        """Waits for the work queued so far."""
        self.sync()

    @translated
    def is_done(self) -> bool:
        """Whether the work queued so far has finished."""
        return self._is_done()

    @translated
    def wait_for_event(self, event: _core.Event) -> None:
        """Makes later work on this stream wait for `event`."""
        event._hold_back(self)


def stream_on(ordinal: int, stream: object) -> treadle.Stream:
    """The stream for work on a device: `stream`, or this thread's current one."""
    if stream is None:
        return get_stream(device_at(ordinal))
    if not isinstance(stream, treadle.Stream):
        raise TypeError(f"stream must be a Stream or None, got {type(stream).__name__}")
    if stream._ordinal != ordinal and min(stream._ordinal, ordinal) >= 0:
        raise ArgumentError(f"the work is on {device_at(ordinal)}, the stream on {stream.device}")
    return stream if stream._ordinal == ordinal else default_stream(ordinal)


class Event(treadle.Event):
    """A point in a stream of the current device. Times are in milliseconds."""

    @translated
    def __new__(cls, flags: int = 0) -> Self:
        return super().__new__(cls, enable_timing=not flags & event_flags.DISABLE_TIMING)

    @translated
    def record(self, stream: treadle.Stream | None = None) -> Self:
        """Places it after the work queued so far on `stream`, or on the current one."""
        self._record(stream_on(self.device.ordinal, stream))
        return self

    @translated
    def synchronize(self) -> Self:
        """Waits for the work before it."""
        self._synchronize()
        return self

    @translated
    def query(self) -> bool:
        """Whether the work before it has finished."""
        return self._is_done()

    @translated
    def time_till(self, end: Event) -> float:
        """Waits for both events, and gives the milliseconds from this one to `end`."""
        return self._elapsed_until(end)

    def time_since(self, start: Event) -> float:
        """Waits for both events, and gives the milliseconds from `start` to this one."""
        return start.time_till(self)
