"""How each kind of item becomes a prim."""

from typing import Any

import numpy as np

from treadle.render import _usd_layer as usd
from treadle.render._scene import Floats, Geometry, Ground, Item, Lines, Mesh, Points, Solid
from treadle.render._usd_layer import Moment, Prim

POSE_OPERATIONS = ("xformOp:translate", "xformOp:orient")
_COLOR = "primvars:displayColor"
_NO_EXTENT = np.finfo(np.float32).max * np.array([[1] * 3, [-1] * 3], np.float32)


class ItemPrim:
    """The prim of one name, through all its frames."""

    def __init__(
        self,
        parent: Prim,
        name: str,
        item: Item,
        moment: Moment,
        original: "ItemPrim | None" = None,
        mesh: Prim | None = None,
    ) -> None:
        """`original` holds this very item already, and `mesh` its geometry: they are referenced."""
        self._prim = prim = parent.add_child(name, _prim_type(item.geometry))
        self._geometry: Geometry | None = item.geometry if mesh else None
        self._plain_colors: list[tuple[Moment, Floats, int]] | None = []
        self._referenced = (item, moment) if original else None
        if original:
            prim.reference(original._prim)
            return
        prim.fix("xformOpOrder", usd.TOKENS, (*POSE_OPERATIONS, "xformOp:scale"))
        if mesh:
            prim.reference(mesh)
        else:
            _declare(prim, item.geometry, moment)
        if moment.before is not None:
            prim.set("visibility", usd.TOKEN, "invisible", Moment(None, moment.before))
        self.write(item, moment)

    def write(self, item: Item, moment: Moment) -> None:
        if earlier := self._referenced:
            # The prim's own values are about to hide the original's, in earlier frames too.
            self._referenced = None
            self.write(*earlier)
        prim = self._prim
        write_pose(prim, item.pose, moment)
        prim.set("xformOp:scale", usd.FLOAT3, item.scale, moment)
        prim.set("visibility", usd.TOKEN, "inherited" if item.visible else "invisible", moment)
        if item.geometry is not self._geometry:
            self._geometry = item.geometry
            _write_geometry(prim, item.geometry, moment)
        self._write_colors(item, moment)

    def _write_colors(self, item: Item, moment: Moment) -> None:
        prim, colors, history = self._prim, item.colors, self._plain_colors
        count = _vertex_count(item.geometry)
        if history is not None and len(colors) == 1:
            if not history or history[-1][2] != count or (history[-1][1] != colors).any():
                history.append((moment, colors, count))
            prim.set(_COLOR, usd.COLORS, colors, moment)
            return
        if history:
            # A primvar has one interpolation for all time, so earlier frames must follow suit.
            prim.remove(_COLOR)
            for then, color, size in history:
                prim.set(_COLOR, usd.COLORS, color.repeat(size, axis=0), then)
        if len(colors) == 1:
            colors = colors.repeat(count, axis=0)
        elif isinstance(item.geometry, Lines):
            colors = colors[item.geometry.segments.ravel()]
        prim.set(_COLOR, usd.COLORS, colors, moment)
        if history is not None:
            prim.interpolate(_COLOR, "vertex")
            self._plain_colors = None


def write_pose(prim: Prim, pose: Any, moment: Moment) -> None:
    prim.set("xformOp:translate", usd.DOUBLE3, pose[:3], moment)
    prim.set("xformOp:orient", usd.QUATERNION, pose[3:], moment)


def add_geometry(parent: Prim, name: str, geometry: Geometry, moment: Moment) -> Prim:
    """A prim with no pose or colour, for others to repeat."""
    prim = parent.add_child(name, _prim_type(geometry))
    _declare(prim, geometry, moment)
    _write_geometry(prim, geometry, moment)
    return prim


def _prim_type(geometry: Geometry) -> str:
    match geometry:
        case Solid(shape):
            return "Cube" if shape == "box" else shape.title()
        case Points():
            return "PointInstancer" if geometry.as_spheres else "Points"
        case Lines():
            return "BasisCurves"
    return "Mesh"


