"""treadle.Mesh."""

from typing import Any

from treadle import _core
from treadle._arrays.array import array
from treadle._errors import InvalidError
from treadle._geometry.bvh import checked, new_tree
from treadle._geometry.objects import Object
from treadle._library.meshes import MeshDescriptor
from treadle._values import int32
from treadle._values.named import vec3


class Mesh(Object):
    """Triangles, for `mesh_query_point`, `mesh_query_ray` and `mesh_query_aabb`.

    `points` and `velocities` are arrays of vec3, and `indices` has three int32 for each triangle.
    It keeps them by reference; call `refit` after moving the points. Only with
    `support_winding_number` does `mesh_query_point_sign_winding_number` compute one.
    """

    def __init__(
        self,
        points: Any,
        indices: Any,
        velocities: Any = None,
        support_winding_number: bool = False,
    ) -> None:
        self._points = checked("Mesh", "points", points, vec3)
        self._indices = checked("Mesh", "indices", indices, int32, self._points)
        self._velocities = self._checked_velocities(velocities)
        self._tree = new_tree(self._points, self._indices, support_winding_number)
        super().__init__(self._points.device, MeshDescriptor)
        self._publish()

    def _one_for_each_point(self, name: str, given: Any) -> array:
        result = checked("Mesh", name, given, vec3, self._points)
        if len(result) != len(self._points):
            raise InvalidError(
                f"Mesh: {name} has {len(result)} entries, but there are {len(self._points)} points"
            )
        return result

    def _checked_velocities(self, given: Any) -> array | None:
        return None if given is None else self._one_for_each_point("velocities", given)

    def _publish(self) -> None:
        describe: Any = MeshDescriptor
        self._describe(describe(self._points, self._velocities, self._indices, self._tree))

    @property
    def points(self) -> array:
        """The vertices. Assigning another array of the same length refits the mesh."""
        return self._points

    @points.setter
    def points(self, points: Any) -> None:
        checked_points = self._one_for_each_point("points", points)
        _core.refit_tree(checked_points, self._indices, self._tree)
        self._points = checked_points
        self._publish()

    @property
    def velocities(self) -> array | None:
        """One for each point, or None. They may be assigned."""
        return self._velocities

    @velocities.setter
    def velocities(self, velocities: Any) -> None:
        self._velocities = self._checked_velocities(velocities)
        self._publish()

    @property
    def indices(self) -> array:
        """The three points of each triangle."""
        return self._indices

    def refit(self) -> None:
        """Makes queries see the points as they are now. The triangles keep their grouping, so make
        a new mesh if neighbours have moved far apart."""
        _core.refit_tree(self._points, self._indices, self._tree)
