"""Times the cases of tests/image/cases.py, so that a new operator is timed with no further code."""

import argparse
import functools
import importlib
import re
import sys
from typing import Any

import treadle as td

from .device_clocks import GpuClock
from .tables import number, table
from .timing import Clock, HostClock, medians

SIZES = {"aligned": (1920, 1080), "odd width": (1919, 1080)}


def time_case(case: Any, device: str, clock: Clock, count: int) -> dict[str, str]:
    calls = importlib.import_module("tests.image.calls")
    timed = {}
    for label, size in SIZES.items():
        source = case.source(size)
        batch = calls.upload(calls.batch_of(source, 1).repeat(count, 0), device)
        timed[label] = functools.partial(calls.call, case.op, batch, case.params(source))
    timed["copy"] = functools.partial(td.clone, batch)
    for call in timed.values():
        call()  # which compiles it
    return {"case": case.name} | {k: number(x) for k, x in medians(clock, timed, 3).items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cases", description=__doc__)
    parser.add_argument("pattern", help="a regular expression, such as an operator's name")
    parser.add_argument("--device", help="cpu or cuda:N (default: the current device)")
    arguments = parser.parse_args()
    device = str(td.get_device(arguments.device))
    cases = importlib.import_module("tests.image.cases").CASES
    chosen = [case for case in cases if re.search(arguments.pattern, case.name)]
    if not chosen:
        sys.exit(f"No case matches {arguments.pattern!r}.")
    clock: Clock = HostClock() if device == "cpu" else GpuClock(device)
    count = 1 if device == "cpu" else 32
    print(f"Microseconds for {count} of 1080p on {device}, beside a copy of the source.\n")
    print(table([time_case(case, device, clock, count) for case in chosen]))


if __name__ == "__main__":
    main()
