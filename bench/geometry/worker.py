"""Measures one library in a process of its own, and prints milliseconds as JSON.

A suite is a module whose `cases(is_gpu)` yields a title and a call, having checked its results.
Nothing here may import Treadle by name, since Warp's interpreter need not have it.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable

from ..timing import Call
from .library import NAME, wp

SECONDS_PER_SAMPLE = 0.02


def milliseconds(call: Call, clock: Callable[[], float], rounds: int) -> float:
    def seconds(calls: int) -> float:
        wp.synchronize()
        start = clock()
        for _ in range(calls):
            call()
        wp.synchronize()
        return (clock() - start) / calls

    calls = int(SECONDS_PER_SAMPLE / seconds(1)) + 1
    return statistics.median(seconds(calls) for _ in range(rounds)) * 1e3


def main(device: str, rounds: str, *suites: str) -> None:
    wp.init()
    wp.set_device(device)
    if NAME == "treadle":
        wp.set_num_threads(1)
    is_gpu = device != "cpu"
    clock = time.perf_counter if is_gpu else time.thread_time
    times = {
        title: milliseconds(call, clock, int(rounds))
        for suite in suites
        for title, call in importlib.import_module(f"{__package__}.{suite}").cases(is_gpu)
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
