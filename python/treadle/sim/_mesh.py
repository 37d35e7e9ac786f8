"""Triangles that give a body its look and its mass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle._forking import cached_property


class Mesh:
    """Triangles on the host, for `ModelBuilder.add_shape_mesh`. Many shapes may share one.

    Args:
        vertices: Positions, three numbers each.
        indices: The vertices of the triangles, three each.

    Attributes:
        vertices: A read-only float32 copy, of shape (n, 3).
        indices: A read-only int32 copy, flat.
    """

    def __init__(self, vertices: Any, indices: Any) -> None:
        points, corners = np.array(vertices, np.float32), np.array(indices).ravel()
        if points.size % 3 or (points.ndim > 1 and points.shape[-1] != 3):
            raise ValueError(f"Mesh: vertices must have 3 numbers each, got shape {points.shape}")
        points = points.reshape(-1, 3)
        if not np.isfinite(points).all():
            raise ValueError("Mesh: vertices must be finite")
        if corners.size == 0 or corners.size % 3 or corners.dtype.kind not in "iu":
            raise ValueError("Mesh: indices must be 3 integers for each of one or more triangles")
        if corners.min() < 0 or corners.max() >= len(points):
            raise ValueError(f"Mesh: indices must be from 0 to {len(points) - 1}")
        self.vertices: NDArray[np.float32] = points
        self.indices: NDArray[np.int32] = corners.astype(np.int32)
        self.vertices.flags.writeable = self.indices.flags.writeable = False

    @cached_property
    def _is_closed(self) -> bool:
        """Whether each edge is run as often in one direction as in the other."""
        places = np.unique(self.vertices, axis=0, return_inverse=True)[1].ravel()
        starts = places[self.indices].reshape(-1, 3).astype(np.int64)
        ends, count = np.roll(starts, 1, axis=1), len(self.vertices)
        forward, backward = starts * count + ends, ends * count + starts
        return np.array_equal(np.sort(forward, axis=None), np.sort(backward, axis=None))
