"""The one list of operator calls behind the parity, stride, batch and ragged tests.

To cover a new operator, add its function to reference.py and its cases here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import treadle.cv as cv
from treadle.cv import Border, ColorConversion, Interp, ThresholdType

from .samples import value_range

BYTES = ("uint8",)
GEOMETRY = (*BYTES, "uint16", "int16", "float16", "float32")
FILTER = (*GEOMETRY, "int32")
NUMBERS = (*FILTER, "int8", "float64")
COPIED = (*NUMBERS, "uint32", "int64", "uint64", "complex64", "bool")
GREY = (*BYTES, "uint16", "float16", "float32")

# Width, height: single pixels and lines, odd and even sides, and several GPU tiles each way.
SIZES = [(1, 1), (2, 3), (7, 1), (1, 9), (16, 16), (37, 22), (48, 36), (531, 141)]


class Source(NamedTuple):
    width: int
    height: int
    channels: int
    dtype: str

    @property
    def span(self):
        low, high = value_range(self.dtype)
        return high - low

    def scaled(self, x, y):
        return max(round(self.width * x), 1), max(round(self.height * y), 1)


@dataclass(frozen=True)
class Case:
    """An operator's arguments. One that is a function of the `Source` may differ between images.

    The first type and channel count are the case's usual format. A `core` case has a code path of
    its own: it is run in every type, and with every kind of stride, on devices that compile too.
    A `light` case is left to other tests on such devices, unless the run is exhaustive.
    """

    op: str
    label: str
    arguments: dict[str, object | Callable[[Source], object]]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...] = (3, 1, 4, 2)
    core: bool = False
    light: bool = False

    @property
    def name(self):
        return f"{self.op}-{self.label}"

    def source(self, size):
        return Source(*size, self.channels[0], self.dtypes[0])

    def params(self, source):
        return {
            name: value(source) if callable(value) else value
            for name, value in self.arguments.items()
        }


def resize_cases():
    for interp in (Interp.NEAREST, Interp.NEAREST_FLOOR, Interp.LINEAR, Interp.CUBIC, Interp.AREA):
        factors = {"down": (0.61, 0.43), "up": (1.37, 1.9), "mixed": (0.3, 1.2), "half": (0.5, 0.5)}
        for label, (x, y) in factors.items():
            yield Case(
                "resize",
                f"{interp.name.lower()}-{label}",
                {"size": lambda source, x=x, y=y: source.scaled(x, y), "interp": interp},
                GEOMETRY,
                core=label == "down" and interp != Interp.NEAREST_FLOOR,
            )


def pillow_cases():
    def case(label, interp, x, y, *formats, core=False):
        arguments = {"size": lambda source: source.scaled(x, y), "interp": interp}
        return Case("pillowresize", label, arguments, *formats, core=core)

    yield case("linear-down", Interp.LINEAR, 0.117, 0.21, BYTES, (3,), core=True)
    yield case("linear-up", Interp.LINEAR, 1.37, 1.9, GEOMETRY)
    yield case("cubic-down", Interp.CUBIC, 0.61, 0.43, GEOMETRY)
    yield case("lanczos-mixed", Interp.LANCZOS, 0.1, 1.2, GEOMETRY)
    yield case("hamming-rows", Interp.HAMMING, 1, 0.3, GEOMETRY)
    yield case("box-half", Interp.BOX, 0.5, 0.5, GEOMETRY)


def gaussian(label, kernel_size, sigma, border, dtypes=FILTER, core=False):
    arguments = {"kernel_size": kernel_size, "sigma": sigma, "border": border}
    return Case("gaussian", label, arguments, dtypes, core=core)


def bilateral(label, diameter, sigma_space, border, dtypes=FILTER, core=False):
    arguments = {
        "diameter": diameter,
        "sigma_color": lambda source: source.span * (0.2 + 0.05 * (source.width % 4)),
        "sigma_space": sigma_space,
        "border": border,
    }
    return Case("bilateral_filter", label, arguments, dtypes, core=core)


def filter_cases():
    yield gaussian("5", (5, 5), (1.1, 1.1), Border.REFLECT101, core=True)
    yield gaussian("9", (9, 9), (1.7, 1.7), Border.REFLECT)
    yield gaussian("3-no-sigma", (3, 3), (0.0, 0.0), Border.REPLICATE)
    yield gaussian("7x1", (7, 1), (2.0, 0.0), Border.CONSTANT)
    yield gaussian("1x1", (1, 1), (1.0, 1.0), Border.CONSTANT)
    yield gaussian("narrow", (9, 9), (0.1, 0.5), Border.WRAP)
    yield gaussian("no-size", (0, 0), lambda s: (0.6 + s.width % 3, 1.3), Border.REFLECT101)
    yield gaussian("31x45", (31, 45), (6.0, 0.0), Border.REFLECT, core=True)
    yield bilateral("5", 5, 1.5, Border.REFLECT101, core=True)
    yield bilateral("9", 9, 20.0, Border.CONSTANT, BYTES)
    yield bilateral("1", 1, 3.0, Border.WRAP)
    yield bilateral("no-diameter", 0, lambda s: 0.7 + s.height % 2, Border.REPLICATE, BYTES)
    yield bilateral("no-sigma", 5, 0.0, Border.REFLECT)


def linear_cases():
    def box(label, size, anchor, border, *formats):
        arguments = {"kernel_size": size, "kernel_anchor": anchor, "border": border}
        return Case("averageblur", label, arguments, *formats)

    def laplacian(ksize, scale, border, *formats):
        arguments = {"ksize": ksize, "scale": scale, "border": border}
        return Case("laplacian", str(ksize), arguments, *formats)

    def adaptive(method, kind, block_size, c):
        arguments = {"max_value": 200.4, "adaptive_method": method, "threshold_type": kind}
        arguments |= {"block_size": block_size, "c": c}
        return Case("adaptivethreshold", method.name.lower(), arguments, BYTES, (1,))

    yield box("5", (5, 5), (-1, -1), Border.REFLECT101, BYTES)
    yield box("anchored", (4, 2), (1, 1), Border.CONSTANT, FILTER)
    yield box("large", lambda s: (20 + s.width % 3, 19), (3, -1), Border.REFLECT, FILTER)
    yield laplacian(1, 1.0, Border.REFLECT101, FILTER)
    yield laplacian(7, lambda s: 0.001 * (1 + s.width % 2), Border.REPLICATE, (*BYTES, "float32"))
    method, kind = cv.AdaptiveThresholdType, cv.ThresholdType
    yield adaptive(method.MEAN_C, kind.BINARY, 7, lambda s: s.width % 5 - 2.5)
    yield adaptive(method.GAUSSIAN_C, kind.BINARY_INV, lambda s: 5 + s.width % 3 * 4, 1.5)


def warp_cases():
    def turn(source):
        return ((1.052, 0.322, -0.17 * source.height), (-0.322, 1.052, 0.13 * source.width))

    def tilt(source):
        return (*turn(source), (0.21 / source.width, -0.13 / source.height, 1.0))

    def shift(source):
        return 0.11 * source.width, 0.43 * source.height

    plain = {"xform": turn, "border_value": (0.6, -3, 0.25)}
    yield Case("warp_affine", "bytes", plain, BYTES, (3,), core=True)
    yield Case("warp_affine", "linear", plain, GEOMETRY[::-1])
    nearest = {"xform": turn, "flags": Interp.NEAREST, "border_mode": Border.WRAP}
    yield Case("warp_affine", "nearest", nearest, GEOMETRY, (1, 2, 3, 4))
    cubic = {"flags": Interp.CUBIC | Interp.WARP_INVERSE_MAP, "border_mode": Border.REFLECT101}
    yield Case("warp_perspective", "cubic", {"xform": tilt, **cubic}, GEOMETRY, (4, 1, 2, 3))
    turned = {"angle_deg": lambda s: 17.0 + s.width % 3, "shift": shift}
    yield Case("rotate", "linear", turned, GEOMETRY)


def rank_cases():
    """Each kernel's other formats and windows are in test_ranks.py."""

    def morphology(label, kind, size, anchor=(-1, -1), **more):
        arguments = {"morphologyType": cv.MorphologyType[kind], "maskSize": size, "anchor": anchor}
        return Case("morphology", label, arguments | more, FILTER)

    def varied(source):
        return 1 + 2 * (source.width % 4), 3 + 2 * (source.height % 3)

    yield Case("median_blur", "3", {"ksize": (3, 3)}, BYTES, (3,), core=True)
    yield Case("median_blur", "5", {"ksize": (5, 5)}, FILTER)
    yield Case("median_blur", "varied", {"ksize": varied}, FILTER)
    yield morphology("dilate-5", "DILATE", (5, 5))
    yield morphology("erode-corner", "ERODE", (4, 2), (3, 0), border=Border.REFLECT101)
    yield morphology("close-varied", "CLOSE", varied, (0, 2), iteration=3, border=Border.WRAP)


