"""What the compiler does beyond the language: vector runs, turns, checkpoints and logs."""

import numpy as np
import pytest

import treadle as td

Floats, Doubles, Grid = td.array[float], td.array[td.float64], td.array2d[float]


@td.kernel
def neighbours(u: Grid, period: int, out: td.array3d[float]):
    i, j = td.tid()
    h, w = u.shape[0], u.shape[1]
    if 0 < i < h - 1 and j != 0 and j + 2 < w:
        out[0, i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 2]
    out[1, i, j] = u[td.max(i - 1, 0), td.clamp(j + 3, 5, w - 1)]
    out[2, i, j] = u[i - 1, (j + w - 7) % w] + u[-1, j - 40]
    out[3, i, j] = u[i, j // period] + u[i, w - 1 - j] + float(j % period)


@pytest.mark.parametrize("shape", [(1, 41), (7, 300), (70, 333), (1100, 2049)])
def test_edges_wraps_and_clamps_in_long_rows(device, shape):
    u = np.random.default_rng(0).integers(0, 1000, shape).astype(np.float32)
    out = td.zeros((4, *shape), device=device)
    td.launch(neighbours, shape, [td.array(u, device=device), 50, out])
    i, j = np.indices(shape)
    expected = np.zeros(out.shape, np.float32)
    expected[0, 1:-1, 1:-2] = u[:-2, 1:-2] + u[2:, 1:-2] + u[1:-1, :-3] + u[1:-1, 3:]
    expected[1] = u[np.maximum(i - 1, 0), np.clip(j + 3, 5, shape[1] - 1)]
    expected[2] = u[i - 1, j - 7] + u[-1, j - 40]
    expected[3] = u[i, j // 50] + u[:, ::-1] + j % 50
    np.testing.assert_array_equal(out.numpy(), expected)


@td.kernel
def count_visits(visits: td.array3d[int]):
    i, j, k = td.tid()
    td.atomic_add(visits, i, j, k, 1)


@pytest.mark.parametrize("shape", [(1, 1, 3_000_001), (3, 700, 1031), (5, 200_003, 3), (2, 9, 65)])
def test_each_thread_runs_once(device, shape):
    visits = td.zeros(shape, int, device)
    td.launch(count_visits, shape, [visits], block_dim=96)
    assert (visits.numpy() == 1).all()


@td.kernel
def strided_store(step: int, out: Floats):
    i = td.tid()
    out[i * step] = 1.0


def test_an_index_that_overflows_back_into_range_is_still_checked(device):
    """The first and the last thread give 0, and those between are far outside."""
    out = td.zeros(64, device=device)
    with pytest.raises(IndexError, match=r"out\[i \* step"):  # noqa: PT012
        td.launch(strided_store, 65, [1 << 26, out])
        td.synchronize()


@td.kernel
def orbit(x: Doubles, steps: td.array[int], out: Doubles):
    i = td.tid()
    angle, speed = x[0], x[1]
    k = 0
    while k < steps[i]:
        speed -= td.sin(angle) * x[2] * 1e-4
        angle += speed * 1e-4
        k += 1
    out[i] = angle


def orbit_gradient(x, steps):
    """By forward mode."""
    angle, speed, d_angle, d_speed = x[0], x[1], np.eye(3)[0], np.eye(3)[1]
    for _ in range(steps):
        d_speed = d_speed - 1e-4 * (np.cos(angle) * x[2] * d_angle + [0, 0, np.sin(angle)])
        speed -= np.sin(angle) * x[2] * 1e-4
        angle += speed * 1e-4
        d_angle = d_angle + 1e-4 * d_speed
    return d_angle


def test_loops_far_longer_than_their_checkpoints(device):
    lengths = [0, 1, 2, 35, 36, 37, 38, 700, 1023, 1024, 1025, 1026, 50_000]
    start = np.array([1.0, 0.5, 9.0])
    x = td.array(start, device=device, requires_grad=True)
    out = td.zeros(len(lengths), td.float64, device, requires_grad=True)
    with td.Tape() as tape:
        td.launch(orbit, len(lengths), [x, td.array(lengths, int, device=device), out])
    for thread, steps in enumerate(lengths):
        tape.zero()
        tape.backward(grads={out: td.array(np.eye(len(lengths))[thread], device=device)})
        np.testing.assert_allclose(x.grad.numpy(), orbit_gradient(start, steps), rtol=1e-9)


def gradient_of(kernel, device, values, *rest, outputs=1):
    x = td.array(values, float, device=device, requires_grad=True)
    out = td.zeros(outputs, device=device, requires_grad=True)
    with td.Tape() as tape:
        td.launch(kernel, len(values), [x, *rest, out])
    seeds = np.arange(1, outputs + 1, dtype=np.float32)
    tape.backward(grads={out: td.array(seeds, device=device)})
    return x.grad.numpy(), out.numpy()


def test_a_slot_claimed_by_an_atomic_is_remembered(device):
    @td.kernel
    def compact(x: Floats, count: td.array[int], out: Floats):
        value = x[td.tid()]
        if value > 0.0:
            out[td.atomic_add(count, 0, 1)] = value * value

    values = np.random.default_rng(1).permutation(np.arange(-2000.0, 2000.0))
    gradient, out = gradient_of(compact, device, values, td.zeros(1, int, device), outputs=1999)
    seed_of = dict(zip(out.tolist(), range(1, 2000), strict=True))
    assert gradient.tolist() == [2 * v * seed_of[v * v] if v > 0 else 0 for v in values]


def test_the_largest_of_equal_values_gets_the_gradient_once(device):
    @td.kernel
    def largest(x: Floats, out: Floats):
        td.atomic_max(out, 0, x[td.tid()] * 3.0)

    gradient, _ = gradient_of(largest, device, [1.0, 5.0, 2.0, 5.0])
    assert sorted(gradient[[1, 3]]) == [0, 3]
    assert not gradient[[0, 2]].any()


def test_an_array_chosen_at_run_time_passes_its_gradient(device):
    @td.kernel
    def either(x: Floats, other: Floats, out: Floats):
        i = td.tid()
        source = x if i % 2 == 0 else other
        out[i] = source[i] * source[i]

    gradient, _ = gradient_of(either, device, [2.0, 3.0, 4.0], td.ones(3, device=device), outputs=3)
    assert gradient.tolist() == [4, 0, 24]


@td.struct
class Holder:
    values: Floats


def holding(array):
    return td.array([Holder(array)], Holder, device=array.device)


def test_an_array_inside_an_array_may_be_overwritten_before_the_backward_pass(device):
    @td.kernel
    def scale(x: Floats, holders: td.array[Holder], out: Floats):
        i = td.tid()
        out[i] = x[i] * holders[0].values[i]

    inner = td.array([5.0, 7.0], float, device=device, requires_grad=True)
    x = td.array([2.0, 3.0], float, device=device, requires_grad=True)
    out = td.zeros(2, device=device, requires_grad=True)
    with td.Tape() as tape:
        td.launch(scale, 2, [x, holding(inner), out])
    inner.fill_(100.0)
    tape.backward(grads={out: td.ones(2, device=device)})
    assert (x.grad.list(), inner.grad.list()) == ([5, 7], [2, 3])


@td.kernel
def uses_earlier_sum(x: Floats, holders: td.array[Holder], out: Floats):
    out[1] += td.atomic_add(out, 0, x[td.tid()])


@td.kernel
def reads_its_maximum(x: Floats, holders: td.array[Holder], out: Floats):
    td.atomic_max(out, 0, x[td.tid()])
    out[1] += out[0]


@td.kernel
def writes_inside(x: Floats, holders: td.array[Holder], out: Floats):
    holders[0].values[0] = x[0]


@pytest.mark.parametrize(
    ("kernel", "reason", "line"),
    [
        (uses_earlier_sum, "order of the threads", "td.atomic_add(out, 0"),
        (reads_its_maximum, "in another way", "td.atomic_max(out, 0"),
        (writes_inside, "inside another array", "holders[0].values[0] ="),
    ],
)
def test_a_gradient_that_cannot_be_right_is_refused_with_its_line(device, kernel, reason, line):
    with pytest.raises(NotImplementedError, match=reason) as caught:
        gradient_of(kernel, device, [1.0, 2.0], holding(td.zeros(1, device=device)), outputs=2)
    assert line in str(caught.value)
    assert __file__ in str(caught.value)


@td.func
def scaled_entry(table: Floats, i: int, factor: float):
    return table[i] * factor


@td.func_grad(scaled_entry)
def _(table: Floats, i: int, factor: float, adjoint: float):
    td.adjoint[table][i] += 10.0 * adjoint
    if scaled_entry(table, i, factor) > 5.0:
        td.adjoint[factor] += 100.0 * adjoint


def test_a_custom_gradient_in_a_loop_replaces_the_generated_one(device):
    @td.kernel
    def total(x: Floats, fixed: Floats, out: Floats):
        for k in range(td.tid() + 1):
            out[0] += scaled_entry(x, k, x[0]) + scaled_entry(fixed, k, 1.0)

    gradient, out = gradient_of(total, device, [2.0, 3.0], td.ones(2, device=device))
    assert out.tolist() == [4 + 4 + 6 + 3]
    assert gradient.tolist() == [10 + 10 + 100, 10]


@td.func
def take_ticket(counter: td.array[int], tickets: td.array[int], i: int):
    tickets[i] = td.atomic_add(counter, 0, 1)
    return tickets[i]


@td.func_replay(take_ticket)
def _(counter: td.array[int], tickets: td.array[int], i: int):
    return tickets[i]


def test_a_replay_function_spares_the_log(device):
    @td.kernel
    def queue(x: Floats, counter: td.array[int], tickets: td.array[int], out: Floats):
        i = td.tid()
        out[take_ticket(counter, tickets, i)] = x[i] * x[i]

    x = td.array([1.0, 2.0, 3.0], float, device=device, requires_grad=True)
    out = td.zeros(3, device=device, requires_grad=True)
    arguments = [x, td.zeros(1, int, device), td.zeros(3, int, device), out]
    td.launch(queue, 3, arguments)
    out.grad.assign([1, 10, 100])
    # With no tape there is no log, so this is refused unless the replay function serves.
    td.launch(queue, 3, arguments, adj_inputs=[x.grad, None, None, out.grad], adjoint=True)
    np.testing.assert_array_equal(x.grad.numpy(), [2, 4, 6] * 10.0 ** arguments[2].numpy())
