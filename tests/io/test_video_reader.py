"""VideoReader, against FFmpeg's own conversions."""

import os
import pickle
import subprocess
import sys
import threading
from fractions import Fraction

import numpy as np
import pytest
from video_samples import (
    av,
    distance,
    ffmpeg_frames,
    ffmpeg_pixels,
    ffmpeg_times,
    make_video,
    pictures,
    read,
)

from treadle import cv, io


def noise_frames(width, height, count=3, low=16, high=236):
    random = np.random.default_rng(0)
    frames = [av.VideoFrame(width, height, "yuv420p") for _ in range(count)]
    for plane in (plane for frame in frames for plane in frame.planes):
        plane.update(random.integers(low, high, plane.buffer_size, np.uint8))
    return frames


def test_batches(device, tmp_path):
    path = make_video(tmp_path / "a.mp4", pictures(7, 192, 144))
    with io.VideoReader(path, 3, device) as reader:
        assert (reader.width, reader.height, reader.fps, reader.frame_count) == (192, 144, 25, 7)
        for _ in range(2):
            batches = list(reader)
            assert [batch.shape for batch in batches] == [(n, 144, 192, 3) for n in (3, 3, 1)]
    last = batches[-1]
    assert (last.layout, last.device, last.times) == ("NHWC", reader.device, (Fraction(6, 25),))
    assert type(last[0]) is type(cv.flip(last, 1)) is cv.Tensor
    assert pickle.loads(pickle.dumps(last)).times == last.times
    with pytest.raises(ValueError, match="closed"):
        iter(reader)


@pytest.mark.parametrize(("matrix", "range"), [(1, 1), (1, 2), (6, 1), (5, 2), (9, 1), (2, 0)])
def test_colours(device, tmp_path, matrix, range):
    frames = noise_frames(192, 144, high=200)  # FFmpeg's sums overflow far outside the gamut
    path = make_video(tmp_path / "a.mp4", frames, colorspace=matrix, color_range=range)
    pixels, _ = read(path, device)
    for ours, frame in zip(pixels, ffmpeg_frames(path), strict=True):
        y, u, v = (np.from_dlpack(plane) for plane in frame.planes)
        planes = np.stack([y, u.repeat(2, 0).repeat(2, 1), v.repeat(2, 0).repeat(2, 1)])
        full = av.VideoFrame.from_ndarray(planes, "yuv444p")
        full.colorspace = matrix
        assert distance(ours, full.to_ndarray(format="rgb24", src_color_range=range)).max() <= 1
    assert np.array_equal(pixels, read(path, "cpu")[0])


@pytest.mark.parametrize(
    ("codec", "name", "size"),
    [("libx264", "a.mkv", (330, 182)), ("libvpx-vp9", "a.webm", (193, 145))],
)
def test_every_path_gives_the_same_pixels(gpu, tmp_path, codec, name, size):
    path = make_video(tmp_path / name, noise_frames(*size, count=45), codec=codec)
    for hardware in (False, True):
        assert np.array_equal(read(path, gpu, hardware=hardware)[0], read(path, "cpu")[0])
    assert io.VideoReader(path, device=gpu, hardware=False).decoder == "software"


@pytest.mark.parametrize(
    ("codec", "layout", "matrix"),
    [
        ("libx264", "yuv444p", 1),
        ("libx264", "yuv422p10le", 9),
        ("libx264", "yuv420p", 7),
        ("mjpeg", "yuvj422p", 5),
        ("png", "gray", 2),
        ("png", "rgb24", 0),
        ("png", "pal8", 0),
    ],
)
def test_other_pixel_formats(device, tmp_path, codec, layout, matrix):
    frames = pictures(2)
    if layout == "pal8":
        palette = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)
        frames = [av.VideoFrame.from_ndarray((frames[0, ..., 0], palette), "pal8")]
    path = make_video(tmp_path / "a.mov", frames, codec=codec, layout=layout, colorspace=matrix)
    assert np.array_equal(read(path, device)[0], ffmpeg_pixels(path))


def test_ten_bits(device, tmp_path):
    flat = np.random.default_rng(0).integers(0, 256, (8, 1, 1, 3), np.uint8)
    frames = np.tile(flat, (1, 144, 192, 1))
    path = make_video(
        tmp_path / "a.mp4",
        frames,
        codec="libx265",
        options={"x265-params": "log-level=none"},
        layout="yuv420p10le",
        colorspace=9,
    )
    assert distance(read(path, device)[0], ffmpeg_pixels(path)).max() <= 2
    assert np.array_equal(read(path, device)[0], read(path, "cpu")[0])


