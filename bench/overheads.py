"""Fixed costs: a call on a tiny image, and starting up."""

import statistics
import subprocess
import sys

import cv2
import numpy as np

import treadle.cv as cv

from .timing import Call, HostClock, medians

STARTUP = """
import time, numpy
start = time.perf_counter()
import treadle
imported = time.perf_counter()
treadle.init()
initialised = time.perf_counter()
import treadle.cv
print(imported - start, initialised - start, time.perf_counter() - start)
"""


def tiny_calls(rounds: int) -> dict[str, float]:
    """Microseconds from Python, on the CPU."""
    src = np.arange(8 * 8 * 3, dtype=np.uint8).reshape(8, 8, 3)
    dst = np.zeros_like(src)
    src_tensor, dst_tensor = cv.as_tensor(src, "HWC"), cv.as_tensor(dst, "HWC")
    cv.flip_into(dst_tensor, src_tensor, 1)
    np.testing.assert_array_equal(dst, cv2.flip(src, 1))
    calls: dict[str, Call] = {
        "8x8 flip_into, Tensors": lambda: cv.flip_into(dst_tensor, src_tensor, 1),
        "8x8 flip_into, NumPy arrays": lambda: cv.flip_into(dst, src, 1),
        "8x8 flip, new result": lambda: cv.flip(src, 1),
        "8x8 flip in OpenCV, new result": lambda: cv2.flip(src, 1),
    }
    return medians(HostClock(), calls, rounds)


def startup(rounds: int) -> dict[str, float]:
    """Microseconds beyond NumPy's import, in new processes. With a GPU, init starts its driver."""
    outputs = [subprocess.check_output([sys.executable, "-c", STARTUP]) for _ in range(rounds)]
    return {
        name: statistics.median(float(output.split()[column]) for output in outputs) * 1e6
        for name, column in [("import", -3), ("import and init", -2), ("and treadle.cv too", -1)]
    }
