"""Particles against closed forms, and in contact."""

import itertools

import numpy as np
import pytest
from particle_scenes import TILTED, UPRIGHT, ZERO, G, floating, forces, read, rotation, run

import treadle as td
from treadle import sim
from treadle.sim._particles import step_particles


def test_free_fall_with_an_external_force_and_a_pin(device):
    builder = sim.ModelBuilder(up_vector=(0, 0, 1))
    builder.add_particle((0, 0, 50), (1, 2, 3), 2.0)
    builder.add_particle((5, 0, 50), (1, 2, 3), 0.0)
    model = builder.finalize(device)
    state = model.state()
    state.particle_f.fill_(td.vec3(4, 0, 0))
    run(model, 100, 0.01, state)
    # Positions follow the new velocities, which adds half a step to the time of acceleration.
    expected = np.add((0, 0, 50), (1, 2, 3)) + 0.5 * np.array([2, 0, -G]) * 1.01
    np.testing.assert_allclose(read(state.particle_q), [expected, (5, 0, 50)], atol=1e-4)
    np.testing.assert_allclose(read(state.particle_qd), [(3, 2, 3 - G), ZERO], atol=1e-4)
    np.testing.assert_array_equal(read(state.particle_f), [(4, 0, 0)] * 2)


def test_drag_gives_the_terminal_speed(device):
    builder = sim.ModelBuilder()
    builder.add_particle((0, 1000, 0), ZERO, 3.0)
    model = builder.finalize(device)
    model.particle_drag = 5.0
    assert read(run(model, 400, 0.01).particle_qd)[0, 1] == pytest.approx(-G / 5, rel=1e-5)


@pytest.mark.parametrize("kd", [0.0, 1.5])
def test_a_spring_has_its_period_and_its_decay(device, kd):
    builder = sim.ModelBuilder()
    builder.add_particle(ZERO, ZERO, 2.0)
    builder.add_particle((0.5, 0, 0), ZERO, 6.0)
    builder.add_spring(0, 1, 60.0, kd, 1.0)
    builder.particle_q[1] = (1.1, 0, 0)
    decay = kd / (2 * 1.5)
    period = 2 * np.pi / np.sqrt(60 / 1.5 - decay**2)
    model = floating(builder, device)
    state = model.state()
    for half in (1, 2):
        q = read(run(model, 1000, period / 2000, state).particle_q)
        expected = 0.1 * (-1) ** half * np.exp(-decay * half * period / 2)
        assert q[1, 0] - q[0, 0] - 1 == pytest.approx(expected, abs=1e-4)
        assert abs(read(state.particle_qd)).max() < 2e-3


def test_sliding_distance_and_resting_depth(device):
    builder = sim.ModelBuilder()
    builder.add_particle((0, 0.1 - G / 1e4, 0), (3, 0, 4), 1.0)
    model = builder.finalize(device)
    model.soft_contact_mu = 0.8
    state = run(model, 1000, 1e-3)
    x, y, z = read(state.particle_q)[0]
    assert (x, z) == pytest.approx(np.array([0.6, 0.8]) * 25 / (2 * 0.8 * G), rel=3e-3)
    assert y == pytest.approx(0.1 - G / 1e4, abs=1e-6)
    assert abs(read(state.particle_qd)).max() < 1e-5


@pytest.mark.parametrize("slope", [0.45, 0.55])
def test_friction_holds_up_to_its_angle(device, slope):
    builder = sim.ModelBuilder()
    builder.add_particle((0, 0.1 - 10 / 1e4, 0), ZERO, 1.0)
    model = builder.finalize(device)
    model.gravity = (10 * slope, -10, 0)
    speed = read(run(model, 500, 2e-3).particle_qd)[0, 0]
    assert speed == pytest.approx(max(10 * (slope - 0.5), 0), abs=1e-3)


def test_a_bounce_keeps_the_same_share_of_speed_whenever_it_begins(device):
    builder = sim.ModelBuilder()
    for phase in np.linspace(0, 1, 20):
        builder.add_particle((0, 0.1 + phase * 5e-3, 0), (0, -5, 0), 1.0)
    model = floating(builder, device)
    model.ground, model.soft_contact_kd = True, 20.0
    kept = read(run(model, 50, 1e-3).particle_qd)[:, 1] / 5
    # A damped spring that cannot pull, whose damping ratio is 0.1.
    assert kept.mean() == pytest.approx(np.exp(-0.2 * np.arccos(0.1) / np.sqrt(0.99)), rel=1e-2)
    assert np.ptp(kept) < 3e-3


def test_contact_is_stable_for_any_mass_and_stiffness(device):
    builder = sim.ModelBuilder()
    for index, mass in enumerate([1e-6, 1e-2, 10.0]):
        builder.add_particle((index, 0.5, 0), (0.1, 0, 0), mass)
    model = builder.finalize(device)
    model.soft_contact_ke = model.soft_contact_kd = model.soft_contact_kf = 1e9
    state = run(model, 400, 5e-3)
    np.testing.assert_allclose(read(state.particle_q)[:, 1], 0.1, atol=1e-3)
    assert abs(read(state.particle_qd)).max() < 1e-3


def box_distance(excess):
    return np.linalg.norm(np.maximum(excess, 0), axis=1) + np.minimum(excess.max(axis=1), 0)


