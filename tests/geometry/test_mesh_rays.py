import numpy as np
import pytest
from meshes import (
    SHAPES,
    corners_of,
    cube,
    dot,
    grid_faces,
    make_mesh,
    position,
    ray_distances,
    run,
    torus,
)

import treadle as td


@td.func
def store(hit: td.MeshQueryRay, row: td.array[float]):
    row[0], row[1], row[2] = float(hit.result), hit.t, float(hit.face)
    row[3], row[4], row[5] = hit.u, hit.v, hit.sign
    for k in range(3):
        row[6 + k] = hit.normal[k]


@td.kernel
def cast_rays(
    mesh: td.uint64,
    starts: td.array[td.vec3],
    directions: td.array[td.vec3],
    max_t: float,
    out: td.array2d[float],
):
    i = td.tid()
    store(td.mesh_query_ray(mesh, starts[i], directions[i], max_t), out[i])


def cast(mesh, starts, directions, max_t=np.inf):
    starts, directions = np.broadcast_arrays(np.float32(starts), np.float32(directions))
    return run(cast_rays, mesh.device, mesh.id, starts.copy(), directions.copy(), max_t, width=9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("max_t", [np.inf, 0.9])
def test_first_hits_match_brute_force(device, shape, max_t):
    points, faces = SHAPES[shape]()
    rng = np.random.default_rng(1)
    starts = np.float32(rng.uniform(-1.5, 1.5, (200, 3)))
    targets = rng.normal(0, 0.1, (200, 3))
    if len(points):
        targets += np.nan_to_num(points[rng.integers(len(points), size=200)]).clip(-2, 2)
    directions = np.float32(targets - starts)
    found = cast(make_mesh(points, faces, device), starts, directions, max_t)
    expected = ray_distances(points, faces, starts, directions).min(axis=1, initial=np.inf)

    hits = expected < max_t
    np.testing.assert_array_equal(found[:, 0], hits)
    assert not found[~hits].any()
    _, t, face, u, v, sign = found[hits, :6].T
    np.testing.assert_allclose(t, expected[hits], rtol=1e-4, atol=1e-6)
    reached = starts[hits] + t[:, None] * directions[hits]
    np.testing.assert_allclose(position(points, faces, face, u, v), reached, rtol=1e-5, atol=1e-5)
    a, b, c = corners_of(points, faces[face.astype(int)])
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.testing.assert_allclose(found[hits, 6:], normals, atol=1e-6)
    np.testing.assert_array_equal(sign, -np.sign(dot(normals, directions[hits])))


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
def test_no_ray_leaves_through_a_corner_or_an_edge(device, scale):
    points, faces = torus(40, 20)
    points = np.float32(points * scale)
    a, b, _ = corners_of(points, faces)
    shares = np.random.default_rng(2).uniform(0, 1, (8, len(a), 1))
    targets = np.concatenate([points, *(a + (b - a) * shares)])
    starts = targets * [1, 1, 0]
    starts *= scale / np.linalg.norm(starts, axis=1, keepdims=True)
    found = cast(make_mesh(points, faces, device), starts, targets - starts)
    np.testing.assert_allclose(found[:, 1], 1, rtol=1e-5)
    assert (found[:, 5] == -1).all()


def test_no_ray_slips_between_large_flat_triangles(device):
    x, y = np.mgrid[-8:9, -8:9] * 1000.0
    mesh = make_mesh(np.stack([x, y, 0 * x], -1), grid_faces(17, 17, wraps=False), device)
    rng = np.random.default_rng(3)
    targets = rng.uniform(-1, 1, (5000, 3)) * [0, 1, 0]
    directions = rng.uniform(-1, 1, (5000, 3))
    assert cast(mesh, targets - directions, directions)[:, 0].all()


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("way", [1.0, -1.0])
def test_rays_along_the_faces_of_boxes(device, axis, way):
    across = np.mgrid[0:3, 0:3].reshape(2, -1).T / 2
    starts = np.roll(np.c_[np.full(9, 0.5 - 2.5 * way), across], axis, axis=1)
    found = cast(make_mesh(*cube(), device), starts, way * np.eye(3)[axis])
    np.testing.assert_array_equal(found[:, [0, 1, 5]], np.tile([1, 2, 1], (9, 1)))


def test_limits_and_ties(device):
    mesh = make_mesh([[0, 0, 0], [2, 0, 0], [0, 2, 0]], [0, 1, 2] * 50, device)
    start, down = [[0.5, 0.25, 1]], [0, 0, -2]
    assert cast(mesh, start, down).tolist() == [[1, 0.5, 0, 0.625, 0.25, 1, 0, 0, 1]]
    assert cast(mesh, [[0.5, 0.25, 0]], down)[0, :2].tolist() == [1, 0]
    for max_t in (0.5, 0.0, -1.0, np.nan):
        assert not cast(mesh, start, down, max_t).any()
    assert not cast(mesh, start, [[0, 0, 0], [0, 0, np.nan], [0, 0, -np.inf], [0, 0, 1]]).any()
    assert not cast(mesh, [[np.nan, 0.25, 1], [0.5, 0.25, np.inf]], down).any()
