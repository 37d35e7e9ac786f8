"""Vector elements, gradients, devices and streams, to and from other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td

VALUES = np.arange(12, dtype=np.float32).reshape(4, 3)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_from_torch_shares_data_and_gradient(torch, device):
    t = torch.tensor(VALUES, device=device, requires_grad=True)
    a = td.from_torch(t, td.vec3)
    assert (a.shape, a.dtype, a.ptr, a.grad.dtype) == ((4,), td.vec3, t.data_ptr(), td.vec3)
    a.grad.fill_(1)
    (t * t).sum().backward()
    assert_array_equal(a.grad.numpy(), 1 + 2 * VALUES)
    assert td.from_torch(t).grad.ptr == a.grad.ptr
    assert td.from_torch(t, requires_grad=False).grad is None
    assert not td.from_torch(t * 2).grad.numpy().any()
    own = torch.zeros_like(t)
    assert td.from_torch(t, td.vec3, grad=own).grad.ptr == own.data_ptr()
    with pytest.raises(ValueError, match="adjacent"):
        td.from_torch(t.T, td.vec4)


def test_to_torch_shares_data_and_gradient(torch, device):
    a = td.array(VALUES, td.vec3, device=device, requires_grad=True)
    t = td.to_torch(a[:2])
    assert (t.shape, t.data_ptr()) == ((2, 3), a.ptr)
    (t * t).sum().backward()
    assert_array_equal(a.grad.numpy(), 2 * VALUES * [[1], [1], [0], [0]])
    assert not td.to_torch(a, requires_grad=False).requires_grad


def test_torch_names(torch, device):
    assert torch.zeros(1, device=td.device_to_torch(device)).device == torch.device(device)
    assert td.device_from_torch(torch.device(device)) == device
    for ours, theirs in [(td.float16, torch.half), (td.int64, torch.long), (td.bool, torch.bool)]:
        assert td.dtype_to_torch(ours) is theirs
        assert td.dtype_from_torch(theirs) is ours
    assert td.dtype_to_torch(td.vec3d) is torch.float64
    with pytest.raises(TypeError, match="complex64"):
        td.dtype_from_torch(torch.complex64)
    with pytest.raises(ValueError, match="only on a GPU"):
        td.stream_to_torch("cpu")


def test_torch_streams(torch, gpu):
    ours, theirs = td.Stream(gpu), torch.cuda.Stream(gpu)
    assert td.stream_to_torch(ours).cuda_stream == ours.handle
    assert td.stream_from_torch(td.stream_to_torch(ours)) is ours
    assert td.stream_to_torch(gpu) == torch.cuda.default_stream(gpu)
    with torch.cuda.stream(theirs):
        assert td.stream_from_torch(gpu).handle == theirs.cuda_stream


def test_dlpack_carries_the_scalars(device):
    a = td.array(VALUES, td.vec3, device=device)
    back = td.from_dlpack(td.to_dlpack(a), td.vec3)
    assert (back.ptr, back.shape, back.dtype) == (a.ptr, (4,), td.vec3)
    assert td.from_dlpack(td.to_dlpack(a)).shape == (4, 3)


def test_jax_carries_the_scalars():
    jax = pytest.importorskip("jax")
    a = td.from_jax(jax.device_put(VALUES, jax.devices("cpu")[0]), td.vec3)
    assert (a.shape, a.dtype) == ((4,), td.vec3)
    assert_array_equal(td.to_jax(td.clone(a)), VALUES)
