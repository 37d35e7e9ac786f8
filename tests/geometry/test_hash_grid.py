"""HashGrid against brute force, and the ids by which kernels find objects."""

import copy
import gc

import numpy as np
import pytest

import treadle as td


@td.kernel
def mark_candidates(
    grid: td.uint64, centres: td.array[td.vec3], reach: float, seen: td.array2d[int]
):
    i = td.tid()
    for j in td.hash_grid_query(grid, centres[i], reach):
        seen[i, j] += 1


@td.kernel
def list_points(grid: td.uint64, order: td.array[int]):
    i = td.tid()
    order[i] = td.hash_grid_point_id(grid, i)


@td.kernel
def density(grid: td.uint64, points: td.array[td.vec3], reach: float, out: td.array[float]):
    i = td.hash_grid_point_id(grid, td.tid())
    total = 0.0
    for j in td.hash_grid_query(grid, points[i], reach):
        gap = reach * reach - td.length_sq(points[i] - points[j])
        if gap <= 0.0:
            continue
        total += gap * gap
    out[i] = total * total


def cloud(count, scale=1.0, seed=0):
    return np.random.default_rng(seed).uniform(-scale, scale, (count, 3)).astype(np.float32)


def built(points, width, dims=(8, 8, 8), device=None):
    grid = td.HashGrid(*dims, device=device)
    grid.build(td.array(points, dtype=td.vec3, device=device), width)
    return grid


def candidates(grid, centres, reach, count):
    seen = td.zeros((len(centres), count), int, grid.device)
    centres = td.array(centres, dtype=td.vec3, device=grid.device)
    td.launch(mark_candidates, len(centres), [grid.id, centres, reach, seen])
    return seen.numpy()


def cells(points, width):
    return np.floor(points * np.float32(1 / width)).astype(np.int64)


def brute_density(points, reach):
    gaps = reach**2 - ((points[:, None] - points) ** 2).sum(-1)
    return (np.maximum(gaps, 0) ** 2).sum(1) ** 2


@pytest.mark.parametrize("dims", [(16, 16, 16), (5, 3, 7), (1, 1, 1), (2, 40, 1)])
@pytest.mark.parametrize("reach", [0.0, 0.1, 0.37, 50.0])
def test_candidates_are_the_points_of_the_cells_in_reach(device, dims, reach):
    points = cloud(500)
    centres = np.concatenate([points[:30], cloud(30, 3.0, seed=1)])
    seen = candidates(built(points, 0.2, dims, device), centres, reach, len(points))

    low, high = cells(centres - np.float32(reach), 0.2), cells(centres + np.float32(reach), 0.2)
    steps = (cells(points, 0.2) - low[:, None]) % dims
    np.testing.assert_array_equal(seen, (steps <= (high - low)[:, None]).all(-1))
    assert seen[np.linalg.norm(centres[:, None] - points, axis=-1) <= reach].all()


@pytest.mark.parametrize(
    ("count", "dims"), [(1, (4, 4, 4)), (3000, (9, 7, 3)), (40_000, (70, 64, 33))]
)
def test_point_ids_are_in_the_order_of_cells_and_then_indices(device, count, dims):
    points = cloud(count)
    grid = built(points, 0.03, dims, device)
    order = td.empty(count, int, device)
    td.launch(list_points, count, [grid.id, order])
    np.testing.assert_array_equal(order.numpy(), np.lexsort((cells(points, 0.03) % dims).T))


def test_a_grid_may_be_empty_and_built_again_at_any_size(device):
    grid = td.HashGrid(8, 8, 8, device)
    assert not candidates(grid, cloud(3), 9.0, 1).any()
    for count in (40, 0, 300, 7):
        grid.build(td.array(cloud(2 * count), dtype=td.vec3, device=device)[::2], 0.3)
        assert (candidates(grid, cloud(3), 9.0, 300).sum(0) == 3 * (np.arange(300) < count)).all()
    with pytest.raises(IndexError, match="hash_grid_point_id"):  # noqa: PT012
        td.launch(list_points, 8, [grid.id, td.empty(8, int, device)])
        td.synchronize_device(device)


def test_wild_coordinates_harm_no_other_point(device):
    points = cloud(20)
    points[:4, 0] = np.nan, np.inf, -np.inf, 3e38
    grid = built(points, 0.25, device=device)
    assert candidates(grid, points, 0.0, 20).diagonal().all()
    assert candidates(grid, points[4:], np.inf, 20).all()
    assert not candidates(grid, points[4:], -1.0, 20).any()


