"""Python kernels on the CPU, beside Warp's."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import treadle as td

from ..tables import number, table
from .program import LOOPS

# The worker's name for a cost, its title, and the speed-up to reach.
FIXED_COSTS = [
    ("import", "import and init, beyond NumPy's", 5),
    ("first", "first small kernel, empty cache", 10),
    ("later", "a later module", 2),
    ("launch", "launch with three arguments", 7),
    ("backward", "backward pass, per launch", 7),
]
LOOP_TARGET = 4

Times = Mapping[str, float]


def run_worker(
    python: str, library: str, task: str, rounds: int, bytecode: str
) -> dict[str, float]:
    print(f"cpu: {library}, {task}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-m", f"{__package__}.worker", task, folder, str(rounds)]
        root = str(Path(__file__).parents[2])
        path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
        settings = os.environ | {"BENCH_LIBRARY": library, "PYTHONPATH": path}
        # An installed package has bytecode, whatever this environment says.
        settings |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        output = subprocess.check_output(command, env=settings, text=True)
    return dict(json.loads(output.splitlines()[-1]))


def measure(pythons: Mapping[str, str], rounds: int) -> dict[str, Times]:
    """Microseconds for each library. They take turns at starting up."""
    starts: dict[str, list[Times]] = {library: [] for library in pythons}
    with tempfile.TemporaryDirectory() as bytecode:
        run = partial(run_worker, rounds=rounds, bytecode=bytecode)
        times = {library: run(python, library, "warm") for library, python in pythons.items()}
        for _ in range(rounds - 2):
            for library, python in pythons.items():
                starts[library].append(run(python, library, "cold"))
    return {
        library: times[library]
        | {name: statistics.median(each[name] for each in runs) for name in runs[0]}
        for library, runs in starts.items()
    }


def row(title: str, ours: float, warp: float | None, target: int | None = None) -> dict[str, str]:
    cells = {"row": title, "Treadle": number(ours)}
    if warp is not None:
        cells |= {"Warp": number(warp), "speed-up": f"{warp / ours:.1f}x"}
    return cells | ({"target": f"{target}x"} if target else {})


def mean_of_loops(times: Times, suffix: str = "") -> float:
    """The stencil's two spellings count as one kernel."""
    mean = statistics.geometric_mean
    stencil = mean(times[name + suffix] for name in LOOPS if name.startswith("stencil"))
    return mean([times["saxpy" + suffix], times["polynomial" + suffix], stencil])


def report(warp_python: str | None, rounds: int) -> str:
    pythons = {"treadle": sys.executable} | ({"warp": warp_python} if warp_python else {})
    times = measure(pythons, rounds)
    ours, warp = times["treadle"], times.get("warp", {})
    rows = [row(title, ours[name], warp.get(name), target) for name, title, target in FIXED_COSTS]
    warp_mean = mean_of_loops(warp) if warp else None
    for suffix, threads in [("", "1 thread"), (", all", f"{td.get_num_threads()} threads")]:
        rows += [row(f"{name}, {threads}", ours[name + suffix], warp.get(name)) for name in LOOPS]
        target = None if suffix else LOOP_TARGET
        mean = mean_of_loops(ours, suffix)
        rows.append(row(f"geometric mean, {threads}", mean, warp_mean, target))
    note = "Warp has one thread, and does not check indices." if warp else "Warp was not found."
    return f"{table(rows)}\n\n{note}"
