import numpy as np
import pytest
from meshes import (
    SHAPES,
    closest_points,
    corners_of,
    cube,
    grid_faces,
    make_mesh,
    position,
    run,
    torus,
    winding_numbers,
)

import treadle as td


@td.kernel
def query_points(
    mesh: td.uint64, points: td.array[td.vec3], max_dist: float, out: td.array2d[float]
):
    i = td.tid()
    found = td.mesh_query_point(mesh, points[i], max_dist)
    out[i, 0], out[i, 1] = float(found.result), float(found.face)
    out[i, 2], out[i, 3], out[i, 4] = found.u, found.v, found.sign
    out[i, 5] = td.mesh_query_point_sign_normal(mesh, points[i], max_dist).sign
    out[i, 6] = td.mesh_query_point_sign_winding_number(mesh, points[i], max_dist).sign


def query(mesh, points, max_dist=np.inf):
    return run(query_points, mesh.device, mesh.id, np.float32(points), max_dist, width=7)


def signs(points, faces, queries, device):
    """A row for each method: crossings, normals and the winding number."""
    return query(make_mesh(points, faces, device, support_winding_number=True), queries)[:, 4:].T


def check_closed(points, faces, queries, device):
    queries = np.float32(queries)
    queries = queries[closest_points(points, faces, queries)[0] > 1e-5]
    expected = np.where(winding_numbers(points, faces, queries) > 0.5, -1, 1)
    assert set(expected) == {-1, 1}
    np.testing.assert_array_equal(signs(points, faces, queries, device), [expected] * 3)


@pytest.mark.parametrize("shape", SHAPES)
def test_closest_points_match_brute_force(device, shape):
    points, faces = SHAPES[shape]()
    queries = np.float32(np.random.default_rng(1).uniform(-1.3, 1.3, (150, 3)))
    mesh = make_mesh(points, faces, device, support_winding_number=True)
    distances, _, _ = closest_points(points, faces, queries)
    for max_dist in (np.inf, 0.25):
        found = query(mesh, queries, max_dist)
        hits = distances < max_dist
        np.testing.assert_array_equal(found[:, 0], hits)
        assert not found[~hits].any()
        _, face, u, v = found[hits, :4].T
        assert (np.array([u, v, 1 + 1e-7 - u - v]) >= 0).all()
        reached = np.linalg.norm(position(points, faces, face, u, v) - queries[hits], axis=1)
        np.testing.assert_allclose(reached, distances[hits], atol=1e-6)
        assert (abs(found[hits, 4:]) == 1).all()


def near_corners_and_edges(points, faces, count):
    rng = np.random.default_rng(2)
    a, b, _ = corners_of(points, faces[rng.integers(len(faces), size=count)])
    along = rng.choice([0, 1e-4, 1e-3, 0.5, 1], (count, 1))
    return a + (b - a) * along + rng.normal(size=(count, 3)) * 10 ** rng.uniform(-4, 0, (count, 1))


@pytest.mark.parametrize("shares_vertices", [True, False])
def test_signs_near_peaks_pits_and_saddles(device, shares_vertices):
    points, faces = torus(16, 8, roughness=0.8)
    if not shares_vertices:
        points, faces = points[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
    check_closed(points, faces, near_corners_and_edges(points, faces, 1200), device)


def test_normals_are_summed_across_small_cracks(device):
    points, faces = torus(16, 8, roughness=0.8)
    queries = np.float32(near_corners_and_edges(points, faces, 1200))
    queries = queries[closest_points(points, faces, queries)[0] > 1e-2]
    cracked = points[faces] + np.random.default_rng(3).normal(0, 3e-6, (*faces.shape, 3))
    found = signs(cracked, np.arange(faces.size), queries, device)[1]
    np.testing.assert_array_equal(found < 0, winding_numbers(points, faces, queries) > 0.5)


def test_signs_of_a_needle_with_degenerate_faces(device):
    points = np.float32([[0, 0, 0], [0.1, 0, 0], [0, 0.02, 0], [0, 0, 4], [0, 0, 2]])
    # Point 4 divides an edge on one side only, and a triangle with no area closes the gap.
    faces = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 4], [2, 4, 3], [0, 3, 4], [1, 1, 3]])
    check_closed(points, faces, near_corners_and_edges(points, faces, 4000), device)


def test_a_plate_thinner_than_epsilon_with_slivers_round_it(device):
    points, faces = cube()
    turn = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
    points = np.float32(points * [1, 1, 5e-4] @ turn)
    queries = np.float32(near_corners_and_edges(points, faces, 4000))
    check_closed(points, faces, queries, device)
    _, face, u, v = query(make_mesh(points, faces, device), queries)[:, :4].T
    reached = np.linalg.norm(position(points, faces, face, u, v) - queries, axis=1)
    np.testing.assert_allclose(reached, closest_points(points, faces, queries)[0], atol=1e-6)


def test_signs_where_rays_meet_edges_and_corners_exactly(device):
    queries = np.mgrid[-4:9, -4:9, -4:9].reshape(3, -1).T / 4
    check_closed(*cube(), queries, device)
    octahedron = np.float32([*np.eye(3), *-np.eye(3)])
    faces = [
        [x, y, z][:: 1 if (x + y + z) % 2 else -1] for x in (0, 3) for y in (1, 4) for z in (2, 5)
    ]
    check_closed(octahedron, np.array(faces), queries, device)


def test_overlapping_solids_are_one(device):
    points, faces = cube()
    both = np.concatenate([points, points + 0.5]), np.concatenate([faces, faces + 8])
    found = signs(*both, [[0.6, 0.7, 0.8], [0.45, 0.7, 0.8], [1.2, 0.2, 0.2]], device)
    assert found[[0, 2]].tolist() == [[-1, -1, 1]] * 2


def test_open_surfaces(device):
    x, y = np.mgrid[-4:5, -4:5]
    sheet = np.stack([x, y, 0 * x], axis=-1), grid_faces(9, 9, wraps=False)
    assert signs(*sheet, [[0, 0, 1], [0, 0, -1]], device).tolist() == [[1, 1], [1, -1], [1, 1]]
    points, faces = cube()
    found = signs(points, faces[:-2], [[0.5, 0.5, 0.2], [0.5, 0.5, -1]], device)
    assert found.tolist() == [[-1, 1]] * 3


def test_without_support_the_winding_number_counts_crossings(device):
    found = query(make_mesh(*cube(), device), [[0.5, 0.5, 0.2], [0.5, 0.5, -1]])
    assert found[:, 6].tolist() == [-1, 1]


def test_limits_and_ties(device):
    mesh = make_mesh([[0, 0, 0], [2, 0, 0], [0, 2, 0]], [0, 1, 2] * 50, device)
    assert query(mesh, [[0.5, 0.25, 1]])[0, :4].tolist() == [1, 0, 0.625, 0.25]
    for max_dist in (1.0, 0.0, -2.0, np.nan):
        assert not query(mesh, [[0.5, 0.25, 1]], max_dist).any()
    assert not query(mesh, [[np.nan, 0, 0], [0, -np.inf, 0]]).any()
