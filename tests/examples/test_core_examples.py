"""The physics and geometry of the examples in treadle.examples.core."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from treadle.examples.core import example_raycast as raycast
from treadle.examples.core import example_sph as sph
from treadle.examples.core import example_wave as wave

pytestmark = pytest.mark.usefixtures("on_device")


def test_a_standing_wave_swings_as_a_damped_oscillator():
    example = wave.Example()
    example.ball = lambda: (0.0, 100.0, 0.0)
    across = np.pi * (np.arange(wave.NODES) + 0.5) / wave.NODES
    mode = np.outer(np.cos(3 * across), np.cos(4 * across)).astype(np.float32)
    example.height.assign(mode)
    for _ in range(36):
        example.step()
    decay, natural = wave.DAMPING / 2, wave.WAVE_SPEED * 5 * np.pi / (wave.NODES * wave.SPACING)
    rate = np.sqrt(natural**2 - decay**2)
    phase = rate * example.time
    amplitude = np.exp(-decay * example.time) * (np.cos(phase) + decay / rate * np.sin(phase))
    assert_allclose(example.height.numpy(), amplitude * mode, atol=0.01)


def test_the_ball_makes_waves_but_no_water():
    example = wave.Example()
    for _ in range(96):
        example.step()
        height = example.height.numpy()
        assert height.min() > -wave.LEVEL
    assert height.max() > 0.03
    assert abs(height.mean()) < 1e-5


def test_the_scanner_hits_the_near_side_of_the_knot():
    example = raycast.Example()
    for _ in range(raycast.TURN_FRAMES // 4):
        example.step()
    hits = example.points.numpy()[example.found.numpy()]
    assert len(hits) > raycast.RAYS**2 / 6

    t = np.linspace(0, 2 * np.pi, 2000)
    ring = 0.56 + 0.27 * np.cos(3 * t)
    curve = np.column_stack([0.27 * np.sin(3 * t), 1 + ring * np.cos(2 * t), -ring * np.sin(2 * t)])
    tree, eye = KDTree(curve), np.array(raycast.SCANNER.p)
    assert_allclose(tree.query(hits)[0], 0.16, atol=0.003)
    on_the_way = eye + np.linspace(0.5, 1, 20)[:, None, None] * (hits[::10] - eye)
    assert tree.query(on_the_way)[0].min() > 0.157


def test_the_dam_breaks_without_leaking_or_gaining_energy():
    def energy():
        x, v = example.position.numpy(), example.velocity.numpy()
        return (9.81 * x[:, 1] + 0.5 * (v * v).sum(1)).mean()

    example = sph.Example()
    start = energy()
    for _ in range(10):
        example.step()
    x = example.position.numpy()
    assert_array_equal(x, x.clip(0, sph.TANK))
    assert 0.9 * start < energy() < start
    assert np.median(example.density.numpy()) == pytest.approx(1, abs=0.02)
    # Ritter's shallow-water front, at twice the speed of a wave, is faster than a real one.
    width, depth, _ = sph.SPACING * np.array(sph.COLUMN)
    assert 0.2 < (x[:, 0].max() - width) / (2 * np.sqrt(9.81 * depth) * 10 / sph.FPS) < 1
