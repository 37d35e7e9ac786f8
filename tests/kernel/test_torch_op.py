"""torch_op, against torch's own gradients and its finite differences."""

import pytest
from tape_kernels import multiply, sine

import treadle as td

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("error:the gradient is cut")


@td.kernel
def measure(
    points: td.array[td.vec3d],
    scale: td.array[td.float64],
    power: int,
    lengths: td.array[td.float64],
    longest_axes: td.array[int],
):
    i = td.tid()
    lengths[i] = scale[0] * td.length(points[i]) ** td.float64(power)
    longest_axes[i] = int(td.argmax(points[i]))


@td.torch_op
def lengths_of(points: td.array[td.vec3d], scale, power: int = 1):
    lengths, axes = td.zeros(len(points), td.float64), td.zeros(len(points), int)
    td.launch(measure, len(points), [points, scale, power, lengths, axes])
    return lengths, lengths[1:], points, axes


@td.torch_op
def wave(x, w):
    inner, outer = td.zeros(len(x)), td.empty(len(x))
    td.launch(multiply, len(x), [x, w, inner])
    td.launch(sine, len(x), [inner, outer])
    return outer


@pytest.fixture
def random(device):
    generator = torch.Generator().manual_seed(0)
    return lambda *shape, dtype=torch.float32: (
        torch.randn(shape, generator=generator, dtype=dtype).to(device).requires_grad_()
    )


def test_gradcheck_with_vectors_views_and_integers(random):
    points, scale = random(3, 4, dtype=torch.float64), random(dtype=torch.float64)
    lengths, _, _, axes = lengths_of(points.T, scale=scale, power=3)
    torch.testing.assert_close(lengths, scale * points.norm(dim=0) ** 3)
    assert axes.tolist() == points.argmax(dim=0).tolist()
    # Threads add to the gradient of `scale` in any order.
    assert torch.autograd.gradcheck(
        lambda p, s: lengths_of(p.T, s, 3), (points, scale), nondet_tol=1e-10
    )


def test_backward_twice_accumulates_as_torch_does(random):
    x, w = random(5), random(5)
    loss = wave(wave(x, w), x).relu_().sum()
    assert x.grad is None
    expected = torch.autograd.grad(torch.sin(torch.sin(x * w) * x).relu().sum(), (x, w))
    loss.backward(retain_graph=True)
    loss.backward()
    torch.testing.assert_close((x.grad / 2, w.grad / 2), expected)


def test_inputs_without_gradients(random):
    x, w = random(5), random(5).detach()
    wave(x, w).sum().backward()
    torch.testing.assert_close(x.grad, w * torch.cos(x * w))
    with torch.no_grad():
        assert not wave(x, w).requires_grad


def test_a_change_in_place_is_noticed(random):
    x, w = random(5), random(5).detach()
    y = wave(x, w)
    w += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_second_derivative_is_refused(random):
    x = random(5)
    (slope,) = torch.autograd.grad(wave(x, x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad((slope + x).sum(), x)


def test_misuse_is_named(random):
    x = random(5)
    with pytest.raises(RuntimeError, match="read-only"):
        td.torch_op(lambda a: a.zero_())(x)
    with pytest.raises(TypeError, match="must return an array"):
        td.torch_op(lambda a: None)(x)
    with pytest.raises(TypeError, match=r"points is annotated as array\[vec3d\]"):
        lengths_of(random(4, 3), x)
    with pytest.raises(TypeError, match="rest holds something"):
        td.torch_op(lambda a, rest: a)(x, [x])
    assert not td.zeros(1).requires_grad


def test_work_follows_torchs_stream(gpu):
    stream, seen = torch.cuda.Stream(gpu), []

    @td.torch_op
    def noted(x):
        seen.append(td.get_stream().handle)
        y = td.empty_like(x)
        td.launch(sine, len(x), [x, y])
        return y

    with torch.cuda.stream(stream):
        x = torch.linspace(0, 1, 1 << 20, device=gpu, requires_grad=True)
        noted(x * 2).sum().backward()
        torch.testing.assert_close(x.grad, 2 * torch.cos(2 * x))
    assert seen == [stream.cuda_stream]
