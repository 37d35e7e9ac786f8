"""Perlin noise: Warp's values, its periods, and the divergence of curl noise."""

import numpy as np
import pytest
from batches import Batch

import treadle as td

STATE = "uint32(999)"
# What Warp 1.20 gives at the points of check_values.
WARPS = {
    f"noise({STATE}, p.x)": [-0.080136, -0.085307],
    f"noise({STATE}, p[0:2])": [-0.514399, -0.221827],
    f"noise({STATE}, p[0:3])": [-0.055426, 0.137113],
    f"noise({STATE}, p)": [-0.358789, -0.345002],
    f"pnoise({STATE}, p.x, 3)": [-0.154102],
    f"pnoise({STATE}, p[0:2], 3, 4)": [-0.386604],
    f"pnoise({STATE}, p[0:3], 3, 4, 5)": [-0.113103],
    f"pnoise({STATE}, p, 3, 4, 5, 2)": [0.034467],
    f"curlnoise({STATE}, p[0:2])": [[-0.16427, -0.549905], [0.12857, 0.727273]],
    f"curlnoise({STATE}, p[0:2], uint32(3), 1.7, 0.6)": [[0.505205, -0.350436]],
    f"curlnoise({STATE}, p[0:3], 3, 1.7, 0.6)": [[-0.733654, -0.44531, -0.527104]],
    f"curlnoise({STATE}, p)": [[-0.658249, 0.210586, -0.0332], [0.009143, -0.290462, 0.630321]],
}
BATCH = Batch(WARPS, {"p": td.vec4}, td.float32)


def results_at(points, device, name):
    results = BATCH.results({"p": points}, device)
    return {case: found for case, found in results.items() if case.startswith(name)}


def check_values(device):
    points = np.array([[2.3, 1.6, 4.2, 7.9], [-1.3, -6.6, 3.2, -0.9]])
    for case, found in BATCH.results({"p": points}, device).items():
        np.testing.assert_allclose(found[: len(WARPS[case])], WARPS[case], atol=1e-5, err_msg=case)


def test_values_in_python():
    check_values("host")


def test_values_in_kernels(device):
    check_values(device)


def test_noise_is_centred_bounded_and_zero_on_the_lattice(device):
    points = np.random.default_rng(3).uniform(-500, 500, (20_000, 4))
    for found in results_at(points, device, "noise").values():
        assert abs(found.mean()) < 0.01 < 0.1 < found.std() < np.abs(found).max() <= 1
    for found in results_at(np.floor(points), device, "noise").values():
        assert not found.any()


def test_pnoise_repeats_on_both_sides_of_zero(device):
    rng = np.random.default_rng(4)
    points = rng.integers(0, 320, (200, 4)) / 64
    moved = points + rng.integers(-3, 4, (200, 4)) * [3, 4, 5, 2]
    expected = results_at(points, device, "pnoise")
    for case, found in results_at(moved, device, "pnoise").items():
        np.testing.assert_array_equal(found, expected[case], err_msg=case)


@pytest.mark.parametrize("kind", [td.vec2d, td.vec3d, td.vec4d])
def test_curl_noise_has_no_divergence(kind):
    point, state = np.array([0.3, -1.6, 5.2, 0.9])[: len(kind())], td.rand_init(5)
    rates = [
        (td.curlnoise(state, kind(point + step), 2) - td.curlnoise(state, kind(point - step), 2))[k]
        / 2e-6
        for k, step in enumerate(np.eye(len(point))[:3] * 1e-6)
    ]
    assert abs(sum(rates)) < 1e-7 < 0.1 < max(np.abs(rates))
