"""What is needed from a header before decoding: a JPEG's size, and the EXIF orientation.

Pillow parses every table and tag of a JPEG in Python, which would keep other threads waiting.
"""

import re
import struct
from pathlib import Path
from typing import IO, NamedTuple

from treadle.cv._tensor import Tensor

JPEG_START = b"\xff\xd8\xff"

# As in libjpeg, stray bytes, padding and the markers that have no segment are passed over.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_START, _END, _SCAN, _APP1 = 0xD8, 0xD9, 0xDA, 0xE1
_EXIF = b"Exif\0\0"
_ORIENTATION_TAG = 0x0112
_INTEGER_TYPES = {3: "H", 4: "I"}


class JpegHeader(NamedTuple):
    width: int  # as stored
    height: int
    channels: int
    orientation: int
    has_one_scan: bool
    length: int  # bytes before the first scan


def read_jpeg_header(file: IO[bytes], start: bytes) -> JpegHeader:
    """The header of an open JPEG, from which `start` has been read. A bad one is a ValueError."""
    while (header := _parse_jpeg(start)) is None:
        more = file.read(len(start))
        if not more:
            raise ValueError("the file is truncated")
        start += more
    return header


def jpeg_orientation(path: Path) -> int:
    """The orientation of a JPEG, from its header alone. A bad header is a ValueError."""
    with path.open("rb", buffering=0) as file:
        return read_jpeg_header(file, file.read(4096)).orientation


def _parse_jpeg(data: bytes) -> JpegHeader | None:
    """None if the header goes on beyond `data`."""
    at, frame, orientation = 2, None, 0
    while found := _MARKER.search(data, at):
        at = found.end()
        marker = data[at - 1]
        if marker in (_START, _END):
            raise ValueError("the JPEG header is damaged")
        if at + 8 > len(data) or (end := at + (data[at] << 8 | data[at + 1])) > len(data):
            break
        if marker in _FRAMES and frame is None:
            frame = marker, *struct.unpack_from(">BHHB", data, at + 2)
        elif marker == _APP1 and not orientation and data.startswith(_EXIF, at + 2):
            orientation = exif_orientation(data[at + 2 : end])
        elif marker == _SCAN:
            kind, bits, height, width, channels = frame or (0, 0, 0, 0, 0)
            if not width or not height or channels not in (1, 3, 4):
                raise ValueError("the JPEG header is damaged")
            if bits != 8:
                raise ValueError(f"a JPEG must have 8 bits a sample, not {bits}")
            has_one_scan = kind in _SEQUENTIAL_FRAMES and data[at + 2] == channels
            return JpegHeader(width, height, channels, orientation or 1, has_one_scan, end)
        at = max(end, at + 2)
    return None


def exif_orientation(exif: bytes) -> int:
    """From 1 to 8. It is 1, which means upright, if the tag is missing or damaged."""
    tiff = exif.removeprefix(_EXIF)
    if not (order := {b"II": "<", b"MM": ">"}.get(tiff[:2])):
        return 1
    try:
        (directory,) = struct.unpack_from(order + "I", tiff, 4)
        (count,) = struct.unpack_from(order + "H", tiff, directory)
        for entry in range(directory + 2, directory + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(order + "HH", tiff, entry)
            if tag == _ORIENTATION_TAG and kind in _INTEGER_TYPES:
                value: int = struct.unpack_from(order + _INTEGER_TYPES[kind], tiff, entry + 8)[0]
                return value if 1 <= value <= 8 else 1
    except struct.error:
        pass
    return 1


def upright(stored: Tensor, orientation: int) -> Tensor:
    """A view of an HWC image, on any device, as its EXIF orientation says to show it."""
    if orientation == 1:
        return stored
    down = -1 if orientation in (3, 4, 6, 7) else 1
    across = -1 if orientation in (2, 3, 7, 8) else 1
    flipped = stored[::down, ::across]
    return (flipped._permute((1, 0, 2)) if orientation > 4 else flipped)._with_layout("HWC")