def color_cases():
    for code in map(ColorConversion, range(12)):
        channels = {"GRAY": 1, "BGR": 3, "RGB": 3}.get(code.name.split("2")[0], 4)
        dtypes = GREY if code.name.endswith("2GRAY") else NUMBERS
        core = code in (ColorConversion.BGR2RGBA, ColorConversion.BGR2RGB, ColorConversion.BGR2GRAY)
        yield Case("cvtcolor", code.name.lower(), {"code": code}, dtypes, (channels,), core)


def color_space_cases():
    for code in map(ColorConversion, [40, 41, 54, 55, 66, 67, 70, 71, 82, 83, 84, 85]):
        # Noise that is partly negative gives saturations beyond float16.
        dtypes = ("uint8", "float32") if "2HSV" in code.name else (*BYTES, "float16", "float32")
        dtypes = GREY if "YUV" in code.name else dtypes
        yield Case("cvtcolor", code.name.lower(), {"code": code}, dtypes, (3,), light=code != 40)


def adjusting_cases():
    def level(source):
        return source.span * (0.1 + 0.043 * (source.width % 7))

    def twist(source):
        offset = 0.01 * source.span * (source.width % 5)
        return [[0.9, 0.21, -0.13, offset], [-0.3, 1.17, 0.11, 0.0], [0.23, 0.3, 0.51, -offset]]

    def order(source):
        return [(source.width + c) % (source.channels + 1) - 1 for c in (3, 0, 2, 1)]

    def light(*description):
        return Case(*description, light=True)

    for rule in map(ThresholdType, (1, 2, 4, 8, 16)):
        arguments = {"thresh": level, "maxval": lambda s: 0.4 * s.span + 0.3, "type": rule}
        yield light("threshold", rule.name.lower(), arguments, (*GEOMETRY, "float64"))
    for method in (ThresholdType.OTSU, ThresholdType.TRIANGLE):
        arguments = {"thresh": 0, "maxval": 200, "type": method | ThresholdType.BINARY}
        yield light("threshold", method.name.lower(), arguments, BYTES, (1,))
    gamma = {"gamma": lambda source: 0.45 + 0.4 * (source.width % 5)}
    yield light("gamma_contrast", "varied", gamma, (*BYTES, "float16", "float32"))
    settings = {"brightness": lambda s: 0.83 + 0.11 * (s.width % 3), "contrast": 1.21}
    yield light("brightness_contrast", "usual-centre", settings, FILTER)
    centred = {**settings, "brightness_shift": lambda s: -0.1 * s.span, "contrast_center": level}
    yield light("brightness_contrast", "own-centre", centred, FILTER)
    yield light("color_twist", "varied", {"twist": twist}, FILTER, (3, 4))
    yield light("channelreorder", "varied", {"order": order}, NUMBERS)


