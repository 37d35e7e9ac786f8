"""Checks each contender's pixels against OpenCV's, then times the contenders of a row together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

import treadle as td

from . import ours
from .contender import Contender, Peer
from .inputs import Batch, batch_of
from .peers import opencv
from .rows import ROWS, Row
from .timing import Call, Clock, medians

TREADLE = "Treadle"
SEPARATE = "Treadle, separate calls"
ODD_WIDTH = "odd width"
RAGGED = "ragged"
COPY = "copy"

# A CPU batch is this much shorter than the row's, and still far larger than the caches.
CPU_BATCH_DIVISOR = 4


@dataclass
class Result:
    row: Row
    device: str
    batch: int
    threads: int | None  # None on a GPU
    microseconds: dict[str, float] = field(default_factory=dict)
    differences: dict[str, float] = field(default_factory=dict)  # the largest from OpenCV's pixels
    cost_per_pixel: dict[str, float] = field(default_factory=dict)  # against aligned, equal frames

    @property
    def wrong(self) -> list[str]:
        """Those of Treadle's contenders that broke the row's tolerance. They are not timed."""
        return [
            name
            for name in (TREADLE, SEPARATE, ODD_WIDTH, RAGGED)
            if not self.differences.get(name, 0) <= self.row.tolerance
        ]


@dataclass
class Entry:
    contender: Contender
    frames: Sequence[np.ndarray]

    def difference(self, row: Row) -> float:
        self.contender.run()
        gaps = []
        for index in {0, len(self.frames) - 1}:
            wanted = opencv.reference(row.steps, self.frames[index])
            actual = self.contender.image(index).reshape(wanted.shape)
            gaps.append(np.abs(actual.astype(np.float32) - wanted).max())
        return float(np.max(gaps))

    def pixels(self, row: Row) -> int:
        """Read and written, since a resize's result does not shrink with its source."""
        read = sum(frame.shape[0] * frame.shape[1] for frame in self.frames)
        size = row.steps[0].params.get("size")
        return int(read + (size[0] * size[1] * len(self.frames) if size else read))


def entries_for(row: Row, batch: Batch, peers: Sequence[Peer]) -> dict[str, Entry]:
    frames, entries = list(batch.host), {}
    if row.is_chain:
        entries[TREADLE] = Entry(ours.fused(row.steps, batch.tensor), frames)
    unfused = SEPARATE if row.is_chain else TREADLE
    entries[unfused] = Entry(ours.separate(row.steps, batch.tensor), frames)
    if not row.is_chain and len(frames) > 1:
        odd = batch_of(batch.frames._replace(width=batch.frames.width - 1), batch.device)
        entries[ODD_WIDTH] = Entry(ours.separate(row.steps, odd.tensor), list(odd.host))
        entries[RAGGED] = Entry(ours.separate(row.steps, batch.ragged), batch.trimmed)
    for peer in peers:
        if contender := peer.prepare(row.steps, batch):
            entries[peer.NAME] = Entry(contender, frames)
    return entries


def measure_batch(
    row: Row, batch: Batch, peers: Sequence[Peer], clock: Clock, rounds: int
) -> Iterator[Result]:
    entries = entries_for(row, batch, peers)
    differences = {name: entry.difference(row) for name, entry in entries.items()}
    traffic = batch.host.nbytes + entries[TREADLE].contender.image(0).nbytes * len(batch.host)
    copy = ours.plain_copy(traffic, batch.device)
    copy()
    all_threads = td.get_num_threads()
    for threads in sorted({1, all_threads}) if batch.device == "cpu" else [None]:
        for set_threads in (td.set_num_threads, *(peer.set_threads for peer in peers)):
            set_threads(threads or all_threads)
        result = Result(row, batch.device, len(batch.host), threads, differences=differences)
        calls: dict[str, Call] = {
            name: entry.contender.run for name, entry in entries.items() if name not in result.wrong
        }
        times = result.microseconds = medians(clock, {**calls, COPY: copy}, rounds)
        costs = {name: times[name] / entries[name].pixels(row) for name in calls}
        for name in (ODD_WIDTH, RAGGED):
            if {name, TREADLE} <= costs.keys():
                result.cost_per_pixel[name] = costs[name] / costs[TREADLE]
        yield result


def batch_lengths(row: Row, device: str, quick: bool) -> list[int]:
    if device != "cpu":
        return [row.frames.batch]
    lengths = [] if quick or row.frames.batch == 1 else [row.frames.batch // CPU_BATCH_DIVISOR]
    single = row.frames._replace(batch=1)
    has_twin = any(other.steps == row.steps and other.frames == single for other in ROWS)
    return lengths if has_twin and row.frames != single else [1, *lengths]
