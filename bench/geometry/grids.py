"""A HashGrid over points that are scattered through a cube, at three densities."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..timing import Call
from .library import launched, wp

CHECKED = 10
POINTS_PER_CELL = (0.5, 2, 8)

wp.set_module_options({"enable_backward": False})


@wp.kernel
def density(grid: wp.uint64, points: wp.array[wp.vec3], reach: float, out: wp.array[float]) -> None:
    i = wp.hash_grid_point_id(grid, wp.tid())
    centre = points[i]
    total = float(0)
    for j in wp.hash_grid_query(grid, centre, reach):
        gap = reach * reach - wp.length_sq(centre - points[j])
        if gap > 0.0:
            total += gap * gap
    out[i] = total


def cases(is_gpu: bool) -> Iterator[tuple[str, Call]]:
    count = 1_000_000 if is_gpu else 100_000
    cloud = np.random.default_rng(0).random((count, 3), np.float32)
    squares = ((cloud[:CHECKED, None] - cloud) ** 2).sum(axis=2)
    points, out = wp.array(cloud, dtype=wp.vec3), wp.zeros(count, dtype=float)
    grid = wp.HashGrid(128, 128, 128)
    for crowding in POINTS_PER_CELL:
        reach = (crowding / count) ** (1 / 3)
        build = partial(grid.build, points, reach)
        build()
        if crowding == POINTS_PER_CELL[0]:
            yield f"HashGrid of {count:,} points: build", build
        call = launched(density, count, grid.id, points, reach, out)
        expected = (np.maximum(reach**2 - squares, 0) ** 2).sum(axis=1)
        np.testing.assert_allclose(out.numpy()[:CHECKED], expected, rtol=1e-4)
        yield f"each point's neighbours, {crowding} points a cell", call
