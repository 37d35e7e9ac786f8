"""Python kernels, tapes and optimisers in graphs."""

import gc

import numpy as np
import pytest

import treadle as td

pytestmark = pytest.mark.usefixtures("on_device")


@td.kernel
def advance(state: td.array[float], dt: float, following: td.array[float]):
    i = td.tid()
    following[i] = state[i] + dt * td.sin(state[i])


@td.kernel
def squared_error(x: td.array[float], target: td.array[float], loss: td.array[float]):
    i = td.tid()
    td.atomic_add(loss, 0, (x[i] - target[i]) * (x[i] - target[i]))


def simulate(state, steps, dt):
    """The last state, and its derivative by the first."""
    slope = np.ones_like(state)
    for _ in range(steps):
        state, slope = state + dt * np.sin(state), slope * (1 + dt * np.cos(state))
    return state, slope


def substeps(state, following, count, dt):
    for _ in range(count):
        td.launch(advance, len(state), [state, dt], [following])
        state, following = following, state


def test_substeps_that_swap_two_states():
    start = np.linspace(0.1, 2, 70)
    state = td.array(start, dtype=float)
    with td.ScopedCapture() as capture:
        substeps(state, td.zeros_like(state), 10, 0.01)
    np.testing.assert_array_equal(state.numpy(), start.astype(np.float32))
    for _ in range(3):
        td.capture_launch(capture.graph)
    np.testing.assert_allclose(state.numpy(), simulate(start, 30, 0.01)[0], rtol=1e-5)


def test_a_graph_outlives_its_kernel_and_reports_a_bad_index():
    def record(index, counts):
        @td.kernel
        def count(index: td.array[int], counts: td.array[int]):
            counts[index[0]] += 1

        with td.ScopedCapture() as capture:
            td.launch(count, 1, [index, counts])
        return capture.graph

    def replay():
        td.capture_launch(graph)
        td.synchronize()

    index, counts = td.array([1], dtype=int), td.zeros(3, dtype=int)
    graph = record(index, counts)
    gc.collect()
    replay()
    assert counts.list() == [0, 1, 0]
    index.fill_(3)
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        replay()


def test_a_whole_training_step():
    start, target, rate = np.linspace(0.2, 1.5, 5), np.linspace(1, 2, 5), 0.1
    x = td.array(start, dtype=float, requires_grad=True)
    goal = td.array(target, dtype=float)
    optimiser = td.optim.SGD([x], lr=rate)
    with td.ScopedCapture() as capture:
        loss = td.zeros(1, requires_grad=True)
        with td.Tape() as tape:
            state = td.clone(x)
            substeps(state, td.zeros_like(x), 4, 0.1)
            td.launch(squared_error, len(x), [state, goal], [loss])
        tape.backward(loss)
        optimiser.step([x.grad])
        tape.zero()
    for _ in range(4):
        td.capture_launch(capture.graph)
        end, slope = simulate(start, 4, 0.1)
        start = start - rate * 2 * (end - target) * slope
        np.testing.assert_allclose(loss.numpy(), [np.sum((end - target) ** 2)], rtol=1e-4)
        np.testing.assert_allclose(x.numpy(), start, rtol=1e-5)
