"""When each frame of a video is shown, for a writer to follow."""

import bisect
import threading
from array import array
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from treadle.io._video_decoding import Decoding, TimedFrame


class Timeline:
    """It grows, by eight bytes a frame, as frames are decoded. Times are in seconds."""

    def __init__(self, path: Path, max_pixels: int, tick: Fraction) -> None:
        self.path = path
        self.max_pixels = max_pixels
        self.tick = tick
        self._starts = array("q")
        self._end = 0
        self._is_whole = False
        self._lock = threading.Lock()
        self._own_pass: Iterator[TimedFrame] | None = None

    def recording(self, decoding: Decoding) -> Iterator[TimedFrame]:
        """The frames of one pass."""
        for index, timed in enumerate(decoding.frames):
            with self._lock:
                if index == len(self._starts):
                    self._starts.append(timed.start)
                    is_listed = decoding.listed_end > timed.start
                    self._end = decoding.listed_end if is_listed else timed.end
            yield timed
        self._is_whole = True

    def start_of(self, index: int) -> Fraction | None:
        """None past the last frame. If no reader has come so far, this decodes the video itself."""
        while index >= len(self._starts) and not self._is_whole:
            if self._own_pass is None:
                self._own_pass = self.recording(Decoding(self.path, self.max_pixels))
            if next(self._own_pass, None) is None:
                break
        return self._starts[index] * self.tick if index < len(self._starts) else None

    def end_of(self, start: Fraction) -> Fraction | None:
        """When the frame that starts then ends, or None if no frame starts then."""
        index = bisect.bisect_left(self._starts, start / self.tick)
        if index == len(self._starts) or self.start_of(index) != start:
            return None
        following = self.start_of(index + 1)
        return self._end * self.tick if following is None else following

    def goes_past(self, time: Fraction) -> bool:
        """Whether a frame is known that starts then or later."""
        return bool(self._starts) and self._starts[-1] * self.tick >= time
