import itertools

import numpy as np

import treadle as td


@td.kernel
def intersect(corners: td.array2d[td.vec3], out: td.array[int]):
    p = corners[td.tid()]
    out[td.tid()] = td.intersect_tri_tri(p[0], p[1], p[2], p[3], p[4], p[5])


def meet_by_brute_force(pairs):
    """Whether both triangles' weights can give one point. If they can, then some set of corners
    with independent columns can, so this tries each set by least squares."""
    columns = np.concatenate(
        [pairs, np.tile(np.repeat(np.eye(2), 3, axis=0), (len(pairs), 1, 1))], 2
    )
    columns[:, 3:, :3] *= -1
    target = np.array([0, 0, 0, 1, 1])
    meets = np.zeros(len(pairs), bool)
    for size in range(2, 6):
        for chosen in itertools.combinations(range(6), size):
            matrix = columns[:, chosen].transpose(0, 2, 1)
            weights = np.linalg.pinv(matrix, 1e-10) @ target
            error = abs(np.einsum("nij,nj->ni", matrix, weights) - target).max(axis=1)
            meets |= (error < 1e-9) & (weights > -1e-9).all(axis=1)
    return meets


def test_pairs_match_brute_force(device):
    """Small whole numbers make touching, coplanar and degenerate pairs common, and exact."""
    pairs = np.random.default_rng(0).integers(-2, 3, (900, 6, 3)).astype(float)
    pairs[300:, :, 2] = pairs[300:, :, 0]
    pairs[800:, :, 1] = 1
    pairs[::3, 1] = pairs[::3, 0]
    pairs[::4, 5] = pairs[::4, 4]
    pairs[::9, 2] = pairs[::9, 0]
    pairs[::8, 3] = pairs[::8, 4]
    out = td.zeros(len(pairs), dtype=int, device=device)
    td.launch(intersect, len(pairs), [td.array(pairs, td.vec3, device=device), out], device=device)
    np.testing.assert_array_equal(out.numpy(), meet_by_brute_force(pairs))
