"""Float64 models of the linear filters, for HWC images."""

import numpy as np

PAD_MODES = ["constant", "edge", "symmetric", "wrap", "reflect"]


def extend(image, size, anchor, border):
    """The image with all that a kernel of that (width, height) reads around it."""
    margins = []
    for length, at in zip(size[::-1], anchor[::-1], strict=True):
        before = length // 2 if at < 0 else at
        margins.append((before, length - 1 - before))
    return np.pad(image, (*margins, (0, 0)), PAD_MODES[int(border)])


def box_mean(image, size, anchor, border):
    sums = extend(image, size, anchor, border)
    sums = sums.astype(np.float64 if image.dtype.kind == "f" else np.int64)
    for length in size[::-1]:
        totals = np.cumsum(np.concatenate([np.zeros_like(sums[:1]), sums]), axis=0)
        sums = (totals[length:] - totals[:-length]).swapaxes(0, 1)
    return sums / (size[0] * size[1])


def correlate(image, kernel, anchor, border):
    height, width = image.shape[:2]
    padded = extend(image, kernel.shape[::-1], anchor, border).astype(np.float64)
    total = np.zeros(image.shape)
    for y, x in np.argwhere(kernel):
        total += float(kernel[y, x]) * padded[y : y + height, x : x + width]
    return total
