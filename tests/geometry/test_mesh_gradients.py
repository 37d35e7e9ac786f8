"""Derivatives of the queries, and the styles that fill their last arguments."""

import numpy as np
import pytest
from meshes import closest_points, corners_of, cube, make_mesh, ray_distances, run, soup

import treadle as td


@td.kernel
def measure(
    mesh: td.uint64,
    starts: td.array[td.vec3],
    directions: td.array[td.vec3],
    out: td.array2d[td.vec3],
):
    i = td.tid()
    t, u, v, sign, face, normal = float(0), float(0), float(0), float(0), 0, td.vec3()
    if td.mesh_query_ray(mesh, starts[i], directions[i], 1e3, t, u, v, sign, normal, face):
        out[i, 0], out[i, 1] = td.vec3(t, u, v), normal
    closest = td.mesh_query_point_no_sign(mesh, starts[i], 1e3)
    out[i, 2] = td.mesh_eval_position(mesh, closest.face, closest.u, closest.v)


def measure_by_brute_force(points, starts, directions, faces):
    distances = ray_distances(points, faces, starts, directions)
    a, b, c = corners_of(points, faces[distances.argmin(axis=1)])
    tuv = np.linalg.solve(np.stack([directions, c - a, c - b], axis=-1), (c - starts)[..., None])
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    hits = np.isfinite(distances.min(axis=1))[:, None]
    closest = closest_points(points, faces, starts)[2]
    return np.stack([tuv[..., 0] * hits, normals * hits, closest], axis=1)


def gradients(mesh, starts, directions, weights):
    inputs = [
        td.array(x, td.vec3, device=mesh.device, requires_grad=True) for x in (starts, directions)
    ]
    out = td.zeros((len(starts), 3), dtype=td.vec3, device=mesh.device, requires_grad=True)
    mesh.points.requires_grad = True
    with td.Tape() as tape:
        td.launch(measure, len(starts), [mesh.id, *inputs, out], device=mesh.device)
    values = out.numpy().copy()
    tape.backward(grads={out: td.array(weights, dtype=td.vec3, device=mesh.device)})
    return values, [x.grad.numpy() for x in (mesh.points, *inputs)]


def test_gradients_match_finite_differences(device):
    rng = np.random.default_rng(0)
    points, faces = soup(12)
    targets = points[faces[rng.integers(12, size=100)]].mean(axis=1)
    starts = np.float32(targets + rng.normal(0, 0.1, targets.shape))
    directions = np.float32(targets - starts + rng.normal(0, 0.01, targets.shape))
    weights = rng.normal(size=(100, 3, 3))
    values, found = gradients(make_mesh(points, faces, device), starts, directions, weights)

    inputs = [np.float64(x) for x in (points, starts, directions)]
    np.testing.assert_allclose(values, measure_by_brute_force(*inputs, faces), atol=1e-4)
    for which, gradient in enumerate(found):
        for _ in range(4):
            change = rng.normal(size=gradient.shape)
            ahead, behind = (
                measure_by_brute_force(
                    *(x + step * change if i == which else x for i, x in enumerate(inputs)), faces
                )
                for step in (1e-7, -1e-7)
            )
            expected = (weights * (ahead - behind)).sum() / 2e-7
            terms = gradient * change
            assert terms.sum() == pytest.approx(expected, abs=1e-4 * np.linalg.norm(terms))


def test_degenerate_triangles_have_finite_gradients(device):
    mesh = make_mesh([[0, 0, 0], [2, 0, 0], [9, 9, 9]], [0, 1, 1, 2, 2, 2], device)
    starts = [[0.5, 1, 0], [9, 9, 8]]
    _, found = gradients(mesh, starts, [[0, -1, 0], [0, 0, 1]], np.ones((2, 3, 3)))
    assert found[1].tolist() == [[1, 0, 0], [0, 0, 0]]
    np.testing.assert_allclose(found[0], [[0, 0.25, 0.75], [0, 0.75, 0.25], [1, 1, 1]])


@td.kernel
def fill_arguments(mesh: td.uint64, points: td.array[td.vec3], out: td.array2d[float]):
    i = td.tid()
    for style in range(4):
        sign, face, u, v = float(7), 7, float(7), float(7)
        if style == 0:
            found = td.mesh_query_point(mesh, points[i], 1.0, sign, face, u, v)
        elif style == 1:
            found = td.mesh_query_point_sign_normal(mesh, points[i], 1.0, sign, face, u, v)
        elif style == 2:
            found = td.mesh_query_point_sign_winding_number(mesh, points[i], 1.0, sign, face, u, v)
        else:
            found = td.mesh_query_point_no_sign(mesh, points[i], 1.0, face, u, v)
        out[i, 5 * style], out[i, 5 * style + 1] = float(found), sign
        out[i, 5 * style + 2], out[i, 5 * style + 3], out[i, 5 * style + 4] = float(face), u, v


def test_the_old_styles_fill_their_arguments_only_on_success(device):
    mesh = make_mesh(*cube(), device, support_winding_number=True)
    points = np.float32([[0.125, 0.75, 0.25], [5, 5, 5]])
    inside, far = run(fill_arguments, device, mesh.id, points, width=20).reshape(2, 4, 5)
    assert inside.tolist() == [[1, sign, 1, 0.25, 0.25] for sign in (-1, -1, -1, 7)]
    assert far.tolist() == [[0, 7, 7, 7, 7]] * 4


@pytest.mark.parametrize("assigns", [False, True])
def test_each_step_is_differentiated_at_the_points_that_it_saw(device, assigns):
    points, faces = soup(12)
    shapes = [points, points[:, ::-1] * 2]
    rays = np.float32(np.random.default_rng(1).normal(size=(2, 50, 3)))
    weights = np.ones((50, 3, 3))
    expected = [gradients(make_mesh(x, faces, device), *rays, weights)[1][0] for x in shapes]

    mesh = make_mesh(points, faces, device)
    mesh.points.requires_grad = True
    sources = [td.array(x, td.vec3, device=device, requires_grad=True) for x in shapes]
    outs = [td.zeros((50, 3), td.vec3, device=device, requires_grad=True) for _ in shapes]
    inputs = [td.array(x, td.vec3, device=device, requires_grad=True) for x in rays]
    with td.Tape() as tape:
        for source, out in zip(sources, outs, strict=True):
            if assigns:
                mesh.points = source
            else:
                td.copy(mesh.points, source)
                mesh.refit()
            td.launch(measure, 50, [mesh.id, *inputs, out], device=device)
    tape.backward(grads={out: td.array(weights, td.vec3, device=device) for out in outs})
    np.testing.assert_allclose([x.grad.numpy() for x in sources], expected, rtol=1e-4, atol=1e-4)
