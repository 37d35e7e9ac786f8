"""Every thread runs once, however the work is divided, and faults become exceptions."""

import inspect
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treadle as td


@pytest.fixture(params=[1, 3])
def workers(request):
    before = td.get_num_threads()
    td.set_num_threads(request.param)
    yield
    td.set_num_threads(before)


@td.kernel
def visit(visits: td.array4d(dtype=int)):
    i, j, k, m = td.tid()
    visits[i, j, k, m] = visits[i, j, k, m] + 1 + ((i * 7 + j) * 11 + k) * 13 + m


@td.kernel
def smooth(src: td.array2d(dtype=float), dst: td.array2d(dtype=float), low: int, high: int):
    i, j = td.tid()
    total = src[i, j]
    if j >= low and i > 0:
        total += src[i - 1, j - low]
    if j < src.shape[1] - high:
        total += src[i, j + high]
    dst[i, j] = dst[i, j] + total


@td.kernel
def tally(values: td.array(dtype=int), bins: td.array(dtype=int), rounds: int):
    for _ in range(rounds):
        td.atomic_add(bins, values[td.tid()], 1)


@td.kernel
def store(a: td.array(dtype=int), index: int, divisor: int):
    a[index] = -7 // divisor


@td.kernel
def carry(src: td.array(dtype=float), dst: td.array(dtype=float)):
    i = td.tid()
    dst[i] = 1.0
    dst[i] = dst[i] + src[i]


@pytest.mark.usefixtures("workers")
@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 1), (3, 5, 7, 2), (2, 1, 3, 17), (7, 31, 9, 133), (1, 1, 1, 300_007)]
)
def test_each_thread_runs_once(device, shape):
    visits = td.zeros(shape, int, device)
    td.launch(visit, shape, [visits])
    i, j, k, m = np.indices(shape)
    np.testing.assert_array_equal(visits.numpy(), 1 + ((i * 7 + j) * 11 + k) * 13 + m)


@pytest.mark.usefixtures("workers")
@pytest.mark.parametrize(("low", "high"), [(1, 1), (3, 20), (150, 2), (0, 290), (300, 300)])
def test_rows_with_edges_of_any_width(device, low, high):
    src = np.random.default_rng(0).integers(0, 99, (401, 300)).astype(np.float32)
    dst = td.zeros(src.shape, float, device)
    td.launch(smooth, src.shape, [td.array(src, device=device), dst, low, high])
    expected = src.copy()
    expected[1:, low:] += src[:-1, : 300 - low]
    expected[:, : 300 - high] += src[:, high:]
    np.testing.assert_array_equal(dst.numpy(), expected)


@pytest.mark.usefixtures("workers")
def test_atomics_lose_nothing_whether_or_not_the_pool_runs_them(device):
    values = np.random.default_rng(1).integers(0, 3, 50_000, np.int32)
    given, bins = td.array(values, device=device), td.zeros(3, int, device)
    for _ in range(4):
        td.launch(tally, len(values), [given, bins, 2])
    np.testing.assert_array_equal(bins.numpy(), 8 * np.bincount(values))


def test_one_array_may_be_two_arguments(device):
    a, b = td.full(100, 5.0, device=device), td.zeros(100, float, device)
    td.launch(carry, 100, [a, b])
    td.launch(carry, 100, [a, a])
    assert (set(b.numpy()), set(a.numpy())) == ({6}, {2})


def test_python_threads_share_a_kernel_from_its_first_launch(device):
    @td.kernel
    def count(a: td.array(dtype=int), step: int):
        i = td.tid()
        a[i] = a[i] + step

    def work(step):
        a = td.zeros(1 << 4 * step, int, device)
        for _ in range(20):
            td.launch(count, len(a), [a, step])
        return set(a.numpy())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [1, 2, 3, 4])) == [{20}, {40}, {60}, {80}]


def launch_and_wait(*args, device):
    td.launch(*args, device=device)
    td.synchronize_device(device)


def test_integer_division_floors_and_literals_keep_their_precision(device):
    @td.kernel
    def precise(out: td.array(dtype=td.float64)):
        out[0] = td.float64(1.0 + 0.00000005)

    a, b = td.zeros(1, int, device), td.zeros(1, td.float64, device)
    td.launch(store, 1, [a, 0, 2])
    td.launch(precise, 1, [b])
    assert (a.numpy()[0], b.numpy()[0]) == (-4, 1.00000005)


