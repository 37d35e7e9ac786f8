"""The tape: seeds, accumulation, copies, fills, callbacks, retained gradients and cut chains."""

import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tape_kernels import X, leaf, multiply, result, sine, total

import treadle as td

pytestmark = [
    pytest.mark.usefixtures("on_device"),
    pytest.mark.filterwarnings("error:the gradient is cut"),
]


def test_loss_of_a_chain():
    x, y, z, loss = leaf(), result(), result(), result(1)
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
        td.launch(multiply, 3, [x, y, z])
        td.launch(total, 3, [z, loss])
    tape.backward(loss)
    expected = np.sin(X) + X * np.cos(X)
    assert_allclose(x.grad.numpy(), expected, rtol=1e-5)
    assert not y.grad.numpy().any()
    assert tape.gradients[x] is x.grad
    assert set(tape.gradients) == {x, y, z, loss}
    tape.backward(loss)
    assert_allclose(x.grad.numpy(), 2 * expected, rtol=1e-5)
    tape.zero()
    assert not x.grad.numpy().any()
    tape.backward(loss)
    assert_allclose(x.grad.numpy(), expected, rtol=1e-5)
    tape.reset()
    assert not tape.gradients
    tape.backward(loss)
    assert not x.grad.numpy().any()


def test_seeds_are_copied_in():
    x, y, seed = leaf(), result(), td.array([1, 2, 3], float)
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y], record_cmd=True).launch()
    y.grad.fill_(7)
    tape.backward(grads={y: seed})
    assert_allclose(x.grad.numpy(), np.cos(X) * [1, 2, 3], rtol=1e-5)
    assert seed.list() == [1, 2, 3]


def test_gradients_replaced_after_recording_are_used():
    x, y = leaf(), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
    first = x.grad
    x.grad, y.grad = td.ones(3), td.array([1, 2, 3], float)
    tape.backward()
    assert_allclose(x.grad.numpy(), 1 + np.cos(X) * [1, 2, 3], rtol=1e-5)
    assert not first.numpy().any()
    with tape, pytest.raises(ValueError, match="replaced between two steps"):
        td.launch(sine, 3, [x, y])


def test_unrecorded_and_empty_launches_add_nothing():
    x, y = leaf(), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y], record_tape=False)
        td.launch(sine, 0, [x, y])
    tape.backward(grads={y: np.ones(3)})
    assert not x.grad.numpy().any()


def test_misuse_is_named():
    tape = td.Tape()
    with tape, pytest.raises(RuntimeError, match="do not nest"), td.Tape():
        pass
    with pytest.raises(RuntimeError, match="one float"):
        tape.backward(result(2))
    with pytest.raises(RuntimeError, match="one float"):
        tape.backward(td.zeros(1, td.vec3, requires_grad=True))
    with pytest.raises(RuntimeError, match="requires_grad"):
        tape.backward(td.zeros(1))
    with pytest.raises(TypeError, match=r"treadle\.array"):
        tape.backward(1.0)
    with pytest.raises(RuntimeError, match="the seed for"):
        tape.backward(grads={result(): np.ones(4)})
    with pytest.raises(KeyError, match="no gradient"):
        tape.gradients[leaf()]


def test_another_thread_neither_records_nor_runs_the_tape(device):
    x, y, errors = leaf(), result(), []

    def elsewhere():
        td.launch(sine, 3, [x, y], device=device)
        with pytest.raises(RuntimeError, match="another thread") as error:
            tape.backward()
        errors.append(error)

    with td.Tape() as tape:
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
    assert errors
    assert not tape.gradients


def test_callbacks_run_in_their_place_and_unrecorded():
    x, y, z = leaf(), result(), result()

    def backward_of_triple():
        x.grad.assign(3 * y.grad.numpy())

    with td.Tape() as tape:
        y.assign(3 * X)
        tape.record_func(backward_of_triple, [x, y])
        td.launch(sine, 3, [y, z])
        tape.backward(grads={z: np.ones(3)})
    assert_allclose(x.grad.numpy(), 3 * np.cos(3 * X), rtol=1e-5)
    assert set(tape.gradients) == {x, y, z}


def test_a_callback_may_raise_but_not_reset():
    tape = td.Tape()
    tape.record_func(tape.reset, [])
    with pytest.raises(RuntimeError, match="middle of its backward pass"):
        tape.backward()
    tape.reset()
    tape.record_func(lambda: 1 / 0, [])
    with pytest.raises(ZeroDivisionError):
        tape.backward()


@pytest.mark.parametrize("dtype", [td.float16, td.float32, td.float64, td.vec2])
def test_copies_between_strided_views(dtype):
    x, y = td.zeros((4, 6), dtype, requires_grad=True), td.zeros((3, 4), dtype, requires_grad=True)
    with td.Tape() as tape:
        y.assign(x[:, ::2].transpose())
    seed = np.arange(y.numpy().size).reshape(y.numpy().shape)
    x.grad.fill_(1)
    tape.backward(grads={y: seed})
    expected = np.ones(x.numpy().shape)
    expected[:, ::2] += seed.swapaxes(0, 1)
    assert_array_equal(x.grad.numpy(), expected)
    assert not y.grad.numpy().any()


def test_overlapping_copy():
    x = result(5)
    with td.Tape() as tape:
        td.copy(x, x, dest_offset=1, count=3)
    tape.backward(grads={x: [1, 2, 4, 8, 16]})
    assert x.grad.list() == [1 + 2, 4, 8, 0, 16]


