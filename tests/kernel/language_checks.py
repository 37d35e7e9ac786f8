"""Launching kernels on NumPy data, and checking a kernel without compiling it."""

import numpy as np

import treadle as wp


def run(kernel, dim, *arguments, device):
    """Gives the contents of the arrays afterwards. A NumPy array stands for one of scalars."""
    given = [wp.array(x, device=device) if isinstance(x, np.ndarray) else x for x in arguments]
    wp.launch(kernel, dim, given, device=device)
    return [x.numpy() for x in given if isinstance(x, wp.array)]


def results(kernel, count, *arguments, device, dtype=np.float32):
    """What one thread stores in the kernel's last array."""
    return run(kernel, 1, *arguments, np.zeros(count, dtype), device=device)[-1].tolist()


def translate(kernel):
    kernel._build()
