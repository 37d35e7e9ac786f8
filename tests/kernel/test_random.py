"""Random numbers: Warp's sequences, and the distributions."""

import functools

import numpy as np
import pytest
from batches import Batch
from scipy import stats

import treadle as td

COUNT = 40_000
UNLIKELY = 1e-4
SHAPES = {
    "unit_ring": "point", "unit_disk": "point", "unit_square": "point", "triangle": "point",
    "unit_sphere": "place", "unit_sphere_surface": "place", "unit_hemisphere": "place",
    "unit_hemisphere_surface": "place", "unit_cube": "place",
}  # fmt: skip


def pcg(state):
    mixed = (state * 747796405 + 2891336453) % 2**32
    word = ((mixed >> ((mixed >> 28) + 4)) ^ mixed) * 277803737 % 2**32
    return (word >> 22) ^ word


def test_rand_init_in_python():
    assert td.rand_init(42) == 1223963391
    assert td.rand_init(42, 7) == 3115480925
    assert td.rand_init(-3, -9) == pcg((pcg(-9) - 3) % 2**32)
    assert type(td.rand_init(42)) is td.uint32


def test_python_is_told_that_it_cannot_draw():
    with pytest.raises(TypeError, match=r"randf changes its argument `state`.*in a kernel"):
        td.randf(td.rand_init(42))


@td.kernel
def sequences(whole: td.array[td.int64], real: td.array[float]):
    state = td.rand_init(42)
    whole[0] = td.int64(state)
    whole[1] = td.int64(td.randi(state))
    whole[2] = td.int64(td.randi(state, -5, 100))
    whole[3] = td.int64(td.randu(state))
    whole[4] = td.int64(td.randu(state, td.uint32(5), td.uint32(100)))
    whole[5] = td.int64(td.randi(state))
    whole[6] = td.int64(td.randi(state, -2_000_000_000, 2_000_000_000))
    state = td.rand_init(42)
    real[0] = td.randn(state)
    real[1] = td.randn(state)
    real[2] = td.randf(state, -2.0, 3.0)
    state = td.rand_init(42)
    real[3] = td.randf(state)
    real[4] = td.randf(state)
    state = td.rand_init(42, 7)
    real[5] = td.randf(state)


def test_sequences_are_warps(device):
    whole, real = td.zeros(7, td.int64, device), td.zeros(6, float, device)
    td.launch(sequences, 1, [whole, real], device=device)
    assert whole.numpy().tolist() == [
        1223963391, -1509658557, 15, 2892551605, 28, -2064189689, -1788746725,
    ]  # fmt: skip
    expected = [0.8478933, 0.541874, 0.596967, 0.6485052, 0.9323613, 0.4942783]
    np.testing.assert_allclose(real.numpy(), expected, rtol=2e-6)


@functools.cache
def draws(device):
    """Each function's first draw from the seeds 0, 1, 2, ..., and the state that it leaves."""
    calls = {f"sample_{shape}(state)": result for shape, result in SHAPES.items()}
    calls |= {"randf(state)": "real", "randn(state)": "real", "randi(state, -3, 4)": "whole"}
    cases = {
        call: f"state = rand_init(seed); {result} = {call}; {result}, state"
        for call, result in calls.items()
    }
    variables = {
        "seed": td.int32, "state": td.uint32, "point": td.vec2, "place": td.vec3,
        "real": td.float32, "whole": td.int32,
    }  # fmt: skip
    values = {name: np.zeros((COUNT, *np.shape(kind()))) for name, kind in variables.items()}
    batch = Batch(cases.values(), variables, td.float64)
    results = batch.results(values | {"seed": np.arange(COUNT)}, device)
    return {call.removesuffix("(state)"): results[case] for call, case in cases.items()}


def assert_uniform(*coordinates):
    """Together they are uniform in the unit cube."""
    points = np.transpose(coordinates)
    counts, _ = np.histogramdd(points, bins=8, range=[(0, 1)] * len(coordinates))
    assert counts.sum() == len(points)
    assert stats.chisquare(counts.ravel()).pvalue > UNLIKELY
    np.testing.assert_allclose(points.mean(axis=0), 1 / 2, atol=0.006)
    np.testing.assert_allclose(points.var(axis=0), 1 / 12, atol=0.002)


def turns(points):
    return np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi) + 0.5


