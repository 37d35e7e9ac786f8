"""Capturing and replaying copies, fills, CUDA C and image operators."""

import gc
import threading
import weakref

import numpy as np
import pytest

import treadle as td
from treadle import cv
from treadle.cuda import driver, gpuarray
from treadle.cuda.compiler import SourceModule

AXPB = """__global__ void axpb(float *x, char a, double b) {
    x[threadIdx.x] = a * x[threadIdx.x] + b;
}"""

pytestmark = pytest.mark.usefixtures("on_device")


def test_work_waits_for_the_replay_and_sees_new_contents(device):
    source = td.array([1.0, 2.0, 3.0], dtype=float)
    target = td.zeros(3)
    with td.ScopedCapture() as capture:
        assert td.get_device().is_capturing
        assert td.get_stream().is_capturing
        td.copy(target, source)
        source.fill_(1.5)
    assert not td.get_device().is_capturing
    assert capture.graph.device == device
    assert (source.list(), target.list()) == ([1, 2, 3], [0, 0, 0])
    td.capture_launch(capture.graph)
    assert (source.list(), target.list()) == ([1.5] * 3, [1, 2, 3])
    source.assign([7, 8, 9])
    td.capture_launch(capture.graph)
    assert target.list() == [7, 8, 9]


def test_arrays_made_in_a_capture_are_set_by_every_replay_and_outlive_it():
    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    source = td.array(values)
    td.capture_begin()
    made = [
        td.zeros(2),
        td.full(2, td.vec3(1, 2, 3)),
        td.clone(td.clone(source)[:, ::2]),
        td.array([4, 5], dtype=int),
    ]
    graph = td.capture_end()
    expected = [[0, 0], [[1, 2, 3]] * 2, values[:, ::2], [4, 5]]
    for _ in range(2):
        for array in made:
            array.fill_(9)
        td.capture_launch(graph)
    del graph
    for array, wanted in zip(made, expected, strict=True):
        np.testing.assert_array_equal(array.numpy(), wanted)


def test_overlapping_copy_shifts_once_per_replay():
    values = td.array(np.arange(5, dtype=np.int32))
    with td.ScopedCapture() as capture:
        td.copy(values[1:], values[:-1])
    td.capture_launch(capture.graph)
    td.capture_launch(capture.graph)
    assert values.list() == [0, 0, 0, 1, 2]


@pytest.mark.parametrize("count", [3, 100_000])
@pytest.mark.parametrize("step", [1, -2])
def test_a_host_source_is_read_at_each_replay_and_freed_with_the_graph(count, step):
    host = np.zeros(2 * count, np.float32)
    alive = weakref.ref(host)
    target = td.zeros(len(host[::step]))
    with td.ScopedCapture() as capture:
        target.assign(host[::step])
    del host
    for seed in range(2):
        alive()[:] = np.random.default_rng(seed).random(2 * count)
        td.capture_launch(capture.graph)
        np.testing.assert_array_equal(target.numpy(), alive()[::step])
    del capture
    td.synchronize()
    assert alive() is None


def test_pinned_arrays_carry_data_both_ways():
    inbox, outbox = (td.zeros(4, device="cpu", pinned=True) for _ in range(2))
    with td.ScopedCapture() as capture:
        td.copy(outbox, td.clone(inbox, device=td.get_device(), pinned=False))
    for value in (3, 5):
        inbox.fill_(value)
        td.capture_launch(capture.graph)
        assert outbox.list() == [value] * 4


def test_cuda_c_keeps_its_numbers_module_and_allocation():
    values = td.ones(4)
    with td.ScopedCapture() as capture:
        axpb = SourceModule(AXPB).get_function("axpb")
        axpb(values, 2, 0.5, block=(4, 1, 1))
        axpb(values, 3, -1.0, block=(4, 1, 1))
        memory = driver.mem_alloc(16)
        axpb(memory, 0, 0.0, block=(4, 1, 1))
        with pytest.raises(driver.Error, match="during a graph capture"):
            axpb(driver.InOut(np.zeros(4, np.float32)), 1, 1.0, block=(4, 1, 1))
    alive = weakref.ref(memory)
    del axpb, memory
    gc.collect()
    assert alive() is not None
    assert values.list() == [1] * 4
    td.capture_launch(capture.graph)
    td.capture_launch(capture.graph)
    assert values.list() == [39.5] * 4


