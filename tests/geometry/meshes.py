"""Meshes, and brute-force answers about them in float64."""

import numpy as np

import treadle as td


def make_mesh(points, faces, device, **options):
    return td.Mesh(
        td.array(np.reshape(points, (-1, 3)), dtype=td.vec3, device=device),
        td.array(np.ravel(faces).astype(np.int32), dtype=td.int32, device=device),
        **options,
    )


def run(kernel, device, *inputs, width):
    """Each thread takes a row of the NumPy inputs, and fills a row of `width` floats."""
    count = next(len(x) for x in inputs if isinstance(x, np.ndarray))
    arguments = [
        td.array(x, dtype=td.vec3, device=device) if isinstance(x, np.ndarray) else x
        for x in inputs
    ]
    out = td.zeros((count, width), dtype=float, device=device)
    td.launch(kernel, count, [*arguments, out], device=device)
    return out.numpy().astype(np.float64)


def grid_faces(rows, columns, wraps):
    i, j = np.mgrid[: rows - (not wraps), : columns - (not wraps)]
    a, b, c, d = (
        (i + di) % rows * columns + (j + dj) % columns
        for di, dj in [(0, 0), (1, 0), (1, 1), (0, 1)]
    )
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def torus(rings=24, sides=12, roughness=0.0):
    """Closed, and facing outwards. Roughness gives it sharp peaks, pits and saddles."""
    a, b = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (rings, sides)), indexing="ij")
    radius = 0.4 * (1 + roughness * np.random.default_rng(0).uniform(-1, 1, a.shape))
    out = 1 + radius * np.cos(b)
    points = np.stack([out * np.cos(a), out * np.sin(a), radius * np.sin(b)], axis=-1)
    return points.reshape(-1, 3).astype(np.float32), grid_faces(rings, sides, wraps=True)


def cube():
    points = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], np.float32)
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def soup(count, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1, 1, (count, 1, 3)) + rng.normal(0, 0.15, (count, 3, 3))
    return points.reshape(-1, 3).astype(np.float32), np.arange(3 * count).reshape(-1, 3)


def degenerate():
    """Points, segments, collinear corners and slivers, among ordinary triangles."""
    points, faces = soup(100)
    corners = points.reshape(-1, 3, 3)
    corners[:20, 1:] = corners[:20, :1]
    corners[20:50, 2] = 0.3 * corners[20:50, 0] + 0.7 * corners[20:50, 1]
    corners[40:50, 2] += 1e-6
    faces[50:60, 1] = faces[50:60, 0]
    faces[60:70, 2] = faces[60:70, 1]
    return points, faces


def not_finite():
    points, faces = soup(100)
    points[::7, 0], points[5::31, 1], points[3::41, 2] = np.nan, np.inf, -np.inf
    return points, faces


def duplicates():
    points, faces = soup(2)
    return points, np.tile(faces, (300, 1))


def exponential():
    points, faces = soup(1)
    scales = np.float32(1.1) ** np.arange(-600, 100, dtype=np.float32)
    return (points * scales[:, None, None]).reshape(-1, 3), faces + 3 * np.arange(700)[:, None]


SHAPES = {
    "empty": lambda: soup(0),
    "one": lambda: soup(1),
    "two": lambda: soup(2),
    "nine": lambda: soup(9),
    "soup": lambda: soup(700),
    "torus": torus,
    "degenerate": degenerate,
    "not finite": not_finite,
    "duplicates": duplicates,
    "exponential": exponential,
}


def dot(a, b):
    return np.einsum("...k,...k", a, b)


def corners_of(points, faces):
    """Three arrays with a row for each face; NaN for a face that is not finite."""
    corners = points.astype(np.float64)[faces]
    corners[~np.isfinite(corners).all(axis=(1, 2))] = np.nan
    return corners.transpose(1, 0, 2)


def position(points, faces, face, u, v):
    a, b, c = corners_of(points, faces[face.astype(int)])
    return a * u[:, None] + b * v[:, None] + c * (1 - u - v)[:, None]


@np.errstate(all="ignore")
def closest_points(points, faces, queries):
    """For each query: the distance, the face and the point."""
    a, b, c = corners_of(points, faces)
    p = queries.astype(np.float64)[:, None]
    normal = np.cross(b - a, c - a)
    candidates = [p - normal * (dot(p - a, normal) / dot(normal, normal))[..., None]]
    for start, end in [(a, b), (b, c), (c, a)]:
        edge = end - start
        candidates[0][~(dot(np.cross(normal, edge), p - start) > 0)] = np.nan
        t = np.nan_to_num(dot(p - start, edge) / dot(edge, edge)).clip(0, 1)
        candidates.append(start + t[..., None] * edge)
    found = np.concatenate([*candidates, np.full_like(p, np.inf)], axis=1)
    distances = np.nan_to_num(np.sqrt(dot(found - p, found - p)), nan=np.inf, posinf=np.inf)
    best = np.arange(len(p)), distances.argmin(axis=1)
    return distances[best], best[1] % max(len(faces), 1), found[best]


@np.errstate(all="ignore")
def ray_distances(points, faces, starts, directions):
    """A row for each ray and a column for each face; infinite for a miss."""
    a, b, c = corners_of(points, faces)
    start, direction = (x.astype(np.float64)[:, None] for x in (starts, directions))
    normal = np.cross(b - a, c - a)
    t = dot(a - start, normal) / dot(direction, normal)
    hit = start + t[..., None] * direction
    is_hit = t >= 0
    for first, second in [(a, b), (b, c), (c, a)]:
        is_hit &= dot(np.cross(normal, second - first), hit - first) >= 0
    return np.where(is_hit, t, np.inf)


def winding_numbers(points, faces, queries):
    a, b, c = corners_of(points, faces)[:, None] - queries[:, None]
    la, lb, lc = (np.sqrt(dot(x, x)) for x in (a, b, c))
    rest = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
    return np.arctan2(dot(a, np.cross(b, c)), rest).sum(axis=1) / (2 * np.pi)