def _vertex_count(geometry: Geometry) -> int:
    if isinstance(geometry, Lines):
        return geometry.segments.size
    return len(geometry.points) if isinstance(geometry, Mesh | Points) else 1


def _declare(prim: Prim, geometry: Geometry, moment: Moment) -> None:
    """Writes what no later frame can change."""
    match geometry:
        case Solid("capsule" | "cylinder" | "cone"):
            prim.fix("axis", usd.TOKEN, "XYZ"[geometry.axis])
        case Mesh() | Ground():
            prim.fix("subdivisionScheme", usd.TOKEN, "none")
            prim.fix("doubleSided", usd.BOOL, True)
        case Points(as_spheres=True):
            sphere = add_geometry(prim, "sphere", Solid("sphere"), moment)
            prototypes = usd.Sdf.RelationshipSpec(prim.spec, "prototypes", custom=False)
            prototypes.targetPathList.explicitItems = [sphere.spec.path]
        case Lines():
            prim.fix("type", usd.TOKEN, "linear")
            prim.set("widths", usd.FLOATS, np.full(1, 2 * geometry.radius, np.float32), moment)
            prim.interpolate("widths", "constant")


def _write_geometry(prim: Prim, geometry: Geometry, moment: Moment) -> None:
    for name, (kind, value) in _attributes(geometry).items():
        prim.set(name, kind, value, moment)


def _attributes(geometry: Geometry) -> dict[str, tuple[usd.ValueType, Any]]:
    match geometry:
        case Solid("box"):
            return {"size": (usd.DOUBLE, 2.0), "extent": _centred_extent([1.0] * 3)}
        case Solid("sphere", radius):
            return {"radius": (usd.DOUBLE, radius), "extent": _centred_extent([radius] * 3)}
        case Solid(shape, radius, half_height, axis):
            reach = [radius] * 3
            reach[axis] = half_height + (radius if shape == "capsule" else 0.0)
            return {
                "radius": (usd.DOUBLE, radius),
                "height": (usd.DOUBLE, 2.0 * half_height),
                "extent": _centred_extent(reach),
            }
        case Mesh(points, triangles):
            return {
                "points": (usd.POINTS, points),
                "faceVertexIndices": (usd.INTS, triangles.ravel()),
                "faceVertexCounts": (usd.INTS, np.full(len(triangles), 3, np.int32)),
                "extent": _extent(points, 0.0),
            }
        case Points(points, radii, as_spheres=True):
            return {
                "positions": (usd.POINTS, points),
                "scales": (usd.FLOAT3S, radii[:, None].repeat(3, axis=1)),
                "protoIndices": (usd.INTS, np.zeros(len(points), np.int32)),
                "extent": _extent(points, radii),
            }
        case Points(points, radii):
            return {
                "points": (usd.POINTS, points),
                "widths": (usd.FLOATS, 2 * radii),
                "extent": _extent(points, radii),
            }
        case Lines(points, segments, radius):
            ends = points[segments.ravel()]
            return {
                "points": (usd.POINTS, ends),
                "curveVertexCounts": (usd.INTS, np.full(len(segments), 2, np.int32)),
                "widths": (usd.FLOATS, np.full(1, 2 * radius, np.float32)),
                "extent": _extent(ends, radius),
            }
    return _attributes(_square(geometry))


def _square(ground: Ground) -> Mesh:
    normal = np.array(ground.normal)
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    across /= np.linalg.norm(across)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ [across, np.cross(normal, across)]
    triangles = np.array([[0, 1, 2], [0, 2, 3]], np.int32)
    return Mesh((corners * ground.half_width).astype(np.float32), triangles)


def _centred_extent(reach: list[float]) -> tuple[usd.ValueType, Floats]:
    return usd.FLOAT3S, np.array([[-side for side in reach], reach], np.float32)


def _extent(points: Floats, margin: Floats | float) -> tuple[usd.ValueType, Floats]:
    if not len(points):
        return usd.FLOAT3S, _NO_EXTENT
    # NumPy reduces one column at a time many times faster than three at once.
    low = [(column - margin).min() for column in points.T]
    high = [(column + margin).max() for column in points.T]
    return usd.FLOAT3S, np.array([low, high], np.float32)
