"""VideoWriter, whose files FFmpeg reads back."""

import errno
import gc
import resource
from fractions import Fraction

import numpy as np
import pytest
from video_samples import (
    av,
    distance,
    ffmpeg_frames,
    ffmpeg_pixels,
    ffmpeg_sound,
    ffmpeg_times,
    make_video,
    pictures,
    read,
)

import treadle as td
from treadle import cv, io

STARTS = [0, 40, 50, 300, 333, 900, 910, 1000]


def write(path, frames, fps=25, **options):
    with io.VideoWriter(path, fps, **options) as writer:
        writer.write(frames)
    return path


def rewrite(source, path, device="cpu"):
    with io.VideoReader(source, 3, device) as reader, io.VideoWriter(path, like=reader) as writer:
        for batch in reader:
            writer.write(cv.flip(batch, 1))
    return path


def end_of(path):
    last = ffmpeg_frames(path)[-1]
    with av.open(path) as file:
        if path.suffix in (".mkv", ".webm"):
            return Fraction(file.duration, 1_000_000)
    return (last.pts + last.duration) * last.time_base


def sound_packets(path):
    with av.open(path) as file:
        return [bytes(packet) for packet in file.demux(audio=0) if packet.size]


@pytest.mark.parametrize("size", [(192, 144), (65, 49)])
@pytest.mark.parametrize(
    ("name", "codec", "expected"),
    [
        ("a.mp4", None, "h264"),
        ("a.mov", "hevc", "hevc"),
        ("a.mkv", "ffv1", "ffv1"),
        ("a.webm", None, "vp9"),
        ("a.avi", None, "mpeg4"),
    ],
)
def test_containers_and_codecs(device, tmp_path, name, codec, expected, size):
    frames, fps = pictures(4, *size), Fraction(30000, 1001)
    path = write(tmp_path / name, td.array(frames, device=device), fps, codec=codec, quality=80)
    assert distance(ffmpeg_pixels(path), frames).mean() < 2.5
    assert ffmpeg_times(path) == pytest.approx([n / fps for n in range(4)], abs=0.0005)
    with av.open(path) as file:
        assert file.streams.video[0].codec_context.name == expected


def test_colours_and_tags(device, tmp_path):
    bars = np.uint8([[255, 0, 0], [0, 255, 0], [0, 0, 255], [255] * 3])
    frame = td.array(np.tile(bars.repeat(48, 0), (144, 1, 1)), device=device)
    (stored,) = ffmpeg_frames(write(tmp_path / "a.mp4", frame, quality=100))
    tags = stored.colorspace, stored.color_primaries, stored.color_trc, stored.color_range
    assert tags == (1, 1, 1, 1)
    y, u, v = stored.to_ndarray(format="yuv444p")[:, 72, 24::48].tolist()
    assert (y, u, v) == ([63, 173, 32, 235], [102, 42, 240, 128], [240, 26, 118, 128])


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.avi"])
def test_quality(tmp_path, name):
    frames = np.random.default_rng(0).integers(0, 256, (2, 48, 64, 1), np.uint8).repeat(3, 3)
    errors = [
        distance(ffmpeg_pixels(write(tmp_path / name, frames, quality=quality)), frames).mean()
        for quality in (1, 60, 100)
    ]
    assert errors[0] > errors[1] > errors[2]


def test_the_same_frames_give_the_same_file(tmp_path):
    first, second = (write(tmp_path / name, pictures()) for name in ("a.mkv", "b.mkv"))
    assert first.read_bytes() == second.read_bytes()


def test_forms_of_frames_and_times(device, tmp_path):
    frames = td.array(pictures(), device=device)
    with io.VideoWriter(path := tmp_path / "a.mp4", 10) as writer:
        writer.write(frames[0])
        frames[0].zero_()
        writer.write([frames[1], frames[2]], times=np.array([0.25, 0.255]))
        writer.write(frames[:0])
        writer.write(frames[3:])
    assert [1000 * time for time in ffmpeg_times(path)] == [0, 250, 255, 355, 455, 555]
    assert distance(ffmpeg_pixels(path), pictures()).mean() < 3


