"""Times geometry queries beside Warp's: at one thread on the CPU, and on a GPU."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import treadle as td

from ..kernels.sections import WARP_PYTHON
from ..tables import number, table

SUITES = ["meshes", "boxes", "grids"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.geometry", description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", help="cpu, cuda:N or both (default: the current device)")
    add("--suites", nargs="+", choices=SUITES, default=SUITES, help="(default: all)")
    add("--quick", action="store_true", help="three rounds, not seven")
    add("--warp-python", default=WARP_PYTHON, help="an interpreter with Warp (default: this one)")
    return parser.parse_args()


def measure(python: str, library: str, arguments: list[str]) -> dict[str, float]:
    root = str(Path(__file__).parents[2])
    path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    settings = os.environ | {"BENCH_LIBRARY": library, "PYTHONPATH": path}
    command = [python, "-m", f"{__package__}.worker", *arguments]
    output = subprocess.check_output(command, env=settings, text=True)
    return dict(json.loads(output.splitlines()[-1]))


def report(device: td.Device, suites: list[str], rounds: int, warp_python: str | None) -> str:
    arguments = [str(device), str(rounds), *suites]
    ours = measure(sys.executable, "treadle", arguments)
    warp = measure(warp_python, "warp", arguments) if warp_python else {}
    rows = [
        {"row": title, "Treadle": number(time)}
        | ({"Warp": number(warp[title]), "speed-up": f"{warp[title] / time:.1f}x"} if warp else {})
        for title, time in ours.items()
    ]
    clock = "of wall time" if device.is_cuda else "of processor time, at one thread"
    notes = f"Medians, in milliseconds {clock}." + ("" if warp else " Warp was not found.")
    return f"\n## Geometry on {device} ({device.name})\n\n{notes}\n\n{table(rows)}"


def main() -> None:
    arguments = parse_arguments()
    td.config.quiet = True
    rounds = 3 if arguments.quick else 7
    for alias in arguments.device or [None]:
        print(report(td.get_device(alias), arguments.suites, rounds, arguments.warp_python))


if __name__ == "__main__":
    main()
