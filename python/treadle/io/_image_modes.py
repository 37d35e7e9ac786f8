"""From each of Pillow's modes to bytes of RGB, RGBA or grey."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin

MODES = ("RGB", "RGBA", "L")


def eight_bit_pixels(image: Image.Image, mode: str) -> NDArray[np.uint8]:
    """The pixels of a loaded image in one of `MODES`, as HWC."""
    if image.mode.startswith(("I", "F")):
        image = _narrowed(image)
    if image.mode == "LAB" or (image.mode == "P" and "transparency" in image.info):
        image = image.convert("RGBA")  # Pillow has no direct way, or warns of it
    if image.mode != mode:
        image = image.convert(mode)
    return np.asarray(image).reshape(image.height, image.width, len(mode))


def _narrowed(image: Image.Image) -> Image.Image:
    """Deep grey, which Pillow's own conversion would clip at 255."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        # The top eight bits, as Pillow takes of 16-bit colour.
        tags = getattr(image, "tag_v2", {})
        bits = tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0]
        levels = (values >> (bits - 8)).astype(np.uint8)
    else:
        levels = _scaled(values, 1 if image.mode == "F" else 65535)
    grey = Image.fromarray(levels)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _scaled(values: NDArray[Any], white: int) -> NDArray[np.uint8]:
    """Maps 0 to `white` onto the bytes, after widening that range to hold every finite value."""
    finite = np.isfinite(values)
    low = float(values.min(where=finite, initial=0))
    high = float(values.max(where=finite, initial=white))
    levels = np.subtract(values, low, dtype=np.float64)
    levels *= 255 / (high - low)
    np.nan_to_num(levels, copy=False, nan=0, posinf=255, neginf=0)
    bytes_: NDArray[np.uint8] = np.rint(levels, out=levels).astype(np.uint8)
    return bytes_
