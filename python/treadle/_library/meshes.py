"""Reading a Mesh, and finding its triangles in a box."""

from typing import Annotated, Any

from treadle._lang.function import builtin
from treadle._lang.intrinsics import described, native
from treadle._library.bvhs import WALKS, IndexOut, Tree, begin_walk
from treadle._library.hash_grids import Id, Indices, Point
from treadle._library.references import updating
from treadle._library.vectors import cross, normalize
from treadle._values import ArrayType, int32
from treadle._values.named import vec3
from treadle._values.structs import Struct, struct

Points = Annotated[Any, ArrayType(vec3, 1)]


@struct
class MeshDescriptor:
    _object_kind_ = 1

    points: Points
    velocities: Points
    indices: Indices
    _tree: Tree


@struct
class MeshQueryAABB(Struct):
    """What `mesh_query_aabb` gives. A copy of it shares its place in the walk."""

    _walk: Indices


@builtin
def mesh_get(id: Id) -> Any:
    """A struct with the mesh's `points`, `velocities` and `indices`."""
    return described(MeshDescriptor, id)[0]


@builtin
def mesh_get_index(id: Id, index: int) -> Any:
    """The number of the point at a corner. Face f has the corners 3f, 3f + 1 and 3f + 2."""
    return mesh_get(id).indices[index]


@builtin
def mesh_get_point(id: Id, index: int) -> Any:
    """The position of a corner."""
    mesh = mesh_get(id)
    return mesh.points[mesh.indices[index]]


@builtin
def mesh_get_velocity(id: Id, index: int) -> Any:
    """The velocity of a corner; zero if the mesh has none."""
    mesh = mesh_get(id)
    return mesh.velocities[mesh.indices[index]] if mesh.velocities else vec3()


@builtin
def at_corners(values: Points, indices: Indices, face: int) -> Any:
    first = 3 * face
    return values[indices[first]], values[indices[first + 1]], values[indices[first + 2]]


@builtin
def _blend(values: Points, indices: Indices, face: int, u: float, v: float) -> Any:
    a, b, c = at_corners(values, indices, face)
    return a * u + b * v + c * (1.0 - u - v)


@builtin
def mesh_eval_position(id: Id, face: int, bary_u: float, bary_v: float) -> Any:
    """The point of a face whose corners have the weights u, v and 1 - u - v."""
    mesh = mesh_get(id)
    return _blend(mesh.points, mesh.indices, face, bary_u, bary_v)


@builtin
def mesh_eval_velocity(id: Id, face: int, bary_u: float, bary_v: float) -> Any:
    """The velocity there; zero if the mesh has none."""
    mesh = mesh_get(id)
    if not mesh.velocities:
        return vec3()
    return _blend(mesh.velocities, mesh.indices, face, bary_u, bary_v)


@builtin
def mesh_eval_face_normal(id: Id, face: int) -> Any:
    """The unit normal on the side from which the corners run anticlockwise; zero with no area."""
    mesh = mesh_get(id)
    a, b, c = at_corners(mesh.points, mesh.indices, face)
    return normalize(cross(b - a, c - a))


@builtin
def mesh_query_aabb(id: Id, low: Point, high: Point) -> Any:
    """A query, for `for`, of the faces whose bounding boxes overlap or touch this box."""
    return MeshQueryAABB(begin_walk(mesh_get(id)._tree, False, low, high))


@updating
def mesh_query_aabb_next(query: Annotated[Any, MeshQueryAABB], index: IndexOut) -> Any:
    """Whether the query has another face, whose index it then sets."""
    found = native(WALKS, "tdk_mesh_next", int32, query._walk)
    index = found if found >= 0 else index
    return found >= 0


MeshQueryAABB._next_ = mesh_query_aabb_next  # type: ignore[attr-defined]
