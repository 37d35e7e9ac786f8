"""From FFmpeg's frames to upright RGB on a device."""

from typing import Any

import numpy as np

from treadle import cv
from treadle._device import CPU, device_at
from treadle._dtypes import CODES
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
        self._staging = new_bytes(CPU, (0,))

    def convert(self, frame: Any, image: cv.Tensor) -> None:
        """Fills the HWC `image`."""
        size = frame.width, frame.height
        layout = (frame.sw_format or frame.format).name
        if layout in ("yuv420p", "yuvj420p", "nv12") and frame.colorspace in SPECS:
            packed = self._packed(frame)
            codes = cv.ColorConversion
            code = codes.YUV2RGB_NV12 if layout == "nv12" else codes.YUV2RGB_I420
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
                frame, format="rgb24", src_color_range=frame.color_range
            )
            rgb = _rows_of(converted, 0, frame.height, 3 * frame.width)._on(self._ordinal)
            rgb = rgb.reshape((frame.height, frame.width, 3))
        if size != self._stored_size:
            rgb = cv.resize(rgb, size=self._stored_size)
        transposes, flips_x, flips_y = self._orientation
        rgb = rgb._permute((1, 0, 2)) if transposes else rgb
        image._copy_from(rgb[:: -1 if flips_y else 1, :: -1 if flips_x else 1])

    def _packed(self, frame: Any) -> cv.Tensor:
        """The planes one after another on the device, padded to an even size."""
        rows, columns = halves(frame.height), halves(frame.width)
        shape = (3 * rows, 2 * columns, 1)
        is_on_gpu = frame.format.name == "cuda"
        packed = new_bytes(self._ordinal, shape) if is_on_gpu else self._free_staging(shape)
        luma = packed._view(BYTE, (frame.height, frame.width), (2 * columns, 1), 0)
        luma._copy_from(_rows_of(frame, 0, frame.height, frame.width, self._ordinal))
        chroma_planes = len(frame.planes) - 1
        width = 2 * columns // chroma_planes
        for index in range(chroma_planes):
            offset = rows * (4 * columns + index * width)
            plane = packed._view(BYTE, (rows, width), (width, 1), offset)
            plane._copy_from(_rows_of(frame, 1 + index, rows, width, self._ordinal))
        return packed._on(self._ordinal)

    def _free_staging(self, shape: tuple[int, ...]) -> cv.Tensor:
        self.stream.sync()  # the last upload had all the decoding of this frame in which to finish
        if self._staging.shape != shape:
            self._staging = new_bytes(CPU, shape, pinned=self._ordinal != CPU)
        return self._staging


def _rows_of(frame: Any, index: int, rows: int, width: int, gpu: int = CPU) -> cv.Tensor:
    """A view of a plane's bytes. DLPack would leave out the last chroma of an odd size."""
    plane = frame.planes[index]
    ordinal = gpu if frame.format.name == "cuda" else CPU
    shape, strides = (rows, width), (plane.line_size, 1)
    return cv.Tensor._from_address(ordinal, plane.buffer_ptr, BYTE, shape, strides, True, frame)
