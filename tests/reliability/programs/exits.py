"""Programs that end with work pending."""

import threading
import time

from bench.soak import kernels
from bench.soak.workloads import Inputs

import treadle as td
from treadle.cuda.compiler import SourceModule

from .working import in_background, work


def beside_work(*names):
    def call_back():
        with td.Tape() as tape:
            values = td.zeros(1 << 18, dtype=float, requires_grad=True)
            for _ in range(20):
                tape.record_func(lambda: None, [values])
                td.clone(values)
        tape.backward()

    inputs = Inputs(256)
    work(inputs, names)
    for name in names:
        in_background(work, inputs, [name])
    in_background(call_back)
    time.sleep(0.1)
    work(inputs, names)
    # Nothing waits for these, so a GPU still has them queued at the end.
    side = 4096 if td.get_device().is_cuda else 8
    with td.ScopedStream(td.Stream()):
        large = td.cv.resize(inputs.image, size=(side, side))
        for _ in range(200):
            large = td.cv.median_blur(large, 3)


def during_compilation():
    def compile_afresh():
        begun.set()
        SourceModule(kernels.REVERSE, cache_dir=False)

    begun = threading.Event()
    td.zeros(1)
    in_background(compile_afresh)
    begun.wait()
    time.sleep(0.05)
