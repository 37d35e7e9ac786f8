"""The preview's animations, its handling of files, and its checks."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageSequence

import treadle as td
from treadle.render import Camera, PreviewRenderer

UPRIGHT = (0.0, 0.0, 0.0, 1.0)
FRONT = Camera((0, 0, 10), (0, 0, 0), 2 * np.degrees(np.arctan(0.1)))  # sees y from -1 to 1


def roll(renderer, times, color=lambda time: (1, 0, 0)):
    for time in times:
        renderer.begin_frame(time)
        renderer.render_sphere("ball", (time - 1, 0, 0), UPRIGHT, 0.3, color=color(time))
        renderer.end_frame()


def read(path):
    """The frames, and when each ends."""
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        pairs = [
            (np.array(frame.convert("RGB"), int), frame.info["duration"] / 1000)
            for frame in ImageSequence.Iterator(image)
        ]
    return np.array([frame for frame, _ in pairs]), np.cumsum([delay for _, delay in pairs])


def ball_columns(frames):
    ball = frames[..., 0] > frames[..., 1] + 60
    return (ball * (np.arange(frames.shape[2]) + 0.5)).sum((1, 2)) / ball.sum((1, 2))


@pytest.mark.parametrize(
    ("fps", "shown"), [(60, 20), (50, 25), (30, 30), (24, 24), (2, 2), (200, 25)]
)
def test_a_gif_keeps_real_time(device, tmp_path, fps, shown):
    with td.ScopedDevice(device):
        renderer = PreviewRenderer(tmp_path / "a.gif", fps=fps, size=(64, 32), camera=FRONT)
    roll(renderer, np.arange(2 * fps) / fps)
    renderer.save()
    frames, ends = read(tmp_path / "a.gif")
    assert len(frames) == 2 * shown
    assert ends[-1] == pytest.approx(2.0)
    starts = np.append(0, ends[:-1])
    np.testing.assert_allclose(ball_columns(frames), 32 + 16 * (starts - 1), atol=0.5)


def test_the_palette_serves_the_whole_run_and_the_background_stays_still(tmp_path):
    for name in ("a.gif", "a.png"):
        renderer = PreviewRenderer(tmp_path / name, size=(64, 32), camera=FRONT)
        roll(renderer, np.arange(21) / 10, lambda time: (1, 0, 0) if time < 2 else (0, 1, 0))
        renderer.save()
    frames, _ = read(tmp_path / "a.gif")
    assert (frames[:, :8] == frames[0, :8]).all()
    with Image.open(tmp_path / "a.png") as still:
        errors = np.abs(frames[-1] - np.array(still))
    assert np.median(errors[13:19, 45:51].max(-1)) < 8
    assert errors.mean() < 3


def test_a_gif_keeps_the_view_of_its_first_frame_with_a_subject(tmp_path):
    renderer = PreviewRenderer(tmp_path / "a.gif", size=(64, 32))
    renderer.begin_frame(0.0)
    roll(renderer, [5.0, 5.1, 5.2])
    renderer.save()
    columns = ball_columns(read(tmp_path / "a.gif")[0][1:])
    assert columns[0] == pytest.approx(32, abs=0.5)
    assert (np.diff(columns) > 1).all()


def test_frames_can_be_replaced_and_added_after_a_save(tmp_path):
    renderer = PreviewRenderer(tmp_path / "a.gif", size=(64, 32), camera=FRONT)
    renderer.save()
    assert len(read(tmp_path / "a.gif")[0]) == 1
    roll(renderer, [0.0, 1.0])
    renderer.save()
    np.testing.assert_allclose(ball_columns(read(tmp_path / "a.gif")[0]), [16, 32], atol=0.5)


def test_memory_does_not_hold_the_frames(tmp_path):
    def peak(count):
        renderer = PreviewRenderer(tmp_path / "a.gif", size=(160, 120), camera=FRONT)
        tracemalloc.start()
        roll(renderer, np.arange(count) / 20)
        held = tracemalloc.get_traced_memory()[0]
        renderer.save()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([held, most])

    peak(1)
    assert (peak(24) - peak(4) < 20 * 160 * 120 / 4).all()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(image, path):
        path.write_bytes(b"half")
        raise OSError("disk full")

    path = tmp_path / "100% {mine}.PNG"
    path.write_bytes(b"old")
    monkeypatch.setattr(Image.Image, "save", fail)
    with pytest.raises(OSError, match="disk full"):
        PreviewRenderer(path, size=(1, 1)).save()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("a.jpg", {}, ValueError, r"must end in \.png, \.gif"),
        ("missing/a.png", {}, FileNotFoundError, "there is no folder"),
        ("a.png", {"size": (0, 10)}, ValueError, "from 1 to 8192"),
        ("a.gif", {"size": (10, 10**6)}, ValueError, "from 1 to 8192"),
        ("a.png", {"size": (10.5, 10)}, TypeError, "two integers"),
        ("a.png", {"size": 10}, TypeError, "two integers"),
        ("a.png", {"camera": (1, 2, 3)}, TypeError, "must be a render.Camera"),
    ],
)
def test_bad_settings_are_refused_at_once(tmp_path, name, options, error, message):
    with pytest.raises(error, match=message):
        PreviewRenderer(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((1, 2, 3), (1, 2, 3)), "must differ"),
        (((1, 2),), "position must be 3 numbers"),
        (((1, 2, 3), (np.nan, 0, 0)), "target must be finite"),
        (((1, 2, 3), (0, 0, 0), 180), "between 0 and 180"),
        (((1, 2, 3), (0, 0, 0), 0), "between 0 and 180"),
    ],
)
def test_bad_cameras(arguments, message):
    with pytest.raises(ValueError, match=message):
        Camera(*arguments)
