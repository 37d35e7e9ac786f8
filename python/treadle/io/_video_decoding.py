"""One pass over a video's frames, with their times, in software or on NVDEC."""

import itertools
import struct
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from treadle import _core
from treadle._device import CPU
from treadle.io._errors import DecodeError
from treadle.io._video_formats import pyav
from treadle.io._video_input import (
    blaming,
    demuxer_of,
    has_broadcast_clock,
    is_cut_short,
    main_video_stream,
    open_input,
    packets_of,
    pixel_limit_options,
)

# These standards fix every bit of a frame, so the hardware gives the same pixels as software.
_HARDWARE_CODECS = ("h264", "hevc", "vp8", "vp9")
_HARDWARE_FORMATS = ("yuv420p", "yuvj420p", "yuv420p10le")
# With one thread, FFmpeg waits for each frame before it sends the next. Each takes a surface.
_HARDWARE_DEPTH = 4
_MOST_IN_FLIGHT = 32  # packets, with FFmpeg's 16 threads
_USUAL_FPS = Fraction(25)


class TimedFrame(NamedTuple):
    """PyAV's frame, and when it is shown, in ticks of its stream."""

    frame: Any
    start: int
    end: int


class Orientation(NamedTuple):
    """From the stored picture to the one shown: first the transposition, then the flips."""

    transposes: bool = False
    flips_x: bool = False
    flips_y: bool = False


@contextmanager
def current_context(ordinal: int) -> Iterator[None]:
    """Makes a GPU's primary context current, for FFmpeg to adopt.

    FFmpeg refuses to retain that context by itself once another library has started it.
    """
    _core.context_push(ordinal)
    try:
        yield
    finally:
        _core.context_pop(ordinal)


