"""The forces of springs and cloth, against energies written in NumPy."""

import numpy as np
import pytest
from particle_scenes import TILTED, UPRIGHT, ZERO, G, floating, forces, read, rotation, run

from treadle import sim

KE, KA, KD, BEND_KE, BEND_KD, SPRING_KE, SPRING_KD = 30.0, 50.0, 2.0, 0.7, 0.1, 20.0, 0.5
MATERIAL = {
    "tri_ke": KE, "tri_ka": KA, "tri_kd": KD, "edge_ke": BEND_KE, "edge_kd": BEND_KD,
    "add_springs": True, "spring_ke": SPRING_KE, "spring_kd": SPRING_KD,
}  # fmt: skip


def crumpled(device):
    """A cloth that is curved at rest, and a state far from rest."""
    random = np.random.default_rng(3)
    flat = sim.ModelBuilder()
    flat.add_cloth_grid(ZERO, UPRIGHT, ZERO, 3, 2, 1.0, 0.8, 1.0)
    rest = flat.particle_q + random.normal(0, 0.15, (12, 3))
    builder = sim.ModelBuilder()
    builder.add_cloth_mesh(ZERO, UPRIGHT, 1.0, ZERO, rest, flat.tri_indices, 2.0, **MATERIAL)
    q = (rest + random.normal(0, 0.15, (12, 3))) @ rotation(TILTED)
    return builder, floating(builder, device), rest, q, random.normal(0, 1, (12, 3))


def strains(builder, rest, q):
    """Each triangle's deformation gradient, each edge's bend, and each spring's stretch."""

    def sides(points):
        corners = points[np.array(builder.tri_indices)]
        return (corners[:, 1:] - corners[:, :1]).transpose(0, 2, 1)

    def angles(points):
        tip_i, tip_j, start, end = points[np.array(builder.edge_indices).T]
        planes = np.linalg.svd((end - start)[:, None])[2][:, 1:]
        turns = [np.einsum("eab,eb->ea", planes, tip - start) @ (1, 1j) for tip in (tip_i, tip_j)]
        handedness = np.sign((np.cross(planes[:, 0], planes[:, 1]) * (end - start)).sum(axis=1))
        return handedness * np.angle(-turns[0] / turns[1])

    def lengths(points):
        return np.linalg.norm(
            points[builder.spring_indices[::2]] - points[builder.spring_indices[1::2]], axis=1
        )

    frames = np.linalg.qr(sides(rest))[1]
    return sides(q) @ np.linalg.inv(frames), angles(q) - angles(rest), lengths(q) - lengths(rest)


def measures(builder, rest):
    a, b, c = rest[np.array(builder.tri_indices).T]
    _, _, start, end = rest[np.array(builder.edge_indices).T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2, np.linalg.norm(end - start, axis=1)


def downhill(function, x):
    steps = 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(function(x - h) - function(x + h)) / 2e-5 for h in steps], x.shape)


def test_elastic_forces_are_the_slope_of_the_energy(device):
    builder, model, rest, q, _ = crumpled(device)
    areas, lengths = measures(builder, rest)

    def energy(points):
        gradients, bends, stretches = strains(builder, rest, points)
        most, least = np.linalg.svd(gradients, compute_uv=False).T
        membrane = areas @ (KE * (most - least) ** 2 + KA * (most * least - 1) ** 2)
        return (membrane + BEND_KE * lengths @ bends**2 + SPRING_KE * stretches @ stretches) / 2

    np.testing.assert_allclose(forces(model, q), downhill(energy, q), atol=2e-4)
    np.testing.assert_allclose(forces(model, rest @ rotation(TILTED) + 1), 0, atol=1e-4)


