"""treadle.HashGrid."""

import math
import operator
from typing import Any

import numpy as np

from treadle import _core
from treadle._arrays.array import array
from treadle._arrays.creation import empty, zeros
from treadle._device import Device
from treadle._errors import InvalidError
from treadle._geometry.objects import Object
from treadle._library.hash_grids import GridDescriptor
from treadle._values import ArrayType, int32
from treadle._values.named import vec3
from treadle._values.structs import as_array

MAX_CELLS = 1 << 30
MAX_POINTS = 1 << 30
_FLOAT32 = np.finfo(np.float32)


class HashGrid(Object):
    """Finds the points near a place, for `hash_grid_query`.

    Space is cut into cubic cells, which wrap round after `dim_x`, `dim_y` and `dim_z`. Too few
    cells only make queries slower.
    """

    def __init__(
        self, dim_x: int, dim_y: int, dim_z: int, device: Device | str | None = None
    ) -> None:
        self._dims = tuple(map(operator.index, (dim_x, dim_y, dim_z)))
        if min(self._dims) < 1 or math.prod(self._dims) > MAX_CELLS:
            raise InvalidError(
                f"HashGrid: each dimension must be positive, and there may be at most 2**30 cells; "
                f"got {self._dims}"
            )
        super().__init__(device, GridDescriptor)
        self._row_starts = zeros(self._dims[1] * self._dims[2] + 1, int32, self.device)
        self._cell_starts = empty(self._dims[::-1], int32, self.device)
        self._room = empty(0, int32, self.device)
        self._publish(self._room, 1.0)

    def _publish(self, order: array, scale: float) -> None:
        describe: Any = GridDescriptor
        self._describe(describe(order, self._row_starts, self._cell_starts, self._dims, scale))

    def reserve(self, num_points: int) -> None:
        """Makes room for that many points. `build` does so when it must."""
        if not 0 <= num_points <= MAX_POINTS:
            raise InvalidError(f"a HashGrid holds from 0 to 2**30 points, got {num_points}")
        if num_points > len(self._room):
            self._room = empty(max(num_points, len(self._room) * 3 // 2), int32, self.device)

    def build(self, points: Any, radius: float) -> None:
        """Sorts an array of vec3 into cells of width `radius`, which is best about the distance of
        the queries. Build again after the points have moved."""
        try:
            points = as_array(ArrayType(vec3, 1), points)
        except TypeError as error:
            raise TypeError(f"HashGrid.build: points must be an array of vec3: {error}") from None
        if points.device != self.device:
            raise InvalidError(
                f"HashGrid.build: the points are on {points.device}, "
                f"but the grid is on {self.device}"
            )
        if not _FLOAT32.tiny < float(radius) < _FLOAT32.max:
            raise InvalidError(f"HashGrid.build: radius must be positive and finite, got {radius}")
        self.reserve(len(points))
        order, scale = self._room[: len(points)], 1 / float(radius)
        _core.build_grid(order, self._row_starts, self._cell_starts, points, scale)
        self._publish(order, scale)