@pytest.mark.parametrize("start", [0, 7000])
@pytest.mark.parametrize(
    ("first", "second"), [("a.mp4", "b.mov"), ("a.mp4", "b.webm"), ("a.mkv", "b.mp4")]
)
def test_like_keeps_timing(device, tmp_path, first, second, start):
    starts = [start + each for each in STARTS]
    source = make_video(
        tmp_path / first, pictures(8), starts=starts, last_length=700, max_b_frames=0
    )
    path = rewrite(source, tmp_path / second, device)
    assert [1000 * time for time in ffmpeg_times(path)] == starts
    assert 1000 * end_of(path) == start + 1700
    assert distance(ffmpeg_pixels(path), pictures(8)[:, :, ::-1]).mean() < 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_like_keeps_the_length_of_reordered_frames(tmp_path, name):
    source = make_video(tmp_path / name, pictures(8), starts=STARTS, last_length=70, max_b_frames=3)
    path = rewrite(source, tmp_path / "b.mp4")
    assert ffmpeg_times(path) == ffmpeg_times(source)
    with av.open(source) as before, av.open(path) as after:
        assert after.duration == before.duration


def test_times_between_milliseconds(tmp_path):
    times = [Fraction(n, 30000) for n in (2002, 3003, 5005)]
    with io.VideoWriter(path := tmp_path / "a.mp4", Fraction(30000, 1001)) as writer:
        writer.write(pictures(3), times)
    assert ffmpeg_times(rewrite(path, tmp_path / "b.mp4")) == times


def test_like_without_reading(tmp_path):
    source = make_video(tmp_path / "a.mkv", pictures(8), starts=STARTS)
    with io.VideoReader(source) as reader:
        path = write(tmp_path / "b.mp4", pictures(9), None, like=reader)
    assert ffmpeg_times(path)[:8] == ffmpeg_times(source)
    assert len(ffmpeg_times(path)) == 9


@pytest.mark.parametrize("name", ["b.mp4", "b.mkv", "b.avi"])
def test_like_keeps_the_shape_of_pixels(tmp_path, name):
    source = make_video(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(32, 27))
    with av.open(rewrite(source, tmp_path / name)) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(32, 27)


def test_webm_is_stretched_to_square_pixels(tmp_path):
    source = make_video(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(3, 2))
    stretched = ffmpeg_pixels(rewrite(source, tmp_path / "b.webm"))
    assert distance(stretched, pictures(width=96)[:, :, ::-1]).mean() < 4


def test_like_keeps_the_colour_space(tmp_path):
    source = make_video(tmp_path / "a.mp4", colorspace=9, color_primaries=9, color_trc=18)
    frame = ffmpeg_frames(rewrite(source, tmp_path / "b.mp4"))[0]
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (9, 9, 18)


@pytest.mark.parametrize(("video_start", "sound_start"), [(0, 0.2), (3200, 3)])
@pytest.mark.parametrize(
    ("first", "sound", "second", "is_copied"),
    [
        ("a.mp4", "aac", "b.mp4", True),
        ("a.mp4", "aac", "b.mkv", True),
        ("a.mkv", "aac", "b.mov", True),
        ("a.mkv", "libopus", "b.webm", True),
        ("a.mp4", "aac", "b.webm", False),
        ("a.mkv", "libopus", "b.mov", False),
        ("a.mkv", "pcm_s16le", "b.mp4", False),
        ("a.mp4", "aac", "b.avi", False),
        ("a.ts", "mp2", "b.mp4", True),
    ],
)
def test_sound_stays_in_step(tmp_path, first, sound, second, is_copied, video_start, sound_start):
    starts = range(video_start, video_start + 240, 40)
    source = make_video(
        tmp_path / first, starts=starts, sounds=[sound] * 2, sound_start=sound_start
    )
    path = rewrite(source, tmp_path / second)
    assert (sound_packets(path) == sound_packets(source)) == is_copied
    for track in range(2):
        beep, end = np.subtract(ffmpeg_sound(path, track), float(read(path)[1][-1]))
        wanted = np.subtract(ffmpeg_sound(source, track), float(ffmpeg_times(source)[-1]))
        assert beep == pytest.approx(wanted[0], abs=0.003)
        assert wanted[1] - 0.003 < end < wanted[1] + 0.03


