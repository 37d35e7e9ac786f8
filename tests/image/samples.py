"""Seeded test images."""

import numpy as np


def value_range(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (-1.0, 1.0)


def noise(shape, dtype="uint8", seed=0):
    """Noise over the type's range. In images, a corner of maxima provokes overflow."""
    dtype = np.dtype(dtype)
    rng = np.random.default_rng([seed, *shape])
    low, high = value_range(dtype)
    if dtype.kind in "iub":
        values = rng.integers(low, high, shape, dtype, endpoint=True)
    else:
        values = rng.uniform(low, high, shape).astype(dtype)
    if dtype.kind == "c":
        values.imag = rng.uniform(low, high, shape)
    if len(shape) >= 3:
        values[..., : shape[-3] // 3, : shape[-2] // 3, :] = high
    return values


def photograph(name="astronaut"):
    """One of the RGB photographs inside scikit-image's wheel."""
    from skimage import data

    return getattr(data, name)()
