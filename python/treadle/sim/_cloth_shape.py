"""The shape of cloth at rest, and which of its triangles meet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A triangle whose height is below this share of its longest side counts as having no area.
_SLIVER = 1e-4

Pair = tuple[NDArray[Any], NDArray[Any]]


def _dot(a: NDArray[Any], b: NDArray[Any]) -> Any:
    return (a * b).sum(axis=1)


def rest_triangles(corners: NDArray[Any]) -> Pair:
    """The inverse of the matrix of each triangle's two sides, in its own plane, and its area.

    Both are zero for a sliver, which no step would be short enough for.
    """
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    spanned = np.linalg.norm(np.cross(first, second), axis=1)
    longest_square = np.square(corners - np.roll(corners, 1, axis=1)).sum(axis=2).max(axis=1)
    is_sound = spanned > _SLIVER * longest_square
    first, second = first[is_sound], second[is_sound]
    base = np.linalg.norm(first, axis=1)
    height = spanned[is_sound] / base
    poses = np.zeros((len(corners), 2, 2))
    poses[is_sound, 0, 0] = 1 / base
    poses[is_sound, 0, 1] = -_dot(first, second) / (base * base * height)
    poses[is_sound, 1, 1] = 1 / height
    return poses, np.where(is_sound, spanned / 2, 0.0)


def rest_hinges(corners: NDArray[Any]) -> Pair:
    """The angle and the length of each hinge, whose corners are two tips and two ends."""
    tip_i, tip_j, start, end = corners.transpose(1, 0, 2)
    length = np.linalg.norm(end - start, axis=1)
    normal_i, normal_j = np.cross(end - start, tip_i - start), np.cross(tip_j - start, end - start)
    sine = _dot(normal_i, tip_j - start) * length
    return np.arctan2(sine, _dot(normal_i, normal_j)), length


def hinges_of(faces: NDArray[Any]) -> Pair:
    """Every side of every face, and the hinges between them as rows of two tips and two ends.

    Where more than two faces share a side, each is hinged to the next.
    """
    tips = faces.ravel()
    sides = np.stack([faces[:, [1, 2, 0]].ravel(), faces[:, [2, 0, 1]].ravel()], axis=1)
    low, high = sides.min(axis=1), sides.max(axis=1)
    order = np.lexsort((high, low))
    one, other = order[:-1], order[1:]
    meet = (low[one] == low[other]) & (high[one] == high[other]) & (tips[one] != tips[other])
    one, other = one[meet], other[meet]
    return sides, np.column_stack([tips[one], tips[other], sides[one]])
