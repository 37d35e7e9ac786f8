"""Treadle's ways to run a row, and the plain copy that they are set beside."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import treadle as td
import treadle.cv as cv

from .contender import Contender, into_params
from .rows import Step
from .timing import Call


def blank_results(steps: Sequence[Step], src: Any) -> list[Any]:
    """A destination for each step. They are cleared, so that a check sees only later writes."""
    values = [src]
    for op, params in steps:
        values.append(getattr(cv, op)(values[-1], **params))
    for value in values[1:]:
        cv.convertto_into(value, value, scale=0)
    return values[1:]


def reader(result: Any) -> Callable[[int], np.ndarray]:
    if isinstance(result, cv.ImageBatchVarShape):
        return lambda index: np.asarray(list(result)[index].cpu())
    return lambda index: result[index].numpy()


def in_turn(calls: Sequence[Call]) -> Call:
    def run() -> None:
        for call in calls:
            call()

    return run


def separate(steps: Sequence[Step], src: Any) -> Contender:
    results = blank_results(steps, src)
    calls = [
        partial(getattr(cv, f"{step.op}_into"), dst, value, **into_params(step))
        for step, dst, value in zip(steps, results, [src, *results[:-1]], strict=True)
    ]
    return Contender(in_turn(calls), reader(results[-1]))


def fused(steps: Sequence[Step], src: Any) -> Contender:
    dst = blank_results(steps, src)[-1]
    calls = [partial(getattr(cv, op), **params) for op, params in steps[:-1]]
    finish = partial(getattr(cv, f"{steps[-1].op}_into"), dst, **into_params(steps[-1]))

    @td.fuse
    def run() -> None:
        value = src
        for call in calls:
            value = call(value)
        finish(value)

    return Contender(run, reader(dst))


def plain_copy(traffic: int, device: str) -> Call:
    """Reads and writes `traffic` bytes in all: the driver's copy, or one thread's memcpy."""
    if device == "cpu":
        return partial(np.copyto, np.ones(traffic // 2, np.uint8), np.ones(traffic // 2, np.uint8))
    dst, src = (td.empty(traffic // 2, np.uint8, device) for _ in range(2))
    return partial(td.copy, dst, src)
