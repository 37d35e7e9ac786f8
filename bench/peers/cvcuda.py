"""CV-CUDA's _into calls, reading and writing arrays that Treadle allocated."""

from collections.abc import Sequence
from enum import Enum
from functools import partial
from typing import Any

import cvcuda
import numpy as np

import treadle as td

from .. import ours
from ..contender import Contender, into_params
from ..inputs import Batch
from ..rows import Step

NAME = "CV-CUDA"
VERSION = str(cvcuda.__version__)


def set_threads(count: int) -> None:
    """It has no CPU operators."""


def wrap(tensor: Any) -> Any:
    return cvcuda.as_tensor(tensor.cuda(), str(tensor.layout))


def translate(value: Any, device: str) -> Any:
    if isinstance(value, Enum):
        return getattr(getattr(cvcuda, type(value).__name__), value.name)
    if isinstance(value, list):
        channels = np.array(value, np.float32).reshape(1, 1, 1, -1)
        return cvcuda.as_tensor(td.array(channels, device=device), "NHWC")
    return value


def prepare(steps: Sequence[Step], batch: Batch) -> Contender | None:
    if batch.device == "cpu":
        return None
    results = ours.blank_results(steps, batch.tensor)
    tensors = [wrap(tensor) for tensor in (batch.tensor, *results)]
    calls = []
    for step, src, dst in zip(steps, tensors[:-1], tensors[1:], strict=True):
        params = {name: translate(v, batch.device) for name, v in into_params(step).items()}
        calls.append(partial(getattr(cvcuda, f"{step.op}_into"), dst, src, **params))
    return Contender(ours.in_turn(calls), ours.reader(results[-1]))
