"""`treadle apply`, called in this process: names, refusals, results and errors."""

import errno
import os
import signal
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from applying import EXAMPLES, NEGATIVE, contents, make_images, make_video, read, write_code
from PIL import Image

import treadle as td
from treadle import _cli


@pytest.fixture
def apply(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["treadle", "apply", *arguments])
        with td.ScopedDevice("cpu"), pytest.raises(SystemExit) as end:
            _cli.main()
        out, err = capsys.readouterr()
        status = end.value.code
        return (1, out, f"{err}{status}\n") if isinstance(status, str) else (status, out, err)

    yield run
    signal.signal(signal.SIGTERM, handler)


def assert_refused(apply, message, *arguments):
    before = contents("."), sorted(Path().rglob("*"))
    status, out, err = apply(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert (contents("."), sorted(Path().rglob("*"))) == before


def test_folders_and_files_keep_their_names(apply, device):
    names = ["a b.png", "写真/é.PNG", "x/y/-z.bmp", os.fsdecode(b"\xff\xfe/\xe9.png"), "c:d.png"]
    pixels = make_images("in", names) | make_images(".", ["-loose.png"])
    make_images("in", [".hidden/a.png"])
    Path("in/notes.txt").write_text("not an image")
    options = "--device", device, "--batch-size", "2", "-o", "out"
    result = apply(NEGATIVE, *options, "--", "in", "-loose.png", "./-loose.png")
    assert result == (0, "wrote 6 files\n", "")
    assert set(contents("out")) == set(pixels)
    for name, image in pixels.items():
        np.testing.assert_array_equal(read(f"out/{name}"), 255 - image)


def test_the_examples_match_opencv_and_numpy(apply, device):
    image = np.random.default_rng(0).integers(0, 256, (64, 512, 3), np.uint8)
    Image.fromarray(image).save("a.png")
    y, x = np.ogrid[:64, :512]
    gain = 1 - (x / 512 - 0.5) ** 2 - (y / 64 - 0.5) ** 2
    for name, expected, tolerance in [
        ("soften", cv2.GaussianBlur(image, (9, 9), 2, borderType=cv2.BORDER_REPLICATE), 0),
        ("thumbnail", cv2.resize(image, (256, 32), interpolation=cv2.INTER_AREA), 0),
        ("vignette", image * gain[..., None], 1),
    ]:
        assert apply(f"{EXAMPLES}:{name}", "a.png", "-o", f"{name}.png", "--device", device)[0] == 0
        np.testing.assert_allclose(read(f"{name}.png").astype(int), expected, atol=tolerance)


@pytest.mark.parametrize(
    "result",
    [
        "cv.flip(batch, 1)",
        "cv.flip(cv.stack(batch), 1)",
        "np.asarray(cv.stack(batch))[:, :, ::-1]",
        "(np.asarray(image)[:, ::-1] for image in batch)",
        "cv.flip_into(reused, cv.stack(batch), 1)",
        "__import__('torch').from_dlpack(cv.stack(batch)).flip(2)",
    ],
)
def test_any_kind_of_batch_may_be_returned(apply, device, result):
    if "torch" in result:
        pytest.importorskip("torch")
    images = np.random.default_rng(1).integers(0, 256, (6, 5, 7, 3), np.uint8)
    for index, image in enumerate(images):
        Image.fromarray(image).save(f"{index}.png")
    source = f"""
        import numpy as np, treadle.cv as cv
        reused = cv.Tensor((2, 5, 7, 3), np.uint8, "NHWC")
        def f(batch): return {result}
    """
    options = "-o", "out", "--batch-size", "2", "--device", device
    assert apply(write_code("code.py", source), ".", *options)[0] == 0
    np.testing.assert_array_equal([read(f"out/{i}.png") for i in range(6)], images[:, :, ::-1])


def test_format_and_quality(apply):
    image = make_images("in", ["a.png"])["a.png"]
    Path("in/scan.001").write_bytes(Path("in/a.png").read_bytes())
    assert apply(NEGATIVE, "in", "-o", "out", "--format", "JPG", "--quality", "40")[0] == 0
    assert set(contents("out")) == {"a.jpg", "scan.001.jpg"}
    Image.fromarray(255 - image).save("expected.jpg", quality=40)
    np.testing.assert_array_equal(read("out/a.jpg"), read("expected.jpg"))


def test_a_damaged_file_is_named_and_the_rest_are_done(apply, device):
    pixels = make_images("in", [f"{index}.png" for index in range(7)])
    Path("in/2.png").write_bytes(Path("in/2.png").read_bytes()[:90])
    Path("in/3.png").write_bytes(b"")
    Path("in/30.png").symlink_to("gone")
    status, out, err = apply(NEGATIVE, "in", "-o", "out", "--batch-size", "2", "--device", device)
    assert (status, out) == (1, "wrote 5 files, 3 failed\n")
    assert [line.split("'")[1] for line in err.splitlines()] == [f"in/{n}.png" for n in (2, 3, 30)]
    assert set(contents("out")) == set(pixels) - {"2.png", "3.png"}
    for name in contents("out"):
        np.testing.assert_array_equal(read(f"out/{name}"), 255 - pixels[name])


def test_outputs_are_replaced_aloud_or_resumed(apply):
    pixels = make_images("in", ["a.png", "b.png"])
    make_images("out", ["a.png"])
    earlier = contents("out")["a.png"]
    resumed = apply(NEGATIVE, "in", "-o", "out", "--resume")
    assert resumed == (0, "wrote 1 file, 1 already done\n", "")
    assert contents("out")["a.png"] == earlier
    status, _, err = apply(NEGATIVE, "in", "-o", "out")
    assert status == 0
    assert "replacing 2 existing outputs" in err
    np.testing.assert_array_equal(read("out/a.png"), 255 - pixels["a.png"])


def test_outputs_inside_an_input_folder_are_never_read(apply):
    make_images("in", ["a.png", "sub/b.png"])
    assert apply(NEGATIVE, "in", "-o", "in/out")[0] == 0
    Path("in/alias").symlink_to("out")
    assert apply(NEGATIVE, "in", "-o", "in/out", "--resume")[1] == "wrote 0 files, 2 already done\n"
    assert_refused(apply, "may be originals", NEGATIVE, "in", "-o", "in/out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in", "would overwrite the input"),
        ("in -o linked", "would overwrite the input"),
        ("in -o soft", "would overwrite the input 'in/a.png'"),
        ("in -o hard --resume", "would overwrite the input 'in/a.png'"),
        ("soft -o in", "would overwrite the input 'soft/a.png'"),
        ("in/a.png -o in/../in/a.png", "would overwrite the input"),
        ("in -o in --format webp", "mixed with the inputs"),
        ("in -o . --format webp", "mixed with the inputs"),
        ("in -o dangling", "mixed with the inputs"),
        ("in other -o out", "'in/a.png' and 'other/a.png' would both be written to 'out/a.png'"),
        ("other -o out --format webp", "would both be written"),
        ("in/a.png clash -o out", "both a folder and the output of 'in/a.png'"),
        ("in -o clash", "is not a regular file"),
        ("in -o in/a.png/below", "is a file"),
        ("in -o one.png", "takes one input file"),
        ("in/a.png -o a.mp4", "as the video"),
        ("in/a.png -o b.png --format jpg", "contradicts"),
        ("in -o out --format doc", "--format is one of"),
        ("in -o out --device tpu", "cannot use the device"),
        ("in absent -o out", "cannot read 'absent'"),
        ("empty -o out", "found no images or videos"),
    ],
)
def test_a_harmful_or_senseless_job_is_refused(apply, arguments, message):
    names = ["in/a.png", "in/in/b.png", "other/a.png", "other/a.bmp", "clash/a.png/b.png"]
    make_images(".", names)
    for folder in ("soft", "hard", "dangling", "empty"):
        Path(folder).mkdir()
    Path("linked").symlink_to("in")
    Path("soft/a.png").symlink_to("../in/a.png")
    Path("dangling/a.png").symlink_to("../in/new.png")
    Path("hard/a.png").hardlink_to("in/a.png")
    assert_refused(apply, message, NEGATIVE, *arguments.split())


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("code.py", "expected FILE.py:NAME"),
        ("absent.py:f", "absent.py: no such file"),
        ("code.py:g", "code.py has no 'g'; it defines f"),
        ("code.py:level", "level is not a function"),
    ],
)
def test_a_wrong_reference_is_explained(apply, reference, message):
    make_images("in", ["a.png"])
    write_code("code.py", "level = 3\ndef f(batch): return batch")
    assert_refused(apply, message, reference, "in", "-o", "out")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("None", "f returned None, not a batch of images"),
        ("[1, 2]", "a list that holds a value of type int"),
        ("list(batch)[:1]", "1 images for a batch of 2"),
        ("np.zeros((4, 4, 3), np.uint8)", "shape (4, 4, 3) for a batch of 2"),
        ("np.zeros((2, 4, 4, 3), np.float32)", "float32 pixels, not uint8"),
        ("np.zeros((2, 3, 8, 8), np.uint8)", "put the channels last"),
        ("np.zeros((2, 0, 8, 3), np.uint8)", "shape (0, 8, 3)"),
        ("np.zeros((2, 10), np.uint8)", "shape (10,)"),
    ],
)
def test_a_wrong_result_is_explained(apply, result, message):
    make_images("in", ["a.png", "b.png"])
    code = write_code("code.py", f"import numpy as np\ndef f(batch): return {result}")
    status, _, err = apply(code, "in", "-o", "out")
    assert (status, err.count("\n"), contents("out")) == (1, 1, {})
    assert message in err
    assert "in/a.png" in err


