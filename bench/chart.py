"""A dot plot of the results, with a panel for each device and setting."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from .measure import COPY, SEPARATE, TREADLE, Result
from .report import STATED, grouped, peer_times

# Colour and marker. Treadle comes last, to be drawn on top.
STYLES = {
    COPY: ("#777777", "|"),
    "torchvision": ("#cc79a7", "^"),
    "OpenCV": ("#e69f00", "s"),
    "CV-CUDA": ("#009e73", "D"),
    STATED: ("#009e73", "x"),
    SEPARATE: ("#56b4e9", "o"),
    TREADLE: ("#0050a0", "o"),
}


def draw(results: Sequence[Result], title: str, path: Path) -> None:
    groups = grouped(results)
    height = 1 + sum(1 + 0.25 * len(group) for group in groups.values())
    figure = Figure(figsize=(10, height), layout="constrained")
    legend = {}
    panels = figure.subplots(len(groups), squeeze=False)[:, 0]
    for axes, (heading, group) in zip(panels, groups.items(), strict=True):
        times = [result.microseconds | peer_times(result) for result in group]
        for name, (colour, marker) in STYLES.items():
            if places := [place for place, row in enumerate(times) if name in row]:
                values = [times[place][name] for place in places]
                legend[name] = axes.scatter(values, places, color=colour, marker=marker, zorder=2)
        axes.set_yticks(range(len(group)), [result.row.name for result in group])
        axes.set(title=heading, xscale="log", ylim=(len(group) - 0.5, -0.5))
        axes.grid(color="#e5e5e5")
    panels[-1].set_xlabel("microseconds (further left is faster)")
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=3)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)
