"""Devices, streams, events and pools."""

import ctypes
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treadle as td
from treadle import cv


def test_device_equals_its_alias(device):
    found = td.get_device(device)
    assert found == device
    assert {device: 1}[found] == 1
    assert found in td.get_devices()
    assert found.is_cuda == (not found.is_cpu) == (found == "cuda") == (found.arch > 0)
    assert pickle.loads(pickle.dumps(found)) is found


def test_missing_device_is_named():
    with pytest.raises(ValueError, match="tpu"):
        td.get_device("tpu")
    with pytest.raises(RuntimeError, match=r"cuda:99|no GPU"):
        td.get_device("cuda:99")


def test_scoped_device_is_restored_and_belongs_to_one_thread(device):
    outer = td.get_device()
    with td.ScopedDevice(device), ThreadPoolExecutor(1) as pool:
        with td.ScopedDevice("cpu"):
            assert td.zeros(1).device == "cpu"
            assert pool.submit(td.get_device).result() == outer
        with td.ScopedDevice(None):
            assert td.zeros(1).device == device
    assert td.get_device() == outer


def test_with_stream_nests_and_survives_an_exception(device):
    first, second = td.Stream(device), td.Stream(device)
    with first:
        with pytest.raises(KeyError), second, first:
            raise KeyError
        assert cv.Stream.current is first is td.get_stream(device)
    assert cv.Stream.current is cv.Stream.default
    assert int(cv.Stream.default) == 0


def test_each_thread_has_its_own_current_stream(device):
    both_inside = threading.Barrier(2, timeout=30)

    def sees_its_own(_):
        with cv.Stream(device) as stream:
            both_inside.wait()
            seen = cv.Stream.current
            both_inside.wait()
        return seen is stream and cv.Stream.current is cv.Stream.default

    with cv.Stream(device), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(sees_its_own, range(2))) == [True, True]


def test_threads_get_their_own_results(device):
    def flips_correctly(seed):
        image = np.random.default_rng(seed).integers(0, 256, (33, 47, 3), np.uint8)
        with td.Stream(device):
            results = [cv.flip(td.array(image, device=device), 0) for _ in range(50)]
            return all(np.array_equal(result.numpy(), image[::-1]) for result in results)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(flips_correctly, range(8)))


def test_scoped_stream_sets_the_device_too(device):
    stream, outer = td.Stream(device), td.get_stream()
    with td.ScopedStream(stream, sync_exit=True):
        assert td.get_device() == device
        assert td.get_stream() is stream
        values = td.full(5, 7)
    assert td.get_stream() is outer
    assert values.list() == [7] * 5


def test_set_stream_lasts_for_its_thread(device):
    stream = td.Stream(device)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(td.set_stream, stream, device, sync=True).result()
        assert pool.submit(td.get_stream, device).result() is stream
    assert td.get_stream(device) is not stream


def test_cpu_data_ignores_the_stream(device):
    image = np.arange(4, dtype=np.uint8).reshape(2, 2)
    with td.Stream(device) as stream:
        assert cv.flip(image, 0, stream=stream).device == cv.flip(image, 0).device == "cpu"


def test_events_time_a_stream(device):
    stream = td.Stream(device)
    start = stream.record_event(td.Event(device, enable_timing=True))
    with td.ScopedStream(stream):
        td.ones(1 << 20)
        end = td.record_event(td.Event(enable_timing=True))
    td.wait_event(end)
    td.synchronize_event(end)
    assert td.get_event_elapsed_time(start, end) > 0
    with pytest.raises(ValueError, match="timing"):
        td.get_event_elapsed_time(start, stream.record_event())


def test_as_stream_takes_handles():
    assert cv.cuda.as_stream(0) is cv.cuda.as_stream(ctypes.c_void_p()) is cv.Stream.default
    with pytest.raises(TypeError, match="as_stream"):
        cv.cuda.as_stream("fast")


def test_memory_settles_near_the_largest_crop(device):
    side = 512
    random = np.random.default_rng(0)
    with td.ScopedDevice(device):
        image = td.zeros((side, side, 3), np.uint8)
        cv.clear_cache()
        before = cv.current_cache_size_inbytes()
        for width, height in random.integers(1, side + 1, (3000, 2)):
            cv.customcrop(image, cv.RectI(0, 0, width, height))
        td.synchronize()
        # A GPU's pool grows in steps of 32 MiB.
        allowance = 8 * image.size if device == "cpu" else 64 << 20
        assert cv.current_cache_size_inbytes() - before <= allowance


def test_cache_is_limited_and_cleared():
    with td.ScopedDevice("cpu"):
        limit = cv.get_cache_limit_inbytes()
        td.empty(1 << 20)
        assert cv.cache_size() == 1
        cv.clear_cache()
        assert cv.cache_size() == cv.current_cache_size_inbytes() == 0
        cv.set_cache_limit_inbytes(0)
        td.empty(1 << 20)
        cached = cv.current_cache_size_inbytes()
        cv.set_cache_limit_inbytes(limit)
        assert cached == 0
