"""The report on Python kernels, with a section for each device."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence

import treadle as td

from ..device_clocks import GpuClock
from . import cpu, gpu

NOTES = "Medians, in microseconds. Loops are over 4M floats, and Treadle checks their indices."
WARP_PYTHON = sys.executable if importlib.util.find_spec("warp") else None


def sections(
    devices: Sequence[td.Device], quick: bool, warp_python: str | None = WARP_PYTHON
) -> Iterator[str]:
    td.config.quiet = True
    rounds = 3 if quick else 7
    for device in devices:
        if device.is_cuda:
            text = gpu.report(device, GpuClock(str(device)), rounds)
        else:
            text = cpu.report(warp_python, rounds)
        yield f"\n## Python kernels on {device} ({device.name})\n\n{NOTES}\n\n{text}\n"
