"""Values that are overwritten before the backward pass, with and without graphs."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from tape_kernels import X, leaf, multiply, result, sine, total

import treadle as td
from treadle.cuda.compiler import SourceModule
from treadle.cuda.driver import memcpy_htod

pytestmark = pytest.mark.usefixtures("on_device")


def raw_write(x):
    module = SourceModule("__global__ void clear(float *x) { x[threadIdx.x] = 0; }")
    module.get_function("clear")(x, block=(3, 1, 1))


def graph_write(x):
    with td.ScopedCapture() as capture:
        x.fill_(9)
    for _ in range(2):
        td.capture_launch(capture.graph)


def other_stream_write(x):
    with td.ScopedStream(td.Stream(), sync_enter=False):
        td.array(ptr=x.ptr, dtype=float, shape=3).zero_()
    td.synchronize()


WRITES = {
    "fill": lambda x: x.fill_(10),
    "part": lambda x: x[2:].assign([0]),
    "launch": lambda x: td.launch(sine, 3, [td.ones(3), x]),
    "other wrap": lambda x: td.array(ptr=x.ptr + 4, dtype=float, shape=1).zero_(),
    "operator": lambda x: td.cv.flip_into(x.reshape((1, 3)), td.zeros((1, 3)), 1),
    "raw kernel": raw_write,
    "raw copy": lambda x: memcpy_htod(x, np.zeros(3, np.float32)),
    "graph": graph_write,
    "other stream": other_stream_write,
}


@pytest.mark.parametrize("name", WRITES)
def test_any_later_write_saves_the_values(name):
    x, y = leaf(), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
    WRITES[name](x)
    assert not np.array_equal(x.numpy(), X)
    tape.backward(grads={y: np.ones(3)})
    assert_allclose(x.grad.numpy(), np.cos(X), rtol=1e-5)


def test_arrays_reached_through_an_array_of_structs():
    @td.struct
    class Holder:
        values: td.array[float]

    @td.kernel
    def read(holders: td.array[Holder], y: td.array[float]):
        y[td.tid()] += 3.0 * holders[0].values[td.tid()]

    @td.kernel
    def clear(holders: td.array[Holder]):
        holders[0].values[td.tid()] = 0.0

    x, w, y = leaf(), leaf(), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
        td.launch(read, 3, [td.array([Holder(w)], Holder), y])
    td.launch(clear, 3, [td.array([Holder(x)], Holder)])
    tape.backward(grads={y: np.ones(3)})
    assert_allclose(x.grad.numpy(), np.cos(X), rtol=1e-5)
    assert w.grad.list() == [3, 3, 3]
    tape.zero()
    assert w.grad.list() == [0, 0, 0]


def test_a_graph_captured_earlier_saves_them_too():
    x, y = leaf(), result()
    with td.ScopedCapture() as capture:
        x.zero_()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
    td.capture_launch(capture.graph)
    tape.backward(grads={y: np.ones(3)})
    assert_allclose(x.grad.numpy(), np.cos(X), rtol=1e-5)


def test_two_tapes_keep_their_own_values():
    x, y = leaf(), result()
    tapes = []
    for scale in (1, 2):
        x.assign(scale * X)
        with td.Tape() as tape:
            td.launch(sine, 3, [x, y])
        tapes.append((scale, tape))
    x.zero_()
    for scale, tape in tapes:
        tape.zero()
        tape.backward(grads={y: np.ones(3)})
        assert_allclose(x.grad.numpy(), np.cos(scale * X), rtol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_random_steps_on_views_of_one_array(seed):
    """Against dual numbers: each value carries its derivatives by all the first values."""
    rng = np.random.default_rng(seed)
    size, width = 48, 4
    values, slopes = rng.uniform(0.5, 1.5, size), np.eye(size)
    x = td.array(values, float, requires_grad=True)

    def window():
        start = int(rng.integers(size - width))
        return slice(start, start + width)

    with td.Tape() as tape:
        for _ in range(40):
            a, b, c, kind = window(), window(), window(), rng.integers(8)
            if kind == 0:
                x[c].fill_(1.25)
                values[c], slopes[c] = 1.25, 0
            elif kind < 3:
                x[c].assign(x[a])
                values[c], slopes[c] = values[a].copy(), slopes[a].copy()
            elif min(abs(c.start - a.start), abs(c.start - b.start)) >= width:
                td.launch(multiply, width, [x[a], x[b], x[c]])
                slopes[c] = slopes[a] * values[b, None] + slopes[b] * values[a, None]
                values[c] = values[a] * values[b]
    assert_allclose(x.numpy(), values, rtol=1e-4)
    weights = rng.uniform(1, 2, size)
    tape.backward(grads={x: weights})
    assert_allclose(x.grad.numpy(), weights @ slopes, rtol=1e-4)


def test_a_long_tape():
    steps = 5000
    rate = td.full(1, 1.0001, requires_grad=True)
    states = td.ones((steps + 1, 1), requires_grad=True)
    rows = [states[step] for step in range(steps + 1)]
    with td.Tape() as tape:
        for before, after in itertools.pairwise(rows):
            td.launch(multiply, 1, [before, rate, after])
    exact = float(rate.numpy()[0])
    states.zero_()
    tape.backward(rows[-1])
    assert_allclose(rate.grad.numpy(), steps * exact ** (steps - 1), rtol=1e-3)


class Model:
    """The sum of x * sin(sin(x)), by way of an update in place and a reused array."""

    def __init__(self):
        self.x, self.y, self.z, self.loss = leaf(), result(), result(), result(1)

    def forward(self):
        self.loss.zero_()
        with td.Tape() as self.tape:
            self.y.assign(self.x)
            td.launch(sine, 3, [self.y, self.z])
            td.launch(sine, 3, [self.z, self.z])
            td.launch(multiply, 3, [self.x, self.z, self.y])
            td.launch(total, 3, [self.y, self.loss])

    def backward(self):
        self.tape.backward(self.loss)

    @staticmethod
    def slope(x):
        return np.sin(np.sin(x)) + x * np.cos(np.sin(x)) * np.cos(x)


def graph_of(*calls):
    with td.ScopedCapture() as capture:
        for call in calls:
            call()
    return capture.graph


def test_a_whole_training_step_in_one_graph():
    model = Model()
    optimizer = td.optim.SGD([model.x], lr=0.1)
    graph = graph_of(
        model.forward,
        model.backward,
        lambda: optimizer.step([model.x.grad]),
        lambda: model.tape.zero(),
    )
    del model.tape
    expected = X
    for _ in range(4):
        td.capture_launch(graph)
        expected = expected - 0.1 * model.slope(expected)
    assert_allclose(model.x.numpy(), expected, rtol=1e-5)


@pytest.mark.parametrize("is_captured", [False, True])
def test_backward_follows_the_latest_replay_of_the_forward_graph(is_captured):
    model = Model()
    forward = graph_of(model.forward)
    backward = graph_of(model.backward) if is_captured else None
    for scale in (1.0, 0.5, 0.25):
        for values in (-X, scale * X):
            model.x.assign(values)
            td.capture_launch(forward)
        model.x.zero_()
        model.z.zero_()
        model.tape.zero()
        td.capture_launch(backward) if is_captured else model.backward()
        assert_allclose(model.x.grad.numpy(), model.slope(scale * X), rtol=1e-4)


def test_backward_before_the_forward_graph_has_run_is_refused():
    model = Model()
    graph_of(model.forward)
    with pytest.raises(RuntimeError, match="has not run"):
        model.backward()
    with pytest.raises(RuntimeError, match="has not run"):
        td.capture_launch(graph_of(model.backward))


def test_capturing_only_the_backward_pass_is_refused():
    model = Model()
    model.forward()
    with pytest.raises(RuntimeError, match="capture the forward pass too"):
        graph_of(model.backward)


def test_a_second_backward_pass_outside_the_graph_is_refused():
    model = Model()
    td.capture_launch(graph_of(model.forward, model.backward))
    with pytest.raises(RuntimeError, match="launch that graph instead"):
        model.backward()
