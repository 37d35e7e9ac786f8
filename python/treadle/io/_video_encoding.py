"""Encoders: their settings, and the frames that they take."""

import functools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treadle import cv
from treadle._device import CPU, device_at
from treadle._errors import InvalidError
from treadle._stream import Stream, get_stream
from treadle.io._video_decoding import current_context
from treadle.io._video_formats import pyav
from treadle.io._yuv import SPECS, halves, new_bytes

_SOFTWARE = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9"}
_LIMITED_RANGE = 1


class Settings(NamedTuple):
    codec: str
    quality: int
    fps: Fraction
    pixel_aspect: Fraction
    colour_tags: tuple[int, int, int]
    """The matrix, the primaries and the transfer function."""


class Encoder:
    """Adds a stream of that size to `output`, on NVENC if the GPU with that `ordinal` can."""

    def __init__(
        self, output: Any, settings: Settings, size: tuple[int, int], ordinal: int
    ) -> None:
        # PyAV can put the shape of a pixel only in the codec's own headers, or in an MP4's.
        if settings.codec in ("vp9", "ffv1") and output.format.name != "mp4":
            size = max(round(size[0] * settings.pixel_aspect), 1), size[1]
            settings = settings._replace(pixel_aspect=Fraction(1))
        self._size = width, height = size
        self._spec = SPECS[settings.colour_tags[0]]
        self._ordinal = ordinal
        self.is_on_gpu = ordinal != CPU and _has_nvenc(ordinal, settings, size)
        name, layout = _SOFTWARE.get(settings.codec, settings.codec), "yuv420p"
        if self.is_on_gpu:
            name, layout = f"{settings.codec}_nvenc", "cuda"
            self._cuda = _cuda_context(ordinal)
        elif (width % 2 or height % 2) and settings.codec in ("h264", "hevc"):
            layout = "yuv444p"  # their 4:2:0 has only even sizes
        self._layout = layout
        self.stream = output.add_stream(name, settings.fps)
        _configure(self.stream.codec_context, settings, size, layout)
        if settings.codec == "hevc" and output.format.name in ("mp4", "mov"):
            self.stream.codec_context.codec_tag = "hvc1"  # the only kind that Apple's players take
        try:
            if not self.is_on_gpu:
                self.stream.codec_context.open()
        except pyav().FFmpegError as error:
            reason = f"{settings.codec} cannot encode frames of {width}x{height}"
            raise InvalidError(f"VideoWriter: {reason} ({error.strerror})") from error
        self._count = 0
        self._streams = functools.cache(lambda ordinal: Stream(device_at(ordinal)))

    def subsample(self, frames: cv.Tensor) -> cv.Tensor:
        """NHWC frames as new 4:2:0 ones, padded to an even size, where they are."""
        width, height = self._size
        if frames.shape[2] != width:
            frames = cv.resize(frames, size=self._size)
        if width % 2 or height % 2:
            even = new_bytes(
                frames._ordinal, (len(frames), 2 * halves(height), 2 * halves(width), 3)
            )
            cv.copymakeborder_into(even, frames, cv.Border.REPLICATE, top=0, left=0)
            frames = even
        codes = cv.ColorConversion
        code = codes.RGB2YUV_NV12 if self.is_on_gpu else codes.RGB2YUV_I420
        return cv.advcvtcolor(frames, code, self._spec)

    def encode(self, pictures: cv.Tensor) -> Iterator[Any]:
        """The packets that the result of `subsample` completes. A packet's time is its number."""
        # On a stream of its own, a download does not wait for the work queued after these frames.
        with self._streams(pictures._ordinal):
            if self.is_on_gpu:
                frames = _gpu_frames(pictures._on(self._ordinal), self._cuda)
            else:
                frames = [self._host_frame(picture[..., 0]) for picture in pictures.numpy()]
        for frame in frames:
            frame.pts = self._count
            self._count += 1
            yield from self.stream.encode(frame)

    def _host_frame(self, packed: NDArray[np.uint8]) -> Any:
        width, height = self._size
        if width % 2 == height % 2 == 0:
            return pyav().VideoFrame.from_numpy_buffer(packed, "yuv420p")
        chroma = packed[2 * halves(height) :].reshape(2, halves(height), halves(width))
        if self._layout == "yuv444p":
            chroma = chroma.repeat(2, axis=1).repeat(2, axis=2)
        frame = pyav().VideoFrame(width, height, self._layout)
        for plane, samples in zip(frame.planes, (packed, *chroma), strict=True):
            rows = np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)
            rows[:, : plane.width] = samples[: plane.height, : plane.width]
        return frame


def _configure(codec: Any, settings: Settings, size: tuple[int, int], layout: str) -> None:
    codec.width, codec.height = size
    codec.pix_fmt = layout
    codec.time_base = (1 / settings.fps).limit_denominator(65535)  # the most that MPEG-4 takes
    codec.sample_aspect_ratio = settings.pixel_aspect
    codec.colorspace, codec.color_primaries, codec.color_trc = settings.colour_tags
    codec.color_range = _LIMITED_RANGE
    codec.thread_type = "AUTO"
    # Containers store the lengths of reordered frames wrongly when the rate varies, and AVI always.
    codec.max_b_frames = 0
    loss = 1 - settings.quality / 100
    level = f"{max(51 * loss, 1):.1f}"  # at 0, H.264 needs a profile that few players have
    step = str(min(max(round(2 ** ((51 * loss - 12) / 6)), 1), 31))
    nvenc = {"rc": "vbr", "cq": level}
    codec.options = {"chroma_sample_location": "center"} | {
        "libx264": {"crf": level, "preset": "veryfast"},
        "libx265": {"crf": level, "preset": "veryfast", "x265-params": "log-level=none"},
        "libvpx-vp9": {"crf": str(round(63 * loss)), "cpu-used": "5", "row-mt": "1"},
        "mpeg4": {"qmin": step, "qmax": step},
        "ffv1": {},
    }.get(codec.name, nvenc)


def _cuda_context(ordinal: int) -> Any:
    return pyav().video.frame.CudaContext(ordinal, primary_ctx=False, current_ctx=True)


def _gpu_frames(pictures: cv.Tensor, cuda: Any) -> list[Any]:
    """PyAV's frames over NV12 pictures on a GPU."""
    height = pictures.shape[1] // 3 * 2
    pictures._hold_back(stream := get_stream(pictures.device))
    stream.sync()
    with current_context(pictures._ordinal):
        return [
            pyav().VideoFrame.from_dlpack(
                (pictures[index, :height, :, 0], pictures[index, height:, :, 0]), cuda_context=cuda
            )
            for index in range(len(pictures))
        ]


@functools.lru_cache(maxsize=16)
def _has_nvenc(ordinal: int, settings: Settings, size: tuple[int, int]) -> bool:
    """Only a trial tells: some GPUs have no encoder, and the others have limits of their own."""
    width, height = size
    if settings.codec not in ("h264", "hevc") or width % 4 or height % 2:
        return False
    av = pyav()
    try:
        codec = av.CodecContext.create(f"{settings.codec}_nvenc", "w")
        _configure(codec, settings, size, "cuda")
        picture = new_bytes(ordinal, (1, height // 2 * 3, width, 1))
        (frame,) = _gpu_frames(picture, _cuda_context(ordinal))
        frame.pts = 0
        return bool(codec.encode(frame) + codec.encode(None))
    except (av.FFmpegError, ValueError):
        return False
