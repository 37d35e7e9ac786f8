"""The closest point of a Mesh, and whether a point is inside it."""

from typing import Annotated, Any

from treadle._lang.function import builtin
from treadle._lang.intrinsics import native, scratch
from treadle._library.bvhs import IndexOut
from treadle._library.hash_grids import Id, Indices, Point
from treadle._library.mesh_results import NumberOut, found_vector, quotient, varying_as
from treadle._library.meshes import at_corners, mesh_get
from treadle._library.references import updating
from treadle._library.vectors import cross, dot
from treadle._values import bool_, float32, int32
from treadle._values.named import vec3
from treadle._values.structs import Struct, struct

_CROSSINGS = "geometry/sign_crossings.cuh"
_NORMALS = "geometry/sign_normals.cuh"
_WINDING = "geometry/sign_winding.cuh"
_CLOSEST_WORDS = 5  # a tdk_closest


@struct
class MeshQueryPoint(Struct):
    """What `mesh_query_point` and its variants give. All is zero unless `result` is true.

    Attributes:
        sign: -1 inside the mesh, and 1 outside.
        face, u, v: The closest point, as `mesh_eval_position` takes it.
    """

    result: bool_
    sign: float32
    face: int32
    u: float32
    v: float32


@builtin
def _weights(point: Point, a: Point, b: Point, c: Point, found: Point) -> Any:
    """A formula for the weights `found`, in which zeros show the edge or corner that is closest."""
    if found[0] > 0.0 and found[1] > 0.0 and found[2] > 0.0:
        normal = cross(a - c, b - c)
        turned = cross(normal, point - c)
        u = quotient(dot(turned, b - c), dot(normal, normal))
        v = quotient(-dot(turned, a - c), dot(normal, normal))
        return vec3(u, v, 1.0 - u - v)
    if found[0] == 1.0 or found[1] == 1.0 or found[2] == 1.0:
        return found
    first = a if found[0] > 0.0 else b
    edge = (c if found[2] > 0.0 else b) - first
    along = quotient(dot(point - first, edge), dot(edge, edge))
    if found[0] == 0.0:
        return vec3(0.0, 1.0 - along, along)
    return vec3(1.0 - along, 0.0, along) if found[2] > 0.0 else vec3(1.0 - along, along, 0.0)


@builtin
def _search(id: Id, point: Point, max_dist: float, found: Indices) -> Any:
    mesh, closest = mesh_get(id), MeshQueryPoint()
    face = native(
        "geometry/mesh_point.cuh", "tdk_mesh_point", int32, found, mesh._tree, point, max_dist
    )
    if face >= 0:
        a, b, c = at_corners(mesh.points, mesh.indices, face)
        weights = found_vector(found, 0)
        weights = varying_as(weights, _weights(point, a, b, c, weights))
        closest = MeshQueryPoint(True, 0.0, face, weights[0], weights[1])
    return closest


@builtin
def _unpack(
    closest: Annotated[Any, MeshQueryPoint],
    inside: NumberOut,
    face: IndexOut,
    u: NumberOut,
    v: NumberOut,
) -> Any:
    if closest.result:
        inside, face, u, v = closest.sign, closest.face, closest.u, closest.v  # noqa: F841
    return closest.result


@updating
def mesh_query_point_no_sign(id: Id, point: Point, max_dist: float) -> Any:
    """The closest point that is nearer than `max_dist`, as a `MeshQueryPoint`: `result`, `face`,
    `u` and `v`. Its `sign` is 0."""
    return _search(id, point, max_dist, scratch(_CLOSEST_WORDS))


@mesh_query_point_no_sign.overload
def _(id: Id, point: Point, max_dist: float, face: IndexOut, u: NumberOut, v: NumberOut) -> Any:
    """Whether there is one, which it then puts in the last arguments."""
    unused = float32(0)
    return _unpack(mesh_query_point_no_sign(id, point, max_dist), unused, face, u, v)


@updating
def mesh_query_point(id: Id, point: Point, max_dist: float) -> Any:
    """As `mesh_query_point_no_sign`, with a `sign` of -1 inside and 1 outside. It counts where rays
    cross the surface."""
    closest = mesh_query_point_no_sign(id, point, max_dist)
    if closest.result:
        closest.sign = native(
            _CROSSINGS, "tdk_sign_by_crossings", float32, mesh_get(id)._tree, point
        )
    return closest


@mesh_query_point.overload
def _(
    id: Id,
    point: Point,
    max_dist: float,
    inside: NumberOut,
    face: IndexOut,
    u: NumberOut,
    v: NumberOut,
) -> Any:
    """Whether there is a closest point, which it then puts in the last arguments."""
    return _unpack(mesh_query_point(id, point, max_dist), inside, face, u, v)


@updating
def mesh_query_point_sign_normal(
    id: Id, point: Point, max_dist: float, epsilon: float = 1e-3
) -> Any:
    """As `mesh_query_point`, but the sign is -1 behind the normals at the closest point. It
    closes cracks of up to `epsilon` times the shortest edge of that face."""
    found = scratch(_CLOSEST_WORDS)
    closest = _search(id, point, max_dist, found)
    if closest.result:
        tree = mesh_get(id)._tree
        closest.sign = native(_NORMALS, "tdk_sign_by_normals", float32, tree, found, point, epsilon)
    return closest


@mesh_query_point_sign_normal.overload
def _(
    id: Id,
    point: Point,
    max_dist: float,
    inside: NumberOut,
    face: IndexOut,
    u: NumberOut,
    v: NumberOut,
    epsilon: float = 1e-3,
) -> Any:
    """Whether there is a closest point, which it then puts in the four arguments."""
    return _unpack(mesh_query_point_sign_normal(id, point, max_dist, epsilon), inside, face, u, v)


@updating
def mesh_query_point_sign_winding_number(
    id: Id, point: Point, max_dist: float, accuracy: float = 2.0, threshold: float = 0.5
) -> Any:
    """As `mesh_query_point`, but the sign is -1 where the winding number exceeds `threshold`. Parts
    that are more than `accuracy` times their radius away are approximated."""
    closest = mesh_query_point_no_sign(id, point, max_dist)
    if closest.result:
        closest.sign = native(
            _WINDING, "tdk_sign_by_winding", float32, mesh_get(id)._tree, point, accuracy, threshold
        )
    return closest


@mesh_query_point_sign_winding_number.overload
def _(
    id: Id,
    point: Point,
    max_dist: float,
    inside: NumberOut,
    face: IndexOut,
    u: NumberOut,
    v: NumberOut,
    accuracy: float = 2.0,
    threshold: float = 0.5,
) -> Any:
    """Whether there is a closest point, which it then puts in the four arguments."""
    closest = mesh_query_point_sign_winding_number(id, point, max_dist, accuracy, threshold)
    return _unpack(closest, inside, face, u, v)
