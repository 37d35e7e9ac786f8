"""The builder's calls for particles and cloth."""

import copy

import numpy as np
import pytest
from particle_scenes import TILTED, UPRIGHT, ZERO, read, rotation

from treadle import sim

SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]


def test_a_particle_grid_is_placed_and_jittered():
    builder = sim.ModelBuilder()
    builder.add_particle_grid((1, 2, 3), TILTED, (4, 5, 6), 2, 3, 4, 0.1, 0.2, 0.3, 7.0, 0.01)
    local = [(0.1 * x, 0.2 * y, 0.3 * z) for z in range(4) for y in range(3) for x in range(2)]
    jitter = builder.particle_q - (local @ rotation(TILTED).T + (1, 2, 3))
    assert 0 <= jitter.min() < 0.005 < jitter.max() <= 0.01
    assert builder.particle_qd == [(4, 5, 6)] * 24
    assert (builder.particle_mass, builder.particle_radius) == ([7.0] * 24, [0.1] * 24)


@pytest.mark.parametrize(
    ("side", "pinned"),
    [("left", [0, 4, 8]), ("right", [3, 7, 11]), ("bottom", [0, 1, 2, 3]), ("top", [8, 9, 10, 11])],
)
def test_a_cloth_grid_pins_its_sides(side, pinned):
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(ZERO, UPRIGHT, (1, 0, 0), 3, 2, 1.0, 1.0, 1.0, **{f"fix_{side}": True})
    assert np.flatnonzero(np.equal(builder.particle_mass, 0)).tolist() == pinned
    assert np.flatnonzero(~np.any(builder.particle_qd, axis=1)).tolist() == pinned


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_cloth_grid_covers_its_rectangle(is_reversed):
    builder = sim.ModelBuilder()
    builder.default_tri_ke = 7.0
    builder.add_cloth_grid(ZERO, UPRIGHT, ZERO, 3, 2, 0.5, 2.0, 1.0, is_reversed, add_springs=True)
    assert (builder.tri_count, builder.edge_count, builder.spring_count) == (12, 13, 23 + 13)
    a, b, c = np.array(builder.particle_q)[np.transpose(builder.tri_indices)]
    np.testing.assert_allclose(np.cross(b - a, c - a), [(0, 0, -1 if is_reversed else 1)] * 12)
    assert builder.tri_materials[0] == (7, 100, 10, 0, 0)


def test_a_cloth_mesh_weighs_by_area_and_survives_bad_faces():
    builder = sim.ModelBuilder()
    faces = [0, 1, 2, 1, 3, 2, 1, 2, 2]
    builder.add_cloth_mesh(ZERO, TILTED, 2.0, ZERO, [*SQUARE, (5, 5, 5)], faces, 3.0)
    np.testing.assert_allclose(builder.particle_mass, (2, 4, 4, 2, 0))
    np.testing.assert_allclose(builder.tri_areas, (2, 2, 0))
    assert builder.edge_count == 1
    builder.add_cloth_mesh(ZERO, UPRIGHT, 1.0, ZERO, [], [], 1.0, add_springs=True)
    builder.add_particle_grid(ZERO, UPRIGHT, ZERO, 0, 2, 2, 1.0, 1.0, 1.0, 1.0)
    assert builder.finalize("cpu").particle_count == 5


def test_add_builder_moves_and_renumbers(device):
    one = sim.ModelBuilder()
    one.add_cloth_mesh(ZERO, UPRIGHT, 1.0, (1, 0, 0), SQUARE, [(0, 1, 2), (1, 3, 2)], 1.0)
    one.add_spring(0, 3, 1.0)
    one.add_edge(-1, 2, 0, 1)
    builder = sim.ModelBuilder()
    builder.add_builder(one)
    builder.add_builder(one, xform=((1, 2, 3), TILTED))
    model, turn = builder.finalize(device), rotation(TILTED).T
    np.testing.assert_allclose(read(model.particle_q)[4:], SQUARE @ turn + (1, 2, 3), atol=1e-6)
    np.testing.assert_allclose(read(model.particle_qd)[4], turn[0], atol=1e-6)
    assert model.spring_indices.numpy().tolist() == [0, 3, 4, 7]
    assert model.tri_indices.numpy()[2:].tolist() == [[4, 5, 6], [5, 7, 6]]
    assert model.edge_indices.numpy()[3].tolist() == [-1, 6, 4, 5]
    assert one.particle_count == 4


GRID = (ZERO, UPRIGHT, ZERO, 2, 2, 1.0, 1.0, 1.0)
MESH = (ZERO, UPRIGHT, 1.0, ZERO, SQUARE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.add_particle(ZERO, ZERO, -1.0), "mass must be at least 0"),
        (lambda b: b.add_particle(ZERO, ZERO, np.nan), "mass must be finite"),
        (lambda b: b.add_particle((0, 0), ZERO, 1.0), "pos must have 3 numbers"),
        (lambda b: b.add_particle(ZERO, ZERO, 1.0, -1.0), "radius must be at least 0"),
        (lambda b: b.add_spring(0, 9, 1.0), "j must be one of the 9 particles"),
        (lambda b: b.add_spring(0.0, 1, 1.0), "i must be the index of a particle"),
        (lambda b: b.add_spring(1, 1, 1.0), "to itself"),
        (lambda b: b.add_spring(0, 1, 1.0, -1.0), "kd must be at least 0"),
        (lambda b: b.add_triangle(0, 1, -1), "k must be one of"),
        (lambda b: b.add_edge(0, 1, -1, 2), "k must be one of"),
        (lambda b: b.add_edge(0, 1, 2, 3, np.inf), "rest must be finite"),
        (lambda b: b.add_cloth_grid(*GRID, tri_ke=-1.0), "tri_ke must be at least 0"),
        (lambda b: b.add_cloth_grid(*GRID, stiffness=1.0), "no keyword 'stiffness'"),
        (lambda b: b.add_cloth_grid(*GRID[:3], 2.5, *GRID[4:]), "dim_x must be an integer"),
        (lambda b: b.add_cloth_grid(*GRID[:3], 10**6, 10**6, *GRID[5:]), "at most"),
        (lambda b: b.add_cloth_mesh(*MESH, [0, 1], 1.0), "three entries"),
        (lambda b: b.add_cloth_mesh(*MESH, [0, 1, 4], 1.0), r"indices\[2\] must be one of the 4"),
        (lambda b: b.add_cloth_mesh(*MESH, [0, 1, 2], -1.0), "density must be at least 0"),
    ],
)
def test_a_bad_call_says_why_and_changes_nothing(call, message):
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(*GRID)
    before = copy.deepcopy(vars(builder))
    with pytest.raises((TypeError, ValueError), match=message):
        call(builder)
    assert vars(builder) == before


@pytest.mark.parametrize(
    ("name", "entries", "message"),
    [
        ("particle_mass", [-1.0], r"particle_mass\[0\] must be finite and not negative"),
        ("particle_mass", [], "particle_mass must have 9 entries"),
        ("tri_indices", [(0, 1, 9)], r"tri_indices\[0\] must be among the 9 particles"),
        ("tri_materials", [(1.0, 1.0)], r"tri_materials\[0\] must have 5 numbers"),
        ("edge_indices", [(0, 1, 2, -1)], r"edge_indices\[0\]"),
    ],
)
def test_finalize_checks_edited_lists(name, entries, message):
    builder = sim.ModelBuilder()
    builder.add_cloth_grid(*GRID)
    getattr(builder, name)[:1] = entries
    with pytest.raises(ValueError, match=message):
        builder.finalize("cpu")
