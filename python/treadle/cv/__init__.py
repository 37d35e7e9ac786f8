"""Image operators and their containers, with CV-CUDA's names and OpenCV's pixels.

docs/operators.md describes the operators, and docs/arrays.md the containers.
"""

from treadle import __version__ as __version__
from treadle._stream import Stream
from treadle.cv import _members, _operators, cuda
from treadle.cv._adapters import Letterboxed
from treadle.cv._batches import ImageBatchVarShape, TensorBatch
from treadle.cv._boxes import BlurBoxesI, BlurBoxI, BndBoxesI, BndBoxI
from treadle.cv._cache import (
    cache_size,
    clear_cache,
    current_cache_size_inbytes,
    get_cache_limit_inbytes,
    set_cache_limit_inbytes,
)
from treadle.cv._color_codes import ColorConversion
from treadle.cv._enums import (
    LABEL,
    SIFT,
    AdaptiveThresholdType,
    Border,
    ChannelManip,
    ClockFormat,
    ColorSpec,
    ConnectivityType,
    Interp,
    LabelMaskType,
    Matcher,
    MorphologyType,
    Norm,
    NormalizeFlags,
    Remap,
    ThreadScope,
    ThresholdType,
)
from treadle.cv._formats import Format
from treadle.cv._gradients import DifferentiableTensor
from treadle.cv._image import Image
from treadle.cv._map import map
from treadle.cv._members import *  # noqa: F403
from treadle.cv._operators import *  # noqa: F403
from treadle.cv._sampling import sample_cubic, sample_linear
from treadle.cv._tensor import ExternalBuffer, Tensor
from treadle.cv._types import RectI, TensorLayout, Type
from treadle.cv._wrapping import as_image, as_images, as_tensor, as_tensors, reshape

__all__ = [
    "LABEL", "SIFT", "AdaptiveThresholdType", "BlurBoxI", "BlurBoxesI", "BndBoxI", "BndBoxesI",
    "Border", "ChannelManip", "ClockFormat", "ColorConversion", "ColorSpec", "ConnectivityType",
    "DifferentiableTensor", "ExternalBuffer", "Format", "Image", "ImageBatchVarShape", "Interp",
    "LabelMaskType", "Letterboxed", "Matcher", "MorphologyType", "Norm", "NormalizeFlags", "RectI",
    "Remap", "Stream", "Tensor", "TensorBatch", "TensorLayout", "ThreadScope", "ThresholdType",
    "Type", "as_image", "as_images", "as_tensor", "as_tensors", "cache_size", "clear_cache", "cuda",
    "current_cache_size_inbytes", "get_cache_limit_inbytes", "map", "reshape", "sample_cubic",
    "sample_linear", "set_cache_limit_inbytes",
]  # fmt: skip
__all__ += _members.__all__
__all__ += _operators.__all__