@td.func
def count_rest(query: td.hash_grid_query_t):
    count = 0
    index = 0
    while td.hash_grid_query_next(query, index):
        count += 1
    return count


@td.kernel
def nested(grids: td.array[td.uint64], out: td.array2d[int]):
    i = td.tid()
    query = td.hash_grid_query(grids[i], td.vec3(), 9.0)
    for _ in query:
        out[i, 0] += count_rest(td.hash_grid_query(grids[1 - i], td.vec3(), 9.0))
        if out[i, 0] >= 10:
            break
    out[i, 1] = count_rest(query)
    if i > 5:
        unset = td.hash_grid_query(grids[0], td.vec3(), 9.0)
    out[i, 2] = count_rest(unset)


def test_queries_nest_resume_and_take_ids_from_arrays(device):
    grids = [built(cloud(count), 0.5, device=device) for count in (9, 4)]
    out = td.zeros((2, 3), int, device)
    td.launch(nested, 2, [td.array([each.id for each in grids], td.uint64, device=device), out])
    assert out.numpy().tolist() == [[12, 6, 0], [18, 2, 0]]


def test_gradient_through_neighbours_survives_a_rebuild(device):
    start = cloud(60)
    points = td.array(start, dtype=td.vec3, device=device, requires_grad=True)
    out = td.zeros(60, device=device, requires_grad=True)
    grid = built(start, 0.6, device=device)
    with td.Tape() as tape:
        td.launch(density, 60, [grid.id, points, 0.6, out])
    grid.build(td.array(cloud(5), dtype=td.vec3, device=device), 0.1)
    del grid
    tape.backward(grads={out: td.ones(60, device=device)})

    nudges = 1e-6 * np.eye(180).reshape(180, 60, 3)
    slopes = [
        (brute_density(start + h, 0.6) - brute_density(start - h, 0.6)).sum() / 2e-6 for h in nudges
    ]
    np.testing.assert_allclose(points.grad.numpy().ravel(), slopes, rtol=1e-4, atol=1e-6)


def test_a_graph_builds_again_and_keeps_its_grid(device):
    points = td.zeros(50, td.vec3, device)
    out = td.zeros(50, device=device)
    grid = td.HashGrid(8, 8, 8, device)
    with td.ScopedCapture(device) as capture:
        grid.build(points, 0.5)
        td.launch(density, 50, [grid.id, points, 0.5, out])
    grid.build(td.array(cloud(900), dtype=td.vec3, device=device), 0.01)
    del grid
    for seed in range(2):
        points.assign(cloud(50, seed=seed))
        td.capture_launch(capture.graph)
        np.testing.assert_allclose(out.numpy(), brute_density(cloud(50, seed=seed), 0.5), rtol=1e-5)


def test_a_stale_or_invented_id_is_an_error_with_its_line(device):
    stale = built(cloud(5), 0.5, device=device).id
    gc.collect()
    heir = built(cloud(5), 0.5, device=device)
    order = td.full(5, -7, int, device)
    for bad in (stale, 0, 12345, heir.id + 1, 2**64 - 1):
        with pytest.raises(ValueError, match=r"(?s)no Mesh, Bvh or HashGrid.*point_id"):  # noqa: PT012
            td.launch(list_points, 5, [bad, order])
            order.numpy()
    assert (order.numpy() == -7).all()


def test_bad_arguments_are_named(device):
    grid = built(cloud(5), 0.5, device=device)
    points = td.zeros(3, td.vec3, device)
    for dims in [(0, 4, 4), (4, -1, 4), (2048, 1024, 1024)]:
        with pytest.raises(ValueError, match="dimension"):
            td.HashGrid(*dims)
    for radius in (0, -1.0, np.nan, np.inf, 1e-45):
        with pytest.raises(ValueError, match="radius"):
            grid.build(points, radius)
    with pytest.raises(TypeError, match="vec3"):
        grid.build(td.zeros(3, td.vec3d, device), 1.0)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(grid)
    assert candidates(grid, cloud(1), 9.0, 5).all()


def test_points_must_be_on_the_grids_device(gpu):
    with pytest.raises(ValueError, match="points are on cpu, but the grid is on cuda"):
        td.HashGrid(4, 4, 4, gpu).build(td.zeros(3, td.vec3, "cpu"), 1.0)
