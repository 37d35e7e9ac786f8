"""Comparisons whose failures say where the pixels differ."""

import numpy as np

from .samples import value_range


def assert_same_bits(actual, wanted, context=""):
    assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype), context
    if actual.tobytes() != wanted.tobytes():
        bits = f"V{actual.itemsize}"
        fail(actual, wanted, actual.view(bits) != wanted.view(bits), context)


def assert_matches(actual, expected, context=""):
    wanted = expected.pixels
    assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype), context
    if not expected.levels and not expected.relative:
        wrong = actual != wanted
    else:
        wrong = ~(np.abs(actual.astype(np.float64) - wanted) <= allowed_error(expected))
    if wrong.any():
        fail(actual, wanted, wrong, context)
    if wanted.dtype.kind in "iu" and wanted.itemsize <= 2 and wanted.size > 1000:
        # Truncating instead of rounding stays within one level, but changes half of the values.
        assert np.mean(actual != wanted) < 0.25, f"{context}: too many values are one level off"


def allowed_error(expected):
    wanted = expected.pixels
    peak = max(float(np.abs(wanted.astype(np.float64)).max()), value_range(wanted.dtype)[1])
    if wanted.dtype == np.float16:
        return expected.relative * peak + np.spacing(np.abs(wanted)).astype(np.float64)
    return expected.relative * peak + (expected.levels if wanted.dtype.kind in "iu" else 0)


def fail(actual, wanted, wrong, context):
    places = np.argwhere(wrong)
    first = tuple(places[0].tolist())
    raise AssertionError(
        f"{context}: {len(places)} of {wanted.size} values differ in {wanted.dtype}{wanted.shape}, "
        f"between {places.min(0).tolist()} and {places.max(0).tolist()}; "
        f"{first} is {actual[first]}, not {wanted[first]}"
    )
