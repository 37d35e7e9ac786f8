"""Clocks for work that is queued on a device."""

import statistics
import time

import numpy as np

import treadle as td

from .timing import Call

GPU_CALLS_PER_SAMPLE = 10
LAUNCHES_PER_SAMPLE = 500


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


class LaunchClock:
    """The host's time, over fewer launches than would fill the driver's queue."""

    def sample(self, call: Call) -> float:
        return statistics.median(self._burst(call) for _ in range(9))

    @staticmethod
    def _burst(call: Call) -> float:
        td.synchronize_device()
        start = time.perf_counter()
        for _ in range(LAUNCHES_PER_SAMPLE):
            call()
        return (time.perf_counter() - start) / LAUNCHES_PER_SAMPLE * 1e6
