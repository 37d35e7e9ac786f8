"""Functions for `treadle apply`, as in: treadle apply pipelines.py:soften photos -o softened"""

import numpy as np

import treadle as td
import treadle.cv as cv


@td.fuse
def soften(images: cv.ImageBatchVarShape) -> cv.ImageBatchVarShape:
    """Operators take the whole batch, whatever its sizes."""
    return cv.gaussian(images, 9, 2.0, cv.Border.REPLICATE)


def thumbnail(images: cv.ImageBatchVarShape) -> cv.ImageBatchVarShape:
    """Each image shrinks to fit in 256 x 256."""
    sizes = []
    for image in images:
        scale = min(256 / max(image.size), 1)
        sizes.append((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))
    return cv.resize(images, sizes, cv.Interp.AREA)


@td.kernel
def darken_corners(pixels: td.array3d[td.uint8]) -> None:
    y, x, channel = td.tid()
    offset = td.vec2(
        float(x) / float(pixels.shape[1]) - 0.5, float(y) / float(pixels.shape[0]) - 0.5
    )
    pixels[y, x, channel] = td.uint8(float(pixels[y, x, channel]) * (1.0 - td.length_sq(offset)))


def vignette(images: cv.ImageBatchVarShape) -> cv.ImageBatchVarShape:
    """A kernel may change the batch in place."""
    for image in images:
        td.launch(darken_corners, dim=(image.height, image.width, 3), inputs=[image])
    return images


def negative(images: cv.ImageBatchVarShape) -> list[np.ndarray]:
    """Any other library may do the work."""
    return [255 - np.asarray(image) for image in images]
