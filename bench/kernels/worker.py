"""Measures one library on the CPU, in a process of its own, and prints microseconds as JSON.

Nothing here may import Treadle by name, since Warp's interpreter need not have it.
"""

import importlib
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..timing import HostClock, medians

LIBRARY = os.environ.get("BENCH_LIBRARY", "treadle")
LATER_MODULES = 3
TAPE_LENGTH = 100

MODULE = """import {library} as wp

@wp.kernel
def scale(x: wp.array[float], a: float):
    i = wp.tid()
    x[i] = a * x[i] + {number}.0
"""


def start(folder: Path) -> Any:
    wp: Any = importlib.import_module(LIBRARY)
    wp.config.kernel_cache_dir = str(folder / "cache")
    wp.init()
    wp.set_device("cpu")
    return wp


def compile_module(wp: Any, folder: Path, number: int) -> float:
    """From the import of a module to the end of its kernel's first launch."""
    (folder / f"module_{number}.py").write_text(MODULE.format(library=LIBRARY, number=number))
    importlib.invalidate_caches()
    x = wp.ones(32, dtype=float)
    started = time.perf_counter()
    wp.launch(importlib.import_module(f"module_{number}").scale, 32, [x, 0.5])
    elapsed = time.perf_counter() - started
    np.testing.assert_array_equal(x.numpy(), number + 0.5)
    return elapsed * 1e6


def cold(folder: Path) -> dict[str, float]:
    started = time.perf_counter()
    wp = start(folder)
    ready = time.perf_counter()
    sys.path.append(str(folder))
    first, *later = (compile_module(wp, folder, number) for number in range(1 + LATER_MODULES))
    return {"import": (ready - started) * 1e6, "first": first, "later": statistics.median(later)}


def warm(folder: Path, rounds: int) -> dict[str, float]:
    wp = start(folder)
    from . import program

    clock = HostClock()
    fixed = {"launch": program.tiny_launch(), "backward": program.backward_pass(TAPE_LENGTH)}
    times = medians(clock, fixed, rounds)
    times["backward"] /= TAPE_LENGTH
    loops = {name: loop.checked(loop.launch) for name, loop in program.LOOPS.items()}
    if LIBRARY == "treadle":
        times |= medians(clock, {f"{name}, all": call for name, call in loops.items()}, rounds)
        wp.set_num_threads(1)
    return times | medians(clock, loops, rounds)


if __name__ == "__main__":
    task, folder, rounds = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    print(json.dumps(cold(folder) if task == "cold" else warm(folder, rounds)))