SOLIDS = {
    "sphere": ({"radius": 0.7}, lambda p: np.linalg.norm(p, axis=1) - 0.7),
    "box": ({"hx": 0.4, "hy": 0.6, "hz": 0.8}, lambda p: box_distance(abs(p) - (0.4, 0.6, 0.8))),
    "capsule": (
        {"radius": 0.4, "half_height": 0.5},
        lambda p: np.linalg.norm(p - np.clip(p, (0, -0.5, 0), (0, 0.5, 0)), axis=1) - 0.4,
    ),
    "cylinder": (
        {"radius": 0.6, "half_height": 0.5},
        lambda p: box_distance(np.c_[np.hypot(p[:, 0], p[:, 2]) - 0.6, abs(p[:, 1]) - 0.5]),
    ),
}


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_solid_pushes_down_the_slope_of_its_penalty(device, kind):
    size, distance = SOLIDS[kind]
    local, centre = np.random.default_rng(1).uniform(-1, 1, (300, 3)), (1.0, 2.0, -1.0)
    builder = sim.ModelBuilder()
    getattr(builder, f"add_shape_{kind}")(-1, centre, TILTED, **size)
    for point in local @ rotation(TILTED).T + centre:
        builder.add_particle(point, ZERO, 1.0, 0.2)
    model = floating(builder, device)
    model.soft_contact_ke = 10.0

    def energy(points):
        return 5.0 * np.minimum(distance(points) - 0.2, 0) ** 2

    expected = np.transpose(
        [(energy(local - h) - energy(local + h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    )
    assert (distance(local) < 0).sum() > 10 < (abs(distance(local) - 0.1) < 0.1).sum()
    np.testing.assert_allclose(forces(model) @ rotation(TILTED), expected, atol=1e-4)


def test_a_moving_body_drags_a_particle_with_its_surface(device):
    builder = sim.ModelBuilder()
    body = builder.add_body(((0, 1, 0), UPRIGHT))
    builder.add_shape_box(body, (2, 0, 0), UPRIGHT, 1.0, 0.5, 1.0)
    builder.body_qd[body] = (0, 0.2, 0, 0.1, 0, 0)
    builder.add_particle((2.5, 1.55, 0), ZERO, 1.0)
    model = floating(builder, device)
    state = model.state()
    step_particles(model, state, state, 1e-3)  # The body's own step would cost a compilation.
    velocity = read(state.particle_qd)[0]
    # The centre of mass is the box's, half a metre from the particle.
    np.testing.assert_allclose(velocity, (0.1, 1e4 * 0.05 * 1e-3, -0.2 * 0.5), atol=1e-5)


def test_a_copy_touches_only_its_own_things_and_the_shared_ones(device):
    def one(direction):
        builder = sim.ModelBuilder()
        builder.add_particle(ZERO, ZERO, 1.0, 0.1)
        builder.add_shape_sphere(-1, -np.array(direction), radius=1.0)
        return builder

    builder = sim.ModelBuilder()
    builder.add_builder(one((1, 0, 0)))
    builder.add_shape_sphere(-1, (0, 0, -1), radius=1.0)
    builder.add_shape_sphere(-1, (0, 0, 0.5), radius=1.0)
    builder.shape_collides[-1] = False
    builder.add_builder(one((0, 1, 0)))
    builder.add_particle((0, 0, 0), ZERO, 1.0, 0.1)
    model = floating(builder, device)
    model.soft_contact_ke, model.soft_contact_mu = 10.0, 0.0
    np.testing.assert_allclose(forces(model), [(1, 0, 1), (0, 1, 1), (1, 1, 1)], atol=1e-5)
    model.soft_contact_ke, model.particle_ke, model.particle_collisions = 0.0, 10.0, True
    np.testing.assert_allclose(forces(model)[:, 1], (-2, -2, 4), atol=1e-5)


def test_pairs_match_brute_force(device):
    random = np.random.default_rng(2)
    q, qd = random.uniform(-1, 1, (150, 3)), random.normal(0, 0.3, (150, 3))
    radii, masses = random.uniform(0.05, 0.2, 150), random.uniform(1, 2, 150)
    masses[:10] = qd[:10] = 0
    builder = sim.ModelBuilder()
    for particle in zip(q, qd, masses, strict=True):
        builder.add_particle(*particle, radius=0.06)
    for i in range(90, 150, 2):
        builder.add_spring(i, i + 1, 0.0)
    model = floating(builder, device)
    model.particle_radius.assign(radii.astype(np.float32))
    model.particle_material.assign(np.float32([100.0, 5.0, 4.0, 0.3]))
    assert not forces(model).any()

    expected = np.zeros_like(q)
    for i, j in itertools.permutations(range(150), 2):
        distance = np.linalg.norm(q[i] - q[j])
        if (depth := radii[i] + radii[j] - distance) > 0 and masses[i] and min(i, j) < 90:
            normal, velocity = (q[i] - q[j]) / distance, qd[i] - qd[j]
            push = max(100 * depth + 5 * min(-velocity @ normal, depth / 1e-2), 0)
            slip = velocity - velocity @ normal * normal
            expected[i] += push * normal - min(4, 0.3 * push / np.linalg.norm(slip)) * slip
    assert expected.any(axis=1).sum() > 80
    model.particle_grid.build(model.particle_q, 0.01)
    assert model.particle_collisions
    np.testing.assert_allclose(forces(model), expected, atol=2e-4)


def test_colliding_grains_keep_their_momentum_and_lose_energy(device):
    builder = sim.ModelBuilder()
    builder.add_particle_grid(ZERO, UPRIGHT, (2, 0, 0), 4, 4, 4, 0.25, 0.25, 0.25, 0.1, 0.04)
    builder.add_particle_grid((1.5, 0, 0), TILTED, (-1, 0, 0), 3, 3, 3, 0.25, 0.25, 0.25, 0.3)
    model = floating(builder, device)
    model.particle_collisions = True
    masses, before = read(model.particle_mass), read(model.particle_qd)
    after = read(run(model, 500, 1e-3).particle_qd)
    np.testing.assert_allclose(masses @ after, masses @ before, atol=1e-4)
    assert (masses @ after**2).sum() < 0.7 * (masses @ before**2).sum()
