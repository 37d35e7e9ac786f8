"""Ordering against torch's and CuPy's streams.

Each test stalls one stream with a slow kernel, so that a missing wait gives wrong values. It runs
twice, because in the first round compiling and allocating may wait for the GPU and hide the fault.
"""

import contextlib
import gc

import numpy as np
import pytest

import treadle as td
from treadle import cv

SHAPE = (64, 64, 3)
STALL_CYCLES = 200_000_000  # about 0.1 s
ROUNDS = (11, 22)


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.from_dlpack = self.torch.from_dlpack

    def new_stream(self):
        return self.torch.cuda.Stream()

    def use(self, stream):
        return self.torch.cuda.stream(stream)

    def zeros(self):
        return self.torch.zeros(SHAPE, dtype=self.torch.uint8, device="cuda")

    def stall(self):
        self.torch.cuda._sleep(STALL_CYCLES)

    def fill(self, array, value):
        array.fill_(value)

    def from_interface(self, source):
        return self.torch.as_tensor(source, device="cuda")

    def read(self, array):
        return array.cpu().numpy()


class CuPy:
    SOURCE = """extern "C" __global__ void stall(long long cycles) {
        for (const long long start = clock64(); clock64() - start < cycles;) {}
    }"""

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.from_dlpack = self.cupy.from_dlpack
        self.from_interface = self.cupy.asarray
        self.kernel = self.cupy.RawKernel(self.SOURCE, "stall")

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def use(self, stream):
        return stream

    def zeros(self):
        return self.cupy.zeros(SHAPE, np.uint8)

    def stall(self):
        self.kernel((1,), (1,), (np.int64(STALL_CYCLES),))

    def fill(self, array, value):
        array.fill(value)

    def read(self, array):
        return array.get()


class InterfaceOnly:
    def __init__(self, array):
        self.array = array

    @property
    def __cuda_array_interface__(self):
        return self.array.__cuda_array_interface__


@pytest.fixture(params=[Torch, CuPy])
def library(request, gpu):
    return request.param()


@pytest.fixture(params=["default stream", "side stream"])
def on_their_stream(request, library):
    if request.param == "default stream":
        return contextlib.nullcontext
    stream = library.new_stream()
    return lambda: library.use(stream)


def stalled_stream(library):
    """A new Treadle stream, whose work starts only after a slow kernel."""
    theirs, ours = library.new_stream(), td.Stream()
    with library.use(theirs):
        library.stall()
    ours.wait_stream(cv.cuda.as_stream(theirs))
    return ours


@pytest.mark.parametrize("own_stream", [False, True])
def test_we_read_after_their_write(library, on_their_stream, own_stream):
    stream = td.Stream() if own_stream else None
    for value in ROUNDS:
        with on_their_stream():
            source = library.zeros()
            td.synchronize()
            library.stall()
            library.fill(source, value)
            result = cv.flip(source, 0, stream=stream)
        assert (result.numpy() == value).all()


def test_they_overwrite_after_our_read(library, on_their_stream):
    for value in ROUNDS:
        with on_their_stream():
            source = library.zeros()
            library.fill(source, value)
            result = cv.flip(source, 0, stream=stalled_stream(library))
            library.fill(source, 99)
        assert (result.numpy() == value).all()


def test_they_read_after_our_write_into_their_array(library, on_their_stream):
    for value in ROUNDS:
        source = td.full(SHAPE, value, np.uint8)
        with on_their_stream():
            dst = library.zeros()
            cv.flip_into(dst, source, 0, stream=stalled_stream(library))
            assert (library.read(dst) == value).all()


def test_wrapped_array_stays_ordered(library, on_their_stream):
    stream = td.Stream()
    with on_their_stream():
        source = library.zeros()
        tensor = cv.as_tensor(source)
        for value in ROUNDS:
            library.stall()
            library.fill(source, value)
            assert (cv.flip(tensor, 0, stream=stream).numpy() == value).all()


@pytest.mark.parametrize("protocol", ["from_dlpack", "from_interface"])
def test_exported_array_is_ordered_both_ways(library, on_their_stream, protocol):
    ours, stream = td.zeros(SHAPE, np.uint8), td.Stream()
    lent = ours if protocol == "from_dlpack" else InterfaceOnly(ours)
    for value in ROUNDS:
        with stalled_stream(library):
            ours.fill_(value)
        with on_their_stream():
            theirs = getattr(library, protocol)(lent)
            assert (library.read(theirs) == value).all()
            library.stall()
            library.fill(theirs, value + 1)
        assert (cv.flip(ours, 0, stream=stream).numpy() == value + 1).all()


def test_their_memory_is_not_reused_while_we_need_it(library):
    for value in ROUNDS:
        source = library.zeros()
        library.fill(source, value)
        result = cv.flip(source, 0, stream=stalled_stream(library))
        del source
        library.fill(library.zeros(), 99)
        assert (result.numpy() == value).all()


def test_their_stream_may_be_dropped(library):
    with library.use(library.new_stream()):
        source = library.zeros()
        library.fill(source, 5)
        tensor = cv.as_tensor(source)
    gc.collect()
    assert (cv.flip(tensor, 0).numpy() == 5).all()


def test_interface_names_the_producers_stream(gpu):
    library = CuPy()
    for value in ROUNDS:
        with library.new_stream():
            source = library.zeros()
            library.stall()
            library.fill(source, value)
            tensor = cv.as_tensor(InterfaceOnly(source))
        assert (tensor.device, td.array(tensor, copy=False).ptr) == (gpu, source.data.ptr)
        assert (cv.flip(tensor, 0).numpy() == value).all()


def test_torch_may_borrow_our_stream(gpu):
    library = Torch()
    for value in ROUNDS:
        with td.Stream() as ours, library.use(library.torch.cuda.ExternalStream(ours.handle)):
            assert cv.cuda.as_stream(library.torch.cuda.current_stream()) is ours
            source = library.zeros()
            library.stall()
            library.fill(source, value)
            tensor = cv.as_tensor(source)
        del ours
        assert (cv.flip(tensor, 0).numpy() == value).all()


def test_jax_waits_for_us(gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if pytest.importorskip("jax").default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    library = Torch()
    for value in ROUNDS:
        ours = td.zeros(SHAPE, np.uint8)
        with stalled_stream(library):
            ours.fill_(value)
        assert (np.asarray(td.to_jax(ours) + 1) == value + 1).all()
