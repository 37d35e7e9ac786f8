"""td.profile."""

import operator
import os
import struct
import sys
import threading
from collections.abc import Iterator
from typing import NamedTuple, Self

from treadle import _core
from treadle._forking import cached_property
from treadle._profiling.records import Event, Row, format_table, make_rows

_EVENT_LAYOUT = "8q"  # tdi_log_event


class _Log(NamedTuple):
    totals: list[tuple[str, str, str, int, int, int]]
    events: bytes
    start: int
    end: int
    dropped: int
    lost: int


class profile:
    """Records Treadle's work in a `with` block, on every thread and device. One runs at a time.

    Leaving the block waits for the GPU work that it recorded. The results can be read from then
    on, even if the block raised an exception; `print` shows the table.

    Args:
        max_events: How many calls to keep one by one, at 64 bytes each, for `events` and the
            trace. Later ones still count in `rows` and the table.
    """

    def __init__(self, *, max_events: int = 1_000_000) -> None:
        if operator.index(max_events) < 0:
            raise ValueError(f"profile: max_events must not be negative, got {max_events}")
        self._max_events = min(max_events, sys.maxsize)
        self._process: int | None = None
        self._result: _Log | None = None
        self._thread_names: dict[int, str] = {}

    def __enter__(self) -> Self:
        if self._process is not None:
            raise RuntimeError("this profile has already been started; make a new one")
        self._note_threads()
        if not _core.profile_start(self._max_events):
            raise RuntimeError(
                "a profile is already running, and it records every thread; "
                "name a part of it with td.profile_range instead"
            )
        self._process = os.getpid()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process == os.getpid() and self._result is None:
            self._result = _Log(*_core.profile_stop())
            self._note_threads()

    def _note_threads(self) -> None:
        for thread in threading.enumerate():
            if thread.native_id is not None:
                self._thread_names[thread.native_id] = thread.name

    @property
    def _log(self) -> _Log:
        if self._result is not None:
            return self._result
        if self._process not in (None, os.getpid()):
            raise RuntimeError(
                "this profile belongs to the process that started it; a forked child needs its own"
            )
        raise RuntimeError("a profile has results only after its `with` block has ended")

    @property
    def elapsed(self) -> float:
        """The milliseconds that the block took, with the final wait."""
        return (self._log.end - self._log.start) / 1e6

    @property
    def dropped(self) -> int:
        """How many calls are missing from `events` and the trace."""
        return self._log.dropped + self._log.lost

    @cached_property
    def rows(self) -> list[Row]:
        """The table, as named tuples.

        Each has `name`, `kind`, `device`, `calls`, `total` and `mean` (milliseconds), `share` (of
        the device's work, up to 1), `bytes` and `bandwidth` (GB/s). The last three may be None.
        """
        return make_rows(self._log.totals)

    @cached_property
    def events(self) -> list[Event]:
        """The calls in the order in which they were made, as named tuples.

        Each has `name`, `kind`, `device`, `thread` (its native id), `stream` (0 for a GPU's
        default one; None for the host's work), `start` and `duration` (milliseconds into the
        profile), `host_start` and `host_duration` (of the call that queued it) and `bytes`.
        """
        return sorted(self._read_events(), key=lambda event: event.host_start)

    def _read_events(self) -> Iterator[Event]:
        log = self._log
        for fields in struct.iter_unpack(_EVENT_LAYOUT, log.events):
            row, thread, stream, start, duration, host_start, host_duration, moved = fields
            name, kind, device = log.totals[row][:3]
            yield Event(
                name,
                kind,
                device,
                thread,
                stream if stream >= 0 else None,
                (start - log.start) / 1e6,
                duration / 1e6,
                (host_start - log.start) / 1e6,
                host_duration / 1e6,
                moved if moved >= 0 else None,
            )

    def table(self) -> str:
        """Calls, time, share and bandwidth by name and device, with the longest first."""
        lines = [format_table(self.rows), f"The block took {self.elapsed:.3f} ms."]
        if self._log.dropped:
            lines.append(f"Past max_events, and so only in this table: {self._log.dropped} calls.")
        if self._log.lost:
            lines.append(f"Not timed, as a GPU failed or memory ran out: {self._log.lost} calls.")
        return "\n".join(lines)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the events in Chrome's JSON trace format, which ui.perfetto.dev opens."""
        from treadle._profiling.trace import save_trace

        save_trace(path, self._read_events(), self._thread_names)

    def __str__(self) -> str:
        return self.table() if self._result is not None else "<treadle.profile with no results yet>"
