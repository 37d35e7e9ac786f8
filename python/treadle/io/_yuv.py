"""From FFmpeg's frames to upright RGB on a device."""

from typing import Any

import numpy as np

from treadle import cv
from treadle._arrays.dtypes import CODES
from treadle._device import CPU, device_at
from treadle._stream import Stream, default_stream
from treadle.io._video_decoding import Orientation
from treadle.io._video_formats import pyav

BYTE = CODES[np.dtype(np.uint8)]

# FFmpeg's numbers, which are those of H.273.
TAG_BT709, TAG_UNSPECIFIED, TAG_BT601 = 1, 2, 6
SPECS = {
    TAG_BT709: cv.ColorSpec.BT709,
    TAG_UNSPECIFIED: cv.ColorSpec.BT601,
    5: cv.ColorSpec.BT601,
    TAG_BT601: cv.ColorSpec.BT601,
    9: cv.ColorSpec.BT2020,
}
_FULL_RANGE = 2
_WORD = CODES[np.dtype(np.uint16)]

# The layouts of 4:2:0, and how many of their levels make one of a byte.
_LEVELS = {"yuv420p": 1, "yuvj420p": 1, "nv12": 1, "yuv420p10le": 4, "p010le": 256}


def new_bytes(ordinal: int, shape: tuple[int, ...], pinned: bool = False) -> cv.Tensor:
    return cv.Tensor._allocate(ordinal, BYTE, shape, pinned)


def halves(length: int) -> int:
    """How many chroma samples a side has."""
    return (length + 1) // 2


class FrameConverter:
    """Converts frames one at a time. Enter `stream` first, on a thread of its own."""

    def __init__(
        self, ordinal: int, stored_size: tuple[int, int], orientation: Orientation, on_gpu: bool
    ) -> None:
        self._ordinal = ordinal
        self._stored_size = stored_size
        self._orientation = orientation
        # FFmpeg fills its surfaces on the default stream, and reuses them in that stream's order.
        self.stream = default_stream(ordinal) if on_gpu else Stream(device_at(ordinal))
        self._reformatter = pyav().video.reformatter.VideoReformatter()
        flags = pyav().video.reformatter.Interpolation
        self._flags = flags.BILINEAR | flags.ACCURATE_RND | flags.FULL_CHR_H_INT
        self._staging = new_bytes(CPU, (0,))

    def convert(self, frame: Any, image: cv.Tensor) -> None:
        """Fills the HWC `image`."""
        size = frame.width, frame.height
        layout = (frame.sw_format or frame.format).name
        if layout in _LEVELS and frame.colorspace in SPECS:
            packed = self._packed(frame, _LEVELS[layout])
            codes = cv.ColorConversion
            code = codes.YUV2RGB_NV12 if len(frame.planes) == 2 else codes.YUV2RGB_I420
            spec = SPECS[frame.colorspace]
            is_full = int(frame.color_range == _FULL_RANGE or layout == "yuvj420p")
            is_even = frame.width % 2 == frame.height % 2 == 0
            if is_even and size == self._stored_size and not any(self._orientation):
                cv.advcvtcolor_into(image, packed, code, spec, full_range=is_full)
                return
            rgb = cv.advcvtcolor(packed, code, spec, full_range=is_full)
            rgb = rgb[: frame.height, : frame.width]
        else:
            converted = self._reformatter.reformat(
                frame, format="rgb24", src_color_range=frame.color_range, interpolation=self._flags
            )
            rgb = cv.as_tensor(converted.to_ndarray())._on(self._ordinal)
        if size != self._stored_size:
            rgb = cv.resize(rgb, size=self._stored_size)
        transposes, flips_x, flips_y = self._orientation
        rgb = rgb._permute((1, 0, 2)) if transposes else rgb
        # An operator moves whole pixels, which is several times faster than a copy of the view.
        cv.convertto_into(image, rgb[:: -1 if flips_y else 1, :: -1 if flips_x else 1])

    def _packed(self, frame: Any, levels: int) -> cv.Tensor:
        """The planes as bytes, one after another on the device, padded to an even size."""
        rows, columns = halves(frame.height), halves(frame.width)
        shape = (3 * rows, 2 * columns, 1)
        is_on_gpu = frame.format.name == "cuda"
        packed = new_bytes(self._ordinal, shape) if is_on_gpu else self._free_staging(shape)
        luma = packed._view(BYTE, (frame.height, frame.width), (2 * columns, 1), 0)
        _copy_plane(luma, frame, 0, levels)
        chroma_planes = len(frame.planes) - 1
        width = 2 * columns // chroma_planes
        for index in range(chroma_planes):
            offset = rows * (4 * columns + index * width)
            plane = packed._view(BYTE, (rows, width), (width, 1), offset)
            _copy_plane(plane, frame, 1 + index, levels)
        return packed._on(self._ordinal)

    def _free_staging(self, shape: tuple[int, ...]) -> cv.Tensor:
        self.stream.sync()  # the last upload had all the decoding of this frame in which to finish
        if self._staging.shape != shape:
            self._staging = new_bytes(CPU, shape, pinned=self._ordinal != CPU)
        return self._staging


def _copy_plane(rows: cv.Tensor, frame: Any, index: int, levels: int) -> None:
    """By its address, as DLPack would leave out the last chroma of an odd size."""
    plane = frame.planes[index]
    code, step = (BYTE, 1) if levels == 1 else (_WORD, 2)
    samples = cv.Tensor._from_address(
        rows._ordinal, plane.buffer_ptr, code, rows.shape, (plane.line_size, step), True, frame
    )
    if levels == 1:
        rows._copy_from(samples)
    else:
        cv.convertto_into(rows, samples, scale=1 / levels)
