"""The optimisers, against torch's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import treadle as td

SETTINGS = [
    ("Adam", {"lr": 0.1}),
    ("Adam", {"lr": 0.05, "betas": (0.5, 0.7), "eps": 0.01}),
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "dampening": 0.3, "weight_decay": 0.05}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True}),
]

pytestmark = pytest.mark.usefixtures("on_device")


def by_torch(name, options, start, grads):
    torch = pytest.importorskip("torch")
    values = torch.tensor(start, dtype=torch.float64)
    optimizer = getattr(torch.optim, name)([values], **options)
    for grad in grads:
        values.grad = torch.tensor(grad, dtype=torch.float64)
        optimizer.step()
    return values.numpy()


@pytest.mark.parametrize(("name", "options"), SETTINGS)
def test_steps_on_any_floats(name, options):
    rng = np.random.default_rng(0)
    params = [
        td.zeros(5),
        td.zeros((2, 3), td.vec3),
        td.zeros((2, 1, 3, 2), td.mat22d),
        td.zeros((4, 6), td.vec2)[1:, ::2].transpose(),
        td.zeros(7, td.float16),
        td.zeros(0),
    ]
    histories = [rng.uniform(-1, 1, (6, *p.numpy().shape)).astype(p.numpy().dtype) for p in params]
    for param, history in zip(params, histories, strict=True):
        param.assign(history[0])
    optimizer = getattr(td.optim, name)(params, **options)
    for step in range(1, 6):
        optimizer.step([td.array(h[step], p.dtype) for p, h in zip(params, histories, strict=True)])
    for param, history in zip(params, histories, strict=True):
        expected = by_torch(name, options, history[0], history[1:])
        assert_allclose(param.numpy(), expected, rtol=0, atol=5 * np.finfo(history.dtype).eps)


@pytest.mark.parametrize(("name", "options"), [SETTINGS[0], SETTINGS[3]])
def test_a_captured_step_counts_its_replays(name, options):
    grads = np.random.default_rng(1).normal(size=(4, 3))
    x, grad = td.ones(3), td.zeros(3)
    optimizer = getattr(td.optim, name)([x], **options)
    with td.ScopedCapture() as capture:
        optimizer.step([grad])
    for _ in range(2):
        for each in grads:
            grad.assign(each)
            td.capture_launch(capture.graph)
        assert_allclose(x.numpy(), by_torch(name, options, np.ones(3), grads), rtol=1e-5)
        optimizer.reset_internal_state()
        x.fill_(1)


def test_set_params_keeps_only_the_state_that_fits():
    optimizer = td.optim.SGD([td.zeros(2), td.zeros(2)], lr=1, momentum=0.5)
    optimizer.step([td.ones(2), td.ones(2)])
    same, longer = td.zeros(2), td.zeros(3)
    optimizer.set_params([same, longer])
    with td.Tape() as tape:
        optimizer.step([td.ones(2, requires_grad=True), td.ones(3)])
    assert (same.list(), longer.list()) == ([-1.5] * 2, [-1] * 3)
    assert not tape.gradients


def test_bad_arguments_are_named_before_anything_changes():
    x = td.zeros(2)
    with pytest.raises(TypeError, match=r"params\[1\]"):
        td.optim.Adam([x, td.zeros(2, int)])
    with pytest.raises(TypeError, match="list of arrays"):
        td.optim.SGD(x)
    with pytest.raises(ValueError, match="betas"):
        td.optim.Adam([x], betas=(0.9, 1.0))
    optimizer = td.optim.Adam([x, x])
    with pytest.raises(ValueError, match="2 parameters, got 1"):
        optimizer.step([x])
    with pytest.raises(ValueError, match=r"grad\[1\] must match"):
        optimizer.step([td.ones(2), None])
    assert x.list() == [0, 0]
