"""VideoWriter."""

import itertools
import operator
import os
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from treadle import cv
from treadle._errors import InvalidError
from treadle._files import replacing
from treadle.io._prefetch import Task, Workers
from treadle.io._video_encoding import Settings
from treadle.io._video_formats import CONTAINERS, pyav
from treadle.io._video_output import Output, fine_tick
from treadle.io._video_reader import FrameBatch, VideoReader
from treadle.io._yuv import SPECS, TAG_BT601, TAG_BT709, TAG_UNSPECIFIED

_BATCHES_BEHIND = 2
_FPS_RANGE = Fraction(1, 1000), 10000
_MOST_AVI_FPS = Fraction(600)  # a variable rate may be stated as that of its clock


class VideoWriter:
    """Writes RGB frames from any device to a .mp4, .m4v, .mov, .mkv, .webm or .avi file.

    Give `fps`, or a VideoReader as `like`, whose timing, sound and pixel shape are then kept.
    `codec` is "h264", "hevc", "vp9", "mpeg4" or "ffv1"; the default suits the suffix. `quality` is
    from 1 to 100. Frames are encoded in the background. The file gets its name when the writer is
    closed; an exception in its `with` block leaves none.

    Attributes:
        path: The file.
        encoder: "nvenc" or "software", once there is a frame.
    """

    __module__ = "treadle.io"

    def __init__(
        self,
        path: str | os.PathLike[str],
        fps: float | Fraction | None = None,
        *,
        like: VideoReader | None = None,
        codec: str | None = None,
        quality: int = 60,
    ) -> None:
        pyav()
        self.path = Path(path)
        self.encoder: str | None = None
        suffix = self.path.suffix.lower()
        if suffix not in CONTAINERS:
            raise _refusal(f"path must end in one of {', '.join(CONTAINERS)}", str(path))
        self._kind = CONTAINERS[suffix]
        codec = self._kind.codecs[0] if codec is None else codec
        if codec not in self._kind.codecs:
            raise _refusal(
                f"codec must be one of {', '.join(self._kind.codecs)} for {suffix}", codec
            )
        if not 1 <= operator.index(quality) <= 100:
            raise _refusal("quality must be from 1 to 100", quality)
        if like is not None and not isinstance(like, VideoReader):
            raise TypeError(f"VideoWriter: like must be a VideoReader, got {type(like).__name__}")
        self._like = like._timeline if like else None
        self._follows_like = fps is None
        is_avi = self._kind.muxer == "avi"  # which has a slot for a frame at each tick
        if fps is not None:
            rate = _exact(fps, "fps")
            if not _FPS_RANGE[0] <= rate <= _FPS_RANGE[1]:
                raise _refusal(f"fps must be from {_FPS_RANGE[0]} to {_FPS_RANGE[1]}", fps)
            self._tick = 1 / rate if is_avi else fine_tick(1 / rate)
        elif like is not None:
            rate = min(like._base_fps, _MOST_AVI_FPS) if is_avi else like.fps
            self._tick = 1 / rate if is_avi else fine_tick(like._timeline.tick)
        else:
            raise TypeError("VideoWriter: give fps or like")
        aspect = like.pixel_aspect if like else Fraction(1)
        self._settings = Settings(codec, quality, rate, aspect, _colour_tags(codec, like))

        self._count = 0
        self._last_time: Fraction | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._output: Output | None = None
        self._pending: deque[Task[None]] = deque()
        self._is_closed = False
        self._exits = ExitStack()
        self._temporary = self._exits.enter_context(replacing(path))
        self._worker = Workers(1)

    def write(self, frames: object, times: Iterable[float | Fraction] | None = None) -> None:
        """Appends one HWC frame of RGB bytes, or a batch. They may be changed once this returns.

        `times` are in seconds, and increase. Without them, a FrameBatch keeps its own if there is a
        `like` and no `fps`; the nth frame written takes the time of the nth of `like`; or a frame
        follows the one before by 1 / fps.
        """
        if self._is_closed:
            raise InvalidError("VideoWriter: it is closed")
        if times is None and self._follows_like and isinstance(frames, FrameBatch):
            times = frames.times
        batch = self._batch_of(frames)
        starts = self._next_times(len(batch)) if times is None else self._checked(times, len(batch))
        if not starts:
            return
        try:
            output = self._output or self._start(batch, starts[0])
            pictures = output.encoder.subsample(batch)
            self._pending.append(self._worker.submit(output.write, pictures, starts))
            self._count += len(starts)
            self._last_time = starts[-1]
            while len(self._pending) > _BATCHES_BEHIND:
                self._pending.popleft().result()
        except BaseException as error:
            self._discard(error)
            raise

    def close(self) -> None:
        """Finishes the file and gives it its name. It is an error if there are no frames."""
        if self._is_closed:
            return
        try:
            if self._output is None or self._last_time is None:
                raise InvalidError(f"VideoWriter: no frames were written to {str(self.path)!r}")
            while self._pending:
                self._pending.popleft().result()
            end = self._end_of(self._last_time)
            cuts_sound = self._follows_like and self._like is not None and self._like.goes_past(end)
            self._worker.submit(self._output.finish, end, cuts_sound).result()
        except BaseException as error:
            self._discard(error)
            raise
        self._stop()
        self._exits.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        else:
            self._discard(error)

    def _start(self, first: cv.Tensor, time: Fraction) -> Output:
        self._output = Output(
            self._temporary,
            self.path,
            self._kind,
            self._settings,
            first,
            time,
            self._like,
            self._tick,
        )
        self._frame_shape = first.shape[1:]
        self.encoder = "nvenc" if self._output.encoder.is_on_gpu else "software"
        return self._output

    def _stop(self) -> None:
        self._is_closed = True
        self._worker.close(self._output.close if self._output else None)
        self._output = None
        self._pending.clear()

    def _discard(self, error: BaseException) -> None:
        try:
            if self._output is not None:
                self._output.is_abandoned = True
            self._stop()
        finally:
            self._exits.__exit__(type(error), error, error.__traceback__)

    def _batch_of(self, frames: object) -> cv.Tensor:
        if isinstance(frames, list | tuple | cv.ImageBatchVarShape):
            frames = cv.stack(frames)
        batch = cv.as_tensor(frames)
        shape = batch.shape
        if batch.dtype != np.uint8 or len(shape) not in (3, 4) or shape[-1] != 3 or 0 in shape[-3:]:
            raise InvalidError(
                "VideoWriter: frames must be (H, W, 3) or (N, H, W, 3) of uint8, "
                f"got {shape} of {batch.dtype}"
            )
        if self._frame_shape and shape[-3:] != self._frame_shape:
            raise _refusal(f"each frame must be {self._frame_shape}, as the first was", shape[-3:])
        return batch.reshape(shape if len(shape) == 4 else (1, *shape), "NHWC")

    def _next_times(self, count: int) -> list[Fraction]:
        times, last = [], self._last_time
        for index in range(self._count, self._count + count):
            time = None
            if self._like is not None and (self._follows_like or index == 0):
                time = self._like.start_of(index)
            if last is not None and (time is None or time <= last):
                time = self._end_of(last)
            last = time or Fraction(0)
            times.append(last)
        return times

    def _end_of(self, start: Fraction) -> Fraction:
        end = self._like.end_of(start) if self._like and self._follows_like else None
        return start + 1 / self._settings.fps if end is None else end

    def _checked(self, times: Iterable[float | Fraction], count: int) -> list[Fraction]:
        exact = [_exact(time, "times") for time in itertools.islice(times, count + 1)]
        if len(exact) != count:
            raise InvalidError(
                f"VideoWriter: times must have one number for each of {count} frames"
            )
        for earlier, later in zip([self._last_time, *exact], exact, strict=False):
            if earlier is not None and later <= earlier:
                raise InvalidError(
                    f"VideoWriter: times must increase, got {float(later)} after {float(earlier)}"
                )
        return exact


def _refusal(rule: str, value: object) -> InvalidError:
    return InvalidError(f"VideoWriter: {rule}, got {value!r}")


def _exact(number: float | Fraction, name: str) -> Fraction:
    if isinstance(number, Fraction):
        return number
    if not abs(number) < 1e9:
        raise _refusal(f"{name} must be finite and below 1e9", number)
    return Fraction(float(number)).limit_denominator(100_000)


def _colour_tags(codec: str, like: VideoReader | None) -> tuple[int, int, int]:
    """Frames keep the primaries and the transfer function of their source, so the tags must too."""
    matrix, primaries, transfer = like._colour_tags if like else (TAG_BT709,) * 3
    if codec in ("mpeg4", "ffv1") or matrix == TAG_UNSPECIFIED:
        matrix = TAG_BT601  # only some containers can tag these two, and readers then assume this
    return matrix if matrix in SPECS else TAG_BT709, primaries, transfer
