"""Backward launches without a tape, kernels with no gradient, and the memory for loops' logs."""

import numpy as np
import pytest

import treadle as td


@td.kernel
def square(x: td.array(dtype=float), factor: float, y: td.array(dtype=float)):
    i = td.tid()
    y[i] = factor * x[i] * x[i]


def make_iterate():
    @td.kernel
    def iterate(state: td.array(dtype=td.float64), steps: int, runs: td.array(dtype=int)):
        i = td.tid()
        for _ in range(steps):
            state[i] = td.sin(state[i])
        runs[i] += 1

    return iterate


def slope_of_iteration(x, steps):
    slope = np.ones_like(x)
    for _ in range(steps):
        slope, x = slope * np.cos(x), np.sin(x)
    return slope


def test_adjoint_launch_takes_gradients_or_uses_the_arrays_own(device):
    x = td.array([2, 3], dtype=float, device=device, requires_grad=True)
    y, given = td.zeros(2, float, device), td.zeros(2, float, device)
    seeds = [td.array([1, 10], dtype=float, device=device) for _ in range(2)]
    td.launch(square, 2, [x, 0.5], [y], [given, None], [seeds[0]], adjoint=True)
    assert (given.numpy().tolist(), x.grad.numpy().tolist()) == ([2, 30], [0, 0])
    td.launch(square, 2, [x, 0.5], [y], [None, 0.0], [seeds[1]], adjoint=True)
    assert x.grad.numpy().tolist() == [2, 30]
    with pytest.raises(RuntimeError, match="the adjoint of 'y': its shape"):
        td.launch(square, 2, [x, 0.5], [y], [None, None], [given[:1]], adjoint=True)
    with pytest.raises(RuntimeError, match="takes 3 adjoints, got 1"):
        td.launch(square, 2, [x, 0.5], [y], [given], adjoint=True)


def test_adjoint_launch_refuses_what_needs_a_log():
    state = td.ones(1, td.float64, "cpu", requires_grad=True)
    with pytest.raises(RuntimeError, match=r"(?s)use a Tape.*state\[i\]"):
        td.launch(make_iterate(), 1, [state, 3, td.zeros(1, int, "cpu")], adjoint=True)


def test_a_kernel_with_no_backward_form_warns_on_a_tape():
    forward_only = td.kernel(enable_backward=False)(square.func)
    x, y = (td.ones(1, float, "cpu", requires_grad=True) for _ in range(2))
    with td.Tape() as tape, pytest.warns(RuntimeWarning, match="gradient of 'x' is cut"):
        td.launch(forward_only, 1, [x, 3.0, y])
    tape.backward(y)
    assert (y.numpy()[0], x.grad.numpy()[0]) == (3, 0)
    with pytest.raises(RuntimeError, match="enable_backward=False"):
        td.launch(forward_only, 1, [x, 3.0, y], adjoint=True)


def test_record_tape_false_keeps_a_launch_off_the_tape():
    x, y = (td.ones(1, float, "cpu", requires_grad=True) for _ in range(2))
    with td.Tape() as tape:
        td.launch(square, 1, [x, 3.0, y], record_tape=False)
    tape.backward(y)
    assert (y.numpy()[0], x.grad.numpy()[0]) == (3, 0)


def differentiate(iterate, state, steps, runs):
    with td.Tape() as tape:
        td.launch(iterate, len(state), [state, steps, runs])
    state.grad.fill_(1)
    tape.backward()


def test_logs_grow_to_fit_any_loop_and_the_launch_acts_once(device):
    iterate = make_iterate()
    for threads, steps in [(3, 2), (3, 5000), (700, 40), (2, 20_000), (0, 5)]:
        x = np.linspace(0.5, 1, threads)
        state = td.array(x, device=device, requires_grad=True)
        runs = td.zeros(threads, int, device)
        differentiate(iterate, state, steps, runs)
        np.testing.assert_allclose(state.grad.numpy(), slope_of_iteration(x, steps), rtol=1e-9)
        assert runs.numpy().tolist() == [1] * threads


def test_a_graph_has_logs_for_loops_that_ran_before_its_capture(device):
    iterate, x, steps = make_iterate(), np.array([0.7]), 30_000
    start, runs = td.array(x, device=device), td.zeros(1, int, device)
    state = td.zeros(1, td.float64, device, requires_grad=True)

    def step():
        td.copy(state, start)
        differentiate(iterate, state, steps, runs)

    def replay_twice():
        with td.ScopedCapture(device) as capture:
            step()
        for _ in range(2):
            td.capture_launch(capture.graph)
        td.synchronize_device(device)

    with pytest.raises(RuntimeError, match="Run the step once"):
        replay_twice()
    step()
    state.grad.zero_()
    replay_twice()
    np.testing.assert_allclose(state.grad.numpy(), slope_of_iteration(x, steps), rtol=1e-9)
