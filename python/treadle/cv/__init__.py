"""Image operators and their containers, with CV-CUDA's names and OpenCV's pixels.

docs/operators.md describes the operators, and docs/arrays.md the containers.
"""

from treadle import __version__ as __version__
from treadle._stream import Stream as Stream
from treadle.cv import cuda as cuda
from treadle.cv._adapters import Letterboxed as Letterboxed
from treadle.cv._batches import ImageBatchVarShape as ImageBatchVarShape
from treadle.cv._batches import TensorBatch as TensorBatch
from treadle.cv._boxes import BlurBoxesI as BlurBoxesI
from treadle.cv._boxes import BlurBoxI as BlurBoxI
from treadle.cv._boxes import BndBoxesI as BndBoxesI
from treadle.cv._boxes import BndBoxI as BndBoxI
from treadle.cv._cache import cache_size as cache_size
from treadle.cv._cache import clear_cache as clear_cache
from treadle.cv._cache import current_cache_size_inbytes as current_cache_size_inbytes
from treadle.cv._cache import get_cache_limit_inbytes as get_cache_limit_inbytes
from treadle.cv._cache import set_cache_limit_inbytes as set_cache_limit_inbytes
from treadle.cv._color_codes import ColorConversion as ColorConversion
from treadle.cv._enums import LABEL as LABEL
from treadle.cv._enums import SIFT as SIFT
from treadle.cv._enums import AdaptiveThresholdType as AdaptiveThresholdType
from treadle.cv._enums import Border as Border
from treadle.cv._enums import ChannelManip as ChannelManip
from treadle.cv._enums import ClockFormat as ClockFormat
from treadle.cv._enums import ColorSpec as ColorSpec
from treadle.cv._enums import ConnectivityType as ConnectivityType
from treadle.cv._enums import Interp as Interp
from treadle.cv._enums import LabelMaskType as LabelMaskType
from treadle.cv._enums import Matcher as Matcher
from treadle.cv._enums import MorphologyType as MorphologyType
from treadle.cv._enums import Norm as Norm
from treadle.cv._enums import NormalizeFlags as NormalizeFlags
from treadle.cv._enums import Remap as Remap
from treadle.cv._enums import ThreadScope as ThreadScope
from treadle.cv._enums import ThresholdType as ThresholdType
from treadle.cv._formats import Format as Format
from treadle.cv._gradients import DifferentiableTensor as DifferentiableTensor
from treadle.cv._image import Image as Image
from treadle.cv._map import map as map
from treadle.cv._operators import *  # noqa: F403
from treadle.cv._sampling import sample_cubic as sample_cubic
from treadle.cv._sampling import sample_linear as sample_linear
from treadle.cv._tensor import ExternalBuffer as ExternalBuffer
from treadle.cv._tensor import Tensor as Tensor
from treadle.cv._types import RectI as RectI
from treadle.cv._types import TensorLayout as TensorLayout
from treadle.cv._types import Type as Type
from treadle.cv._wrapping import as_image as as_image
from treadle.cv._wrapping import as_images as as_images
from treadle.cv._wrapping import as_tensor as as_tensor
from treadle.cv._wrapping import as_tensors as as_tensors
from treadle.cv._wrapping import reshape as reshape

for _members in (Format, ConnectivityType, LabelMaskType):
    globals().update(_members.__members__)
del _members