def test_clones_cross_devices(device):
    x = td.zeros(300_000, device="cpu", requires_grad=True)
    with td.Tape() as tape:
        y = td.clone(td.clone(x, device)[::-1].contiguous(), "cpu")
    tape.backward(grads={y: np.arange(x.size)})
    assert_array_equal(x.grad.numpy(), np.arange(x.size)[::-1])


def test_copy_of_structs_adds_only_floats():
    @td.struct
    class Inner:
        mass: td.float64

    @td.struct
    class Body:
        label: int
        place: td.vec2
        inner: Inner

    x = td.zeros(2, Body, requires_grad=True)
    with td.Tape() as tape:
        y = td.clone(x)
    for _ in range(2):
        tape.backward(grads={y: [Body(5, td.vec2(1, 2), Inner(3))] * 2})
    assert repr(x.grad.list()) == repr([Body(0, td.vec2(2, 4), Inner(6))] * 2)


@pytest.mark.parametrize("write", [td.array.zero_, lambda a: a.fill_(2), lambda a: a.assign([5])])
def test_constants_stop_the_gradient_of_what_they_overwrite(write):
    x, y = leaf(), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
        write(y[1:2])
    tape.backward(grads={y: np.ones(3)})
    assert_allclose(x.grad.numpy(), np.cos(X) * [1, 0, 1], rtol=1e-5)


def test_arrays_made_from_constants_on_the_tape_are_inputs():
    with td.Tape() as tape:
        x, w, y = leaf(), td.clone(td.ones(3), requires_grad=True), result()
        td.launch(multiply, 3, [x, w, y])
    tape.backward(grads={y: np.ones(3)})
    assert x.grad.list() == [1, 1, 1]
    assert_array_equal(w.grad.numpy(), X)


@pytest.mark.parametrize("second", ["launch", "copy"])
def test_retained_gradient_of_an_array_written_twice(second):
    x, w, z = leaf(), leaf(), result()
    y = td.zeros(3, requires_grad=True, retain_grad=True)
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
        td.launch(multiply, 3, [y, y, z])
        if second == "launch":
            td.launch(sine, 2, [w, y])
        else:
            td.copy(y, w, count=2)
    tape.backward(grads={y: [10, 20, 30], z: np.ones(3)})
    slope = np.cos(X) if second == "launch" else 1
    assert_allclose(w.grad.numpy(), np.array([10, 20, 0]) * slope, rtol=1e-5)
    assert_allclose(x.grad.numpy(), (2 * np.sin(X) + [0, 0, 30]) * np.cos(X), rtol=1e-5)
    assert_allclose(y.grad.numpy(), 2 * np.sin(X) + [10, 20, 30], rtol=1e-5)


def test_retaining_what_a_launch_updates_in_place_is_refused():
    y = td.ones(3, requires_grad=True, retain_grad=True)
    with td.Tape() as tape:
        td.launch(sine, 3, [y, y])
    with pytest.raises(NotImplementedError, match=r"retain_grad .* 'y' of sine"):
        tape.backward(grads={y: np.ones(3)})


def cuts_of(tape):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tape.backward()
        tape.backward()
    return [str(each.message) for each in caught]


def test_a_cut_chain_warns_once_and_names_the_arguments():
    x, bare, z = leaf(), td.zeros(3), result()
    with td.Tape() as tape:
        for _ in range(3):
            td.launch(sine, 3, [x, bare])
            td.launch(multiply, 2, [x, bare[1:], z])
    (warning,) = cuts_of(tape)
    assert "'y' of sine" in warning
    assert "'b' of multiply" in warning


def test_a_cut_is_followed_through_copies_and_launches():
    x, first, second, z = leaf(), td.zeros(3), td.zeros(3), result()
    with td.Tape() as tape:
        td.copy(first, x)
        td.launch(sine, 3, [first, second])
        td.copy(z, td.clone(second))
    (warning,) = cuts_of(tape)
    assert "'src' of copy" in warning


def test_a_gradient_given_too_late_is_a_cut():
    x, y, z = leaf(), td.zeros(3), result()
    with td.Tape() as tape:
        td.launch(sine, 3, [x, y])
        y.requires_grad = True
        td.launch(sine, 3, [y, z])
    assert len(cuts_of(tape)) == 1
    w = td.ones(3)
    with td.Tape() as tape:
        td.launch(sine, 3, [w, z])
    w.requires_grad = True
    with pytest.warns(RuntimeWarning, match="had no gradient while"):
        tape.backward()


def test_constants_and_dead_ends_are_no_cuts():
    x, scratch, z = leaf(), td.zeros(3), result()
    with td.Tape() as tape:
        td.launch(multiply, 3, [x, scratch, z])
        td.launch(sine, 3, [x, scratch])
        td.launch(sine, 3, [scratch, td.zeros(3)])
        scratch.fill_(2)
        td.launch(multiply, 3, [x, scratch, z])
    assert not cuts_of(tape)


def test_work_that_no_tape_records_warns():
    image = td.zeros((2, 2), requires_grad=True)
    with td.ScopedCapture() as capture:
        image.zero_()
    with td.Tape():
        with pytest.warns(RuntimeWarning, match="launch of a graph"):
            td.capture_launch(capture.graph)
        with pytest.warns(RuntimeWarning, match="conversion"):
            td.zeros((2, 2), td.float64).assign(image)
