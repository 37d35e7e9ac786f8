import numpy as np
import pytest
from meshes import run

import treadle as td


@td.kernel
def mark_boxes(
    bvh: td.uint64,
    is_ray: bool,
    first: td.array[td.vec3],
    second: td.array[td.vec3],
    out: td.array2d[float],
):
    i = td.tid()
    query = td.bvh_query_aabb(bvh, first[i], second[i])
    if is_ray:
        query = td.bvh_query_ray(bvh, first[i], second[i])
    for box in query:
        out[i, box] += 1.0


@td.func
def count_within(query: td.BvhQuery, max_dist: float):
    count, box = 0, -1
    while td.bvh_query_next(query, box, max_dist):
        count += 1
    return count, box


@td.kernel
def count_near(bvh: td.uint64, starts: td.array[td.vec3], max_dist: float, out: td.array2d[float]):
    i = td.tid()
    count, last = count_within(td.bvh_query_ray(bvh, starts[i], td.vec3(2.0, 0.0, 0.0)), max_dist)
    out[i, 0], out[i, 1] = float(count), float(last)
    out[i, 2] = float(count_within(td.BvhQuery(), max_dist)[0])


def random_boxes(count, seed=0, size=0.3):
    rng = np.random.default_rng(seed)
    lowers = rng.uniform(-1, 1, (count, 3))
    return np.float32(lowers), np.float32(lowers + rng.uniform(0, size, (count, 3)))


def odd_boxes():
    lowers, uppers = random_boxes(200)
    lowers[::9, 0], uppers[1::9, 1] = np.nan, np.nan
    lowers[2::9, 1], uppers[3::9], lowers[3] = -np.inf, np.inf, -np.inf
    uppers[4::9, 2] = lowers[4::9, 2] - 0.1
    return lowers, uppers


def exponential_boxes():
    lowers = np.float32(1.07 ** np.arange(-1200, 1200))[:, None] * np.eye(3, dtype="f")[:, None]
    return lowers.reshape(-1, 3), lowers.reshape(-1, 3) * np.float32(1.01)


BOXES = {str(count): lambda n=count: random_boxes(n) for count in (0, 1, 2, 3, 8, 9, 65, 1000)} | {
    "odd": odd_boxes,
    "equal": lambda: [np.tile(x, (500, 1)) for x in random_boxes(2)],
    "exponential": exponential_boxes,
}


def make_bvh(lowers, uppers, device):
    return td.Bvh(*(td.array(x, dtype=td.vec3, device=device) for x in (lowers, uppers)))


def marks(bvh, is_ray, first, second):
    first, second = np.float32(first), np.float32(second)
    return run(mark_boxes, bvh.device, bvh.id, is_ray, first, second, width=len(bvh.lowers))


def check(bvh, lowers, uppers, queries=50):
    is_valid = (lowers <= uppers).all(axis=1)
    low, high = random_boxes(queries, seed=1, size=1.0)
    low[0], high[0] = -np.inf, np.inf
    overlaps = ((lowers <= high[:, None]) & (uppers >= low[:, None])).all(axis=2)
    np.testing.assert_array_equal(marks(bvh, False, low, high), overlaps & is_valid)

    starts, directions = low[1:], np.float32(np.random.default_rng(2).normal(size=low[1:].shape))
    ends = (np.float64([lowers, uppers])[:, None] - starts[:, None]) / directions[:, None]
    is_met = ends.min(axis=0).max(axis=2, initial=0) <= ends.max(axis=0).min(axis=2)
    np.testing.assert_array_equal(marks(bvh, True, starts, directions), is_met & is_valid)


@pytest.mark.parametrize("name", BOXES)
def test_each_box_is_found_once(device, name):
    lowers, uppers = BOXES[name]()
    check(make_bvh(lowers, uppers, device), lowers, uppers)


def test_a_tree_large_enough_for_all_threads(device):
    lowers, uppers = random_boxes(40_000)
    check(make_bvh(lowers, uppers, device), lowers, uppers, queries=8)


@pytest.mark.parametrize("update", ["refit", "rebuild"])
@pytest.mark.parametrize("is_captured", [False, True])
def test_updates_follow_the_arrays(device, update, is_captured):
    bvh = make_bvh(*odd_boxes(), device)
    if is_captured:
        with td.ScopedCapture(device) as capture:
            getattr(bvh, update)()
    for seed in (3, 4):
        bvh.rebuild()
        lowers, uppers = random_boxes(200, seed)
        bvh.lowers.assign(lowers)
        bvh.uppers.assign(uppers)
        if is_captured:
            td.capture_launch(capture.graph)
        else:
            getattr(bvh, update)()
        check(bvh, lowers, uppers)


def test_touching_counts(device):
    bvh = make_bvh([[0, 0, 0]], [[1, 1, 1]], device)
    starts = [[-1, y, z] for y in (0, 1) for z in (0, 1)]
    for zero in (0.0, -0.0):
        assert marks(bvh, True, starts, [[1, zero, zero]] * 4).all()
    assert marks(bvh, True, [[0.5] * 3, [2] * 3], [[0, 0, 0]] * 2).tolist() == [[1], [0]]
    assert not marks(bvh, True, [[np.nan] * 3, [-1, 1.001, 0]], [[1, 0, 0]] * 2).any()
    lows, highs = [[1] * 3, [np.nan] * 3, [0.6] * 3], [[2] * 3, [2] * 3, [0.4] * 3]
    assert marks(bvh, False, lows, highs).tolist() == [[1], [0], [0]]


@pytest.mark.parametrize(("max_dist", "count"), [(10.1, 21), (0.0, 1), (-1.0, 0), (np.inf, 100)])
def test_max_dist_drops_far_boxes(device, max_dist, count):
    lowers = np.arange(100)[:, None] * [1, 0, 0]
    bvh = make_bvh(lowers, lowers + 0.5, device)
    found = run(count_near, device, bvh.id, np.full((1, 3), 0.25, "f"), max_dist, width=3)
    assert found.tolist() == [[count, count - 1, 0]]


def test_bad_arguments(device):
    three, four = (td.zeros(n, dtype=td.vec3, device=device) for n in (3, 4))
    with pytest.raises(ValueError, match="lowers has 3 entries, but uppers has 4"):
        td.Bvh(three, four)
    with pytest.raises(TypeError, match="uppers must be a one-dimensional array of vec3"):
        td.Bvh(three, td.zeros(3, dtype=td.vec3d, device=device))
