"""What `pillowresize` should give: Pillow's own result."""

import numpy as np
from PIL import Image

from treadle.cv import Interp

FILTERS = {
    Interp.LINEAR: Image.Resampling.BILINEAR,
    Interp.CUBIC: Image.Resampling.BICUBIC,
    Interp.LANCZOS: Image.Resampling.LANCZOS,
    Interp.HAMMING: Image.Resampling.HAMMING,
    Interp.BOX: Image.Resampling.BOX,
}


def resize_plane(plane, size, interp):
    return np.asarray(Image.fromarray(np.ascontiguousarray(plane)).resize(size, FILTERS[interp]))


def resize_words(plane, size, interp):
    """Pillow's own 16-bit mode wraps on overflow, so its 32-bit one runs an axis at a time."""
    height, width = plane.shape
    shortens = height > 100 * width and size[1] < height
    limits = np.iinfo(plane.dtype)
    for step in [(width, size[1]) if shortens else (size[0], height), size]:
        resized = resize_plane(plane.astype(np.int32), step, interp)
        plane = resized.clip(limits.min, limits.max).astype(plane.dtype)
    return plane


def pillow_pixels(image, size, interp, premultiply):
    if premultiply:
        return resize_plane(image, size, interp)
    resize = resize_words if image.dtype.name in ("uint16", "int16") else resize_plane
    widened = image.astype(np.float32) if image.dtype == np.float16 else image
    planes = [resize(plane, size, interp) for plane in np.moveaxis(widened, 2, 0)]
    return np.stack(planes, 2).astype(image.dtype)
