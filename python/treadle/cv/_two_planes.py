"""NV12 and NV21 Images, as the one array that the colour conversions read."""

from typing import Any

from treadle._errors import InvalidError
from treadle.cv._batches import ImageBatchVarShape
from treadle.cv._color_codes import ColorConversion
from treadle.cv._formats import Format
from treadle.cv._image import Image
from treadle.cv._tensor import Tensor

_FORMATS = (Format.NV12, Format.NV12_ER, Format.NV21, Format.NV21_ER)
_CODES = [
    code
    for name, code in ColorConversion.__members__.items()
    if name.startswith("YUV2") and name.endswith(("_NV12", "_NV21"))
]


def joined(src: Any, code: object) -> Any:
    """`src`, or a copy with the chroma below the luma if its images have those as two planes."""
    if type(src) is Image:
        return _join(src, code) if src.format in _FORMATS else src
    # An operator's result has no list yet, and making one would compute it.
    images = src._list if type(src) is ImageBatchVarShape else None
    if images and all(image.format in _FORMATS for image in images):
        return [_join(image, code) for image in images]
    return src


def _join(image: Image, code: object) -> Tensor:
    if code not in _CODES:
        raise InvalidError(f"{image.format} needs a conversion from NV12 or NV21, got {code!r}")
    width, height = image.size
    if width % 2 or height % 2:
        raise InvalidError(f"YUV 4:2:0 needs an even width and height, got {image.size}")
    luma, chroma = image._planes()
    whole = Tensor._allocate(luma._ordinal, luma._code, (height * 3 // 2, width, 1), False)
    whole[:height]._copy_from(luma)
    whole[height:].reshape(chroma.shape)._copy_from(chroma)
    return whole._with_layout("HWC")
