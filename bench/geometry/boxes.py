"""A Bvh over small boxes that are scattered through a cube."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import numpy as np

from ..timing import Call
from .library import launched, wp

CHECKED = 10

wp.set_module_options({"enable_backward": False})


@wp.kernel
def count_overlaps(
    bvh: wp.uint64, lows: wp.array[wp.vec3], highs: wp.array[wp.vec3], out: wp.array[int]
) -> None:
    i = wp.tid()
    query = wp.bvh_query_aabb(bvh, lows[i], highs[i])
    box, total = wp.int32(0), wp.int32(0)
    while wp.bvh_query_next(query, box):
        total += 1
    out[i] = total


@wp.kernel
def count_pierced(
    bvh: wp.uint64, starts: wp.array[wp.vec3], directions: wp.array[wp.vec3], out: wp.array[int]
) -> None:
    i = wp.tid()
    query = wp.bvh_query_ray(bvh, starts[i], directions[i])
    box, total = wp.int32(0), wp.int32(0)
    while wp.bvh_query_next(query, box):
        total += 1
    out[i] = total


def cases(is_gpu: bool) -> Iterator[tuple[str, Call]]:
    size, count = (1_000_000, 1_000_000) if is_gpu else (100_000, 40_000)
    rng = np.random.default_rng(0)
    lowers = rng.random((size, 3), np.float32)
    uppers = lowers + rng.random((size, 3), np.float32) / size ** (1 / 3)
    arrays = [wp.array(x, dtype=wp.vec3) for x in (lowers, uppers)]
    bvh = wp.Bvh(*arrays)
    yield f"Bvh of {size:,} boxes: build", lambda: wp.Bvh(*arrays)
    yield "Bvh: refit", bvh.refit

    out = wp.zeros(count, dtype=int)
    call = launched(count_overlaps, count, bvh.id, *arrays, out)
    overlaps = (lowers <= uppers[:CHECKED, None]) & (uppers >= lowers[:CHECKED, None])
    np.testing.assert_array_equal(out.numpy()[:CHECKED], overlaps.all(axis=2).sum(axis=1))
    yield f"{count:,} boxes against the Bvh", call

    count //= 10
    starts, directions = (
        rng.random((count, 3), np.float32),
        rng.standard_normal((count, 3), np.float32),
    )
    rays = [wp.array(x, dtype=wp.vec3) for x in (starts, directions)]
    call = launched(count_pierced, count, bvh.id, *rays, out)
    ends = (np.array([lowers, uppers])[:, None] - starts[:CHECKED, None]) / directions[
        :CHECKED, None
    ]
    pierced = ends.min(axis=0).max(axis=2, initial=0) <= ends.max(axis=0).min(axis=2)
    np.testing.assert_array_equal(out.numpy()[:CHECKED], pierced.sum(axis=1))
    yield f"{count:,} rays through the Bvh", call
