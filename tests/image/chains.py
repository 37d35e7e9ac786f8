"""Chains of operators: two real ones, and seeded random ones."""

import re

import numpy as np

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, ColorConversion, Interp

from .calls import call, per_image_params
from .cases import CASES, Source
from .reference import expect

MEAN = [0.485, 0.456, 0.406]
DEVIATION = [0.229, 0.224, 0.225]

PREPROCESS = [
    ("resize", {"size": (341, 256), "interp": Interp.LINEAR}),
    ("center_crop", {"crop_size": (224, 224)}),
    ("cvtcolor", {"code": ColorConversion.BGR2RGB}),
    ("convertto", {"dtype": np.float32, "scale": 1 / 255}),
    ("normalize", {"base": MEAN, "scale": DEVIATION, "flags": cv.NormalizeFlags.SCALE_IS_STDDEV}),
    ("reformat", {"layout": "NCHW"}),
]

PHOTO_CHAIN = [
    ("resize", {"size": (244, 244), "interp": Interp.CUBIC}),
    ("center_crop", {"crop_size": (200, 200)}),
    ("gaussian", {"kernel_size": (9, 9), "sigma": (0.5, 0.5), "border": Border.REFLECT}),
    (
        "bilateral_filter",
        {"diameter": 40, "sigma_color": 20, "sigma_space": 20, "border": Border.REFLECT},
    ),
]

# Crops and flips appear more often, since folding them around other stages is the hard part.
RANDOM_OPS = [*sorted({case.op for case in CASES}), "customcrop", "flip", "resize", "gaussian"]


def apply(steps, src):
    for op, params in steps:
        src = call(op, src, params)
    return src


def kernel_count(function, *args):
    return len(re.findall(r"^kernel \d+:", td.explain(function, *args), re.MULTILINE))


def random_steps(rng, sources, length):
    """Steps that are valid in turn for the images that `sources` describe. One is a tensor."""
    steps = []
    while len(steps) < length:
        op, first = rng.choice(RANDOM_OPS), sources[0]
        fitting = [
            case
            for case in CASES
            if case.op == op and first.dtype in case.dtypes and first.channels in case.channels
        ]
        if fitting:
            case = rng.choice(fitting)
            ragged = len(sources) > 1
            steps.append((op, per_image_params(case, sources) if ragged else case.params(first)))
            sources = [result_of(case, source) for source in sources]
    return steps


def result_of(case, source):
    blank = np.zeros((source.height, source.width, source.channels), source.dtype)
    pixels = expect(case.op, blank, case.params(source)).pixels
    return Source(pixels.shape[1], pixels.shape[0], pixels.shape[2], pixels.dtype.name)