def test_damping_is_the_slope_of_the_dissipation(device):
    builder, model, rest, q, qd = crumpled(device)
    areas, lengths = measures(builder, rest)

    def dissipation(velocities):
        def measured(time):
            gradients, bends, stretches = strains(builder, rest, q + time * velocities)
            return gradients.transpose(0, 2, 1) @ gradients / 2, bends, stretches

        green, bends, stretches = (
            (a - b) / 2e-4 for a, b in zip(measured(1e-4), measured(-1e-4), strict=True)
        )
        membrane = KD * areas @ (green**2).sum(axis=(1, 2))
        return (membrane + BEND_KD * lengths @ bends**2 + SPRING_KD * stretches @ stretches) / 2

    damping = forces(model, q, qd) - forces(model, q)
    np.testing.assert_allclose(damping, downhill(dissipation, qd), atol=2e-4)


def test_cloth_keeps_its_linear_and_angular_momentum(device):
    _, model, _, q, qd = crumpled(device)
    masses, state = read(model.particle_mass), model.state()
    state.particle_q.assign(q.astype(np.float32))
    state.particle_qd.assign(qd.astype(np.float32))
    run(model, 500, 2e-3, state)
    end_q, end_qd = read(state.particle_q), read(state.particle_qd)
    assert abs(end_qd - qd).max() > 1
    np.testing.assert_allclose(masses @ end_qd, masses @ qd, atol=1e-4)
    np.testing.assert_allclose(
        masses @ np.cross(end_q, end_qd), masses @ np.cross(q, qd), atol=2e-4
    )


def test_a_plate_feels_drag_and_lift(device):
    angle, speed = 0.4, 3.0
    heading = np.array([np.cos(angle), 0, np.sin(angle)])
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(
        ZERO, UPRIGHT, speed * heading, 2, 2, 0.5, 1.0, 1.0, tri_drag=0.6, tri_lift=0.9
    )
    above = np.array([-np.sin(angle), 0, np.cos(angle)])
    expected = -2 * speed**2 * np.sin(angle) * (0.6 * heading + 0.9 * np.cos(angle) * above)
    np.testing.assert_allclose(forces(floating(builder, device)).sum(axis=0), expected, atol=3e-4)


def test_an_edge_folds_toward_its_rest_angle_by_the_short_way(device):
    builder = sim.ModelBuilder()
    for point in [(1, 0, 0), (-1, 0, 0), (0, 0, -1), (0, 0, 1)]:
        builder.add_particle(point, ZERO, 1.0)
    builder.add_edge(0, 1, 2, 3, 0.5 - 2 * np.pi, edge_ke=3.0)
    builder.add_edge(0, -1, 2, 3, 1.0)
    lift = forces(floating(builder, device))[:, 1]
    np.testing.assert_allclose(lift, np.multiply(3.0 * 2 * 0.5, (1, 1, -1, -1)), rtol=1e-5)


@pytest.mark.parametrize("add_springs", [False, True])
def test_default_cloth_hangs_stably_from_its_pins(device, add_springs):
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(
        (0, 4, 0), TILTED, ZERO, 8, 4, 0.1, 0.1, 0.1, fix_left=True, add_springs=add_springs
    )
    model = builder.finalize(device)
    state = run(model, 2000, 1 / 1920)
    drop = read(model.particle_q) - read(state.particle_q)
    assert not drop[::9].any()
    assert 0 < 0.05 * (read(state.particle_qd) ** 2).sum() < 0.1 * G * drop[:, 1].sum()


@pytest.mark.parametrize(
    ("name", "gain"),
    [("tri_ke", 8), ("tri_ka", 8), ("tri_kd", 8), ("edge_ke", 480), ("edge_kd", 480)],
)
def test_the_documented_limit_of_the_step_is_safe_and_near(device, name, gain):
    material = {"tri_ke": 0, "tri_ka": 0, "tri_kd": 0, "edge_ke": 0, name: 5.0}
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(ZERO, UPRIGHT, ZERO, 8, 8, 0.1, 0.1, 0.01, **material)
    builder.particle_qd = np.random.default_rng(7).normal(0, 1e-4, (81, 3))
    model, load = floating(builder, device), gain * 5.0 / 0.01
    limit = 2 / load if name.endswith("kd") else 2 / np.sqrt(load)
    assert abs(read(run(model, 100, limit).particle_qd)).max() < 1e-2
    assert not abs(read(run(model, 100, 1.2 * limit).particle_qd)).max() < 1e-2
