"""Medians of repeated calls, with the contenders taking turns."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Protocol

Call = Callable[[], object]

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


def medians(clock: Clock, calls: Mapping[str, Call], rounds: int) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            samples[name].append(clock.sample(call))
    return {name: statistics.median(values) for name, values in samples.items()}
