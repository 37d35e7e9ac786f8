"""NumPy models of the drawing operators, for one HWC image."""

import numpy as np

from .reference import saturate


def edges(box, image):
    """The first and last column and row, once the corner has been moved into the image."""
    height, width = image.shape[:2]
    left, top = min(max(box[0], 0), width - 1), min(max(box[1], 0), height - 1)
    return left, top, min(left + box[2] - 1, width - 1), min(top + box[3] - 1, height - 1)


def blend(image, where, color):
    under, over = image[where].astype(np.float64), color[3] / 255
    shows = (under[:, 3:] / 255 if image.shape[2] == 4 else 1) * (1 - over)
    if over > 0:
        own = np.array(color[: min(image.shape[2], 3)])
        under[:, :3] = (own * over + under[:, :3] * shows) / (over + shows)
        under[:, 3:] = 255 * (over + shows)
        # Halves round up, whichever side of them the division left.
        image[where] = np.floor(under + 0.5 + 1e-9)


def bndbox(image, boxes):
    image = image.copy()
    y, x = np.indices(image.shape[:2])
    for box in boxes:
        left, top, right, bottom = edges(box.box, image)
        if right > left and bottom > top and box.borderColor[3] > 0:
            depth = np.minimum.reduce([x - left, right - x, y - top, bottom - y])
            blend(image, depth > 0, box.borderColor if box.thickness < 0 else box.fillColor)
            half = box.thickness / 2
            blend(image, (depth > -half) & ~(depth > half), box.borderColor)
    return image


def boxblur(image, boxes):
    result, cells = image.copy(), np.arange(32)
    for box in boxes:
        left, top, right, bottom = edges(box.box, image)
        width, height = right - left, bottom - top
        if min(width, height) >= 2 and box.kernelSize >= 1:
            rows, columns = (
                np.floor(cells / 32 * side + 0.5).astype(int) for side in (height, width)
            )
            grid = image[top + rows][:, left + columns].astype(int)
            near = (abs(cells[:, None] - cells) <= box.kernelSize // 2).astype(int)
            sums = np.einsum("yi,ijc,xj->yxc", near, grid, near, optimize=True)
            means = sums // np.outer(near.sum(1), near.sum(1))[..., None]
            means[..., 3:] = 255
            shown = means[np.arange(height) * 32 // height][:, np.arange(width) * 32 // width]
            result[top:bottom, left:right] = shown
    return result


def erase(image, areas):
    """Each area is (x, y), (width, height, mask) and a value for each channel."""
    image = image.copy()
    for (x, y), (width, height, mask), values in areas:
        where = slice(max(y, 0), max(y + height, 0)), slice(max(x, 0), max(x + width, 0))
        for c, value in enumerate(saturate(np.array(values), image.dtype)):
            if mask >> c & 1:
                image[(*where, c)] = value
    return image
