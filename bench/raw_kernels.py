"""Raw CUDA C: compiling, the cache, a launch from Python, and a loop on the CPU."""

import importlib.util
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import treadle as td
from treadle.cuda.compiler import SourceModule

from . import raw_loops
from .device_clocks import LaunchClock
from .timing import Call, HostClock, medians

KERNEL = """extern "C" __global__ void scale(float *x, float a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = a * x[i] + 1;
}
"""


def compiling(device: td.Device, folder: Path, rounds: int) -> dict[str, float]:
    SourceModule(KERNEL)
    calls: dict[str, Call] = {
        "compile a small kernel": lambda: SourceModule(KERNEL, cache_dir=False).get_function(
            "scale"
        ),
        "the same from the cache": lambda: SourceModule(KERNEL).get_function("scale"),
    }
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc and device.is_cuda:
        (folder / "kernel.cu").write_text(KERNEL)
        command = [nvcc, "--cubin", f"-arch=sm_{device.arch}", "kernel.cu"]
        calls["the same in nvcc"] = lambda: subprocess.run(command, cwd=folder, check=True)
    return medians(HostClock(), calls, rounds)


def launching(device: td.Device, rounds: int) -> dict[str, float]:
    scale = SourceModule(KERNEL).get_function("scale").prepare("Pfi")
    x, a, n = td.zeros(32), np.float32(0.5), np.int32(32)
    calls: dict[str, Call] = {
        "launch, NumPy scalars": lambda: scale(x, a, n, block=(32, 1, 1), grid=(1, 1)),
        "launch, Python numbers": lambda: scale(x, 0.5, 32, block=(32, 1, 1), grid=(1, 1)),
        "launch, prepared": lambda: scale.prepared_call((1, 1), (32, 1, 1), x, 0.5, 32),
    }
    if device.is_cuda and importlib.util.find_spec("cupy"):
        import cupy

        cupy.cuda.Device(device.ordinal).use()
        raw, y = cupy.RawKernel(KERNEL, "scale"), cupy.asarray(np.zeros(32, np.float32))
        calls["launch, CuPy's RawKernel"] = lambda: raw((1,), (32,), (y, a, n))
    return medians(LaunchClock(), calls, rounds)


def costs(alias: str, rounds: int) -> dict[str, float]:
    """Microseconds."""
    with td.ScopedDevice(alias) as device, tempfile.TemporaryDirectory() as folder:
        times = compiling(device, Path(folder), rounds) | launching(device, rounds)
        times |= raw_loops.times(Path(folder), rounds) if device.is_cpu else {}
    return {f"CUDA C on {alias}: {name}": value for name, value in times.items()}
