"""treadle.cuda.driver and tools: memory, streams, devices and errors."""

import importlib

import numpy as np
import pytest
from raw_sources import run_program

import treadle as td
import treadle.cuda.driver as cuda
from treadle.cuda import compiler, tools

pytestmark = pytest.mark.usefixtures("on_device")


def test_copies_follow_the_order_of_memory():
    a = np.asfortranarray(np.arange(6, dtype=np.int32).reshape(2, 3))
    first, second = cuda.to_device(a), cuda.mem_alloc_like(a)
    cuda.memcpy_dtod(second, first, a.nbytes)
    np.testing.assert_array_equal(cuda.from_device_like(second, a), a)
    cuda.memcpy_htod(int(second) + 4, b"\x09\0\0\0")
    assert cuda.from_device(second, 3, np.int32).tolist() == [0, 9, 1]


def test_asynchronous_copies():
    stream, array = cuda.Stream(), td.empty(6)
    src, dst = cuda.pagelocked_empty((2, 3), "f4"), cuda.pagelocked_zeros(6, "f4")
    src[:] = 7
    memory = cuda.mem_alloc(24)
    cuda.memcpy_htod_async(memory, src, stream)
    cuda.memcpy_dtod_async(array, memory, 24, stream)
    cuda.memcpy_dtoh_async(dst, array, stream)
    stream.synchronize()
    assert stream.is_done()
    assert dst.tolist() == array.list() == [7] * 6
    assert cuda.pagelocked_zeros_like(np.ones((2, 3), order="F")).flags.f_contiguous


def test_fills():
    memory = cuda.mem_alloc(12)
    cuda.memset_d32(memory, 0x01020304, 3)
    cuda.memset_d16(memory, -2, 2)
    cuda.memset_d8_async(memory, 9, 1, cuda.Stream())
    assert cuda.from_device(memory, 12, np.uint8).tolist() == [9, 255, 254, 255, *[4, 3, 2, 1] * 2]


def test_bad_uses_of_memory():
    memory = cuda.mem_alloc(8)
    for call in (
        lambda: cuda.memcpy_htod(memory, bytes(9)),
        lambda: cuda.memcpy_dtoh(np.empty(3, "f4"), td.zeros(2)),
        lambda: cuda.memcpy_dtod(memory, memory, -1),
        lambda: cuda.memcpy_htod(0, bytes(1)),
        lambda: cuda.memset_d32(memory, 0, 3),
    ):
        with pytest.raises(cuda.LogicError, match="do not fit"):
            call()
    with pytest.raises(cuda.LogicError, match="fit in 8 bits"):
        cuda.memset_d8(memory, 256, 1)
    with pytest.raises(ValueError, match="contiguous"):
        cuda.memcpy_htod(memory, np.zeros(4, "u1")[::2])
    with pytest.raises(BufferError):
        cuda.memcpy_dtoh(bytes(4), memory)
    with pytest.raises(cuda.LogicError, match="negative"):
        cuda.mem_alloc(-1)
    with pytest.raises(cuda.MemoryError, match="out of memory"):
        cuda.mem_alloc(1 << 50)
    memory.free()
    with pytest.raises(cuda.LogicError, match="freed"):
        int(memory)


def test_events():
    stream, start, end = cuda.Stream(), cuda.Event(), cuda.Event()
    with pytest.raises(cuda.LogicError, match="recorded"):
        start.time_till(end)
    stream.wait_for_event(start.record())
    assert end.record(stream).synchronize().query()
    assert start.time_till(end) == end.time_since(start) >= 0


def test_the_device(device):
    cuda.init()
    found = cuda.Device(0)
    assert found == cuda.Context.get_device()
    assert td.get_device(device).name in found.name()
    assert found.compute_capability() >= (7, 0)
    assert found.warp_size == tools.DeviceData().warp_size == 32
    assert {str(k): v for k, v in found.get_attributes().items()}["MAX_BLOCK_DIM_Z"] == 64
    assert found.pci_bus_id().count(":") == 2
    assert 0 < cuda.mem_get_info()[0] <= cuda.mem_get_info()[1] == found.total_memory()
    assert cuda.get_version() >= (12, 0, 0)
    assert (cuda.get_driver_version() >= 12000) == (device != "cpu")
    with pytest.raises(cuda.LogicError, match="must be from 0"):
        cuda.Device(cuda.Device.count())


def test_contexts():
    context = tools.make_default_context()
    assert cuda.Context.get_current() == context == cuda.Device(0).retain_primary_context()
    context.synchronize()
    context.pop()
    context.detach()


def test_threads_and_exit(device):
    program = """
        import concurrent.futures, treadle.cuda.autoinit as auto, treadle.cuda.driver as cuda
        with concurrent.futures.ThreadPoolExecutor() as pool:
            kept = pool.submit(cuda.mem_alloc, 64).result(), cuda.Stream(), cuda.Event()
            print(type(pool.submit(cuda.Context.pop).exception()).__name__, kept[0].size)
        auto.device.make_context()
    """
    result = run_program(program, TREADLE_DEVICE=device)
    assert (result.stdout, result.stderr) == ("LogicError 64\n", "")


def test_a_failed_assertion(device):
    program = """
        import treadle.cuda.driver as cuda
        from treadle.cuda.compiler import SourceModule
        function = SourceModule("__global__ void k(int n) { assert(n > 0); }").get_function("k")
        try:
            function(0, block=(1, 1, 1))
            cuda.Context.synchronize()
        except cuda.LogicError:
            print("caught")
    """
    assert run_program(program, TREADLE_DEVICE=device).stdout.endswith("caught\n")


def test_tools():
    assert tools.dtype_to_ctype(np.complex64) == "pycuda::complex<float>"
    with pytest.raises(ValueError, match="no name in C"):
        tools.dtype_to_ctype("U3")
    remembered = tools.context_dependent_memoize(
        lambda size: tools.DeviceMemoryPool().allocate(size)
    )
    first = remembered(8)
    assert remembered(8) is first
    tools.clear_context_caches()
    assert remembered(8) is not first


def test_what_is_left_out_says_so():
    for owner, name in [(cuda, "managed_empty"), (cuda, "Memcpy2D"), (compiler, "DynamicModule")]:
        assert not hasattr(owner, name)
        with pytest.raises(NotImplementedError, match=f"leaves out PyCUDA's {name}"):
            getattr(owner, name)
    with pytest.raises(ImportError, match="leaves out"):
        importlib.import_module("treadle.cuda.gl")
