"""Decodes one file with Pillow, to an upright image on the host."""

import io
import os
import stat
import struct
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from PIL import Image, ImageFile, TiffImagePlugin

from treadle import _core, cv
from treadle._device import CPU
from treadle.cv._tensor import Tensor
from treadle.io._errors import DecodeError
from treadle.io._image_formats import FORMATS
from treadle.io._image_headers import (
    JPEG_START,
    exif_orientation,
    read_jpeg_header,
    upright,
)
from treadle.io._image_memory import UINT8, ImageMemory, scratch
from treadle.io._image_modes import eight_bit_pixels

MAX_PIXELS = 1 << 27

_SMALL_FILE_BYTES = 1 << 20
_JPEG_END = b"\xff\xd9"
_JPEG_FILLER = b"\xff\x00" * 8  # the 64 bits that libjpeg may read ahead
_JPEG_MAX_BYTES_A_PIXEL = 64


def decode_file(
    path: Path, mode: str, max_pixels: int, memory: ImageMemory | None = None
) -> Tensor:
    """The first picture in a file, as dense uint8 HWC in the mode "RGB", "RGBA" or "L"."""
    memory = memory or ImageMemory(1)
    small = _core.read_small_file(os.fsencode(path), _SMALL_FILE_BYTES)
    with _open_regular(path) if small is None else io.BytesIO(small) as file:
        try:
            start = file.read(_SMALL_FILE_BYTES)
            decode = _decode_jpeg if start.startswith(JPEG_START) else _decode_other
            return decode(file, start, mode, max_pixels, memory)
        except MemoryError:
            raise
        except Exception as error:  # Pillow's readers meet bad data with errors of every kind
            raise DecodeError(path, str(error) or type(error).__name__) from error


def _open_regular(path: Path) -> IO[bytes]:
    kind = path.stat().st_mode
    if not stat.S_ISREG(kind) and not stat.S_ISDIR(kind):  # a pipe would wait for its writer
        raise DecodeError(path, "it is not a regular file")
    return path.open("rb")


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise ValueError(f"its {width}x{height} pixels are more than max_pixels={max_pixels}")


def _dense(pixels: Any, orientation: int, memory: ImageMemory) -> Tensor:
    turned = upright(Tensor._over(pixels), orientation)
    dense, _ = memory.take(turned.shape)
    dense._copy_from(turned)
    return dense


def _decode_jpeg(
    file: IO[bytes], data: bytes, mode: str, max_pixels: int, memory: ImageMemory
) -> Tensor:
    header = read_jpeg_header(file, data)
    size = width, height = header.width, header.height
    _check_size(width, height, max_pixels)
    if (length := file.seek(0, os.SEEK_END)) > len(data):
        # A film may follow the picture.
        most = header.length + _SMALL_FILE_BYTES + _JPEG_MAX_BYTES_A_PIXEL * width * height
        file.seek(0)
        data = file.read(min(length, most))
    if not data.endswith(_JPEG_END):
        if data.find(_JPEG_END, header.length) < 0:
            raise ValueError("the file is truncated")
    elif header.has_one_scan:
        # At an early end marker libjpeg paints the rest grey. With none, it reports the shortage.
        data = data[: -len(_JPEG_END)] + _JPEG_FILLER

    if mode != "RGB" or header.channels == 4:
        image = Image.new("CMYK" if header.channels == 4 else "RGB", size, None)
        _run_libjpeg(image, data, "CMYK;I" if header.channels == 4 else "RGB")
        return _dense(eight_bit_pixels(image, mode), header.orientation, memory)
    # Pillow's pixels have four bytes. It writes them to our memory, and one pass packs them.
    is_plain = header.orientation == 1
    padded: Any = (
        scratch(4 * width * height)
        if is_plain
        else Tensor._allocate(CPU, UINT8, (height, width, 4), False)
    )
    _run_libjpeg(Image.frombuffer("RGBX", size, padded, "raw", "RGBX", 0, 1), data, "RGB")
    if is_plain:
        packed, its_bytes = memory.take((height, width, 3))
        _core.pack_pixels(its_bytes, padded)
    else:
        turned = upright(padded, header.orientation)
        packed, _ = memory.take((*turned.shape[:2], 3))
        cv.cvtcolor_into(packed, turned, cv.ColorConversion.RGBA2RGB)
    return packed


def _run_libjpeg(image: Image.Image, data: bytes, stored_mode: str) -> None:
    try:
        image.frombytes(data, "jpeg", stored_mode, "")
    except ValueError as error:
        raise ValueError(f"the JPEG is truncated or damaged ({error})") from error


def _decode_other(
    file: IO[bytes], start: bytes, mode: str, max_pixels: int, memory: ImageMemory
) -> Tensor:
    image = _open(file, start)
    _check_size(*image.size, max_pixels)
    is_tiff = isinstance(image, TiffImagePlugin.TiffImageFile)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        # If it had to allocate, this reader would apply Pillow's global limit.
        size = image.tag_v2[TiffImagePlugin.IMAGEWIDTH], image.tag_v2[TiffImagePlugin.IMAGELENGTH]
        image.im = Image.new(image.mode, size).im
    _load_whole(image)
    # Pillow turns a TIFF itself.
    orientation = 1 if is_tiff else exif_orientation(image.info.get("exif") or b"")
    return _dense(eight_bit_pixels(image, mode), orientation, memory)


def _open(file: IO[bytes], start: bytes) -> ImageFile.ImageFile:
    """As `Image.open`, which would apply Pillow's global limit in place of the caller's."""
    if not start:
        raise ValueError("the file is empty")
    for format in FORMATS:
        reader, accepts = Image.OPEN.get(format.name, (None, None))
        if reader and accepts and accepts(start[:16]) is True:
            try:
                file.seek(0)
                return reader(file, "")
            except SyntaxError as error:
                raise ValueError(f"it is damaged or unsupported {format.name} ({error})") from error
    raise ValueError(f"it is not an image in {', '.join(format.name for format in FORMATS)}")


def _load_whole(image: Any) -> None:
    """Fails on a short file even if the program has set `ImageFile.LOAD_TRUNCATED_IMAGES`."""
    read = getattr(image, "load_read", lambda count: image.fp.read(count))

    def read_or_fail(count: int) -> Any:
        with suppress(IndexError, struct.error):
            if data := read(count):
                return data
        raise ValueError("the file is truncated")

    image.load_read = read_or_fail
    try:
        image.load()
    finally:
        del image.load_read  # a cycle, which would hold the pixels until the next collection
