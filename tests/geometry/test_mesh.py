"""The Mesh object, reading it in kernels, and boxes against its triangles."""

import numpy as np
import pytest
from meshes import SHAPES, corners_of, cube, make_mesh, run, soup, torus

import treadle as td


@td.kernel
def mark_faces(
    mesh: td.uint64, lows: td.array[td.vec3], highs: td.array[td.vec3], out: td.array2d[float]
):
    i = td.tid()
    for face in td.mesh_query_aabb(mesh, lows[i], highs[i]):
        out[i, face] += 1.0
    query: td.MeshQueryAABB = td.mesh_query_aabb(mesh, lows[i], highs[i])
    index = 0
    while td.mesh_query_aabb_next(query, index):
        out[i, index] += 10.0


@td.kernel
def read_faces(id: td.uint64, out: td.array2d[td.vec3]):
    face = td.tid()
    mesh = td.mesh_get(id)
    corner = 3 * face + 1
    out[face, 0] = td.mesh_eval_position(id, face, 0.5, 0.125)
    out[face, 1] = td.mesh_eval_velocity(id, face, 0.5, 0.125)
    out[face, 2] = td.mesh_eval_face_normal(id, face)
    out[face, 3] = td.mesh_get_point(id, corner)
    out[face, 4] = td.mesh_get_velocity(id, corner)
    out[face, 5] = mesh.points[mesh.indices[corner]] * float(td.mesh_get_index(id, corner))


def check_boxes(mesh, points, faces, count=40):
    rng = np.random.default_rng(1)
    lows = np.float32(rng.uniform(-1.5, 1, (count, 3)))
    highs = np.float32(lows + rng.uniform(0, 1.5, (count, 3)))
    lows[0], highs[0] = -np.inf, np.inf
    if len(points):
        lows[1] = highs[1] = points[-1]
    corners = corners_of(points, faces)
    meets = (corners.min(axis=0) <= highs[:, None]) & (corners.max(axis=0) >= lows[:, None])
    found = run(mark_faces, mesh.device, mesh.id, lows, highs, width=len(faces))
    np.testing.assert_array_equal(found, 11 * meets.all(axis=2))


def check_faces(mesh, points, faces, velocities):
    out = td.zeros((len(faces), 6), dtype=td.vec3, device=mesh.device)
    td.launch(read_faces, len(faces), [mesh.id, out], device=mesh.device)
    a, b, c = corners_of(points, faces)
    normals = np.cross(b - a, c - a)
    expected = [
        [0.5, 0.125, 0.375] @ points[faces],
        [0.5, 0.125, 0.375] @ velocities[faces],
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        b,
        velocities[faces[:, 1]],
        b * faces[:, 1:2],
    ]
    np.testing.assert_allclose(out.numpy(), np.stack(expected, axis=1), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_faces_in_boxes_match_brute_force(device, shape):
    points, faces = SHAPES[shape]()
    check_boxes(make_mesh(points, faces, device), points, faces)


def test_a_mesh_large_enough_for_all_threads(device):
    points, faces = torus(150, 100)
    check_boxes(make_mesh(points, faces, device), points, faces, count=8)


def test_strided_arrays(device):
    points, faces = torus()
    wide = td.array(np.repeat(points[::-1], 2, axis=0), dtype=td.vec3, device=device)
    indices = td.array(np.repeat(faces.ravel(), 3), dtype=td.int32, device=device)
    mesh = td.Mesh(wide[::-2], indices[::3], wide[::2])
    check_boxes(mesh, points, faces)
    check_faces(mesh, points, faces, points[::-1])


def test_assigning_points_and_velocities(device):
    (old, faces), (points, _), (velocities, _) = (soup(100, seed) for seed in range(3))
    mesh = make_mesh(old, faces, device)
    assert mesh.velocities is None
    check_faces(mesh, old, faces, 0 * old)
    mesh.points = given = td.array(points, dtype=td.vec3, device=device)
    mesh.velocities = td.array(velocities, dtype=td.vec3, device=device)
    assert mesh.points is given
    with pytest.raises(ValueError, match="points has 5 entries, but there are 300 points"):
        mesh.points = given[:5]
    check_boxes(mesh, points, faces)
    check_faces(mesh, points, faces, velocities)


@pytest.mark.parametrize("is_captured", [False, True])
def test_refit_follows_the_points(device, is_captured):
    mesh = make_mesh(*SHAPES["not finite"](), device)
    if is_captured:
        with td.ScopedCapture(device) as capture:
            mesh.refit()
    for seed in (1, 2):
        points, faces = soup(100, seed)
        mesh.points.assign(points)
        if is_captured:
            td.capture_launch(capture.graph)
        else:
            mesh.refit()
        check_boxes(mesh, points, faces)


def test_refit_leaves_out_a_face_whose_index_has_gone_bad(device):
    points, faces = soup(100)
    mesh = make_mesh(points, faces, device)
    mesh.indices[4:5].fill_(2**31 - 1)
    mesh.refit()
    points[4] = np.nan
    check_boxes(mesh, points, faces)
    with pytest.raises(IndexError, match="2147483647"):
        check_faces(mesh, points, faces, points)


@pytest.mark.parametrize(
    ("indices", "message"),
    [
        ([0, 1, 2, 3, 8, 9], r"indices\[4\] is 8, but there are 8 points"),
        ([0, 1, -1], r"indices\[2\] is -1"),
        ([0, 1, 2, 3], "three entries for each triangle, got 4"),
    ],
)
def test_bad_indices(device, indices, message):
    with pytest.raises(ValueError, match=message):
        make_mesh(cube()[0], indices, device)


def test_bad_arrays(device):
    mesh = make_mesh(*cube(), device)
    with pytest.raises(TypeError, match="points must be a one-dimensional array of vec3"):
        td.Mesh(td.zeros(24, dtype=float, device=device), mesh.indices)
    for indices in (
        mesh.indices.reshape((-1, 3)),
        td.zeros(3, dtype=td.int64, device=device),
        None,
    ):
        with pytest.raises(TypeError, match="indices must be a one-dimensional array of int32"):
            td.Mesh(mesh.points, indices)
    with pytest.raises(ValueError, match="velocities has 2 entries, but there are 8 points"):
        td.Mesh(mesh.points, mesh.indices, mesh.points[:2])
    with td.ScopedCapture(device), pytest.raises(ValueError, match="making a Mesh"):
        td.Mesh(mesh.points, mesh.indices)


def test_mixed_devices(gpu):
    mesh = make_mesh(*cube(), gpu)
    with pytest.raises(ValueError, match="indices is on cpu, but the other arrays are on cuda:0"):
        td.Mesh(mesh.points, mesh.indices.to("cpu"))


def test_marching_cubes_says_that_it_is_missing():
    with pytest.raises(AttributeError, match="not implemented"):
        td.MarchingCubes(8, 8, 8)
