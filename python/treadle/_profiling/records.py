"""What a profile finds, and its table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# These overlap the work, or are no part of it, so they have no share.
_NOT_WORK = ("compile", "range")


class Event(NamedTuple):
    """One call. Times are in milliseconds, and count from the start of the profile."""

    name: str
    kind: str
    device: str
    thread: int
    stream: int | None
    start: float
    duration: float
    host_start: float
    host_duration: float
    bytes: int | None


class Row(NamedTuple):
    """All the calls of one name on one device. Times are in milliseconds; bandwidth is in GB/s."""

    name: str
    kind: str
    device: str
    calls: int
    total: float
    mean: float
    share: float | None
    bytes: int | None
    bandwidth: float | None


def make_rows(totals: Sequence[tuple[str, str, str, int, int, int]]) -> list[Row]:
    """Each device's work, the longest first; then compilations; then ranges."""
    busy: defaultdict[str, int] = defaultdict(int)
    for _, kind, device, _, nanoseconds, _ in totals:
        busy[device] += 0 if kind in _NOT_WORK else nanoseconds
    rows = [
        Row(
            name,
            kind,
            device,
            calls,
            total=nanoseconds / 1e6,
            mean=nanoseconds / 1e6 / calls,
            share=None if kind in _NOT_WORK else nanoseconds / max(busy[device], 1),
            bytes=moved if moved >= 0 else None,
            bandwidth=moved / nanoseconds if moved >= 0 and nanoseconds > 0 else None,
        )
        for name, kind, device, calls, nanoseconds, moved in totals
        if calls > 0
    ]
    return sorted(rows, key=lambda row: (row.kind * (row.share is None), row.device, -row.total))


def format_table(rows: Iterable[Row]) -> str:
    lines = [("Name", "Kind", "Device", "Calls", "Total ms", "Mean us", "Share", "GB/s")]
    lines += [
        (
            row.name if row.name.isprintable() else repr(row.name),
            row.kind,
            row.device,
            str(row.calls),
            f"{row.total:.3f}",
            f"{row.mean * 1000:.1f}",
            "-" if row.share is None else f"{row.share:.1%}",
            "-" if row.bandwidth is None else f"{row.bandwidth:.1f}",
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pattern = "  ".join(
        f"{{:{side}{width}}}" for side, width in zip("<<<>>>>>", widths, strict=True)
    )
    return "\n".join(pattern.format(*line) for line in lines)
