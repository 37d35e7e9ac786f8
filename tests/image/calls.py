"""Calling an operator by name, and checking its result against the reference."""

import numpy as np

import treadle as td
import treadle.cv as cv

from .compare import assert_matches
from .reference import expect
from .samples import noise

# Arguments that the destination of an _into form stands for.
OUTPUT_ARGUMENTS = ("bottom", "right", "size", "sizes", "dtype", "layout")


def batch_of(source, count=2, seed=0):
    return noise((count, source.height, source.width, source.channels), source.dtype, seed)


def upload(pixels, device, layout=None):
    array = td.array(np.ascontiguousarray(pixels), device=device)
    return cv.as_tensor(array, layout) if layout else array


def call(op, src, params):
    return getattr(cv, op)(src, **params)


def call_into(op, dst, src, params):
    kept = {name: value for name, value in params.items() if name not in OUTPUT_ARGUMENTS}
    assert getattr(cv, f"{op}_into")(dst, src, **kept) is dst


def interleaved(pixels, layout):
    return np.moveaxis(pixels, -3, -1) if layout.endswith("CHW") else pixels


def run(op, batch, params, device):
    """The NHWC result for an NHWC batch."""
    result = call(op, upload(batch, device), params)
    return interleaved(result.numpy(), params.get("layout", "NHWC"))


def assert_batch_matches(results, op, batch, params, context=""):
    for image, result in zip(batch, results, strict=True):
        assert_matches(result, expect(op, image, params), f"{op} {params} {image.shape} {context}")


def check(op, batch, params, device):
    assert_batch_matches(run(op, batch, params, device), op, batch, params)


def per_image_params(case, sources):
    """One call's arguments for images that differ: a list wherever their own arguments do."""
    each = [case.params(source) for source in sources]
    merged = {}
    for name, first in each[0].items():
        values = [params[name] for params in each]
        if name == "size":
            merged["sizes"] = values
        else:
            merged[name] = first if all(value == first for value in values) else values
    return merged


def download_images(ragged):
    """The images of a ragged batch, as HWC."""
    return [
        image.cpu("HWC") if image.format.planes == 1 else interleaved(image.cpu(), "CHW")
        for image in ragged
    ]


def pool_growth(device, work):
    """The bytes that `work` took from the system and then left in the device's pool."""
    with td.ScopedDevice(device):
        cv.clear_cache()
        before = cv.current_cache_size_inbytes()
        work()
        return cv.current_cache_size_inbytes() - before
