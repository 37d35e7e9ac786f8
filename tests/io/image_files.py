"""Small pictures, and how closely a decoded one must match."""

import numpy as np
from PIL import Image


def picture(width=37, height=22, seed=0):
    """Smooth, so that JPEG keeps it, and unlike any of its own turns or channel orders."""
    corners = np.random.default_rng(seed).integers(0, 256, (2, 2, 3), np.uint8)
    return Image.fromarray(corners).resize((width, height), Image.Resampling.BILINEAR)


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_decoded(image, expected, device="cpu", is_jpeg=False):
    """Exact, except that a GPU's JPEG decoder rounds and interpolates colour in its own way."""
    actual, expected = np.asarray(image), np.atleast_3d(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, np.uint8)
    if is_jpeg and device != "cpu":
        assert np.abs(actual.astype(int) - expected).mean() < 3
    else:
        np.testing.assert_array_equal(actual, expected)
