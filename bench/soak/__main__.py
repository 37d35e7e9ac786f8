"""Makes many calls with varying shapes, and fails if host or device memory grows."""

import argparse
import ctypes
import gc
import itertools
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import treadle as td
from treadle import _core
from treadle._device import CPU, ordinal_of
from treadle.cuda import driver

from .workloads import WORKLOADS, Inputs, Round

STAGES = 10
CHECK_EVERY = 64
# These take far longer than a call of an operator, so they join one round in eight.
COSTLY = ("graphs", "geometry", "refusals", "faults", "profiles", "tapes")
COSTLY_EVERY = 8
KIB, MIB = 1 << 10, 1 << 20

# What each may gain after the first stage: in the median stage, and in all. A leak grows in every
# stage, whereas a rare shape may compile a kernel late. `heap` counts only the bytes that malloc
# has handed out and not been given back, so it shows the smallest leak.
SLACK = {
    "resident": (MIB, 64 * MIB),
    "heap": (8 * KIB, 8 * MIB),
    "python_blocks": (200, 2000),
    "files": (0, 0),
    "host_arrays": (0, 0),
    "device_arrays": (0, 0),
    "device_taken": (0, 64 * MIB),
}


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("used", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


_mallinfo = ctypes.CDLL(None).mallinfo2
_mallinfo.restype = MallocInfo


def measure() -> dict[str, int]:
    gc.collect()
    td.synchronize_device()
    heap, (host_used, host_kept, _) = _mallinfo(), _core.pool_usage(CPU)
    free, total = driver.mem_get_info() if td.get_device().is_cuda else (0, 0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "resident": pages * os.sysconf("SC_PAGE_SIZE"),
        "heap": heap.used + heap.mapped - host_kept,
        "python_blocks": sys.getallocatedblocks(),
        "files": len(list(Path("/proc/self/fd").iterdir())),
        "host_arrays": host_used,
        "device_arrays": _core.pool_usage(ordinal_of(None))[0],
        "device_taken": total - free,
    }


def fill_numpy_cache() -> None:
    """NumPy keeps seven freed blocks of each size under 1 KiB, which would look like a leak."""
    for size in range(KIB):
        [np.empty(size, np.uint8) for _ in range(8)]


def run(names: list[str], shapes: Round, wanted: int, checks: bool) -> int:
    every = [WORKLOADS[name] for name in names]
    cheap = [WORKLOADS[name] for name in names if name not in COSTLY]
    calls = rounds = 0
    while calls < wanted:
        shapes.checks = checks and rounds % CHECK_EVERY == 0
        calls += sum(workload(shapes) for workload in (cheap if rounds % COSTLY_EVERY else every))
        rounds += 1
    return calls


def find_growth(samples: list[dict[str, int]]) -> list[str]:
    grown = []
    for name, (in_a_stage, in_all) in SLACK.items():
        gains = [later[name] - earlier[name] for earlier, later in itertools.pairwise(samples)]
        if statistics.median(gains) > in_a_stage or sum(gains) > in_all:
            grown.append(f"{name} by {sum(gains):,}")
    return grown


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--device", help="by default, the first GPU, or else the CPU")
    parser.add_argument("--side", type=int, default=128, help="of the largest image")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--unchecked", action="store_true", help="for the stand-in driver")
    options = parser.parse_args()
    td.config.quiet = True
    td.set_device(options.device or td.get_device())
    shapes = Round(Inputs(options.side), seed=0)
    fill_numpy_cache()

    print("".join(f"{title:>15}" for title in ("calls", "seconds", *SLACK)))
    calls, started, samples = 0, time.monotonic(), []
    for _ in range(STAGES):
        calls += run(options.only, shapes, options.calls // STAGES, not options.unchecked)
        samples.append(measure())
        row = (calls, round(time.monotonic() - started), *samples[-1].values())
        print("".join(f"{number:>15,}" for number in row), flush=True)
    if grown := find_growth(samples):
        sys.exit(f"These grew: {', '.join(grown)}")
    print("Memory stayed flat.")


main()