def convert_cases():
    for dtype in NUMBERS:
        low, high = value_range(dtype)
        yield Case("convertto", dtype, {"dtype": np.dtype(dtype)}, NUMBERS)
        scaled = {
            "dtype": np.dtype(dtype),
            # A little too much for the result's range, so that some values saturate.
            "scale": lambda source, span=high - low: float(np.float32(1.1 * span / source.span)),
            "offset": 0.375,
        }
        yield Case("convertto", f"{dtype}-scaled", scaled, NUMBERS, core=dtype == "float32")


def normalize_cases():
    def base(source):
        return [source.span * share for share in (0.1, -0.05, 0.2, 0.0)[: source.channels]]

    def scale(source):
        return [0.7, 1.3, -0.9, 2.1][: source.channels]

    yield Case("normalize", "channels", {"base": base, "scale": scale}, NUMBERS, core=True)
    deviation = {
        "base": 0.25,
        "scale": scale,
        "flags": cv.NormalizeFlags.SCALE_IS_STDDEV,
        "globalscale": 0.8,
        "globalshift": 0.3,
        "epsilon": 0.01,
    }
    yield Case("normalize", "deviation", deviation, ("float32", *BYTES, "float16"))


def index_cases():
    def rect(source):
        return source.width // 5, source.height // 3, *source.scaled(0.7, 0.6)

    for label, code in {"vertical": 0, "horizontal": 1, "both": -1}.items():
        yield Case("flip", label, {"flipCode": code}, COPIED, core=code == 1)
    yield Case("flip", "varied", {"flipCode": lambda source: source.width % 3 - 1}, BYTES)
    yield Case("center_crop", "part", {"crop_size": lambda s: s.scaled(0.7, 0.55)}, COPIED)
    yield Case("center_crop", "whole", {"crop_size": lambda s: s.scaled(1, 1)}, BYTES)
    yield Case("customcrop", "part", {"rect": rect}, COPIED, core=True)
    yield Case("reformat", "planar", {"layout": "NCHW"}, COPIED, core=True)
    yield Case("reformat", "same", {"layout": "NHWC"}, BYTES)


