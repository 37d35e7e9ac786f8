"""imread, and the checks of arguments that it shares with read_batches."""

import operator
import os
from pathlib import Path
from typing import TypeAlias

from treadle._device import DeviceLike, ordinal_of
from treadle._errors import InvalidError
from treadle.cv._tensor import Tensor
from treadle.io._gpu_jpeg import decode_on_gpu
from treadle.io._image_decoding import MAX_PIXELS, decode_file
from treadle.io._image_modes import MODES

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def as_path(path: PathLike) -> Path:
    return path if isinstance(path, Path) else Path(os.fsdecode(path))


def check_options(function: str, mode: str, max_pixels: int) -> None:
    if mode not in MODES:
        raise InvalidError(f"{function}: mode must be 'RGB', 'RGBA' or 'L', got {mode!r}")
    if operator.index(max_pixels) < 1:
        raise InvalidError(f"{function}: max_pixels must be positive, got {max_pixels}")


def imread(
    path: PathLike, device: DeviceLike = None, *, mode: str = "RGB", max_pixels: int = MAX_PIXELS
) -> Tensor:
    """The first picture in a file, turned upright, as a uint8 Tensor of (height, width, channels).

    The format is found from the contents. `mode` is "RGB", "RGBA" or "L" (one channel of grey);
    the modes with no alpha drop it. A file that is damaged or unrecognised, or whose header states
    more than `max_pixels`, raises `DecodeError`.
    """
    check_options("imread", mode, max_pixels)
    ordinal, file = ordinal_of(device), as_path(path)
    decoded = decode_on_gpu([file], ordinal, mode, max_pixels)
    image = decoded._item(0) if isinstance(decoded, Tensor) else decoded[0]
    return decode_file(file, mode, max_pixels)._on(ordinal) if image is None else image
