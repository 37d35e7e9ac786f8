"""Times Treadle beside a plain copy and its peers, and writes a table, JSON and a chart."""

import argparse
import json
import re
import sys
from pathlib import Path

import treadle as td

from . import chart, overheads, peers, raw_kernels, report
from .device_clocks import GpuClock
from .inputs import batch_of
from .kernels.sections import sections
from .measure import Result, batch_lengths, measure_batch
from .rows import ROWS
from .timing import Clock, HostClock


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", help="cpu, cuda:N or both (default: the current device)")
    add("--rows", default="", help="a regular expression: rows, tiny, import, raw or kernels")
    add("--peers", nargs="*", choices=peers.PEERS, default=peers.PEERS, help="(default: all)")
    add("--out", type=Path, default=Path("build/bench"), help="(default: %(default)s)")
    add("--quick", action="store_true", help="three rounds, not five; no batches on the CPU")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    wanted = re.compile(arguments.rows, re.IGNORECASE).search
    rounds = 3 if arguments.quick else 5
    devices = [td.get_device(alias) for alias in arguments.device or [None]]
    rivals = peers.installed(arguments.peers)
    hardware = {str(device): device.name for device in devices}
    setup = {**hardware, "Treadle": td.__version__, **{peer.NAME: peer.VERSION for peer in rivals}}

    results: list[Result] = []
    for device in hardware:
        clock: Clock = HostClock() if device == "cpu" else GpuClock(device)
        for row in (row for row in ROWS if wanted(row.name)):
            print(f"{device}: {row.name}", file=sys.stderr)
            for length in batch_lengths(row, device, arguments.quick):
                batch = batch_of(row.frames._replace(batch=length), device)
                results += measure_batch(row, batch, rivals, clock, rounds)
    fixed = overheads.tiny_calls(rounds) if wanted("tiny") else {}
    fixed |= overheads.startup(3) if wanted("import") else {}
    for device in hardware if wanted("raw") else ():
        fixed |= raw_kernels.costs(device, rounds)
    kernels = "".join(sections(devices, arguments.quick)) if wanted("kernels") else ""
    if not results and not fixed and not kernels:
        sys.exit(f"No row matches {arguments.rows!r}. Rows: {'; '.join(row.name for row in ROWS)}")

    text = report.markdown(setup, results, fixed) + kernels
    data = {"setup": setup, "results": list(map(report.record, results)), "fixed_costs": fixed}
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "results.md").write_text(text)
    (arguments.out / "results.json").write_text(json.dumps(data, indent=1) + "\n")
    if results:
        chart.draw(results, ", ".join(hardware.values()), arguments.out / "results.png")
    print(f"\n{text}\nWritten to {arguments.out}")
    return int(any(result.wrong for result in results))


if __name__ == "__main__":
    sys.exit(main())
