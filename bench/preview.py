"""CPU time for the PreviewRenderer to make one 640x480 frame, on one thread."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import treadle as td
from treadle.examples.core.example_raycast import torus_knot
from treadle.render import PreviewRenderer

Drawing = Callable[[PreviewRenderer], None]


def points(count: int) -> Drawing:
    centres = np.random.default_rng(0).random((count, 3))
    return lambda renderer: renderer.render_points("it", centres, 0.4 / count ** (1 / 3), centres)


def triangles(count: int) -> Drawing:
    knot = torus_knot(rings=count // 100, sides=50)
    return lambda renderer: renderer.render_mesh("it", *knot)


def seconds(path: Path, draw: Drawing) -> float:
    renderer = PreviewRenderer(path)
    start = time.process_time()
    renderer.render_ground()
    draw(renderer)
    renderer.end_frame()
    if path.suffix == ".png":
        renderer.save()
    return time.process_time() - start


def main() -> None:
    td.config.quiet = True
    td.set_device("cpu")
    td.set_num_threads(1)
    print("| Seconds | PNG | A GIF's frame, before `save()` |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for scene in (points, triangles):
            for count in (1000, 100_000, 1_000_000):
                png, gif = (
                    statistics.median(seconds(Path(folder, name), scene(count)) for _ in range(3))
                    for name in ("a.png", "a.gif")
                )
                print(f"| {count:,} {scene.__name__} | {png:.2f} | {gif:.2f} |")


if __name__ == "__main__":
    main()
