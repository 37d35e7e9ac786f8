"""The examples of cloth, grains and the learned throw do what they say."""

import numpy as np

import treadle as td
from treadle.examples.optim import example_bounce
from treadle.examples.sim import example_cloth, example_granular


def play(module, device, frames):
    with td.ScopedDevice(device):
        example = module.Example(stage_path=None)
        for _ in range(frames):
            example.step()
    return example


def test_the_throw_reaches_its_target_by_the_ground_and_the_wall(device):
    example = play(example_bounce, device, 60)
    path = np.concatenate([state.particle_q.numpy() for state in example.states])
    assert np.linalg.norm(path[-1] - example_bounce.TARGET) < 0.05
    assert path[:, 1].min() < example_bounce.RADIUS
    assert path[:, 0].max() > 2.25 - example_bounce.RADIUS


def test_the_cloth_hangs_on_the_ball(device, monkeypatch):
    monkeypatch.setattr(example_cloth, "CELLS", 16)
    q = play(example_cloth, device, 120).state.particle_q.numpy()
    gaps = np.linalg.norm(q - example_cloth.BALL, axis=1) - example_cloth.BALL_RADIUS
    assert 0.015 < gaps.min() < gaps[len(q) // 2] + 1e-6 < 0.03
    assert q[0, 1] < 1.0


def test_the_column_becomes_a_pile(device, monkeypatch):
    monkeypatch.setattr(example_granular, "ACROSS", 5)
    monkeypatch.setattr(example_granular, "LAYERS", 10)
    state = play(example_granular, device, 150).state
    heights = state.particle_q.numpy()[:, 1]
    assert 0.05 < heights.min() < 0.4 < heights.max() < 1.2
    assert np.median(np.linalg.norm(state.particle_qd.numpy(), axis=1)) < 0.05