def padding_cases():
    margins = {
        "top": lambda s: s.height % 4,
        "bottom": 2,
        "left": 5,
        "right": lambda s: s.width % 7,
    }
    for border in (Border.CONSTANT, Border.REFLECT101):
        arguments = {"border_mode": border, "border_value": (3, -200, 70_000.5, 0.5), **margins}
        yield Case("copymakeborder", border.name.lower(), arguments, NUMBERS)


CASES = [
    *resize_cases(),
    *pillow_cases(),
    *filter_cases(),
    *linear_cases(),
    *warp_cases(),
    *rank_cases(),
    *color_cases(),
    *color_space_cases(),
    *adjusting_cases(),
    *convert_cases(),
    *normalize_cases(),
    *index_cases(),
    *padding_cases(),
]
CORE_CASES = [case for case in CASES if case.core]
# One for each operator: its first core case, or else its first.
FIRST_CASES = [*{case.op: case for case in reversed(CORE_CASES + CASES)}.values()]


def case_params(cases=CASES):
    """For `parametrize("case", ...)`."""
    return [
        pytest.param(case, id=case.name, marks=() if case.core else pytest.mark.exhaustive)
        for case in cases
    ]


def format_params():
    """For `parametrize("case, dtype, channels", ...)`: every case in every format.

    Those not marked `exhaustive` hold each case's usual format and, for a core case, every channel
    count and every type at least once.
    """
    params = []
    for number, case in enumerate(CASES):
        for rank, dtype in enumerate(case.dtypes):
            turn = case.channels[(number + rank) % len(case.channels) if rank else 0]
            for channels in case.channels:
                covering = (rank == 0, channels == turn)
                needed = any(covering) if case.core else all(covering) and not case.light
                marks = () if needed else pytest.mark.exhaustive
                name = f"{case.name}-{dtype}x{channels}"
                params.append(pytest.param(case, dtype, channels, id=name, marks=marks))
    return params
