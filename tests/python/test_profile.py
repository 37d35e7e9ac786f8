"""td.profile: what it records, its bytes, its limits and its trace."""

import json
import threading
import time

import numpy as np
import pytest
from subprocesses import run_script

import treadle as td
from treadle import cv


def picture(device, shape=(60, 80, 3), dtype=np.uint8):
    return cv.as_tensor(td.array(np.ones(shape, dtype), device=device), "HWC")


def work(p):
    """The calls and bytes of each name."""
    return {row.name: (row.calls, row.bytes) for row in p.rows if row.share is not None}


def slices_of(path):
    """The slices of each track, after checking that they nest as Perfetto requires."""
    records = json.loads(path.read_text())["traceEvents"]
    names = {r["tid"]: r["args"]["name"] for r in records if r["name"] == "thread_name"}
    tracks = []
    for tid, name in names.items():
        slices = [r for r in records if r["ph"] == "X" and r["tid"] == tid]
        spans = [(round(r["ts"] * 1000), round((r["ts"] + r["dur"]) * 1000)) for r in slices]
        assert not any(a < c < b < d for a, b in spans for c, d in spans)
        tracks.append((name, [r["name"] for r in slices]))
    return tracks


def test_a_fused_pass_is_one_row_with_the_name_that_explain_gives(device):
    def chain(image):
        small = cv.flip(cv.resize(image, size=(40, 30)), 1)
        return cv.gaussian(small, 3, 1.0)

    image = picture(device)
    with td.profile() as p:
        for _ in range(3):
            td.fuse(chain)(image)
    lines = td.explain(chain, image).splitlines()
    assert set(work(p)) == {line.split(": ")[1] for line in lines if line.startswith("kernel")}
    small = 30 * 40 * 3
    assert work(p) == {"resize -> flip": (3, 3 * 5 * small), "gaussian": (3, 3 * 2 * small)}
    rows = [row for row in p.rows if row.kind == "operator"]
    assert sum(row.share for row in rows) == pytest.approx(1)
    for row in rows:
        total = sum(event.duration for event in p.events if event.name == row.name)
        assert (row.device, row.total, row.mean) == pytest.approx((device, total, total / 3))
        assert row.bandwidth == pytest.approx(row.bytes / 1e9 / (total / 1e3))
        assert any(line.startswith(row.name) and device in line for line in str(p).splitlines())


def crop(image):
    return cv.customcrop(image, cv.RectI(20, 20, 10, 8))


@pytest.mark.parametrize(
    ("chain", "read", "written"),
    [
        (lambda image: crop(cv.flip(image, 0)), 10 * 8, 10 * 8),
        (lambda image: crop(cv.gaussian(image, 5, 1.0)), 14 * 12, 10 * 8),
        (lambda image: crop(cv.resize(image, size=(40, 30))), 20 * 16, 10 * 8),
        (lambda image: cv.resize(image, size=(8, 6)), 4 * 8 * 6, 8 * 6),
        (lambda image: cv.resize(image, size=(8, 6), interp=cv.Interp.AREA), 80 * 60, 8 * 6),
        (lambda image: cv.pillowresize(image, size=(8, 6)), 80 * 60, 8 * 6),
        (lambda image: cv.copymakeborder(image, top=1, bottom=1, left=0, right=0), 4800, 80 * 62),
    ],
)
def test_a_pass_counts_only_the_pixels_that_it_needs(chain, read, written):
    image = picture("cpu")
    with td.profile() as p:
        td.fuse(chain)(image)
    assert list(work(p).values()) == [(1, 3 * (read + written))]


def test_bytes_of_batches_masks_and_subsampled_sources():
    image, mask = picture("cpu"), picture("cpu", (60, 80, 1))
    with td.profile() as p:
        cv.flip([np.ones((4, 5, 3), np.uint8), np.ones((2, 3, 3), np.uint8)], 1)
        cv.gaussian(np.ones((7, 4, 5, 3), np.uint8), 3, 1.0)
        cv.composite(image, image, mask, 3)
        cv.cvtcolor(picture("cpu", (90, 80, 1)), cv.ColorConversion.YUV2RGB_NV12)
        cv.nms(np.ones((5, 4), np.float32), np.ones(5, np.float32), 0.5, 0.5)
    found = {name: moved for name, (_, moved) in work(p).items() if name not in ("copy", "fill")}
    assert found == {
        "flip": 2 * 3 * (20 + 6),
        "gaussian": 2 * 7 * 60,
        "composite": 4800 * (3 + 3 + 1 + 3),
        "cvtcolor": 4800 * 4.5,
        "nms": 5 * (16 + 4 + 1),
    }


