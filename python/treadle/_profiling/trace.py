"""Chrome's JSON trace format. The host is one process in it, and each GPU another."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from treadle._files import replacing
from treadle._profiling.records import Event

_HOST = "Host"


class _Slice(NamedTuple):
    start: int  # in nanoseconds, so that slices that touch do not seem to overlap
    end: int
    event: Event


def save_trace(
    path: str | os.PathLike[str], events: Iterable[Event], thread_names: Mapping[int, str]
) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="ascii") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [')
        for index, record in enumerate(_records(_tracks(events, thread_names))):
            file.write((",\n" if index else "\n") + json.dumps(record))
        file.write("\n]}\n")


def _slice(start: float, duration: float, event: Event) -> _Slice:
    return _Slice(round(start * 1e6), round((start + duration) * 1e6), event)


def _tracks(
    events: Iterable[Event], thread_names: Mapping[int, str]
) -> dict[tuple[str, str], list[_Slice]]:
    """GPU work is on its stream's track, and the call that queued it on its thread's."""
    tracks: defaultdict[tuple[str, str], list[_Slice]] = defaultdict(list)
    for event in events:
        thread = f"{thread_names.get(event.thread, 'thread')} ({event.thread})"
        tracks[_HOST, thread].append(_slice(event.host_start, event.host_duration, event))
        if event.stream is not None:
            stream = f"stream {event.stream}" if event.stream else "default stream"
            tracks[event.device, stream].append(_slice(event.start, event.duration, event))
    return tracks


def _lanes(slices: list[_Slice]) -> list[list[_Slice]]:
    """The slices of a track must nest. Ranges in coroutines may not, and then get further ones."""
    lanes: list[tuple[list[_Slice], list[int]]] = []  # with the ends of the slices still open
    for piece in sorted(slices, key=lambda piece: (piece.start, -piece.end)):
        for lane, ends in lanes:  # noqa: B007
            while ends and ends[-1] <= piece.start:
                ends.pop()
            if not ends or piece.end <= ends[-1]:
                break
        else:
            lanes.append(([], []))
            lane, ends = lanes[-1]
        lane.append(piece)
        ends.append(piece.end)
    return [lane for lane, _ in lanes]


def _records(tracks: dict[tuple[str, str], list[_Slice]]) -> Iterator[dict[str, object]]:
    processes = sorted({process for process, _ in tracks})
    for pid, process in enumerate(processes, 1):
        yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": process}}
    tid = len(processes)  # a thread with the number of a process would be taken for its main one
    for (process, track), slices in sorted(tracks.items()):
        for lane in _lanes(slices):
            tid += 1
            place = {"pid": processes.index(process) + 1, "tid": tid}
            yield {"ph": "M", "name": "thread_name", **place, "args": {"name": track}}
            for piece in lane:
                yield {"ph": "X", **place, **_describe(piece, process)}


def _describe(piece: _Slice, process: str) -> dict[str, object]:
    event = piece.event
    verb = "compile" if event.kind == "compile" else ""
    if event.stream is not None and process == _HOST:
        verb = "queue"
    details: dict[str, object] = {"device": event.device}
    if not verb and event.bytes is not None and event.duration > 0:
        details |= {"bytes": event.bytes, "GB/s": round(event.bytes / event.duration / 1e6, 3)}
    return {
        "name": f"{verb} {event.name}" if verb else event.name,
        "cat": verb or event.kind,
        "ts": piece.start / 1000,
        "dur": (piece.end - piece.start) / 1000,
        "args": details,
    }
