"""One video file as it is written: frames and sound, interleaved and timed."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from treadle import cv
from treadle.io._video_encoding import Encoder, Settings
from treadle.io._video_formats import Container, pyav, url_of
from treadle.io._video_sound import Sound
from treadle.io._video_timeline import Timeline


class Output:
    """Writes to `temporary`, and names `path` in its errors. Times are in seconds.

    After it is made, one thread at a time may use it.
    """

    def __init__(
        self,
        temporary: Path,
        path: Path,
        kind: Container,
        settings: Settings,
        first: cv.Tensor,
        first_time: Fraction,
        like: Timeline | None,
        tick: Fraction,
    ) -> None:
        self._path = path
        self._tick = tick
        self._waiting: deque[int] = deque()  # the starts of the frames that are in the encoder
        self._latest = -1
        self._held: Any = None  # a packet's length is known only with the next
        self._sound = None
        self.is_abandoned = False  # any thread may set it
        with self._naming_path():
            options = {"fflags": "+bitexact"}  # Matroska would have random identifiers
            if kind.is_mp4:  # which would round its start and its end to milliseconds
                options["movie_timescale"] = str(tick.denominator)
            self._container = pyav().open(
                url_of(temporary), "w", kind.muxer, container_options=options
            )
            size = first.shape[2], first.shape[1]
            self.encoder = Encoder(self._container, settings, size, first._ordinal)
            self.encoder.stream.time_base = tick
            if like is not None:
                self._sound = Sound(like, self._container, kind, first_time, tick)
            if not self.encoder.is_on_gpu:  # NVENC starts with its first frame
                self._container.start_encoding()
        self._starts_at_zero = kind.muxer == "avi"  # so its first frame also covers earlier sound
        usual_origin = first_time if self._starts_at_zero else Fraction(0)
        self._origin = min(self._sound.origin if self._sound else usual_origin, first_time)

    def write(self, pictures: cv.Tensor, times: list[Fraction]) -> None:
        for time in times:
            is_pinned = self._starts_at_zero and self._latest < 0
            self._latest = 0 if is_pinned else max(self._ticks(time), self._latest + 1)
            self._waiting.append(self._latest)
        with self._naming_path():
            self._take(self.encoder.encode(pictures))

    def finish(self, end: Fraction, cuts_sound: bool) -> None:
        """The last frame lasts until `end`."""
        with self._naming_path():
            self._take(self.encoder.stream.encode(None))
            self._release_held(self._ticks(end))
            if self._sound is not None:
                self._sound.write_until(end - self._origin if cuts_sound else None)
            self._container.close()

    def close(self) -> None:
        """Lets go of the files, finished or not."""
        with suppress(pyav().FFmpegError):
            self._container.close()
        if self._sound is not None:
            self._sound.close()

    def _ticks(self, time: Fraction) -> int:
        return round((time - self._origin) / self._tick)

    def _take(self, packets: Iterable[Any]) -> None:
        for packet in packets:
            if self.is_abandoned:
                return
            packet.time_base = self._tick
            packet.pts = packet.dts = self._waiting.popleft()
            self._release_held(packet.pts)
            self._held = packet

    def _release_held(self, end: int) -> None:
        if (packet := self._held) is not None:
            packet.duration = max(end - packet.pts, 1)
            if self._sound is not None:
                self._sound.write_until(packet.pts * self._tick)
            self._container.mux(packet)

    @contextmanager
    def _naming_path(self) -> Iterator[None]:
        try:
            yield
        except pyav().FFmpegError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error


def fine_tick(unit: Fraction) -> Fraction:
    """A tick that divides `unit`, and suits other times too."""
    rate = unit.denominator
    return Fraction(1, math.lcm(rate, 90000) if rate <= 240 else rate * math.ceil(1000 / rate))
