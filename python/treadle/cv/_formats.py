"""Image formats: a dtype, a number of channels, and how those are split into planes."""

# ruff: noqa: PIE796 (members are numbered in order, so equal descriptions are not aliases)

import enum
from typing import NamedTuple, TypeAlias

import numpy as np

from treadle._arrays.dtypes import Dtype


class Arrangement(enum.Enum):
    PACKED = enum.auto()  # one plane holds every channel
    PLANAR = enum.auto()  # one plane for each channel
    CHROMA_420 = enum.auto()  # luma, then chroma pairs at half the width and height
    CHROMA_444 = enum.auto()  # luma, then chroma pairs at full size
    PACKED_422 = enum.auto()  # luma alternates with one chroma channel or the other


PACKED, PLANAR, CHROMA_420, CHROMA_444, PACKED_422 = Arrangement


class Format(enum.Enum):
    """An image format. Operators use only its dtype and channel count.

    A trailing `p` is planar, and `_ER` is full range.
    """

    channels: int
    """The number of channels, in all planes."""
    _dtype: Dtype
    _arrangement: Arrangement

    def __new__(cls, dtype: str, arrangement: Arrangement, channels: int) -> "Format":
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        member._dtype, member._arrangement, member.channels = np.dtype(dtype), arrangement, channels
        return member

    NONE = "uint8", PACKED, 0
    U8 = "uint8", PACKED, 1
    S8 = "int8", PACKED, 1
    U16 = "uint16", PACKED, 1
    S16 = "int16", PACKED, 1
    U32 = "uint32", PACKED, 1
    S32 = "int32", PACKED, 1
    F16 = "float16", PACKED, 1
    F32 = "float32", PACKED, 1
    F64 = "float64", PACKED, 1
    C64 = "complex64", PACKED, 1
    C128 = "complex128", PACKED, 1
    _2S16 = "int16", PACKED, 2
    _2F16 = "float16", PACKED, 2
    _2F32 = "float32", PACKED, 2
    _2C64 = "complex64", PACKED, 2
    _2C128 = "complex128", PACKED, 2
    Y8 = "uint8", PACKED, 1
    Y8_ER = "uint8", PACKED, 1
    Y16 = "uint16", PACKED, 1
    Y16_ER = "uint16", PACKED, 1
    NV12 = "uint8", CHROMA_420, 3
    NV12_ER = "uint8", CHROMA_420, 3
    NV21 = "uint8", CHROMA_420, 3
    NV21_ER = "uint8", CHROMA_420, 3
    NV24 = "uint8", CHROMA_444, 3
    NV24_ER = "uint8", CHROMA_444, 3
    UYVY = "uint8", PACKED_422, 3
    UYVY_ER = "uint8", PACKED_422, 3
    VYUY = "uint8", PACKED_422, 3
    VYUY_ER = "uint8", PACKED_422, 3
    YUYV = "uint8", PACKED_422, 3
    YUYV_ER = "uint8", PACKED_422, 3
    YUV8p = "uint8", PLANAR, 3
    YUV8p_ER = "uint8", PLANAR, 3
    YUV8 = "uint8", PACKED, 3
    HSV8 = "uint8", PACKED, 3
    CMYK8 = "uint8", PACKED, 4
    YCCK8 = "uint8", PACKED, 4
    RGB8 = "uint8", PACKED, 3
    RGB8p = "uint8", PLANAR, 3
    BGR8 = "uint8", PACKED, 3
    BGR8p = "uint8", PLANAR, 3
    RGBA8 = "uint8", PACKED, 4
    RGBA8p = "uint8", PLANAR, 4
    BGRA8 = "uint8", PACKED, 4
    BGRA8p = "uint8", PLANAR, 4
    RGBf16 = "float16", PACKED, 3
    RGBf16p = "float16", PLANAR, 3
    BGRf16 = "float16", PACKED, 3
    BGRf16p = "float16", PLANAR, 3
    RGBAf16 = "float16", PACKED, 4
    RGBAf16p = "float16", PLANAR, 4
    BGRAf16 = "float16", PACKED, 4
    BGRAf16p = "float16", PLANAR, 4
    RGBf32 = "float32", PACKED, 3
    RGBf32p = "float32", PLANAR, 3
    BGRf32 = "float32", PACKED, 3
    BGRf32p = "float32", PLANAR, 3
    RGBAf32 = "float32", PACKED, 4
    RGBAf32p = "float32", PLANAR, 4
    BGRAf32 = "float32", PACKED, 4
    BGRAf32p = "float32", PLANAR, 4

    @property
    def planes(self) -> int:
        """The number of planes."""
        return structure_of(self).planes if self.channels else 0

    def __repr__(self) -> str:
        return f"Format.{self.name}"


class UnnamedFormat(NamedTuple):
    """The format of an image that no member of Format describes, such as three uint16 channels."""

    dtype: Dtype
    arrangement: Arrangement
    channels: int

    @property
    def planes(self) -> int:
        return len(self.plane_shapes(2, 2))

    def plane_shapes(self, width: int, height: int) -> list[tuple[int, int, int]]:
        """The height, width and channels of each plane."""
        if self.arrangement is PLANAR:
            return [(height, width, 1)] * self.channels
        if self.arrangement is CHROMA_420:
            return [(height, width, 1), ((height + 1) // 2, (width + 1) // 2, 2)]
        if self.arrangement is CHROMA_444:
            return [(height, width, 1), (height, width, 2)]
        return [(height, width, 2 if self.arrangement is PACKED_422 else self.channels)]


AnyFormat: TypeAlias = Format | UnnamedFormat


def structure_of(format: AnyFormat) -> UnnamedFormat:
    if isinstance(format, UnnamedFormat):
        return format
    return UnnamedFormat(format._dtype, format._arrangement, format.channels)


# What data with no stated format is taken to be: plain numbers, or RGB where it may be colour.
_INFERRED = {
    structure_of(format): format
    for format in reversed(Format)
    if format.name.startswith("RGB") or (format.channels <= 2 and format._arrangement is PACKED)
}


def format_for(structure: UnnamedFormat, preferred: AnyFormat | None = None) -> AnyFormat:
    """`preferred` if it describes data with this structure, else the usual format for such data."""
    if preferred is not None and structure_of(preferred) == structure:
        return preferred
    return _INFERRED.get(structure, structure)