def test_numbers_have_their_distributions(device):
    found = draws(device)
    assert_uniform(found["randf"][0])
    assert_uniform(stats.norm.cdf(found["randn"][0]))
    values, counts = np.unique(found["randi(state, -3, 4)"][0], return_counts=True)
    assert values.tolist() == list(range(-3, 4))
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_points_are_uniform_in_their_shapes(device):
    points = {shape: draws(device)[f"sample_{shape}"][0] for shape in SHAPES}
    radii = {shape: np.linalg.norm(each, axis=1) for shape, each in points.items()}
    assert_uniform(*(points["unit_square"].T + 0.5))
    assert_uniform(*(points["unit_cube"].T + 0.5))
    assert_uniform(turns(points["unit_ring"]))
    assert_uniform(turns(points["unit_disk"]), radii["unit_disk"] ** 2)
    u, v = points["triangle"].T
    assert_uniform((u + v) ** 2, u / (u + v))
    for shape, lowest in [("unit_sphere", -1), ("unit_hemisphere", 0)]:
        inside, surface = points[shape], points[f"{shape}_surface"]
        height = (inside[:, 2] / radii[shape] - lowest) / (1 - lowest)
        assert_uniform(turns(inside), height, radii[shape] ** 3)
        assert_uniform(turns(surface), (surface[:, 2] - lowest) / (1 - lowest))
    for shape in ["unit_ring", "unit_sphere_surface", "unit_hemisphere_surface"]:
        np.testing.assert_allclose(radii[shape], 1, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "point", "draw_count"),
    [
        ("unit_ring", [0.3657904, 0.9306973], 1),
        ("unit_disk", [-0.4363454, 0.0014348], 2),
        ("unit_square", [-0.3096007, -0.0005233], 2),
        ("triangle", [0.5636523, 0.2179455], 2),
        ("unit_sphere", [-0.6439572, 0.0021175, 0.5078005], 3),
        ("unit_sphere_surface", [-0.7852281, 0.002582, 0.6192013], 2),
        ("unit_hemisphere", [-0.4813744, 0.0015829, 0.663945], 3),
        ("unit_hemisphere_surface", [-0.5869779, 0.0019301, 0.8096007], 2),
        ("unit_cube", [-0.3096007, -0.0005233, 0.0515485], 3),
    ],
)
def test_points_are_warps(device, shape, point, draw_count):
    points, states = draws(device)[f"sample_{shape}"]
    np.testing.assert_allclose(points[0], point, atol=1e-6)
    assert states[0] == functools.reduce(lambda state, _: pcg(state), range(draw_count), pcg(0))


@td.kernel
def counts(lam: float, cdf: td.array[float], events: td.array[td.uint32], picks: td.array[int]):
    i = td.tid()
    state = td.rand_init(i)
    events[i] = td.poisson(state, lam)
    state = td.rand_init(i)
    picks[i] = td.sample_cdf(state, cdf)


def draw_counts(device, lam, cdf=(1.0,)):
    events, picks = td.zeros(COUNT, td.uint32, device), td.zeros(COUNT, int, device)
    cdf = td.array(cdf, dtype=float, device=device)
    td.launch(counts, COUNT, [lam, cdf, events, picks], device=device)
    return events.numpy(), picks.numpy()


@pytest.mark.parametrize("lam", [0.1, 3, 9.9, 10, 30, 1e4, 1e8])
def test_poisson_has_its_distribution(device, lam):
    events = draw_counts(device, lam)[0].astype(np.float64)
    # Spreading each count over its step of the distribution function makes them uniform.
    spread = np.random.default_rng(2).uniform(size=COUNT)
    assert_uniform(stats.poisson.cdf(events, lam) - spread * stats.poisson.pmf(events, lam))
    assert events.var() == pytest.approx(lam, rel=0.05)


@pytest.mark.parametrize(
    ("lam", "first"),
    [(3, [3, 2, 4, 1]), (30, [24, 39, 30, 36]), (0, [0] * 4), (-1, [0] * 4), (np.nan, [0] * 4)],
)
def test_poisson_gives_known_counts(device, lam, first):
    assert draw_counts(device, lam)[0][:4].tolist() == first


def test_sample_cdf_inverts_the_distribution(device):
    cdf = np.float32([0.1, 0.3, 0.3, 0.6, 1])
    expected = np.searchsorted(cdf, draws(device)["randf"][0])
    np.testing.assert_array_equal(draw_counts(device, 0, cdf)[1], expected)


@td.struct
class Walker:
    state: td.uint32


@td.kernel
def draw_from_places(states: td.array[td.uint32], found: td.array[float]):
    walker = Walker()
    walker.state = states[0]
    for i in range(2):
        found[i] = td.randf(walker.state)
        found[2 + i] = td.randf(states[0], 0, 1)


def test_a_state_in_a_struct_or_an_array_is_updated(device):
    states, found = td.full(1, td.rand_init(42), td.uint32, device), td.zeros(4, float, device)
    td.launch(draw_from_places, 1, [states, found], device=device)
    np.testing.assert_allclose(found.numpy(), [0.6485052, 0.9323613] * 2, rtol=1e-6)
    assert states.numpy()[0] == pcg(pcg(pcg(42)))
