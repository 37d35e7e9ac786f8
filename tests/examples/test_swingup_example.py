"""The swing-up learns to stand its pole upright."""

import numpy as np
import pytest

import treadle as td
from treadle.examples.optim import example_cartpole_swingup as swingup


@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_the_pole_goes_from_hanging_to_standing_still(device, noise):
    with td.ScopedDevice(device):
        example = swingup.Example(stage_path=None)
        example.pushes.assign(np.float32(np.random.default_rng(0).normal(0, noise, swingup.STEPS)))
        example.prepare()
    path = np.array([[*state.joint_q.numpy(), *state.joint_qd.numpy()] for state in example.states])
    np.testing.assert_allclose(path[0], [0, np.pi, 0, 0], atol=1e-6)
    assert np.abs(path[-swingup.HOLD :, :2]).max() < 0.02
    assert np.abs(path[-1, 2:]).max() < 0.05
    assert np.abs(path[:, 0]).max() < 2.5  # the cart stays on its rail
    assert not example.joint_act.numpy()[:, 1].any()
