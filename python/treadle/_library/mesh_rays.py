"""Casting rays at a Mesh."""

from typing import Any

from treadle._lang.intrinsics import native, scratch
from treadle._library.bvhs import IndexOut
from treadle._library.hash_grids import Id, Point
from treadle._library.mesh_results import (
    NumberOut,
    PointOut,
    found_number,
    found_vector,
    quotient,
    varying_as,
)
from treadle._library.meshes import at_corners, mesh_get
from treadle._library.references import updating
from treadle._library.vectors import cross, dot, normalize
from treadle._values import bool_, float32, int32
from treadle._values.named import vec3
from treadle._values.structs import Struct, struct

_HIT_WORDS = 7  # a tdk_ray_hit


@struct
class MeshQueryRay(Struct):
    """What `mesh_query_ray` gives. All is zero unless `result` is true.

    Attributes:
        sign: 1 for the front of the triangle, and -1 for the back.
        face, u, v: The point that was hit, as `mesh_eval_position` takes it.
        t: That point is `start + t * dir`.
        normal: That of the triangle.
    """

    result: bool_
    sign: float32
    face: int32
    t: float32
    u: float32
    v: float32
    normal: Point


@updating
def mesh_query_ray(id: Id, start: Point, dir: Point, max_t: float) -> Any:
    """The first hit at `start + t * dir`, for 0 <= t < max_t, as a `MeshQueryRay`: `result`, `t`,
    `face`, `u`, `v`, the face's `normal`, and `sign`, 1 on its front and -1 on its back."""
    mesh, found, hit = mesh_get(id), scratch(_HIT_WORDS), MeshQueryRay()
    face = native(
        "geometry/mesh_ray.cuh", "tdk_mesh_ray", int32, found, mesh._tree, start, dir, max_t
    )
    if face >= 0:
        a, b, c = at_corners(mesh.points, mesh.indices, face)
        normal = cross(a - c, b - c)
        slope = dot(dir, normal)
        turned = cross(dir, c - start)
        formula = vec3(
            quotient(dot(c - start, normal), slope),
            quotient(-dot(turned, b - c), slope),
            quotient(dot(turned, a - c), slope),
        )
        tuv = varying_as(found_vector(found, 0), formula)
        normal = varying_as(found_vector(found, 4), normalize(normal))
        hit = MeshQueryRay(True, found_number(found, 3), face, tuv[0], tuv[1], tuv[2], normal)
    return hit


@mesh_query_ray.overload
def _(
    id: Id,
    start: Point,
    dir: Point,
    max_t: float,
    t: NumberOut,
    u: NumberOut,
    v: NumberOut,
    sign: NumberOut,
    normal: PointOut,
    face: IndexOut,
) -> Any:
    """Whether there is a hit, which it then puts in the last arguments."""
    hit = mesh_query_ray(id, start, dir, max_t)
    if hit.result:
        t, u, v, sign, normal, face = hit.t, hit.u, hit.v, hit.sign, hit.normal, hit.face  # noqa: F841
    return hit.result
