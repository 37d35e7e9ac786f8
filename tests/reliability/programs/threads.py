"""Threads that make calls at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from bench.soak import kernels
from bench.soak.workloads import Inputs

import treadle as td
from treadle.cuda.compiler import SourceModule

from .working import ROUNDS, in_child, work

THREADS = 8


def share_inputs(*names):
    """They all start with the same workload, and so meet at each first use and compilation."""
    if "cuda_c" in names:  # eight compilations of it would take long; each thread still loads it
        in_child(SourceModule, kernels.REVERSE)
    sys.setswitchinterval(1e-5)
    inputs, together = Inputs(256), threading.Barrier(THREADS)

    def run(number):
        together.wait()
        work(inputs, names, number)
        own = [*names[number:], *names[:number]]
        if number == 0:
            own.append("profiles")
        elif not td.get_device().is_cuda:
            own.append("faults")
        work(inputs, own, number, ROUNDS)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(run, range(THREADS)))