@pytest.mark.parametrize("size", [(1, 1), (33, 18), (34, 17), (65, 49)])
def test_odd_sizes(device, tmp_path, size):
    width, height = size
    (frame,) = noise_frames(width, height, count=1)
    path = make_video(tmp_path / "a.mkv", [frame], codec="ffv1")
    y, u, v = (np.frombuffer(p, np.uint8).reshape(p.height, -1) for p in frame.planes)
    u, v = (plane.repeat(2, 0).repeat(2, 1)[:height, :width] - 128.0 for plane in (u, v))
    y = 1.164384 * (y[:, :width] - 16.0)
    rgb = np.dstack([y + 1.596027 * v, y - 0.391762 * u - 0.812968 * v, y + 2.017232 * u])
    assert distance(read(path, device)[0][0], rgb.clip(0, 255)).max() < 0.501


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_display_matrix(device, tmp_path, turns, mirrored):
    """FFmpeg's angles are anticlockwise, and it mirrors afterwards."""
    plain = make_video(tmp_path / "a.mp4", pictures(2), sample_aspect_ratio=Fraction(4, 3))
    with av.open(plain) as source, av.open(path := tmp_path / "b.mp4", "w") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90 * turns, hflip=mirrored)
        for packet in source.demux():
            packet.stream = stream
            file.mux([packet] if packet.size else [])
    upright = np.rot90(read(plain)[0], turns, (1, 2))
    assert np.array_equal(read(path, device)[0], upright[:, :, ::-1] if mirrored else upright)
    reader = io.VideoReader(path, device=device)
    assert (reader.height, reader.width) == upright.shape[1:3]
    assert reader.pixel_aspect == Fraction(4, 3) ** (-1) ** turns


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_variable_rate_with_reordered_frames(device, tmp_path, name):
    starts = [5000, 5040, 5050, 5300, 5333, 5900, 5910, 6000]
    path = make_video(tmp_path / name, pictures(8), starts=starts, max_b_frames=2)
    pixels, times = read(path, device)
    assert times == ffmpeg_times(path)
    assert [1000 * (time - times[0]) + 5000 for time in times] == starts
    assert distance(pixels, pictures(8)).mean() < 3


@pytest.mark.parametrize(
    ("name", "codec"), [("a.h264", "libx264"), ("a.avi", "libx264"), ("a.avi", "mpeg4")]
)
def test_missing_times(device, tmp_path, name, codec):
    path = make_video(tmp_path / name, pictures(9), codec=codec, max_b_frames=2)
    assert read(path, device)[1] == [Fraction(n, 25) for n in range(9)]


def test_a_size_that_changes(device, tmp_path):
    sizes = (192, 144), (256, 160)
    parts = [make_video(tmp_path / "part.ts", pictures(5, *size)).read_bytes() for size in sizes]
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    pixels, times = read(path, device)
    assert distance(pixels, np.tile(pictures(5, 192, 144), (2, 1, 1, 1))).mean() < 3
    assert set(np.diff(times)) == {Fraction(1, 25)}
    assert np.array_equal(pixels, read(path, "cpu")[0])


def test_a_recording_that_starts_between_key_frames(tmp_path):
    path = make_video(tmp_path / "a.ts", pictures(30), gop_size=10)
    whole, data = read(path)[0], path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 6 * 188 :])
    assert np.array_equal(read(path)[0], whole[10:])


def test_cover_art_is_not_video(tmp_path):
    def make(path, has_video):
        with av.open(path, "w", "mp4") as file:
            cover = file.add_stream("png", width=8, height=8, pix_fmt="rgb24")
            cover.disposition = av.stream.Disposition.attached_pic.value
            streams = (
                [cover, file.add_stream("mpeg4", width=64, height=48)] if has_video else [cover]
            )
            sound = file.add_stream("aac")
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 1024), np.float32), "fltp")
            silence.sample_rate = 48000
            file.mux(sound.encode(silence) + sound.encode(None))
            for stream in streams:
                frame = av.VideoFrame.from_ndarray(pictures(1)[0])
                file.mux(stream.encode(frame) + stream.encode(None))
        return path

    assert read(make(tmp_path / "a.mp4", True))[0].shape == (1, 48, 64, 3)
    with pytest.raises(io.DecodeError, match="no video stream"):
        io.VideoReader(make(tmp_path / "b.mp4", False))


