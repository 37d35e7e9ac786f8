"""Medians of repeated calls, with the contenders taking turns."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

import treadle as td

Call = Callable[[], object]

GPU_CALLS_PER_SAMPLE = 10
CPU_SECONDS_PER_SAMPLE = 0.02


class Clock(Protocol):
    def sample(self, call: Call) -> float:
        """Microseconds for one call, averaged over several."""


class HostClock:
    def sample(self, call: Call) -> float:
        first = self._seconds(call, 1)
        if first >= CPU_SECONDS_PER_SAMPLE:
            return first * 1e6
        # The first call has warmed the caches and woken this contender's threads.
        calls = int(CPU_SECONDS_PER_SAMPLE / first) + 1
        return self._seconds(call, calls) / calls * 1e6

    @staticmethod
    def _seconds(call: Call, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return time.perf_counter() - start


class GpuClock:
    """CUDA events on the default stream, which every contender uses."""

    def __init__(self, device: str) -> None:
        self._events = [td.Event(device, enable_timing=True) for _ in range(2)]
        self._ballast = [td.empty(1 << 30, dtype=np.uint8, device=device) for _ in range(2)]
        self._stream = td.get_stream(device)

    def sample(self, call: Call) -> float:
        start, end = self._events
        # A few milliseconds of copying let the host run ahead, so the queue stays full.
        for _ in range(4):
            td.copy(self._ballast[0], self._ballast[1])
        self._stream.record_event(start)
        for _ in range(GPU_CALLS_PER_SAMPLE):
            call()
        self._stream.record_event(end)
        return float(td.get_event_elapsed_time(start, end)) * 1e3 / GPU_CALLS_PER_SAMPLE


def medians(clock: Clock, calls: Mapping[str, Call], rounds: int) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            samples[name].append(clock.sample(call))
    return {name: statistics.median(values) for name, values in samples.items()}
