"""The results as Markdown tables and as JSON."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .measure import COPY, ODD_WIDTH, RAGGED, SEPARATE, TREADLE, Result
from .tables import number, table

STATED = "CV-CUDA 0.15 (stated)"

NOTES = """\
Times are medians, in microseconds. "copy" moves as many bytes as the source and the result hold.
A peer's cell gives Treadle's speed-up in brackets. "odd width" and "ragged" give a pixel's cost
against aligned frames of one size. "diff" is Treadle's largest difference from OpenCV with IPP off.
Stated figures and targets are for an H100 80GB HBM3, and were not measured in this run."""


def peer_times(result: Result) -> dict[str, float]:
    own = (TREADLE, SEPARATE, ODD_WIDTH, RAGGED, COPY)
    times = {name: time for name, time in result.microseconds.items() if name not in own}
    if result.device != "cpu" and "CV-CUDA" not in times:
        times[STATED] = result.row.stated
    return times


def speedups(result: Result) -> dict[str, float]:
    if TREADLE not in result.microseconds:
        return {}
    return {name: time / result.microseconds[TREADLE] for name, time in peer_times(result).items()}


def grouped(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        title = result.device
        if result.threads:
            title += ", one frame" if result.batch == 1 else ", a batch"
            title += f", {result.threads} thread{'s' * (result.threads > 1)}"
        groups.setdefault(title, []).append(result)
    return groups


def cells(result: Result) -> dict[str, str]:
    row = {"row": result.row.name, "images": str(result.batch)}
    for name in (TREADLE, COPY, SEPARATE):
        if name in result.microseconds:
            row[name] = number(result.microseconds[name])
    if result.device != "cpu":
        row["target"] = number(result.row.target)
    for name, speedup in speedups(result).items():
        row[name] = f"{number(peer_times(result)[name])} ({speedup:.2f}x)"
    row |= {name: f"{cost:.2f}x" for name, cost in result.cost_per_pixel.items()}
    row["diff"] = f"{result.differences[TREADLE]:.2g}"
    return row | {name: f"WRONG by {result.differences[name]:.3g}" for name in result.wrong}


def summary(results: Sequence[Result]) -> list[str]:
    ratios: dict[str, list[float]] = {}
    for result in results:
        for name, speedup in speedups(result).items():
            if not result.row.is_chain:
                ratios.setdefault(name, []).append(speedup)
    return [
        f"- {len(values)} operator rows against {name}: "
        f"{statistics.geometric_mean(values):.2f}x (geometric mean), {min(values):.2f}x at worst."
        for name, values in ratios.items()
    ]


def markdown(
    setup: Mapping[str, str], results: Sequence[Result], overheads: Mapping[str, float]
) -> str:
    parts = ["# Benchmark", "\n".join(f"- {name}: {text}" for name, text in setup.items()), NOTES]
    for title, group in grouped(results).items():
        parts += [f"## {title}", table([cells(result) for result in group])]
        parts.append("\n".join(summary(group)))
    if overheads:
        rows = [{"cost": name, "microseconds": number(time)} for name, time in overheads.items()]
        parts += ["## Fixed costs", table(rows)]
    return "\n\n".join(filter(None, parts)) + "\n"


def record(result: Result) -> dict[str, Any]:
    measured = {**vars(result), "row": result.row.name}
    if result.device == "cpu":
        return measured
    return {**measured, "h100_stated_cvcuda": result.row.stated, "h100_target": result.row.target}
