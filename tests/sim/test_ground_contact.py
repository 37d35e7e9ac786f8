"""Free bodies, in flight and on the ground, against closed forms."""

import math

import numpy as np
import pytest
from rigid import DT, FORMS, G, finalize, pose, run, values
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from treadle import sim

pytestmark = pytest.mark.parametrize("form", FORMS)

BOX = {"hx": 0.2, "hy": 0.1, "hz": 0.15}
ROUND = {"radius": 0.1, "half_height": 0.3}
SIZES = {"sphere": {"radius": 0.1}, "box": BOX, "capsule": ROUND, "cylinder": ROUND}


def add_solid(builder, kind, origin, velocity=(0,) * 6, **options):
    body = builder.add_body(origin)
    getattr(builder, f"add_shape_{kind}")(body, **(SIZES[kind] | options))
    builder.body_qd[body] = velocity
    return body


def test_solids_rest_where_their_springs_bear_their_weight(device, form):
    builder = sim.ModelBuilder()
    # The kind, its axis, the height at which it touches, and the points that do.
    cases = [
        ("sphere", {}, 0.1, 1),
        ("box", {}, 0.1, 4),
        ("capsule", {"up_axis": 0}, 0.1, 2),
        ("cylinder", {"up_axis": 2}, 0.1, 2),
        ("cylinder", {"up_axis": 1}, 0.3, 4),
    ]
    for kind, axis, height, _ in cases:
        add_solid(builder, kind, pose((1, height + 0.2, 2)), ke=2e4, kd=1e3, **axis)
    model = finalize(builder, device, form)
    state = run(model, 1500)
    heights, points = np.array([case[2:] for case in cases]).T
    sunk = heights - values(state.body_q)[:, 1]
    np.testing.assert_allclose(sunk, values(model.body_mass) * G / (2e4 * points), rtol=2e-3)
    assert np.abs(values(state.body_qd)).max() < 1e-4


def test_a_tumbling_box_comes_to_rest_however_stiff_or_light(device, form):
    builder = sim.ModelBuilder()
    for ke, kd, density in [(1e4, 1e3, 1e3), (1e8, 1e5, 1e3), (1e5, 1e3, 0.5), (1e7, 0, 10)]:
        origin = pose((0, 0.6, 0), (1, 2, 3), 0.7)
        add_solid(builder, "box", origin, (3, -1, 2, 1, 0, 0), ke=ke, kd=kd, density=density)
    state = run(finalize(builder, device, form), 3000)
    heights = values(state.body_q)[:, 1]
    assert np.abs(heights[:, None] - [*BOX.values()]).min(axis=1).max() < 7e-3
    assert np.abs(values(state.body_qd)).max() < 2e-3


def test_a_box_slides_as_far_as_its_friction_allows(device, form):
    builder = sim.ModelBuilder()
    frictions = np.array([0.2, 0.5, 0.9])
    for mu in frictions:
        add_solid(builder, "box", pose((0, 0.1, 0)), (0, 0, 0, 2.4, 0, 1.8), mu=mu, ke=1e6, kd=1e4)
    add_solid(builder, "box", pose((0, 0.1, 0)), (0, 0, 0, 2.4, 0, 1.8), kf=0.0)
    positions = values(run(finalize(builder, device, form), 1200).body_q)[:, [0, 2]]
    distances = [*(3.0**2 / (2 * frictions * G)), 3.0 * 1200 * DT]
    np.testing.assert_allclose(positions, np.outer(distances, [0.8, 0.6]), rtol=1e-2)


def test_a_box_sticks_below_the_friction_angle_and_slides_above_it(device, form):
    builder = sim.ModelBuilder()
    slope = math.radians(20)
    for share in (1.1, 3.0, 0.5):
        add_solid(builder, "box", pose((0, 0.1, 0)), mu=share * math.tan(slope))
    model = finalize(builder, device, form)
    state = run(model, 300)
    model.gravity = (G * math.sin(slope), -G * math.cos(slope), 0)
    speeds = values(run(model, 1200, state=state).body_qd)[:, 3]
    assert np.abs(values(state.body_q)[:2, 0]).max() < 5e-4
    assert speeds[2] == pytest.approx(0.5 * G * math.sin(slope) * 1200 * DT, rel=1e-2)