def test_kernels_forward_and_backward(device):
    @td.kernel
    def square(x: td.array(dtype=float), y: td.array(dtype=float)):
        y[td.tid()] = x[td.tid()] * x[td.tid()]

    x, y = (td.ones(1000, dtype=float, device=device, requires_grad=True) for _ in range(2))
    with td.profile() as p:
        with td.Tape() as tape:
            td.launch(square, 1000, [x, y], device=device)
        tape.backward(grads={y: td.ones_like(y)})
    assert work(p)["square"] == (1, 8000)
    assert work(p)["square (backward)"] == (1, 4000 + 2 * 8000)
    assert np.array_equal(x.grad.numpy(), np.full(1000, 2))
    # Each compilation is an event of its own, and ends before its kernel's time starts.
    parsing, *events = [event for event in p.events if "square" in event.name]
    assert (parsing.name, parsing.kind) == ("square (from Python)", "compile")
    assert 0 < parsing.start < parsing.start + parsing.duration <= events[0].start
    assert [event.kind for event in events] == ["compile", "kernel"] * 2
    for compiling, kernel in (events[:2], events[2:]):
        assert compiling.start + compiling.duration <= kernel.host_start


def test_operators_backward(device):
    image = td.ones((6, 8, 1), dtype=float, device=device, requires_grad=True)
    with td.Tape() as tape:
        flipped = cv.flip(image, 1)
    with td.profile() as p:
        tape.backward(grads={flipped: td.ones_like(image)})
    assert work(p)["flip (backward)"] == (1, 3 * 48 * 4)


def test_drawing_and_histograms_have_rows_of_their_own():
    grey = picture("cpu", (60, 80, 1))
    boxes = cv.BlurBoxesI([[cv.BlurBoxI((1, 1, 20, 20), 3)]])
    with td.profile() as p:
        cv.threshold(grey, 0, 255, cv.ThresholdType.BINARY | cv.ThresholdType.OTSU)
        cv.boxblur(cv.as_tensor(np.ones((60, 80, 3), np.uint8), "HWC"), boxes)
    assert work(p) == {
        "threshold (histogram)": (1, 4800),
        "threshold": (1, 2 * 4800 + 8),
        "boxblur": (1, 6 * 4800),
        "boxblur (drawing)": (1, None),
    }


def test_cuda_c_kernels(device):
    from treadle.cuda.compiler import SourceModule

    source = "__global__ void twice(float *y, const float *x) { y[threadIdx.x] = 2 * x[0]; }"
    with td.ScopedDevice(device):
        x, y = td.ones(1, dtype=float), td.zeros(32, dtype=float)
        with td.profile() as p:
            SourceModule(source).get_function("twice")(y, x, block=(32, 1, 1))
    assert work(p) == {"twice": (1, 33 * 4)}
    assert [(row.kind, row.device) for row in p.rows] == [("cuda", device), ("compile", device)]


def test_copies_fills_and_geometry(device):
    a = td.zeros(100, dtype=td.vec3, device=device)
    b, grid = td.empty_like(a), td.HashGrid(4, 4, 4, device=device)
    with td.profile() as p:
        b.fill_(0)
        td.copy(b, a)
    assert work(p) == {"fill": (1, 1200), "copy": (1, 2400)}
    with td.profile() as p:
        grid.build(a, 1.0)
        td.Bvh(a, b).refit()
    built = {row.name: (row.calls, row.bytes) for row in p.rows if row.kind == "geometry"}
    assert built == dict.fromkeys(["HashGrid.build", "Bvh", "Bvh.refit"], (1, None))


def test_captured_work_counts_only_when_it_is_replayed(device):
    a = td.zeros(8, dtype=float, device=device)
    with td.profile() as p:
        with td.ScopedCapture(device) as capture:
            a.fill_(3)
        for _ in range(2):
            td.capture_launch(capture.graph)
    assert work(p) == {"graph": (2, None)}
    assert np.array_equal(a.numpy(), np.full(8, 3))