@pytest.mark.parametrize("name", ["a.mp4", "front.mp4", "a.mkv", "a.avi"])
def test_truncation(device, tmp_path, name):
    options = {"movflags": "faststart"} if name == "front.mp4" else None
    path = make_video(tmp_path / name, noise_frames(192, 144, 8), muxer_options=options)
    with av.open(path) as file:
        sixth = list(file.demux())[5].pos
    data = path.read_bytes()
    for length in (0, 20, sixth, sixth + 100):
        path.write_bytes(data[:length])
        with pytest.raises(io.DecodeError, match=name) as caught:
            read(path, device)
        assert caught.value.path == path


@pytest.mark.parametrize("number", [-1, -2, -3, -20])
def test_damage_near_the_end(tmp_path, number):
    path = make_video(tmp_path / "a.mp4", pictures(50), gop_size=10)
    with av.open(path) as file:
        start = list(file.demux())[number - 1].pos
    data = bytearray(path.read_bytes())
    data[start] = 0x7F  # of the length of the frame's first part
    path.write_bytes(data)
    with pytest.raises(io.DecodeError, match="damaged"):
        read(path)


def test_frames_before_damage_arrive(tmp_path):
    path = make_video(tmp_path / "a.mp4", noise_frames(64, 48, 12), max_b_frames=0)
    with av.open(path) as file:
        packet = list(file.demux())[7]
    whole, data = read(path)[0], bytearray(path.read_bytes())
    data[packet.pos + 40 : packet.pos + packet.size] = bytes(packet.size - 40)
    path.write_bytes(data)
    batches = iter(io.VideoReader(path, 100, "cpu"))
    assert np.array_equal(next(batches).numpy(), whole[:7])
    with pytest.raises(io.DecodeError, match="damaged"):
        next(batches)


@pytest.mark.parametrize(
    "name", ["a b.MP4", "pipe:0.mp4", "n%03d.mp4", "видео 映像.mkv", "-?*.avi"]
)
def test_a_name_is_a_local_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with io.VideoWriter(name, 25) as writer:
        writer.write(pictures())
    assert list(tmp_path.iterdir()) == [tmp_path / name]
    assert distance(read(name)[0], pictures()).mean() < 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlists_are_refused(tmp_path, name, text):
    make_video(tmp_path / "other.ts")
    (tmp_path / name).write_text(text)
    with pytest.raises(io.DecodeError, match="not a video"):
        io.VideoReader(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pixel_limit(tmp_path, name):
    path = make_video(tmp_path / name, pictures(1, 400, 300))
    assert len(read(path, max_pixels=400 * 300)[0]) == 1
    for limit in (400 * 300 - 1, 100):
        with pytest.raises(io.DecodeError, match=f"max_pixels={limit}"):
            io.VideoReader(path, max_pixels=limit)


def test_bad_arguments(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError):
        io.VideoReader(tmp_path / "none.mp4")
    with pytest.raises(IsADirectoryError):
        io.VideoReader(tmp_path)
    path = make_video(tmp_path / "a.mp4")
    with pytest.raises(ValueError, match="batch_size"):
        io.VideoReader(path, 0)
    monkeypatch.setitem(sys.modules, "av", None)
    for start in (lambda: io.VideoReader(path), lambda: io.VideoWriter(path, 25)):
        with pytest.raises(ImportError, match=r"pip install 'treadle\[video\]'"):
            start()


def test_exit_in_the_middle_is_quiet(tmp_path):
    path = make_video(tmp_path / "a.mp4", pictures(20), sounds=["aac"])
    script = """
import sys
from treadle import io
reader = io.VideoReader(sys.argv[1], device="cpu")
batches, writer = iter(reader), io.VideoWriter(sys.argv[1] + ".mkv", like=reader)
for _ in range(8):
    writer.write(next(batches))
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, path]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert not result.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_stopping_early_ends_the_thread(device, tmp_path):
    path, before = make_video(tmp_path / "a.mp4", pictures(20)), set(threading.enumerate())
    with io.VideoReader(path, 1, device) as reader:
        batches = iter(reader)
        first = next(batches)
    assert set(threading.enumerate()) <= before
    assert distance(first.numpy(), pictures(1)).mean() < 3