def test_gpuarray_arithmetic():
    x = gpuarray.to_gpu(np.arange(4, dtype=np.float32))
    with td.ScopedCapture() as capture:
        x += x + x
    td.capture_launch(capture.graph)
    td.capture_launch(capture.graph)
    assert x.get().tolist() == [0, 9, 18, 27]


def _pipeline(image):
    blurred = cv.gaussian(cv.convertto(image, np.float32), (5, 3), (1.2, 0.7))
    return cv.normalize(cv.gaussian(blurred, 3, 0.9), [1.0, 2.0, 3.0], [0.5, 0.25, 2.0])


@pytest.mark.parametrize("pipeline", [_pipeline, td.fuse(_pipeline)], ids=["separate", "fused"])
def test_image_operators(pipeline):
    random = np.random.default_rng(1)
    image = td.zeros((9, 13, 3), td.uint8)
    with td.ScopedCapture() as capture:
        result = pipeline(image)
    for _ in range(2):
        image.assign(random.integers(0, 256, image.shape, np.uint8))
        expected = _pipeline(image).numpy()
        td.capture_launch(capture.graph)
        np.testing.assert_array_equal(result.numpy(), expected)


def test_a_ragged_batch_keeps_its_table_of_jobs():
    random = np.random.default_rng(2)
    values = [random.integers(0, 256, (size, 7, 3), np.uint8) for size in (4, 6)]
    images = [td.zeros(value.shape, td.uint8) for value in values]
    with td.ScopedCapture() as capture:
        flipped = cv.flip(images, [0, 1])
    for image, value in zip(images, values, strict=True):
        image.assign(value)
    td.capture_launch(capture.graph)
    for axis, (image, value) in enumerate(zip(flipped, values, strict=True)):
        np.testing.assert_array_equal(image.cpu(), np.flip(value, axis))


def test_streams_fork_and_join_and_any_stream_replays():
    main, side = td.Stream(), td.Stream(priority=-1)
    first, second = td.zeros(3), td.zeros(3)
    with td.ScopedStream(main), td.ScopedCapture(stream=main) as capture:
        first.fill_(2.5)
        fork = main.record_event()
        side.wait_event(fork)
        td.copy(second, first, stream=side)
        main.wait_stream(side)
        first.fill_(4)
    assert second.list() == [0] * 3
    for stream in (side, None, main):
        second.zero_()
        td.capture_launch(capture.graph, stream)
        assert (first.list(), second.list()) == ([4] * 3, [2.5] * 3)
    with pytest.raises(RuntimeError, match="recorded in a graph capture"):
        td.synchronize_event(fork)


@pytest.mark.parametrize(
    "action",
    [
        lambda array: array.numpy(),
        lambda array: array.__dlpack__(),
        lambda array: td.synchronize(),
        lambda array: td.synchronize_device(),
        lambda array: td.synchronize_stream(),
    ],
)
def test_waiting_is_refused_and_the_capture_goes_on(action):
    values = td.zeros(2)
    with td.ScopedCapture() as capture:
        with pytest.raises((RuntimeError, BufferError), match="during a graph capture"):
            action(values)
        values.fill_(1)
    td.capture_launch(capture.graph)
    assert values.list() == [1, 1]


def test_an_exception_drops_the_capture():
    values = td.zeros(2)
    capture = td.ScopedCapture()

    def fail():
        with capture:
            values.fill_(1)
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert capture.graph is None
    assert values.list() == [0, 0]
    values.fill_(2)
    assert values.list() == [2, 2]


def test_misuse():
    with td.ScopedCapture() as empty:
        pass
    td.capture_launch(empty.graph)
    with td.ScopedCapture():
        with pytest.raises(RuntimeError, match="do not nest"), td.ScopedCapture():
            pass
        with pytest.raises(RuntimeError, match="launching a graph is not possible"):
            td.capture_launch(empty.graph)
    with pytest.raises(RuntimeError, match="not capturing"):
        td.capture_end()
    with pytest.raises(TypeError, match="must be a Graph, got ScopedCapture"):
        td.capture_launch(empty)
    with pytest.raises(RuntimeError, match="inside a fused function"):
        td.fuse(td.capture_begin)()


def test_other_threads_are_not_captured(device):
    seen = []
    thread = threading.Thread(target=lambda: seen.extend(td.ones(2, device=device).list()))
    with td.ScopedCapture():
        thread.start()
        thread.join()
    assert seen == [1, 1]