def test_a_bad_index_writes_nothing_and_names_the_line(device):
    whole = td.zeros(8, int, device)
    with pytest.raises(IndexError) as caught:
        launch_and_wait(store, 1, [whole[:4], 5, 1], device=device)
    line = inspect.getsourcelines(store.func)[1] + 2
    for part in ("'store'", "index 5", "extent 4", f'{__file__}", line {line}', "a[index] = -7"):
        assert part in str(caught.value)
    assert not whole.numpy().any()
    launch_and_wait(store, 1, [whole, 5, 1], device=device)
    assert whole.numpy()[5] == -7


@pytest.mark.usefixtures("workers")
def test_a_launch_past_the_end_runs_the_threads_that_fit(device):
    count = 200_000
    whole = td.zeros(count + 9, float, device)
    with pytest.raises(IndexError, match=f"extent {count}"):
        launch_and_wait(
            carry, count + 9, [td.ones(count, float, device), whole[:count]], device=device
        )
    assert whole.numpy().tolist() == [2] * count + [0] * 9


def test_division_by_zero_raises(device):
    a = td.zeros(1, int, device)
    with pytest.raises(ZeroDivisionError, match="-7 // divisor"):
        launch_and_wait(store, 1, [a, 0, 0], device=device)
    assert a.numpy()[0] == 0


def test_checks_can_be_turned_off(device, monkeypatch):
    monkeypatch.setattr(td.config, "check_bounds", False)
    whole = td.zeros(8, int, device)
    launch_and_wait(store, 1, [whole[:4], 5, 1], device=device)
    assert whole.numpy()[5] == -7


@pytest.mark.parametrize(
    "wait",
    [
        lambda a: a.numpy(),
        lambda a: td.synchronize(),
        lambda a: td.synchronize_stream(td.get_stream(a.device)),
        lambda a: td.synchronize_event(td.get_stream(a.device).record_event()),
    ],
)
def test_a_gpu_raises_once_at_the_next_wait(gpu, wait):
    a = td.zeros(4, int, gpu)
    td.launch(store, 1000, [a, 5, 1])
    with pytest.raises(IndexError, match="on cuda:0"):
        wait(a)
    wait(a)


def test_verify_cuda_raises_at_the_launch(gpu, monkeypatch):
    monkeypatch.setattr(td.config, "verify_cuda", True)
    with pytest.raises(IndexError):
        td.launch(store, 1, [td.zeros(4, int, gpu), 5, 1])


def test_assertions_are_checked_in_debug_mode(device):
    @td.kernel(module="asserting")
    def insist(x: int):
        assert x > 0

    td.set_module_options({"mode": "release"}, "asserting")
    launch_and_wait(insist, 1, [0], device=device)
    td.set_module_options({"mode": "debug"}, "asserting")
    launch_and_wait(insist, 1, [1], device=device)
    with pytest.raises(AssertionError, match="x > 0"):
        launch_and_wait(insist, 1, [0], device=device)


def test_a_bad_kernel_blocks_no_other(device):
    @td.kernel
    def mixed(a: td.array(dtype=int)):
        a[0] = td.vec3()

    @td.kernel
    def untyped(a):
        pass

    a = td.zeros(1, int, device)
    with pytest.raises(RuntimeError, match=r"a\[0\] = td.vec3\(\)"):
        td.launch(mixed, 1, [a])
    with pytest.raises(RuntimeError, match=r"(?s)(?=.*needs a type annotation).*def untyped\(a\)"):
        td.launch(untyped, 1, [a])
    td.launch(store, 1, [a, 0, 1])
    assert a.numpy()[0] == -7


def test_large_arguments_fit_or_are_refused(device):
    long_vector = td.types.vector(4090, td.float64)

    @td.kernel
    def last(v: long_vector, out: td.array(dtype=td.float64)):
        out[0] = v[4089]

    arguments = [np.arange(4090), td.zeros(1, td.float64, device)]
    if device == "cpu" and os.getenv("TREADLE_KERNELS") != "cuda":
        td.launch(last, 1, arguments)
        assert arguments[1].numpy()[0] == 4089
    else:
        with pytest.raises(RuntimeError, match="a GPU allows"):
            td.launch(last, 1, arguments)
