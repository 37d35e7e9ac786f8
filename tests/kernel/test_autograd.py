"""Jacobians and gradient checks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from tape_kernels import X, leaf, multiply, result, sine

import treadle as td

pytestmark = pytest.mark.usefixtures("on_device")


@td.kernel
def spread(points: td.array[td.vec2], scale: float, area: td.array[float], far: td.array[td.vec3]):
    i = td.tid()
    area[0] += scale * points[i].x * points[i].y
    far[i] = td.vec3(points[i].x, 2.0 * points[i].y, 3.0)


def spread_arguments():
    points = td.array([[1, 2], [3, 4]], td.vec2, requires_grad=True)
    return [points, 2.0], [result(1), td.zeros(2, td.vec3, requires_grad=True)]


@pytest.mark.parametrize("name", ["jacobian", "jacobian_fd"])
def test_jacobians_of_a_kernel(name):
    inputs, outputs = spread_arguments()
    inputs[0].grad.fill_(7)
    found = getattr(td.autograd, name)(spread, 2, inputs, outputs)
    assert {key: (each.shape, each.dtype) for key, each in found.items()} == {
        (0, 0): ((1, 2), td.vec2),
        (0, 1): ((6, 2), td.vec2),
    }
    assert_allclose(found[0, 0].numpy().ravel(), [4, 2, 8, 6], rtol=1e-3)
    expected = np.kron(np.eye(2), [[1, 0], [0, 2], [0, 0]])
    assert_allclose(found[0, 1].numpy().reshape(6, 4), expected, rtol=1e-3)
    assert outputs[0].list() == [0]
    assert (inputs[0].grad.numpy() == 7).all()


def test_masks_and_limits():
    mask = [("points", "far")]
    found = td.autograd.jacobian(spread, 2, *spread_arguments(), mask, max_outputs_per_var=2)
    assert [*found] == [(0, 1)]
    assert np.isnan(found[0, 1].numpy()).all(axis=(1, 2)).tolist() == [False] * 2 + [True] * 4
    assert td.autograd.gradcheck(spread, 2, *spread_arguments(), max_inputs_per_var=1)
    with pytest.raises(ValueError, match="input_output_mask"):
        td.autograd.jacobian(spread, 2, *spread_arguments(), [("scale", 0)])


def test_a_function_that_overwrites_its_input(capsys):
    def model(x, w):
        y = result()
        td.launch(multiply, 3, [x, w, y])
        td.launch(sine, 3, [y, x])
        return y, x

    x, w = leaf(), td.full(3, 0.5, requires_grad=True)
    found = td.autograd.jacobian(model, inputs=[x, w])
    assert_allclose(found[1, 1].numpy(), np.diag(X * np.cos(X / 2)), rtol=1e-5)
    assert td.autograd.gradcheck(model, inputs=[x, w])
    assert capsys.readouterr().out.count("PASS") == 4
    assert x.list() == [*X]


def test_a_wrong_gradient_fails_the_check():
    def hidden(x):
        y = result()
        td.launch(sine, 3, [x, y], record_tape=False)
        return y

    with pytest.raises(ValueError, match=r"d output 0\[1\] / d x\[1\] is 0 by the tape and -0\.9"):
        td.autograd.gradcheck(hidden, inputs=[leaf()])
    assert not td.autograd.gradcheck(hidden, inputs=[leaf()], raise_exception=False)


def test_a_check_of_nothing_is_refused():
    with pytest.raises(ValueError, match="no input"):
        td.autograd.gradcheck(sine, 3, [td.ones(3)], [result()])
    with pytest.raises(ValueError, match="no output"):
        td.autograd.gradcheck(sine, 3, [leaf()], [td.zeros(3)])
    with pytest.raises(ValueError, match="too small"):
        td.autograd.gradcheck(sine, 3, [leaf()], [result()], eps=1e-12)
    with pytest.raises(ValueError, match="needs dim"):
        td.autograd.gradcheck(sine, inputs=[leaf()], outputs=[result()])
