"""The operators' enums, with CV-CUDA's names and values."""

import enum


class Enum(enum.IntEnum):
    """An int that prints as its name."""

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Interp(Enum):
    """NEAREST is OpenCV's INTER_NEAREST_EXACT, and NEAREST_FLOOR its INTER_NEAREST."""

    NEAREST = 0
    LINEAR = 1
    CUBIC = 2
    AREA = 3
    LANCZOS = 4
    GAUSSIAN = 5
    NEAREST_FLOOR = 6
    WARP_INVERSE_MAP = 16
    HAMMING = 17
    BOX = 18


class Border(Enum):
    """What a filter reads beyond the edge of `abcd`."""

    CONSTANT = 0  # 00|abcd|00
    REPLICATE = 1  # aa|abcd|dd
    REFLECT = 2  # ba|abcd|dc
    WRAP = 3  # cd|abcd|ab
    REFLECT101 = 4  # cb|abcd|cb


class ThresholdType(Enum):
    """What `threshold` does. These are not OpenCV's values."""

    BINARY = 1
    BINARY_INV = 2
    TRUNC = 4
    TOZERO = 8
    TOZERO_INV = 16
    OTSU = 32
    TRIANGLE = 64


class AdaptiveThresholdType(Enum):
    """How `adaptivethreshold` weights its block."""

    MEAN_C = 0
    GAUSSIAN_C = 1


class MorphologyType(Enum):
    """What `morphology` does. OPEN erodes and then dilates, and CLOSE does the reverse."""

    ERODE = 0
    DILATE = 1
    OPEN = 2
    CLOSE = 3


class NormalizeFlags(Enum):
    """With SCALE_IS_STDDEV, the `scale` of `normalize` is a deviation to divide by."""

    SCALE_IS_STDDEV = 1


class Remap(Enum):
    """Whether the map of `remap` holds positions or offsets, and whether it counts pixels."""

    ABSOLUTE = 0
    ABSOLUTE_NORMALIZED = 1
    RELATIVE_NORMALIZED = 2


class ChannelManip(Enum):
    """Whether the order of the channels is reversed."""

    NO_OP = 0
    REVERSE = 1


class ColorSpec(Enum):
    """The standard whose matrix converts between YUV and RGB."""

    BT601 = 0
    BT709 = 1
    BT2020 = 2


class ConnectivityType(Enum):
    """For CV-CUDA's `label`, which Treadle does not implement."""

    CONNECTIVITY_4_2D = 0
    CONNECTIVITY_6_3D = 1
    CONNECTIVITY_8_2D = 2
    CONNECTIVITY_26_2D = 3


class LABEL(Enum):
    """For CV-CUDA's `label`, which Treadle does not implement."""

    FAST = 0
    SEQUENTIAL = 1


class LabelMaskType(Enum):
    """For CV-CUDA's `label`, which Treadle does not implement."""

    REMOVE_ISLANDS_OUTSIDE_MASK_ONLY = 0


class Norm(Enum):
    """For CV-CUDA's `match`, which Treadle does not implement."""

    HAMMING = 0
    L1 = 1
    L2 = 2


class Matcher(Enum):
    """For CV-CUDA's `match`, which Treadle does not implement."""

    BRUTE_FORCE = 0


class SIFT(Enum):
    """For CV-CUDA's `sift`, which Treadle does not implement."""

    USE_ORIGINAL_INPUT = 0
    USE_EXPANDED_INPUT = 1


class ClockFormat(Enum):
    """For CV-CUDA's `osd`, which Treadle does not implement."""

    YYMMDD_HHMMSS = 1
    YYMMDD = 2
    HHMMSS = 3


class ThreadScope(Enum):
    """For the cache functions. All threads share one pool, so it has no effect."""

    GLOBAL = 0
    LOCAL = 1
