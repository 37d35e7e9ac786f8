"""The sampler behind the warps, rotate and remap: coordinates in float32, pixels in float64."""

import numpy as np

from treadle.cv import Border, Interp, Remap

F32 = np.float32


def fused(a, b, c):
    return (np.float64(a) * np.float64(b) + np.float64(c)).astype(F32)


def border_indices(indices, size, border):
    """Where each index reads; `size` stands for the border value."""
    if border == Border.CONSTANT:
        return np.where((indices < 0) | (indices >= size), size, indices)
    if border == Border.REPLICATE:
        return np.clip(indices, 0, size - 1)
    forward = np.arange(size)
    back = {Border.WRAP: [], Border.REFLECT: forward[::-1], Border.REFLECT101: forward[-2:0:-1]}
    return np.r_[forward, back[border]].astype(int).take(indices % (size + len(back[border])))


def keys(distance, a=-0.75):
    near = (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    return np.where(distance <= 1, near, a * (distance**3 - 5 * distance**2 + 8 * distance - 4))


def taps_of(coordinates, size, interp, border):
    """Pairs of indices and weights."""
    bounded = np.clip(np.nan_to_num(np.float64(coordinates), nan=-np.inf), -(2**29), 2**29)
    if interp == Interp.NEAREST:
        return [(border_indices(np.rint(bounded).astype(int), size, border), np.ones_like(bounded))]
    taps = []
    for offset in (0, 1) if interp == Interp.LINEAR else (-1, 0, 1, 2):
        index = np.floor(bounded) + offset
        distance = np.abs(index - bounded)
        weight = 1 - distance if interp == Interp.LINEAR else keys(distance)
        taps.append((border_indices(index.astype(int), size, border), weight))
    return taps


def sample(image, x, y, interp, border, fill=0.0):
    height, width, channels = image.shape
    padded = np.full((height + 1, width + 1, channels), fill, np.float64)
    padded[:height, :width] = image
    across = taps_of(x, width, interp, border)
    return sum(
        (row_weight * weight)[..., None] * padded[rows, columns]
        for rows, row_weight in taps_of(y, height, interp, border)
        for columns, weight in across
    )


def grid(size):
    return np.meshgrid(*(np.arange(length, dtype=F32) for length in size))


def transformed(xform, is_inverse, size):
    rows = np.array(xform, np.float64).reshape(-1, 3)
    if not is_inverse:
        rows = np.linalg.inv(np.vstack([rows, [0, 0, 1]])[:3])[: len(rows)]
    x, y = grid(size)
    with np.errstate(all="ignore"):
        u, v, *w = (fused(x, a, y * b + c) for a, b, c in rows.astype(F32))
        return (u * (1 / w[0]), v * (1 / w[0])) if w else (u, v)


def rotation(angle_deg, shift):
    cos, sin = np.round([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))], 15)
    return [[cos, sin, shift[0]], [-sin, cos, shift[1]]]


def mapped(pairs, source_size, size, map_interp, map_type, align_corners):
    is_relative = map_type == Remap.RELATIVE_NORMALIZED
    shift = 0.5 if is_relative and not align_corners else 0.0
    places = [
        (index + F32(shift)) * F32((length - is_relative) / result)
        for index, length, result in zip(grid(size), pairs.shape[1::-1], size, strict=True)
    ]
    if map_interp == Interp.NEAREST:
        x, y = (np.floor(np.float64(place) + 0.5).astype(int) for place in places)
        values = pairs[np.minimum(y, pairs.shape[0] - 1), np.minimum(x, pairs.shape[1] - 1)]
    else:
        values = sample(pairs, *places, map_interp, Border.REPLICATE)
    points = []
    for axis, (index, source, result) in enumerate(zip(grid(size), source_size, size, strict=True)):
        gain, start = 1, 0
        if map_type == Remap.ABSOLUTE_NORMALIZED:
            gain, start = (source - align_corners) / 2, (source - 1) / 2
        elif is_relative:
            step = source / result
            gain, start = source - 1, fused(index, F32(step), F32(shift * step - shift))
        points.append(fused(values[..., axis], gain, start))
    return points
