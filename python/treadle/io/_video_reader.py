"""VideoReader, and its batches of frames."""

import operator
import os
import weakref
from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Self

from treadle import cv
from treadle._arrays.shapes import ShapeLike
from treadle._device import CPU, DeviceLike, get_device
from treadle._errors import InvalidError
from treadle.io._errors import DecodeError
from treadle.io._image_decoding import MAX_PIXELS
from treadle.io._prefetch import run_ahead
from treadle.io._video_decoding import Decoding
from treadle.io._video_input import blaming
from treadle.io._video_timeline import Timeline
from treadle.io._yuv import FrameConverter, new_bytes

_BATCHES_AHEAD = 2


class FrameBatch(cv.Tensor):
    """Consecutive frames of a video: an NHWC Tensor of RGB bytes."""

    __module__ = "treadle.io"
    __slots__ = ("_times",)
    _times: tuple[Fraction, ...]

    @property
    def times(self) -> tuple[Fraction, ...]:
        """When each frame is shown, in seconds."""
        return self._times

    # A view may hold other frames, so it has no times.
    def reshape(self, shape: ShapeLike, layout: str | None = None) -> cv.Tensor:
        """A view with another shape, as a plain Tensor."""
        return cv.Tensor._of(self).reshape(shape, layout)

    def __getitem__(self, key: object) -> cv.Tensor:
        return cv.Tensor._of(self)[key]

    def __reduce__(self) -> tuple[object, ...]:
        return (*super().__reduce__(), (None, {"_times": self._times}))


class VideoReader:
    """The frames of a video file, upright and in order, as `FrameBatch`es on `device`.

    Only the last batch may have fewer than `batch_size` frames. Each iteration starts at the first
    frame, and decodes ahead in the background. `hardware=False` decodes in software on a GPU too.
    A file that is damaged, or whose frames have over `max_pixels`, raises DecodeError.

    Attributes:
        path: The file.
        device: Where the frames are.
        width, height: The size of a frame as it is shown, after any rotation.
        fps: The mean number of frames a second, as a Fraction.
        frame_count: The number of frames, or None if the file does not list them.
        pixel_aspect: The width of a pixel over its height. Frames are not stretched by it.
        decoder: "nvdec" or "software".
    """

    __module__ = "treadle.io"

    def __init__(
        self,
        path: str | os.PathLike[str],
        batch_size: int = 1,
        device: DeviceLike = None,
        *,
        hardware: bool = True,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        for name, value in (("batch_size", batch_size), ("max_pixels", max_pixels)):
            if operator.index(value) < 1:
                raise InvalidError(f"VideoReader: {name} must be at least 1, got {value}")
        self.path = Path(path)
        self.device = get_device(device)
        self._batch_size = operator.index(batch_size)
        decoding = Decoding(self.path, max_pixels, self.device.ordinal if hardware else CPU)
        transposes = decoding.orientation.transposes
        self.width, self.height = decoding.stored_size[:: -1 if transposes else 1]
        self.fps = decoding.fps
        self.frame_count = decoding.frame_count
        self.pixel_aspect = 1 / decoding.pixel_aspect if transposes else decoding.pixel_aspect
        self.decoder = "nvdec" if decoding.is_on_gpu else "software"
        self._base_fps = decoding.base_fps
        self._colour_tags = decoding.colour_tags
        self._timeline = Timeline(self.path.absolute(), max_pixels, decoding.tick)
        # By process: a forked child has none of a decoder's threads, and must leave it alone.
        self._unread = {os.getpid(): decoding}
        self._passes: weakref.WeakSet[Generator[FrameBatch, None, None]] = weakref.WeakSet()
        self._is_closed = False

    def __iter__(self) -> Iterator[FrameBatch]:
        if self._is_closed:
            raise InvalidError("VideoReader: it is closed")
        ordinal = self.device.ordinal if self.decoder == "nvdec" else CPU
        decoding = self._unread.pop(os.getpid(), None)
        decoding = decoding or Decoding(self._timeline.path, self._timeline.max_pixels, ordinal)
        batches = run_ahead(self._batches(decoding), _BATCHES_AHEAD)
        self._passes.add(batches)
        return batches

    def close(self) -> None:
        """Stops decoding and closes the file. The batches stay valid, and so does `like=`."""
        self._is_closed = True
        self._unread.pop(os.getpid(), None)
        for batches in list(self._passes):
            batches.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _batches(self, decoding: Decoding) -> Iterator[FrameBatch]:
        ordinal, shape = self.device.ordinal, (self._batch_size, self.height, self.width, 3)
        converter = FrameConverter(
            ordinal, decoding.stored_size, decoding.orientation, decoding.is_on_gpu
        )
        times: list[Fraction] = []
        pixels = None
        try:
            with closing(decoding.frames), blaming(self.path):
                for frame, start, _ in self._timeline.recording(decoding):
                    # A batch waits for the next frame, so that the timeline knows when it ends.
                    if pixels is not None and len(times) == self._batch_size:
                        yield _batch_of(pixels, times)
                        pixels, times = None, []
                    with converter.stream:
                        pixels = new_bytes(ordinal, shape) if pixels is None else pixels
                        converter.convert(frame, pixels[len(times)])
                    times.append(start * decoding.tick)
        except DecodeError:
            if pixels is not None and times:
                yield _batch_of(pixels, times)
            raise
        if pixels is not None:
            yield _batch_of(pixels, times)


def _batch_of(pixels: cv.Tensor, times: list[Fraction]) -> FrameBatch:
    batch = FrameBatch._of(pixels[: len(times)])._with_layout("NHWC")
    batch._times = tuple(times)
    return batch