@pytest.mark.parametrize(
    ("source", "last"),
    [
        ("def f(batch:\n", "SyntaxError"),
        ("import absent_module", "ModuleNotFoundError"),
        ("def f(batch): return 1 / 0", "ZeroDivisionError"),
        ("def f(batch): raise SystemExit(0)", "SystemExit"),
        ("def f(batch): return open('absent')", "FileNotFoundError"),
        ("def f(batch): yield int('x')", "ValueError"),
    ],
)
def test_a_traceback_starts_in_the_users_file(apply, source, last):
    make_images("in", ["a.png"])
    status, _, err = apply(write_code("code.py", source), "in", "-o", "out")
    frames = [line for line in err.splitlines() if line.startswith("  File")]
    assert status == 1
    assert frames == [frames[0]]
    assert 'code.py", line 1' in frames[0]
    assert err.splitlines()[-1].startswith(last)


def test_the_users_file_imports_its_neighbours_from_an_odd_path(apply):
    image = make_images("in", ["a.png"])["a.png"]
    write_code("my: code/apply_neighbour.py", "CHANNEL = 1")
    source = """
        import numpy as np
        from apply_neighbour import CHANNEL
        def f(batch): return [np.asarray(image)[..., CHANNEL] for image in batch]
    """
    assert apply(write_code("my: code/a: b.py", source), "in", "-o", "out")[0] == 0
    np.testing.assert_array_equal(read("out/a.png"), image[..., 1])


