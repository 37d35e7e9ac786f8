"""Runs a GPU out of memory."""

import pytest
from bench.soak.workloads import Inputs

import treadle as td
from treadle import cv
from treadle.cuda import driver

from .working import work

MIB = 1 << 20
HUGE = (8192, 8192)


def _take(size):
    return td.empty((size // MIB, MIB), dtype=td.uint8)


def _take_the_rest():
    held, size = [], driver.mem_get_info()[0] // 2
    while size >= MIB:
        try:
            held.append(_take(size))
        except MemoryError:
            size //= 2
    return held


def recover(*names):
    inputs = Inputs(64)
    work(inputs, names)

    # The driver refuses the second, and nothing is freed before the small calls.
    size = driver.mem_get_info()[0] * 2 // 3
    held = [_take(size)]
    with pytest.raises(MemoryError):
        _take(size)
    work(inputs, names)

    held += _take_the_rest()
    for call in (
        lambda: td.zeros(HUGE, dtype=float),
        lambda: cv.resize(inputs.image, size=HUGE),
        td.fuse(lambda: cv.flip(cv.resize(inputs.image, size=HUGE), 0)),
        lambda: td.HashGrid(512, 512, 256).build(inputs.points, 1.0),
    ):
        with pytest.raises(MemoryError):
            call()

    # The pool now has all the memory, and a kernel's first use needs some from the driver.
    held.clear()
    work(inputs, ["fusion", *names])
