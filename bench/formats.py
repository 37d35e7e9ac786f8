"""Times the operator rows in other formats and sizes, to show cliffs beside RGB bytes at 1080p."""

import argparse
import dataclasses
import re
import sys

import treadle as td
from treadle.cv import ColorConversion, Format

from . import ours
from .device_clocks import GpuClock
from .inputs import Batch
from .measure import Entry
from .peers import opencv
from .rows import FULL_HD, ROWS, Frames, Row, step, warp
from .tables import number, table
from .timing import Call, Clock, HostClock, medians

# On a GPU each batch has about as many pixels as the first.
FORMATS = {
    "RGB": FULL_HD,
    "grey": FULL_HD._replace(channels=1),
    "RGBA": FULL_HD._replace(channels=4),
    "float32": FULL_HD._replace(dtype="float32"),
    "4K": Frames(8, 3840, 2160),
    "64x64": Frames(16384, 64, 64),
    "odd width": FULL_HD._replace(width=1919),
}
CPU_PIXELS = 1920 * 1080
FLOAT_TOLERANCE = 0.05  # of values up to 255

WITH_ALPHA = {
    ColorConversion.BGR2GRAY: ColorConversion.BGRA2GRAY,
    ColorConversion.BGR2RGB: ColorConversion.BGRA2RGBA,
}
PILLOW_FORMATS = {1: Format.U8, 3: Format.RGB8, 4: Format.RGBA8}


def adapted(row: Row, frames: Frames) -> Row | None:
    """The row for these frames, or None where it has no meaning or OpenCV has no answer."""
    op, params = row.steps[0].op, dict(row.steps[0].params)
    is_float = frames.dtype != "uint8"
    if op == "resize":
        params["size"] = round(frames.width * 2 / 3), round(frames.height * 2 / 3)
    elif op == "pillowresize":
        params["size"] = (224, 224) if frames.width > 224 else (24, 24)
        params["format"] = PILLOW_FORMATS[frames.channels]
    elif op == "warp_affine":
        params = warp(17, 1.1, frames)[0].params
    elif op == "cvtcolor" and frames.channels != 3:
        params["code"] = WITH_ALPHA.get(params["code"]) if frames.channels == 4 else None
    has_no_answer = (
        is_float if op == "pillowresize" else frames.channels == 4 and op == "bilateral_filter"
    )
    if (
        has_no_answer
        or params.get("code", 0) is None
        or (op == "reformat" and frames.channels == 1)
    ):
        return None
    tolerance = FLOAT_TOLERANCE if is_float else row.tolerance
    return dataclasses.replace(row, steps=(step(op, **params),), frames=frames, tolerance=tolerance)


def cell(row: Row, batch: Batch, clock: Clock, rounds: int) -> str:
    entry = Entry(ours.separate(row.steps, batch.tensor), list(batch.host))
    if not (difference := entry.difference(row)) <= row.tolerance:
        return f"WRONG by {difference:.3g}"
    rival: Call
    if peer := opencv.prepare(row.steps, batch):
        rival = peer.run
    else:
        traffic = batch.host.nbytes + entry.contender.image(0).nbytes * len(batch.host)
        rival = ours.plain_copy(traffic, batch.device)
    rival()
    time, other = medians(clock, {"ours": entry.contender.run, "rival": rival}, rounds).values()
    return f"{number(time)} ({other / time:.2f})"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.formats", description=__doc__)
    parser.add_argument("--device", help="cpu or cuda:N (default: the current device)")
    parser.add_argument("--rows", default="", help="a regular expression")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--quick", action="store_true", help="three rounds, not five")
    arguments = parser.parse_args()
    device = str(td.get_device(arguments.device))
    rows = [row for row in ROWS if not row.is_chain and re.search(arguments.rows, row.name, re.I)]
    clock: Clock = HostClock() if device == "cpu" else GpuClock(device)
    td.set_num_threads(1)
    opencv.set_threads(1 if device == "cpu" else -1)

    lines = [{"row": row.name} for row in rows]
    for name in arguments.formats:
        frames = FORMATS[name]
        if device == "cpu":
            frames = frames._replace(batch=max(CPU_PIXELS // (frames.width * frames.height), 1))
        batch = Batch(frames, device)
        for line, row in zip(lines, rows, strict=True):
            fitted = adapted(row, frames)
            line[name] = cell(fitted, batch, clock, 3 if arguments.quick else 5) if fitted else ""
    rival = "OpenCV's, at one thread" if device == "cpu" else "that of a copy of as many bytes"
    text = table(lines)
    print(f"Microseconds on {td.get_device(device).name}, and the speed over {rival}.\n\n{text}")
    return int("WRONG" in text)


if __name__ == "__main__":
    sys.exit(main())