def test_every_thread_is_recorded_even_while_profiles_come_and_go(device):
    a = td.zeros(64, dtype=float, device=device)
    together, done = threading.Barrier(3), threading.Event()

    def fill(count):
        together.wait()
        for _ in range(count):
            a.zero_()
        together.wait()

    def fill_until_done():
        while not done.is_set():
            a.zero_()

    threads = [threading.Thread(target=fill, args=(count,)) for count in (100, 200, 300)]
    with td.profile() as p:
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
    counts = [sum(event.thread == t.native_id for event in p.events) for t in threads]
    assert counts == [100, 200, 300]

    busy = threading.Thread(target=fill_until_done)
    busy.start()
    try:
        for _ in range(30):
            with td.profile() as p:
                time.sleep(0.0002)
            assert all(0 <= event.host_start <= p.elapsed for event in p.events)
            assert set(work(p)) <= {"fill"}
    finally:
        done.set()
        busy.join()


def test_gpu_work_is_on_the_hosts_time_line(gpu, tmp_path):
    a, side = td.zeros(1 << 26, dtype=float, device=gpu), td.Stream(gpu)
    with td.profile() as p:
        for _ in range(300):
            a.zero_()
        with td.ScopedStream(side):
            a.zero_()
    assert [event.stream for event in p.events] == [0] * 300 + [1]
    ends = [event.start + event.duration for event in p.events]
    assert ends == sorted(ends)
    assert 0 < p.rows[0].bandwidth < 20_000
    p.save_trace(tmp_path / "trace.json")
    tracks = dict(slices_of(tmp_path / "trace.json"))
    assert (tracks["default stream"], tracks["stream 1"]) == (["fill"] * 300, ["fill"])


def test_ranges_and_timers_enclose_their_work():
    @td.profile_range("step", color="green")
    def step():
        with td.ScopedTimer("timed", print=False), td.ScopedTimer("off", active=False):
            td.zeros(4, device="cpu")

    step()
    with td.profile() as p:
        step()
    assert [event.name for event in p.events] == ["step", "timed", "fill"]
    ends = [event.start + event.duration for event in p.events]
    assert ends == sorted(ends, reverse=True)
    assert [row.share for row in p.rows] == [1, None, None]


def test_past_max_events_only_the_table_grows():
    a = td.zeros(4, dtype=float, device="cpu")
    with td.profile(max_events=10) as p:
        for _ in range(100):
            a.zero_()
    assert (len(p.events), p.dropped, work(p)) == (10, 90, {"fill": (100, 1600)})
    assert "90 calls" in str(p)


def test_misuse_is_refused_and_an_exception_keeps_the_results():
    p = td.profile()

    def block():
        with p, td.profile_range("broken"):
            with pytest.raises(RuntimeError, match="already running"), td.profile():
                pass
            with pytest.raises(RuntimeError, match="only after"):
                p.table()
            td.zeros(4, device="cpu")
            raise KeyError

    with pytest.raises(KeyError):
        block()
    td.zeros(4, device="cpu")
    assert [event.name for event in p.events] == ["broken", "fill"]
    with pytest.raises(RuntimeError, match="make a new one"), p:
        pass
    with pytest.raises(ValueError, match="max_events"):
        td.profile(max_events=-1)
    with pytest.raises(TypeError, match="name must be a str"):
        td.profile_range(block)
    with pytest.raises(ValueError, match="color"):
        td.profile_range("a", color="no such colour")


def test_a_forked_child_starts_afresh():
    output = run_script("""
        import os, treadle as td
        with td.profile() as p:
            td.zeros(1, device="cpu")
            if (child := os.fork()) == 0:
                with td.profile() as own:
                    td.zeros(2, device="cpu")
        if child == 0:
            print([(event.bytes, event.thread == os.getpid()) for event in own.events])
            try:
                p.table()
            except RuntimeError as error:
                print(error)
        else:
            os.waitpid(child, 0)
            print([event.bytes for event in p.events])
    """).splitlines()
    assert (output[0], output[2]) == ("[(8, True)]", "[4]")
    assert "forked child" in output[1]


def test_the_trace_keeps_names_as_text_and_separates_ranges_that_cross(tmp_path):
    name = 'a "quoted" \\ {名前} %s\n'
    first, second = td.profile_range(name), td.profile_range("nul\0 \udc80")
    with td.profile() as p:
        first.__enter__()
        td.zeros(4, device="cpu")
        with second:
            first.__exit__(None, None, None)
    p.save_trace(tmp_path / "a trace.json")
    thread = f"{threading.current_thread().name} ({threading.get_native_id()})"
    expected = [(thread, [name, "fill"]), (thread, ["nul\\x00 \\udc80"])]
    assert slices_of(tmp_path / "a trace.json") == expected
    assert len(str(p).splitlines()) == 5
    with pytest.raises(FileNotFoundError):
        p.save_trace(tmp_path / "missing" / "trace.json")
    assert [path.name for path in tmp_path.iterdir()] == ["a trace.json"]
