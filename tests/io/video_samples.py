"""Videos made, and read back, by FFmpeg alone."""

from fractions import Fraction

import numpy as np
import pytest

from treadle import io

av = pytest.importorskip("av")

MILLISECOND = Fraction(1, 1000)
BEEP_AT = 0.25  # seconds after the sound starts


def pictures(count=6, width=64, height=48):
    """Smooth, lopsided and all different."""
    n, y, x = np.ogrid[:count, :height, :width]
    channels = np.broadcast_arrays(40 + 150 * x // width, 30 + 150 * y // height, 20 + 9 * n % 200)
    return np.stack(channels, axis=-1).astype(np.uint8)


def make_video(
    path,
    frames=None,
    *,
    codec="libx264",
    layout="yuv420p",
    starts=None,
    last_length=40,
    sounds=(),
    sound_start=0.0,
    sound_seconds=0.5,
    sound_title=None,
    matrix=None,
    muxer=None,
    muxer_options=None,
    **settings,
):
    """`frames` are RGB or PyAV's. Times are in milliseconds, by default 40 apart."""
    frames = pictures() if frames is None else frames
    frames = [av.VideoFrame.from_ndarray(f) if isinstance(f, np.ndarray) else f for f in frames]
    tick = Fraction(1, 25) if path.suffix == ".avi" else MILLISECOND
    starts = list(range(0, 40 * len(frames), 40) if starts is None else starts)
    lengths = dict(zip(starts, np.diff([*starts, starts[-1] + last_length]).tolist(), strict=True))
    with av.open(f"file:{path}", "w", muxer, container_options=muxer_options) as file:
        size = {"width": frames[0].width, "height": frames[0].height}
        video = file.add_stream(codec, 25, time_base=tick, pix_fmt=layout, **size)
        for name, value in settings.items():
            setattr(video.codec_context, name, value)
        video.set_display_matrix(matrix)
        tracks = [file.add_stream(name, 48000, layout="mono") for name in sounds]
        if sound_title:
            tracks[0].metadata["title"] = sound_title
        packets = []
        for frame, start in zip(frames, starts, strict=True):
            frame.pts, frame.time_base = start, MILLISECOND
            packets += video.encode(frame)
        packets += video.encode(None)
        for packet in packets:
            packet.duration = int(lengths[int(packet.pts * tick * 1000)] * MILLISECOND / tick)
        for track in tracks:
            packets += track.encode(_beep(sound_start, sound_seconds)) + track.encode(None)
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _beep(start, seconds):
    time = np.arange(round(48000 * seconds)) / 48000
    wave = np.where(time >= BEEP_AT, 0.8 * np.cos(2 * np.pi * 1000 * time), 0)
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
    frame.sample_rate, frame.time_base, frame.pts = 48000, Fraction(1, 48000), round(start * 48000)
    return frame


def ffmpeg_frames(path):
    with av.open(f"file:{path}") as file:
        return list(file.decode(video=0))


def ffmpeg_pixels(path):
    """With its exact arithmetic."""
    flags = av.video.reformatter.Interpolation
    exact = flags.BILINEAR | flags.ACCURATE_RND | flags.FULL_CHR_H_INT
    return np.stack(
        [
            frame.to_ndarray(format="rgb24", src_color_range=frame.color_range, interpolation=exact)
            for frame in ffmpeg_frames(path)
        ]
    )


def ffmpeg_times(path):
    return [frame.pts * frame.time_base for frame in ffmpeg_frames(path)]


def ffmpeg_sound(path, track=0):
    """When the beep starts, and when the sound ends."""
    with av.open(f"file:{path}") as file:
        frames = list(file.decode(audio=track))
    wave = np.abs(np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(float))
    start, rate = frames[0].time, frames[0].sample_rate
    return start + np.argmax(wave > wave.max() / 2) / rate, start + len(wave) / rate


def read(path, device="cpu", **options):
    """All the pixels, and all the times."""
    with io.VideoReader(path, 4, device, **options) as reader:
        batches = list(reader)
    times = [time for batch in batches for time in batch.times]
    return np.concatenate([batch.numpy() for batch in batches]), times


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second)
