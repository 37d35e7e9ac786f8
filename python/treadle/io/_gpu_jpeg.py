"""JPEG files decoded by nvJPEG. Every file that it does not take is left to Pillow."""

import functools
import os
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

from treadle import _core
from treadle.cv._tensor import Tensor
from treadle.io._image_headers import jpeg_orientation, upright

_LEFT, _PLAIN = 0, 1  # as tdi_jpeg_verdict; the other has tags
_MOST_DECODERS = 3  # enough to read, decode and return batches at once


class _Decoders:
    """Those of one GPU. Each takes long to make, so they are kept."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self.idle = [_core.JpegDecoder(ordinal)]
        self.turns = threading.Semaphore(_MOST_DECODERS)

    def decode(self, paths: Sequence[Path], max_pixels: int) -> tuple[bytes, Tensor]:
        with self.turns:
            try:
                decoder = self.idle.pop()
            except IndexError:
                decoder = _core.JpegDecoder(self.ordinal)
            decoded = decoder.decode(tuple(map(os.fsencode, paths)), max_pixels)
            self.idle.append(decoder)
        return decoded


@functools.cache
def _decoders_of(ordinal: int) -> _Decoders | None:
    try:
        return _Decoders(ordinal)
    except RuntimeError as error:
        warnings.warn(f"JPEGs are decoded on the CPU: {error}", RuntimeWarning, stacklevel=1)
        return None


def decode_on_gpu(
    paths: Sequence[Path], ordinal: int, mode: str, max_pixels: int
) -> Tensor | list[Tensor | None]:
    """A ragged batch, if every file is a plain JPEG. Otherwise each upright image, or None."""
    left: list[Tensor | None] = [None] * len(paths)
    if ordinal < 0 or mode != "RGB" or not any(map(_is_named_jpeg, paths)):
        return left
    if (decoders := _decoders_of(ordinal)) is None:
        return left
    try:
        verdicts, batch = decoders.decode(paths, max_pixels)
    except RuntimeError:  # nvJPEG does not say which file is damaged
        return left
    if verdicts.count(_PLAIN) == len(paths):
        return batch
    taken = (index for index, verdict in enumerate(verdicts) if verdict != _LEFT)
    for position, index in enumerate(taken):
        stored = batch._item(position)
        left[index] = stored if verdicts[index] == _PLAIN else _turned(stored, paths[index])
    return left


def _is_named_jpeg(path: Path) -> bool:
    """Only so that a program with no JPEGs does not start a decoder."""
    return path.suffix.lower() in (".jpg", ".jpeg", ".jpe", ".jfif")


def _turned(stored: Tensor, path: Path) -> Tensor | None:
    try:
        orientation = jpeg_orientation(path)
    except (OSError, ValueError):
        return None
    return stored if orientation == 1 else upright(stored, orientation)._clone(stored._ordinal)
