"""Python kernels on a GPU, beside the same kernels in CUDA C and a launch in CuPy."""

import importlib.util
from functools import partial
from typing import Any

import numpy as np

import treadle as td
from treadle.cuda.compiler import SourceModule

from ..device_clocks import LaunchClock
from ..tables import number, table
from ..timing import Call, Clock, medians
from .program import FACTOR, LOOPS, TINY, Loop, tiny_launch

KERNELS = """extern "C" {
__global__ void saxpy(const float *x, float *y, float a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
__global__ void polynomial(const float *x, float *y, float a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = x[i], total = 1;
    for (int step = 0; step < 16; step++) total = total * value + a;
    y[i] = total;
}
__global__ void stencil_if(const float *x, float *y, float a, int rows, int columns)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i > 0 && i < rows - 1 && j > 0 && j < columns - 1) {
        int at = i * columns + j;
        y[at] = a * (x[at - columns] + x[at + columns] + x[at - 1] + x[at + 1] - 4 * x[at]);
    }
}
__global__ void stencil_clamped(const float *x, float *y, float a, int rows, int columns)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= rows || j >= columns) return;
    int up = max(i - 1, 0), down = min(i + 1, rows - 1);
    int left = max(j - 1, 0), right = min(j + 1, columns - 1);
    y[i * columns + j] = a * (x[up * columns + j] + x[down * columns + j] + x[i * columns + left] +
                              x[i * columns + right] - 4 * x[i * columns + j]);
}
}
"""
# 256 threads, as `launch` has by default.
BLOCKS = {1: (256,), 2: (32, 8)}
# Few enough that the host has queued a whole sample before the GPU starts on it.
LAUNCHES_PER_CALL = 20


def launch_raw(module: SourceModule, loop: Loop, x: Any, y: Any) -> None:
    block = BLOCKS[len(loop.shape)]
    grid = tuple(-(-extent // side) for extent, side in zip(loop.shape[::-1], block, strict=True))
    module.get_function(loop.kernel.key)(x, y, FACTOR, *loop.shape, block=block, grid=grid)


def repeat(call: Call) -> None:
    for _ in range(LAUNCHES_PER_CALL):
        call()


def row(title: str, times: dict[str, float], peer: str, target: str) -> dict[str, str]:
    cells = {"row": title, "Treadle": number(times["Treadle"])}
    if peer in times:
        cells |= {"peer": peer, "its time": number(times[peer])}
        cells["ratio"] = f"{times['Treadle'] / times[peer]:.3f}"
    return cells | {"target": target}


def loop_row(name: str, module: SourceModule, clock: Clock, rounds: int) -> dict[str, str]:
    loop = LOOPS[name]
    calls: dict[str, Call] = {
        "Treadle": partial(repeat, loop.checked(loop.launch)),
        "CUDA C": partial(repeat, loop.checked(partial(launch_raw, module, loop))),
    }
    times = {who: time / LAUNCHES_PER_CALL for who, time in medians(clock, calls, rounds).items()}
    return row(name, times, "CUDA C", "at most 1.05")


def cupy_launch(ordinal: int) -> Call:
    import cupy

    cupy.cuda.Device(ordinal).use()
    # Three arguments, as the Python kernel has.
    source = KERNELS.replace("float a, int n)\n{", "float a)\n{ const int n = 32;")
    raw, a = cupy.RawKernel(source, "saxpy"), np.float32(FACTOR)
    x, y = (cupy.asarray(array.numpy()) for array in TINY.arrays())
    raw((1,), (256,), (x, y, a))
    np.testing.assert_allclose(y.get(), TINY.answer(x.get()), rtol=1e-6)
    return lambda: raw((1,), (256,), (x, y, a))


def report(device: td.Device, clock: Clock, rounds: int) -> str:
    with td.ScopedDevice(device):
        module = SourceModule(KERNELS, no_extern_c=True)
        rows = [loop_row(name, module, clock, rounds) for name in LOOPS]
        calls = {"Treadle": tiny_launch()}
        if device.is_cuda and importlib.util.find_spec("cupy"):
            calls["CuPy"] = cupy_launch(device.ordinal)
        times = medians(LaunchClock(), calls, rounds)
    rows.append(row("launch from Python", times, "CuPy", "under 1"))
    return f"{table(rows)}\n\nA ratio is Treadle's time over the peer's."