@pytest.mark.parametrize(("number", "lines"), [(errno.ENOSPC, 1), (errno.EACCES, 40)])
def test_only_a_full_disk_stops_the_writing(apply, monkeypatch, number, lines):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    make_images("in", [f"{index:02}.png" for index in range(40)])
    monkeypatch.setattr(os, "fsync", fail)
    status, _, err = apply(NEGATIVE, "in", "-o", "out", "--batch-size", "2")
    assert (status, err.count("\n"), contents("out")) == (1, lines, {})
    assert f"cannot write 'out/00.png': {os.strerror(number)}" in err


def test_a_video_keeps_its_timing_and_sound(apply, device):
    av = pytest.importorskip("av")

    def decode(path, kind):
        with av.open(path) as container:
            return list(container.decode(**{kind: 0}))

    times = [0, 40, 80, 200, 210, 500, 540]
    make_images("in", ["a.png"])
    make_video("in/clip.mkv", times)
    Path("in/broken.mp4").write_bytes(b"not a video")
    status, out, err = apply(NEGATIVE, "in", "-o", "out", "--batch-size", "3", "--device", device)
    assert (status, out, set(contents("out"))) == (
        1,
        "wrote 2 files, 1 failed\n",
        {"a.png", "clip.mkv"},
    )
    assert "cannot read 'in/broken.mp4'" in err
    frames = decode("out/clip.mkv", "video")
    assert [round(frame.time * 1000) for frame in frames] == times
    levels = [frame.to_ndarray(format="rgb24").mean() for frame in frames]
    np.testing.assert_allclose(levels, 235 - 20 * np.arange(7), atol=3)
    old, new = (
        np.hstack([each.to_ndarray() for each in decode(f"{folder}/clip.mkv", "audio")])
        for folder in ("in", "out")
    )
    np.testing.assert_array_equal(new, old)


def test_grey_frames_make_a_video_and_mixed_sizes_do_not(apply):
    av = pytest.importorskip("av")
    make_video("clip.mkv", [0, 40, 80])
    source = """
        import numpy as np
        def f(batch): return [np.asarray(image)[..., 0] for image in batch]
        def g(batch): return [np.asarray(image)[i:] for i, image in enumerate(batch)]
    """
    assert apply(write_code("code.py", source), "clip.mkv", "-o", "grey.mp4")[0] == 0
    with av.open("grey.mp4") as container:
        levels = [frame.to_ndarray(format="rgb24").mean() for frame in container.decode(video=0)]
    np.testing.assert_allclose(levels, [20, 40, 60], atol=3)
    status, _, err = apply("code.py:g", "clip.mkv", "-o", "mixed.mp4")
    assert status == 1
    assert "frames of different sizes" in err
    assert set(contents(".")) == {"clip.mkv", "code.py", "grey.mp4"}