def test_round_solids_slide_until_they_roll(device, form):
    builder = sim.ModelBuilder()
    for kind, axis in [("sphere", {}), ("cylinder", {"up_axis": 2})]:
        add_solid(builder, kind, pose((0, 0.1, 0)), (0, 0, 0, 3, 0, 0), **axis)
    velocities = values(run(finalize(builder, device, form), 600).body_qd)
    speeds = 3 * np.array([5 / 7, 2 / 3])
    np.testing.assert_allclose(velocities[:, 3], speeds, rtol=1e-3)
    np.testing.assert_allclose(velocities[:, 2], -speeds / 0.1, rtol=1e-3)


def test_an_impact_takes_mu_times_its_impulse_from_the_sliding(device, form):
    builder = sim.ModelBuilder(gravity=0.0)
    for density in (1.0, 1000.0):
        falling = (0, 0, 0, 5, -1, 0)
        add_solid(builder, "box", pose((0, 0.11, 0)), falling, ke=1e6, kd=1e4, density=density)
    velocities = values(run(finalize(builder, device, form), 60).body_qd)
    np.testing.assert_allclose(5 - velocities[:, 3], 0.5 * (velocities[:, 4] + 1), rtol=3e-2)


def test_the_ground_never_pulls(device, form):
    random = np.random.default_rng(0)
    builder = sim.ModelBuilder()
    for kind in [*SIZES] * 100:
        origin = pose((0, random.uniform(0.09, 0.2), 0), random.normal(size=3), random.normal() / 9)
        add_solid(builder, kind, origin, random.normal(size=6), ke=10 ** random.uniform(3, 7))
    model = finalize(builder, device, form)
    state, masses = model.state(), values(model.body_mass)
    forces = random.normal(size=(400, 6)) * masses[:, None] * [30, 30, 30, 300, 300, 1000]
    state.body_f.assign(forces.astype(np.float32))
    rising = values(state.body_qd)[:, 4]
    pushes = (values(run(model, 1, state=state).body_qd)[:, 4] - rising) / DT + G
    pushes -= forces[:, 4] / masses
    assert pushes.min() > -2e-3
    assert 100 < (pushes > 1).sum() < 350


def test_only_colliding_shapes_touch_a_ground_that_is_there(device, form):
    builder = sim.ModelBuilder(up_vector=(0, 0, 1))
    add_solid(builder, "sphere", pose((0, 0, 0.1)))
    add_solid(builder, "sphere", pose((0, 0, 0.1)), has_ground_collision=False)
    model = finalize(builder, device, form)
    np.testing.assert_allclose(values(run(model, 600).body_qd)[:, 5], [0, -G], atol=1e-3)
    model.ground = False
    np.testing.assert_allclose(values(run(model, 600).body_qd)[:, 5], [-G, -G], atol=1e-3)


def test_a_spinning_body_follows_eulers_equations_and_keeps_its_energy(device, form):
    builder = sim.ModelBuilder(gravity=0.0)
    spins = np.array([[1.0, 2.0, 6.0], [3.0, 4.0, 120.0]])
    for spin in spins:
        add_solid(builder, "box", pose((0, 5, 0)), (*spin, 0, 0, 0))
    model = finalize(builder, device, form)
    moments = np.diag(values(model.body_inertia)[0])

    def body_spins(state):
        turns = Rotation.from_quat(values(state.body_q)[:, 3:])
        return turns.inv().apply(values(state.body_qd)[:, :3])

    state = run(model, 600)
    exact = solve_ivp(lambda _, w: np.cross(moments * w, w) / moments, (0, 1), spins[0], rtol=1e-9)
    np.testing.assert_allclose(body_spins(state)[0], exact.y[:, -1], atol=1e-3)
    for _ in range(10):
        energies = body_spins(run(model, 1200, state=state)) ** 2 @ moments
        np.testing.assert_allclose(energies, spins**2 @ moments, rtol=5e-3)
