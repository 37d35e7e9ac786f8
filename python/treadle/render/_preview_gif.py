"""An animated GIF of any length, made in the memory of a few frames."""

import tempfile
import weakref
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

Pixels = NDArray[np.uint8]

_UNCHANGED = 255  # the transparent index, which shows the frame before
_PALETTE_SAMPLES = 100_000
_COMMON_COLORS = 64
# Delays are in hundredths of a second. Browsers slow down any that is below 2.
_SHORTEST_DELAY, _LONGEST_DELAY = 2, 65535
# An ordered dither hides bands, and unlike a diffused one it stays still between frames.
_DITHER = np.array([[-2, 0, -2, 0], [1, -1, 1, -1], [-2, 0, -2, 0], [1, -1, 1, -1]], np.int16)


class Film:
    """Frames of one size, which wait in a temporary file until their palette can be chosen."""

    def __init__(self, size: tuple[int, int], fps: float) -> None:
        self._shape = (size[1], size[0], 3)
        # 60 frames a second become 20, and 50 become 25; 30 would look jerky at 15.
        self._interval = 0.04 if fps >= 40 else 0.03
        self._last_delay = max(self._interval, 1.0 / fps)
        self._times: list[float] = []
        self._offsets = [0]  # where each frame starts in the spool, and the last one ends
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def wants(self, time: float) -> bool:
        """Whether a frame at this time replaces the last one, or is far enough after it."""
        return not self._times or not 0.0 < time - self._times[-1] < 0.999 * self._interval

    def add(self, time: float, pixels: Pixels) -> None:
        if self._times and time == self._times[-1]:
            del self._times[-1], self._offsets[-1]
        self._spool.seek(self._offsets[-1])
        self._spool.write(zlib.compress(pixels.tobytes(), 1))
        self._times.append(time)
        self._offsets.append(self._spool.tell())

    def write(self, file: IO[bytes]) -> None:
        # Image.save(save_all=True) would hold every frame in memory.
        palette = self._choose_palette()
        height, width, _ = self._shape
        dither = np.tile(_DITHER, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
        shown = None
        options: dict[str, int] = {}
        for pixels, delay in zip(self._read(), self._delays(), strict=True):
            dithered = Image.fromarray((pixels + dither).clip(0, 255).astype(np.uint8))
            frame = dithered.quantize(palette=palette, dither=Image.Dither.NONE)
            indices = np.asarray(frame)
            if shown is None:
                file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
            else:
                frame.frombytes(np.where(indices == shown, np.uint8(_UNCHANGED), indices).tobytes())
                options = {"transparency": _UNCHANGED}
            file.writelines(
                GifImagePlugin.getdata(frame, (0, 0), duration=10 * delay, disposal=1, **options)
            )
            shown = indices
        file.write(b";")

    def _read(self) -> Iterator[Pixels]:
        self._spool.seek(0)
        for start, end in pairwise(self._offsets):
            pixels = zlib.decompress(self._spool.read(end - start))
            yield np.frombuffer(pixels, np.uint8).reshape(self._shape)

    def _delays(self) -> list[int]:
        gaps = np.diff(self._times)
        # Rounding the running time, rather than each gap, keeps errors from adding up.
        ends = np.rint(100 * np.cumsum([*gaps, gaps[-1] if len(gaps) else self._last_delay]))
        delays = np.diff(ends, prepend=0).clip(_SHORTEST_DELAY, _LONGEST_DELAY)
        return [int(delay) for delay in delays]

    def _choose_palette(self) -> Image.Image:
        random = np.random.default_rng(0)
        share = -(-_PALETTE_SAMPLES // len(self._times))
        samples = [random.choice(pixels.reshape(-1, 3), share) for pixels in self._read()]
        strip = Image.fromarray(np.concatenate(samples)[None])
        # One method serves wide, smooth areas; the other keeps what is small or brief.
        common = strip.quantize(_COMMON_COLORS, Image.Quantize.MEDIANCUT)
        palette = strip.quantize(
            _UNCHANGED - _COMMON_COLORS, Image.Quantize.MAXCOVERAGE, kmeans=100
        )
        colors = (common.getpalette() or []) + (palette.getpalette() or [])
        # The spare entries repeat the first colour, which wins the tie, so no pixel takes them.
        palette.putpalette(colors + colors[:3] * (256 - len(colors) // 3))
        return palette