class Decoding:
    """An open file whose first frame has been decoded, as only that tells the orientation.

    With a GPU's `ordinal` it uses the hardware decoder if that works. `frames` can be read once.
    """

    def __init__(self, path: Path, max_pixels: int, ordinal: int = CPU) -> None:
        self._path = path
        self._max_pixels = max_pixels
        container = open_input(path, max_pixels)
        stream = main_video_stream(container, path)
        codec = stream.codec_context
        self._check_size(codec.width, codec.height)
        self.tick: Fraction = stream.time_base
        self.fps: Fraction = stream.average_rate or stream.guessed_rate or _USUAL_FPS
        self.base_fps: Fraction = stream.guessed_rate or self.fps
        self.frame_count = _frame_count(container, stream)
        self.listed_end = _listed_end(container, stream)
        self.pixel_aspect: Fraction = stream.sample_aspect_ratio or Fraction(1)

        started = None
        if ordinal != CPU and codec.name in _HARDWARE_CODECS and codec.pix_fmt in _HARDWARE_FORMATS:
            started = self._start_on_gpu(ordinal, (codec.width, codec.height))
        if started is None:
            rest = self._timed_frames(container, stream)
            started = next(rest), rest
        first = started[0].frame
        self.frames = _joined([started[0]], started[1])
        self.is_on_gpu: bool = first.format.name == "cuda"
        self.stored_size: tuple[int, int] = first.width, first.height
        self.orientation = _orientation_of(first)
        self.colour_tags: tuple[int, int, int] = (
            first.colorspace,
            first.color_primaries,
            first.color_trc,
        )

    def _start_on_gpu(
        self, ordinal: int, size: tuple[int, int]
    ) -> tuple[TimedFrame, Generator[TimedFrame, None, None]] | None:
        hwaccel = pyav().codec.hwaccel.HWAccel(
            "cuda", str(ordinal), options={"primary_ctx": "0", "current_ctx": "1"}, is_hw_owned=True
        )
        # If the file is at fault, the software decoder will say so.
        with suppress(DecodeError):
            with current_context(ordinal):
                container = open_input(self._path, self._max_pixels, hwaccel)
            stream = main_video_stream(container, self._path)
            stream.codec_context.thread_count = _HARDWARE_DEPTH
            rest = self._timed_frames(container, stream)
            first = next(rest)
            # Another size means a crop at the top or the left, which the hardware leaves out.
            if (
                first.frame.format.name == "cuda"
                and (first.frame.width, first.frame.height) == size
            ):
                return first, rest
        return None

    def _check_size(self, width: int, height: int) -> None:
        if width * height > self._max_pixels:
            reason = f"its frames of {width}x{height} are over max_pixels={self._max_pixels}"
            raise DecodeError(self._path, reason)

    def _timed_frames(self, container: Any, stream: Any) -> Generator[TimedFrame, None, None]:
        """At least one frame, or an error. Times always increase."""
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.options = pixel_limit_options(self._max_pixels)
        usual_length = max(round(1 / (self.fps * self.tick)), 1)
        # AVI has only times of decoding. They are those of showing, but for a constant delay.
        is_avi, restarts = demuxer_of(container) == "avi", has_broadcast_clock(container)
        last, shift = None, 0
        with container, blaming(self._path):
            for frame in self._frames(container, stream):
                stamp = frame.dts if is_avi else frame.pts
                if stamp is None:
                    start = last.end if last else 0
                elif last is None:
                    shift = (stream.start_time or 0) - stamp if is_avi else 0
                    start = stamp + shift
                else:
                    if restarts and stamp + shift <= last.start:
                        shift = last.end - stamp
                    start = max(stamp + shift, last.start + 1)
                length = frame.duration if frame.duration and frame.duration > 0 else usual_length
                last = TimedFrame(frame, start, start + length)
                yield last
            if is_cut_short(container, stream, self._path):
                raise DecodeError(self._path, "it is truncated")
        if last is None:
            reason = f"it has no frame that is whole and within max_pixels={self._max_pixels}"
            raise DecodeError(self._path, reason)

    def _frames(self, container: Any, stream: Any) -> Iterator[Any]:
        # A broadcast marks a packet as corrupt wherever two recordings were joined.
        trusts_marks = not has_broadcast_clock(container)
        key_numbers: deque[int] = deque(maxlen=_MOST_IN_FLIGHT + 1)
        number = owed = 0
        for number, packet in enumerate(packets_of(container, [stream])):
            if trusts_marks and packet.is_corrupt:
                raise DecodeError(self._path, "it is truncated or damaged")
            if _is_repeat(packet):
                continue
            if packet.is_keyframe:
                key_numbers.append(number)
            try:
                frames = packet.decode()
            except pyav().InvalidDataError:
                if key_numbers:
                    raise
                continue  # a recording may start between key frames
            owed += bool(key_numbers and packet.size and not packet.is_discard) - len(frames)
            for frame in frames:
                if frame.is_corrupt:
                    raise DecodeError(self._path, "a frame is damaged")
                self._check_size(frame.width, frame.height)
                yield frame
        if owed > 0:
            early = [key for key in key_numbers if key <= number - _MOST_IN_FLIGHT]
            self._check_from(max(early, default=key_numbers[0]))

    def _check_from(self, number: int) -> None:
        """Decodes again from that packet, one frame at a time, to raise any error.

        PyAV hides the errors of frames that were still in flight at the end. Missing frames alone
        prove nothing, as a packet may hold only a field.
        """
        with open_input(self._path, self._max_pixels) as container:
            stream = main_video_stream(container, self._path)
            stream.codec_context.options = pixel_limit_options(self._max_pixels)
            for packet in itertools.islice(packets_of(container, [stream]), number, None):
                if not _is_repeat(packet):
                    packet.decode()


def _is_repeat(packet: Any) -> bool:
    """Whether it is empty because the picture stays. A decoder would take that for the end."""
    return not packet.size and packet.dts is not None


def _joined(
    first: list[TimedFrame], rest: Generator[TimedFrame, None, None]
) -> Generator[TimedFrame, None, None]:
    yield first.pop()
    yield from rest


def _frame_count(container: Any, stream: Any) -> int | None:
    """From the index, as headers also count frames that are hidden or empty."""
    if demuxer_of(container) not in ("mov", "avi") or not stream.frames:
        return None
    return sum(entry.size > 0 and not entry.is_discard for entry in stream.index_entries) or None


def _listed_end(container: Any, stream: Any) -> int:
    """In ticks, or 0. An MP4 knows it better than its last frame, if frames are reordered."""
    is_listed = demuxer_of(container) == "mov" and stream.codec_context.has_b_frames
    return (stream.start_time or 0) + (stream.duration or 0) if is_listed else 0


def _orientation_of(frame: Any) -> Orientation:
    """By its display matrix, to the nearest quarter turn."""
    # `frame.side_data` would make a cycle, which keeps the decoder's memory until a collection.
    matrix = pyav().sidedata.sidedata.SideDataContainer(frame).get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    x_from_x, y_from_x, _, x_from_y, y_from_y = struct.unpack_from("5i", bytes(matrix))
    if abs(x_from_y) > abs(x_from_x):
        return Orientation(True, x_from_y < 0, y_from_x < 0)
    return Orientation(False, x_from_x < 0, y_from_y < 0)
