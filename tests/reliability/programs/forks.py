"""Forks, while other threads are inside Treadle."""

import multiprocessing
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from bench.soak import kernels
from bench.soak.workloads import WORKLOADS, Inputs

import treadle as td
from treadle.cuda.compiler import SourceModule

from .working import ROUNDS, SHAREABLE, in_background, in_child, work


def beside_work():
    def load_and_work(seed):
        SourceModule(kernels.REVERSE)
        work(inputs, WORKLOADS, seed)

    inputs = Inputs(256)
    work(inputs, SHAREABLE)
    in_background(work, inputs, SHAREABLE)
    in_background(work, inputs, ["profiles"])
    in_background(SourceModule, kernels.REVERSE)
    for seed in range(ROUNDS):
        in_child(load_and_work, seed)


def _fork_during_first_launch(has_arrived, annotation=td.array[float], trace=None):
    """Forks once another thread's launch has reached some point. The child launches too."""

    def fill(out: annotation):
        out[td.tid()] = 2.0

    def launch(trace=None):
        sys.settrace(trace)
        out = td.zeros(3, dtype=float)
        td.launch(kernel, 3, [out])
        assert out.numpy().tolist() == [2, 2, 2]

    kernel = td.kernel(fill)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(launch, trace)
        while not (has_arrived() or first.done()):
            time.sleep(0.001)
        in_child(launch)
        first.result()


_lingering = threading.Event()


def _linger():
    if not _lingering.is_set():
        _lingering.set()
        time.sleep(0.2)
    return float


def during_import():
    def trace(frame, *_):
        if frame.f_globals.get("__name__") == "treadle._lang.translate":
            _linger()

    assert "treadle._lang.translate" not in sys.modules
    _fork_during_first_launch(_lingering.is_set, trace=trace)
    assert _lingering.is_set()


def during_annotation():
    _fork_during_first_launch(_lingering.is_set, annotation="td.array[_linger()]")
    assert _lingering.is_set()


def during_compilation():
    folders = Path(tempfile.gettempdir())
    _fork_during_first_launch(lambda: any(folders.iterdir()))


def data_loader():
    import torch

    def sample(index):
        work(inputs, SHAREABLE, index)
        return td.to_torch(td.cv.flip(inputs.image[: index + 1], 1)).clone()

    inputs = Inputs(256)
    sample(0)
    in_background(sample, 9)
    loader = torch.utils.data.DataLoader(
        range(4),
        batch_size=None,
        collate_fn=sample,
        num_workers=2,
        multiprocessing_context=multiprocessing.get_context("fork"),
    )
    for _ in range(2):
        for index, image in zip(range(4), loader, strict=True):
            assert np.array_equal(image, inputs.pixels[: index + 1, ::-1])


def after_gpu_use():
    import pytest

    def use_cpu():
        with td.ScopedDevice("cpu"):
            work(Inputs(64), ["fusion", "launches"])
        with pytest.raises(RuntimeError, match="spawn"):
            td.cv.flip(inputs.image, 0)

    inputs = Inputs(64)
    work(inputs, ["fusion", "launches"])
    in_background(work, inputs, ["fusion", "launches"])
    in_child(use_cpu)
    work(inputs, ["fusion", "launches"])
