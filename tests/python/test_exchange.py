"""Sharing memory with other libraries, and keeping it alive."""

import gc
import hashlib
import sys
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import treadle as td
from treadle import cv

PIXELS = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)


class Producer:
    """Offers an array by DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class LegacyProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("offer", [np.asarray, memoryview, Producer, LegacyProducer])
def test_numpy_memory_is_shared_and_then_released(offer):
    source = PIXELS.copy()
    alive = weakref.ref(source)
    tensor = cv.as_tensor(offer(source[::-1, ::2]))
    views = [np.asarray(tensor), np.from_dlpack(tensor), np.from_dlpack(LegacyProducer(tensor))]
    assert all(np.shares_memory(view, source) for view in views)
    del source, tensor
    while views:
        assert alive() is not None
        assert_array_equal(views.pop(), PIXELS[::-1, ::2])
    assert alive() is None


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_unused_capsule_releases_the_memory(version):
    source = PIXELS.copy()
    alive = weakref.ref(source)
    capsule = cv.as_tensor(source).__dlpack__(max_version=version)
    del source
    assert alive() is not None
    del capsule
    assert alive() is None


def test_capsule_is_used_once(device):
    a = td.array(PIXELS, device=device)
    capsule = td.to_dlpack(a)
    assert td.from_dlpack(capsule).ptr == a.ptr
    with pytest.raises(TypeError, match="not yet used"):
        td.from_dlpack(capsule)


def test_dlpack_copies_on_request(device):
    a = td.array(PIXELS, device=device)
    assert td.from_dlpack(a.__dlpack__(copy=True)).ptr != a.ptr
    assert_array_equal(td.from_dlpack(a.__dlpack__(dl_device=(1, 0))).numpy(), PIXELS)


def test_read_only_stays_read_only():
    source = PIXELS.copy()
    source.flags.writeable = False
    tensor = cv.as_tensor(source)
    assert not tensor.numpy().flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()
    with pytest.raises(ValueError, match="read-only"):
        cv.flip_into(source, PIXELS, 0)


def test_plain_bytes_need_a_contiguous_array():
    assert hashlib.sha1(cv.as_tensor(PIXELS)).digest() == hashlib.sha1(PIXELS).digest()
    with pytest.raises(BufferError, match="contiguous"):
        hashlib.sha1(cv.as_tensor(PIXELS[:, ::2]))


def test_each_interface_exists_only_on_its_device(device):
    a = td.array(PIXELS, device=device)
    assert hasattr(a, "__array_interface__") == (device == "cpu")
    assert hasattr(a, "__cuda_array_interface__") == (device != "cpu")
    assert_array_equal(np.asarray(a), PIXELS)


@pytest.mark.parametrize("dtype", [">u2", "O", "U1"])
def test_unusable_elements_are_refused(dtype):
    with pytest.raises(TypeError, match=r"flip: src: .*native byte order"):
        cv.flip(np.zeros((2, 2), dtype), 0)


def test_pillow_image_is_an_image():
    assert_array_equal(cv.flip(Image.fromarray(PIXELS), 0).numpy(), PIXELS[::-1])


def test_calls_leak_no_references():
    image, dst, size, stream = PIXELS.copy(), PIXELS.copy(), [3, 3], td.Stream("cpu")
    watched = (image, dst, size, stream, cv.Tensor, cv.Border.WRAP)

    def work():
        cv.gaussian([image, image], size, 1.0, cv.Border.WRAP, stream=stream)
        cv.normalize_into(dst, image, size[0], np.ones(3, np.float32))
        with pytest.raises(TypeError, match="sigma"):
            cv.gaussian([image, image], size, "wide")
        with pytest.raises(TypeError, match="src"):
            cv.flip([image, None], 0)

    def counts(repeats):
        for _ in range(repeats):
            work()
        gc.collect()
        return [sys.getrefcount(each) for each in watched], sys.getallocatedblocks()

    references, blocks = counts(50)
    later_references, later_blocks = counts(1000)
    assert later_references == references
    assert later_blocks - blocks < 200


def test_another_thread_may_drop_the_last_reference(torch):
    source = PIXELS.copy()
    alive = weakref.ref(source)
    holder = [torch.from_dlpack(cv.as_tensor(source))]
    del source
    thread = threading.Thread(target=holder.clear)
    thread.start()
    thread.join()
    assert alive() is None


@pytest.mark.parametrize("offer", [lambda tensor: tensor, Producer, LegacyProducer])
def test_torch_shares_memory_both_ways(torch, device, offer):
    source = torch.tensor(PIXELS, device=device).permute(1, 0, 2)[1:]
    a = td.from_dlpack(offer(source))
    back = td.to_torch(a)
    assert (a.device, a.ptr, back.data_ptr()) == (device, source.data_ptr(), source.data_ptr())
    assert back.stride() == source.stride()
    a.fill_(9)
    assert (source == 9).all()


def test_torch_tensors_are_operands_and_parameters(torch, device):
    src = torch.tensor(np.stack([PIXELS, PIXELS]), device=device)
    dst = torch.zeros_like(src)
    assert cv.flip_into(dst, src, torch.tensor([0, 1], device=device)) is dst
    assert_array_equal(dst.cpu(), [PIXELS[::-1], PIXELS[:, ::-1]])


def test_bfloat16_passes_through(torch, device):
    source = torch.arange(6, dtype=torch.bfloat16, device=device).reshape(2, 3)
    assert torch.equal(td.to_torch(cv.flip(source, 1)), source.flip(1))


def test_what_torch_would_lose_is_refused(torch):
    leaf = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(BufferError, match="grad"):
        cv.flip(leaf, 0)
    assert td.from_torch(leaf, requires_grad=False).ptr == leaf.data_ptr()
    with pytest.raises((BufferError, RuntimeError), match="conj"):
        cv.as_tensor(torch.ones(2, dtype=torch.complex64).conj())
    with pytest.raises(BufferError, match="negative"):
        td.to_torch(cv.as_tensor(PIXELS[::-1]))


def test_jax_shares_memory_both_ways(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    try:
        place = jax.devices("cpu" if device == "cpu" else "gpu")[0]
    except RuntimeError:
        pytest.skip("this JAX has no CUDA")
    source = jax.device_put(PIXELS, place) + 1
    assert td.from_jax(source).ptr == source.unsafe_buffer_pointer()
    result = td.from_dlpack(cv.flip(source, 0))
    back = td.to_jax(result)
    assert back.unsafe_buffer_pointer() == result.ptr
    assert_array_equal(back, PIXELS[::-1] + 1)