def test_sound_is_interleaved_and_ends_with_a_part(tmp_path):
    starts = range(0, 30000, 1000)
    source = make_video(
        tmp_path / "a.mkv", pictures(30), starts=starts, sounds=["mp2"], sound_seconds=30
    )
    with io.VideoReader(source, 25) as reader:
        path = write(tmp_path / "b.mkv", next(iter(reader)), None, like=reader)
    with av.open(path) as file:
        times = [packet.pts * packet.time_base for packet in file.demux() if packet.size]
    assert times == sorted(times)
    assert ffmpeg_sound(path)[1] == pytest.approx(25, abs=0.05)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_title_that_is_not_utf8_does_no_harm(tmp_path, suffix):
    source = make_video(tmp_path / "a.avi", sounds=["mp2"], sound_title="cafe")
    before, after = source.read_bytes().split(b"cafe")
    source.write_bytes(before + "café".encode("latin-1") + after)
    path = rewrite(source, tmp_path / f"b{suffix}")
    assert len(read(path)[1]) == len(pictures())
    if suffix == ".mkv":
        assert "caf\N{REPLACEMENT CHARACTER}".encode() in path.read_bytes()


def test_a_video_may_replace_its_source(tmp_path):
    path = make_video(tmp_path / "a.mp4", sounds=["aac"])
    sound = sound_packets(path)
    assert sound_packets(rewrite(path, path)) == sound


@pytest.mark.parametrize("kind", [RuntimeError, KeyboardInterrupt])
def test_an_exception_leaves_things_as_they_were(tmp_path, kind):
    (path := tmp_path / "a.mp4").write_bytes(b"earlier")

    def fail():
        with io.VideoWriter(path, 25) as writer:
            for _ in range(20):
                writer.write(pictures())
            raise kind

    with pytest.raises(kind):
        fail()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"earlier"


def test_a_writer_that_is_dropped_leaves_nothing(tmp_path):
    io.VideoWriter(tmp_path / "a.mp4", 25).write(pictures())
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_no_room(tmp_path, name):
    frames = np.random.default_rng(0).integers(0, 256, (8, 48, 64, 3), np.uint8)
    size = write(path := tmp_path / name, frames).stat().st_size
    path.unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (10, size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError, match=name) as caught:
                write(path, frames)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert caught.value.errno == errno.EFBIG
        assert not list(tmp_path.iterdir())


def test_bad_arguments(tmp_path):
    path = tmp_path / "a.mp4"
    for options in ({"fps": 0}, {"fps": np.nan}, {"codec": "ffv1"}, {"quality": 0}):
        with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
            io.VideoWriter(path, **{"fps": 25, **options})
    with pytest.raises(ValueError, match="must end in"):
        io.VideoWriter(tmp_path / "a.txt", 25)
    with pytest.raises(TypeError, match="fps or like"):
        io.VideoWriter(path)
    with pytest.raises(FileNotFoundError, match=r"a\.mp4"):
        io.VideoWriter(tmp_path / "none" / "a.mp4", 25)
    with pytest.raises(ValueError, match="cannot encode frames of 20000x2"):
        write(path, pictures(1, 20000, 2))
    with pytest.raises(ValueError, match="no frames"):
        io.VideoWriter(path, 25).close()
    assert not list(tmp_path.iterdir())


def test_bad_frames_leave_the_writer_usable(tmp_path):
    frames = pictures(2)
    with io.VideoWriter(path := tmp_path / "a.mp4", 25) as writer:
        writer.write(frames)
        for bad, times, message in [
            (frames.astype(np.float32), None, "uint8"),
            (frames[..., :2], None, "H, W, 3"),
            (frames[:, :10], None, "as the first was"),
            (frames, [1], "one number for each"),
            (frames, [0.04, 1], "must increase"),
            (frames, [1, np.inf], "finite"),
        ]:
            with pytest.raises(ValueError, match=message):
                writer.write(bad, times)
        writer.write(frames)
    assert len(ffmpeg_frames(path)) == 4
    with pytest.raises(ValueError, match="closed"):
        writer.write(frames)
