"""A finely divided torus, whose exact shape gives the answers."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..timing import Call
from .library import launched, wp

TUBE = 0.4  # its radius; that of the ring is 1
TOLERANCE = 2e-4  # more than the triangles stray from the torus
FAR = 1e6

wp.set_module_options({"enable_backward": False})


@wp.kernel
def closest(mesh: wp.uint64, points: wp.array[wp.vec3], out: wp.array[float]) -> None:
    i = wp.tid()
    found = wp.mesh_query_point_no_sign(mesh, points[i], FAR)
    out[i] = wp.length(wp.mesh_eval_position(mesh, found.face, found.u, found.v) - points[i])


def signed_distance(query: Any) -> Any:
    @wp.kernel
    def signed(mesh: wp.uint64, points: wp.array[wp.vec3], out: wp.array[float]) -> None:
        i = wp.tid()
        found = query(mesh, points[i])
        offset = wp.mesh_eval_position(mesh, found.face, found.u, found.v) - points[i]
        out[i] = found.sign * wp.length(offset)

    return signed


@wp.func
def by_rays(mesh: wp.uint64, point: wp.vec3):  # type: ignore[no-untyped-def]
    return wp.mesh_query_point(mesh, point, FAR)


@wp.func
def by_normals(mesh: wp.uint64, point: wp.vec3):  # type: ignore[no-untyped-def]
    return wp.mesh_query_point_sign_normal(mesh, point, FAR)


@wp.func
def by_winding(mesh: wp.uint64, point: wp.vec3):  # type: ignore[no-untyped-def]
    return wp.mesh_query_point_sign_winding_number(mesh, point, FAR)


SIGNED = {
    "sign": signed_distance(by_rays),
    "sign by normals": signed_distance(by_normals),
    "sign by winding number": signed_distance(by_winding),
}


@wp.kernel
def cast(
    mesh: wp.uint64, starts: wp.array[wp.vec3], directions: wp.array[wp.vec3], out: wp.array[float]
) -> None:
    i = wp.tid()
    out[i] = wp.mesh_query_ray(mesh, starts[i], directions[i], FAR).t


@wp.kernel
def count_faces(
    mesh: wp.uint64, points: wp.array[wp.vec3], reach: float, out: wp.array[float]
) -> None:
    i = wp.tid()
    total = float(0)
    for _face in wp.mesh_query_aabb(mesh, points[i] - wp.vec3(reach), points[i] + wp.vec3(reach)):
        total += 1.0
    out[i] = total


def torus(rings: int, sides: int) -> tuple[NDArray[Any], NDArray[Any]]:
    i, j = np.mgrid[:rings, :sides]
    around, across = 2 * np.pi * i / rings, 2 * np.pi * j / sides
    out = 1 + TUBE * np.cos(across)
    points = np.stack([out * np.cos(around), out * np.sin(around), TUBE * np.sin(across)], -1)
    a, b, c, d = (
        (i + di) % rings * sides + (j + dj) % sides for di, dj in [(0, 0), (1, 0), (1, 1), (0, 1)]
    )
    return points.reshape(-1, 3).astype(np.float32), np.stack([a, b, c, a, c, d], -1).ravel()


def distance(points: NDArray[Any]) -> Any:
    return np.hypot(np.hypot(points[:, 0], points[:, 1]) - 1, points[:, 2]) - TUBE


def vectors(values: NDArray[Any]) -> Any:
    return wp.array(values.astype(np.float32), dtype=wp.vec3)


def check(found: NDArray[Any], expected: NDArray[Any]) -> None:
    np.testing.assert_allclose(found, expected, atol=2 * TOLERANCE)


def check_rays(found: NDArray[Any], starts: NDArray[Any], directions: NDArray[Any]) -> None:
    """Marches a sample of the rays by the exact distance. A few graze the surface."""
    step = len(found) // 1000
    found, starts, directions = found[::step], starts[::step], directions[::step]
    t, side = np.zeros(len(found)), np.sign(distance(starts))
    for _ in range(300):
        t = np.minimum(t + side * distance(starts + t[:, None] * directions), 100)
    assert np.mean(abs(found - np.where(t < 100, t, 0)) < 0.01) > 0.99


def rays(count: int, rng: np.random.Generator) -> Iterator[tuple[str, Any, Any]]:
    y, x = np.mgrid[-1 : 1 : 1j * count**0.5, -1 : 1 : 1j * count**0.5].reshape(2, -1)
    eye = np.array([0.0, -3.0, 2.5])
    yield "camera", np.tile(eye, (count, 1)), np.stack([1.5 * x, 1.5 * y, 0 * x], -1) - eye
    yield "random", rng.uniform(-1, 1, (count, 3)) * [1.5, 1.5, 0.5], rng.normal(size=(count, 3))


def cases(is_gpu: bool) -> Iterator[tuple[str, Call]]:
    rings, sides, count = (1000, 500, 1_000_000) if is_gpu else (500, 200, 40_000)
    points, indices = torus(rings, sides)
    arrays = vectors(points), wp.array(indices, dtype=int)
    mesh = wp.Mesh(*arrays)
    yield f"mesh of {len(indices) // 3:,} triangles: build", lambda: wp.Mesh(*arrays)
    yield "mesh: refit", mesh.refit

    rng = np.random.default_rng(0)
    out = wp.zeros(count, dtype=float)
    near = points[rng.integers(len(points), size=count)] + rng.normal(0, 0.01, (count, 3))
    anywhere = rng.uniform(-1, 1, (count // 10, 3)) * [1.5, 1.5, 0.5]
    winding_mesh = wp.Mesh(*arrays, support_winding_number=True)
    for place, queries in [("near the surface", near), ("anywhere", anywhere)]:
        size, given = len(queries), vectors(queries)
        title = f"{size:,} closest points {place}"
        call = launched(closest, size, mesh.id, given, out)
        check(out.numpy()[:size], abs(distance(queries)))
        yield title, call
        for method, kernel in SIGNED.items():
            used = winding_mesh if "winding" in method else mesh
            call = launched(kernel, size, used.id, given, out)
            check(out.numpy()[:size], distance(queries))
            yield f"{title}, {method}", call

    for kind, starts, directions in rays(count, rng):
        units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        call = launched(cast, count, mesh.id, vectors(starts), vectors(units), out)
        check_rays(out.numpy(), starts, units)
        yield f"{count:,} {kind} rays", call

    reach, centres = np.float32(10 / rings), near.astype(np.float32)
    call = launched(count_faces, count, mesh.id, vectors(centres), float(reach), out)
    corners = points[indices.reshape(-1, 3).T]
    lows, highs = corners.min(axis=0), corners.max(axis=0)
    for centre, found in zip(centres[:10], out.numpy(), strict=False):
        assert found == ((lows <= centre + reach) & (highs >= centre - reach)).all(axis=1).sum()
    yield f"{count:,} boxes against the mesh", call
