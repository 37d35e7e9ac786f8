"""The image formats that are read and written.

Pillow has others, but some of those start programs (EPS) or decode before their size is known.
"""

import importlib
from contextlib import suppress
from typing import NamedTuple


class ImageFormat(NamedTuple):
    name: str  # Pillow's
    suffixes: tuple[str, ...]
    has_alpha: bool = False
    is_lossy: bool = False
    max_side: int = 2**31 - 1


FORMATS = (
    ImageFormat("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), is_lossy=True, max_side=65500),
    ImageFormat("PNG", (".png", ".apng"), has_alpha=True),
    ImageFormat("WEBP", (".webp",), has_alpha=True, is_lossy=True, max_side=16383),
    ImageFormat("TIFF", (".tif", ".tiff"), has_alpha=True),
    ImageFormat("GIF", (".gif",), max_side=65535),
    ImageFormat("BMP", (".bmp",)),
    ImageFormat("PPM", (".ppm", ".pgm", ".pbm", ".pnm")),
    ImageFormat("JPEG2000", (".jp2", ".j2k"), has_alpha=True),
    ImageFormat("AVIF", (".avif",), has_alpha=True, is_lossy=True, max_side=32768),
)
FORMAT_OF_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}

# Left to a decoding thread, an import might be under way at a fork, and would hang the child.
for _plugin in ("Avif", "Bmp", "Gif", "Jpeg", "Jpeg2K", "Png", "Ppm", "Tiff", "WebP"):
    with suppress(ModuleNotFoundError):  # AVIF came with Pillow 11.2
        importlib.import_module(f"PIL.{_plugin}ImagePlugin")
