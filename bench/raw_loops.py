"""CUDA C with no barrier on one CPU thread, against the same loops in C."""

import ctypes
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import treadle as td
from treadle.cuda.compiler import SourceModule

from .timing import Call, HostClock, medians

KERNELS = """
__global__ void guarded(float *x, int side)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < side * side) x[i] = 1 - x[i];
}
__global__ void grid_stride(float *x, int side)
{
    int stride = blockDim.x * gridDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < side * side; i += stride)
        x[i] = 1 - x[i];
}
__global__ void image(unsigned char *pixels, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;
    pixels[y * side + x] = 255 - pixels[y * side + x];
}
"""
LOOPS = """
void flat(float *x, int side) { for (int i = 0; i < side * side; i++) x[i] = 1 - x[i]; }
void image(unsigned char *pixels, int side)
{
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) pixels[y * side + x] = 255 - pixels[y * side + x];
}
"""


class Form(NamedTuple):
    kernel: str
    loop: str
    dtype: type
    block: tuple[int, ...]
    grid: tuple[int, ...]


def forms(side: int) -> list[Form]:
    return [
        Form("guarded", "flat", np.float32, (256,), (side * side // 256,)),
        Form("grid_stride", "flat", np.float32, (256,), (32,)),
        Form("image", "image", np.uint8, (16, 16), (side // 16, side // 16)),
    ]


def times(folder: Path, rounds: int) -> dict[str, float]:
    """Microseconds."""
    (folder / "loops.c").write_text(LOOPS)
    command = ["cc", "-O3", "-march=native", "-shared", "-fPIC", "loops.c", "-o", "loops.so"]
    subprocess.run(command, cwd=folder, check=True)
    loops, module = ctypes.CDLL(str(folder / "loops.so")), SourceModule(KERNELS)
    calls: dict[str, Call] = {}
    for side in (256, 2048):
        for form in forms(side):
            x = td.zeros(side * side, form.dtype)
            name = f"{form.kernel}, {side}x{side}"
            kernel = module.get_function(form.kernel)
            calls[name] = partial(kernel, x, side, block=form.block, grid=form.grid)
            calls[f"{name}, in C"] = partial(loops[form.loop], ctypes.c_void_p(x.ptr), side)
            calls[name]()
            inverted = np.unique(x.numpy()).tolist()
            calls[f"{name}, in C"]()
            if inverted != [255 if form.dtype is np.uint8 else 1] or x.numpy().any():
                raise RuntimeError(f"{name}: the kernel and the loop do not undo each other")
    threads = td.get_num_threads()
    td.set_num_threads(1)
    measured = medians(HostClock(), calls, rounds)
    td.set_num_threads(threads)
    return measured
