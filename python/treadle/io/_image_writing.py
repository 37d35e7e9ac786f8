"""imwrite."""

import io
import operator
import struct
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from treadle._errors import InvalidError
from treadle._files import replacing
from treadle.cv._tensor import Tensor
from treadle.io._image_formats import FORMAT_OF_SUFFIX, ImageFormat
from treadle.io._image_reading import PathLike, as_path

_PNG_EFFORT = 3  # of 9; the usual 6 takes much longer, and saves little on photographs
_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels
_PNG_CHUNK = 1 << 20


def imwrite(path: PathLike, image: object, *, quality: int = 95) -> None:
    """Writes an array of any library and device, or a `cv.Image`, in the format of the extension.

    `image` is uint8, or uint16 for PNG, and (height, width) or (height, width, channels): grey,
    grey and alpha, RGB or RGBA. A format with no alpha, such as JPEG, drops it. `quality`, from 1
    to 100, applies to JPEG, WebP and AVIF. The file appears whole or not at all.
    """
    target = as_path(path)
    format = FORMAT_OF_SUFFIX.get(target.suffix.lower())
    if format is None:
        suffixes = ", ".join(FORMAT_OF_SUFFIX)
        raise InvalidError(f"imwrite: the name must end in one of {suffixes}, got {str(target)!r}")
    if not 1 <= operator.index(quality) <= 100:
        raise InvalidError(f"imwrite: quality must be from 1 to 100, got {quality}")
    pixels = _interleaved(image)
    _check_fits(pixels, format)
    # Given a real file, Pillow's encoders do not notice that their last write was cut short.
    encoded = io.BytesIO()
    encoded.name = target.name.lower()  # it tells JPEG 2000's two containers apart
    if pixels.dtype == np.uint16:
        _encode_deep_png(encoded, pixels)
    else:
        _encode(encoded, pixels, format, operator.index(quality))
    with replacing(target) as temporary:
        try:
            temporary.write_bytes(encoded.getvalue())
        except OSError as error:  # a failed write does not name its file
            raise OSError(error.errno, error.strerror, str(target)) from None


def _interleaved(image: object) -> NDArray[Any]:
    """The pixels on the host, as HWC."""
    tensor = Tensor._over(image)
    shape = tensor.shape
    if tensor.ndim == 4 and shape[0] == 1:
        tensor = tensor._item(0)
    if tensor._layout == "CHW":
        tensor = tensor._permute((1, 2, 0))
    if tensor.ndim not in (2, 3) or 0 in shape or tensor.shape[2:] > (4,):
        raise InvalidError(
            "imwrite: an image has shape (height, width) or (height, width, 1 to 4 channels), "
            f"got {shape}"
        )
    return np.atleast_3d(tensor.numpy())


def _check_fits(pixels: NDArray[Any], format: ImageFormat) -> None:
    if pixels.dtype == np.uint16 and format.name != "PNG":
        raise InvalidError(
            f"imwrite: uint16 goes only to PNG; for {format.name}, "
            "use cv.convertto(image, np.uint8, scale=1 / 257)"
        )
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InvalidError(
            f"imwrite: pixels must be uint8, or uint16 for PNG, got {pixels.dtype}; convert them "
            "first, as with cv.convertto(image, np.uint8, scale=255) for values from 0 to 1"
        )
    height, width, _ = pixels.shape
    if max(height, width) > format.max_side:
        raise InvalidError(
            f"imwrite: {format.name} holds sides up to {format.max_side}, got {width}x{height}"
        )


def _encode(file: IO[bytes], pixels: NDArray[Any], format: ImageFormat, quality: int) -> None:
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if image.mode.endswith("A") and not format.has_alpha:
        image = image.convert(image.mode.removesuffix("A"))
    options = {"quality": quality} if format.is_lossy else {"compress_level": _PNG_EFFORT}
    image.save(file, format.name, **options)


def _encode_deep_png(file: IO[bytes], pixels: NDArray[Any]) -> None:
    """Pillow has no mode for 16-bit colour, so it is given the chunks ready made."""
    height, width, channels = pixels.shape
    samples = np.ascontiguousarray(pixels, ">u2").view(np.uint8).reshape(height, -1)
    # Each row starts with its filter: 2 is the difference from the row above.
    rows = np.insert(samples, 0, 2, axis=1)
    rows[1:, 1:] -= samples[:-1]
    data = zlib.compress(rows.data, _PNG_EFFORT)
    file.write(b"\x89PNG\r\n\x1a\n")
    header = struct.pack(">IIBB3x", width, height, 16, _PNG_COLOUR_TYPES[channels])
    PngImagePlugin.putchunk(file, b"IHDR", header)
    for start in range(0, len(data), _PNG_CHUNK):
        PngImagePlugin.putchunk(file, b"IDAT", data[start : start + _PNG_CHUNK])
    PngImagePlugin.putchunk(file, b"IEND")
