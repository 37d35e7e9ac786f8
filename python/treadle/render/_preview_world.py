"""Turns a scene into what the ray caster reads: one tree of boxes over solids and placed meshes."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import treadle as td
from treadle.render._preview_kernel import BOX, CONE, CYLINDER, MESH, SPHERE, Shape, World
from treadle.render._scene import Doubles, Floats, Ground, Item, Lines, Mesh, Points, Scene, Solid

_KINDS = {"sphere": SPHERE, "cylinder": CYLINDER, "capsule": CYLINDER, "cone": CONE, "box": BOX}
_RECORD = Shape.numpy_dtype()  # type: ignore[attr-defined]
_FLAT = 1e-6  # the thickness that stands for none, as a part of a shape's width
_REACH = 1e18  # shapes beyond this are left out, as their distances cannot be squared
_SHARP, _FOLDED = 0.85, 0.2  # cosines between the normals of a vertex and of a face
_LINE_PIECES = 2048
_MOST_MESHES = 64  # more are merged, as each tree has a fixed cost and takes an id

Placed = tuple[Item, Doubles]


class _MeshData(NamedTuple):
    tree: td.Mesh
    normals: Floats
    crease: float
    middle: Doubles
    half_size: Doubles


class Stage:
    """A scene on a device, rotated by `turn`. Meshes that `earlier` holds are not built again."""

    def __init__(
        self, scene: Scene, turn: Doubles, device: td.Device, earlier: "Stage | None"
    ) -> None:
        self._device = device
        self._meshes: dict[Mesh, _MeshData] = {}
        self._mesh_rows: dict[Mesh, tuple[int, int]] = {}
        self._vertex_count = self._triangle_count = self._color_count = 0
        self._colors: list[NDArray[Any]] = []
        self._shapes: list[NDArray[np.void]] = []
        self._boxes: list[Floats] = []
        self.world = World()

        solids: dict[tuple[str, int], list[Placed]] = defaultdict(list)
        meshes: list[Placed] = []
        backdrops: list[Placed] = []
        for _, item, matrix in scene.placed():
            geometry, matrix = item.geometry, turn @ matrix[:3]
            if isinstance(geometry, Solid):
                solids[geometry.shape, geometry.axis].append((item, matrix))
            elif isinstance(geometry, Points):
                self._add_spheres(_moved(geometry.points, matrix), geometry.radii, item.colors)
            elif isinstance(geometry, Lines):
                self._add_lines(geometry, matrix, item.colors)
            elif isinstance(geometry, Ground):
                self.world.ground_half_width = geometry.half_width
                self.world.ground_color = item.colors[0]
            elif len(geometry.triangles):
                (backdrops if item.kind == "plane" else meshes).append((item, matrix))
        for (shape, axis), group in solids.items():
            self._add_solids(shape, axis, group)
        self._add_meshes(meshes, earlier)
        subject_count = sum(map(len, self._shapes))
        self._add_meshes(backdrops, earlier)

        boxes = _joined(self._boxes, (2, 3), np.float32)
        self._subject = boxes[: subject_count or len(boxes)]
        self._upload(boxes)

    def bounds(self) -> tuple[Doubles, Doubles] | None:
        """The box around what is worth looking at: no ground, and planes only if they are all."""
        if not len(self._subject):
            return None
        lower, upper = self._subject[:, 0].min(axis=0), self._subject[:, 1].max(axis=0)
        return lower.astype(np.float64), upper.astype(np.float64)

    def _add_solids(self, shape: str, axis: int, group: list[Placed]) -> None:
        solids: list[Any] = [item.geometry for item, _ in group]
        colors = np.concatenate([item.colors for item, _ in group])
        centres, axes = _centres_and_axes(group)
        axes = np.roll(axes, 1 - axis, axis=1)
        radii = np.array([solid.radius for solid in solids])
        heights = np.array([solid.half_height for solid in solids])
        if shape == "capsule":
            for side in (-1.0, 1.0):
                self._add_spheres(centres + side * heights[:, None] * axes[:, 1], radii, colors)
        sizes = np.column_stack([radii, radii if shape in ("sphere", "box") else heights, radii])
        self._add(_KINDS[shape], centres, axes * sizes[:, :, None], self._add_colors(colors))

    def _add_spheres(self, centres: Doubles, radii: NDArray[Any], colors: Floats) -> None:
        self._add(SPHERE, centres, radii[:, None, None] * np.eye(3), self._add_colors(colors))

    def _add_lines(self, lines: Lines, matrix: Doubles, colors: Floats) -> None:
        points = _moved(lines.points, matrix)
        colors = np.broadcast_to(colors, points.shape)
        joints = np.unique(lines.segments)
        self._add_spheres(points[joints], np.full(len(joints), lines.radius), colors[joints])
        # A long, slanting line has a box that is mostly empty, so a few such are cut up.
        pieces = int(np.clip(_LINE_PIECES // max(len(lines.segments), 1), 1, 32))
        fractions = (np.arange(pieces)[:, None, None] + 0.5) / pieces
        centres, colors = (
            (start + fractions * (end - start)).reshape(-1, 3)
            for start, end in (points[lines.segments.T], colors[lines.segments.T])
        )
        start, end = points[lines.segments.T]
        along = np.tile((end - start) / (2 * pieces), (pieces, 1))
        least = np.eye(3)[np.abs(along).argmin(axis=1)]
        across = lines.radius * _units(np.cross(along, least))
        axes = np.stack([across, along, np.cross(across, _units(along))], axis=1)
        self._add(CYLINDER, centres, axes, self._add_colors(colors))

    def _add_meshes(self, group: list[Placed], earlier: "Stage | None") -> None:
        if not group:
            return
        group = _with_few_meshes(group)
        meshes: list[Any] = [item.geometry for item, _ in group]
        for mesh in meshes:
            if mesh not in self._meshes:
                kept = earlier._meshes.get(mesh) if earlier else None
                self._meshes[mesh] = kept or _build_mesh(mesh, self._device)
                self._mesh_rows[mesh] = self._vertex_count, self._triangle_count
                self._vertex_count += len(mesh.points)
                self._triangle_count += len(mesh.triangles)
        built = [self._meshes[mesh] for mesh in meshes]
        first_vertex, first_triangle = np.array([self._mesh_rows[mesh] for mesh in meshes]).T
        self._add(
            MESH,
            *_centres_and_axes(group),
            np.array([self._add_colors(item.colors)[0] for item, _ in group]),
            np.array([data.middle for data in built]),
            np.array([data.half_size for data in built]),
            color_step=[len(item.colors) > 1 for item, _ in group],
            first_vertex=first_vertex,
            first_triangle=first_triangle,
            crease=[data.crease for data in built],
            mesh=np.array([data.tree.id for data in built], np.uint64),
        )

    def _add_colors(self, colors: NDArray[Any]) -> NDArray[np.intp]:
        self._colors.append(colors)
        self._color_count += len(colors)
        return np.arange(self._color_count - len(colors), self._color_count)

    def _add(
        self,
        kind: int,
        centres: Doubles,
        axes: Doubles,
        color_rows: NDArray[np.intp],
        middle: Any = (0.0, 0.0, 0.0),
        half_size: Any = (1.0, 1.0, 1.0),
        **fields: Any,
    ) -> None:
        """Adds shapes, each in a frame whose perpendicular axes are the rows of a matrix.

        `middle` and `half_size` give their boxes in those frames.
        """
        shapes = np.zeros(len(centres), _RECORD)
        for name, value in {"kind": kind, "first_color": color_rows, **fields}.items():
            shapes[name] = value
        with np.errstate(all="ignore"):
            axes = _thickened(axes)
            shapes["centre"] = centres
            shapes["to_local"] = axes / _squares(axes)[:, :, None]
            middles = centres + np.einsum("...i,...ij", middle, axes)
            reach = np.einsum("...i,...ij", half_size, np.abs(axes))
            reach += _FLAT * (reach + np.abs(middles))  # more than rounding takes away
            boxes = np.stack([middles - reach, middles + reach], axis=1).astype(np.float32)
            seen = (np.abs(boxes) < _REACH).all(axis=(1, 2))
            seen &= (np.abs(shapes["to_local"]) < _REACH).all(axis=(1, 2))
        self._shapes.append(shapes[seen])
        self._boxes.append(boxes[seen])

    def _upload(self, boxes: Floats) -> None:
        def vectors(parts: list[Any], dtype: Any = td.vec3, scalar: Any = np.float32) -> td.array:
            return td.array(_joined(parts, (3,), scalar), dtype, device=self._device)

        self._tree = td.Bvh(vectors([boxes[:, 0]]), vectors([boxes[:, 1]]))
        world = self.world
        world.tree = self._tree.id
        world.shapes = td.array(_joined(self._shapes, (), _RECORD), Shape, device=self._device)
        world.colors = vectors([colors.clip(0.0, 1.0) for colors in self._colors])
        world.vertices = vectors([mesh.points for mesh in self._meshes])
        world.normals = vectors([data.normals for data in self._meshes.values()])
        world.triangles = vectors([mesh.triangles for mesh in self._meshes], td.vec3i, np.int32)


def _with_few_meshes(group: list[Placed]) -> list[Placed]:
    """Merges all but the meshes that would be dearest to copy into one."""
    meshes: list[Any] = [item.geometry for item, _ in group]
    costs: Counter[Mesh] = Counter()
    for mesh in meshes:
        costs[mesh] += len(mesh.triangles)
    if len(costs) <= _MOST_MESHES:
        return group
    dearest = dict(costs.most_common(_MOST_MESHES - 1))
    kept, points, triangles, colors, first = [], [], [], [], 0
    for mesh, (item, matrix) in zip(meshes, group, strict=True):
        if mesh in dearest:
            kept.append((item, matrix))
        else:
            points.append(_moved(mesh.points, matrix).clip(-_REACH / 2, _REACH / 2))
            triangles.append(mesh.triangles + first)
            colors.append(np.broadcast_to(item.colors, mesh.points.shape))
            first += len(mesh.points)
    merged = Mesh(_joined(points, (3,), np.float32), np.concatenate(triangles))
    return [*kept, (Item("mesh", merged, np.concatenate(colors)), np.eye(3, 4))]


def _build_mesh(mesh: Mesh, device: td.Device) -> _MeshData:
    corners = mesh.points.astype(np.float64)[mesh.triangles]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    indices = mesh.triangles.ravel()
    sums = [np.bincount(indices, part.repeat(3), len(mesh.points)) for part in areas.T]
    lower, upper = np.array([(part.min(), part.max()) for part in corners.T]).T
    tree = td.Mesh(td.array(mesh.points, td.vec3, device=device), td.array(indices, device=device))
    normals = _units(np.column_stack(sums)).astype(np.float32)
    # A mesh that is largely beside sharp edges, as a box is, keeps them. In others they are folds.
    sizes = np.sqrt(_squares(areas))
    beside_edge = np.einsum("tci,ti->ct", normals[mesh.triangles], areas).min(0) < _SHARP * sizes
    crease = _SHARP if sizes[beside_edge].sum() > 0.15 * sizes.sum() else _FOLDED
    return _MeshData(tree, normals, crease, (lower + upper) / 2, (upper - lower) / 2)


def _thickened(axes: Doubles) -> Doubles:
    """Gives a shape that has no extent along one of its axes a tiny one, so that it is seen."""
    shape, axis = np.nonzero(_squares(axes) == 0.0)
    normals = np.cross(axes[shape, axis - 2], axes[shape, axis - 1])
    axes[shape, axis] = _FLAT * normals / _squares(normals)[:, None] ** 0.25
    return axes


def _centres_and_axes(group: list[Placed]) -> tuple[Doubles, Doubles]:
    matrices = np.array([matrix for _, matrix in group])
    return matrices[:, :, 3], matrices[:, :, :3].transpose(0, 2, 1)


def _moved(points: Floats, matrix: Doubles) -> Doubles:
    return points @ matrix[:, :3].T + matrix[:, 3]


def _squares(vectors: Doubles) -> Doubles:
    result: Doubles = np.einsum("...i,...i", vectors, vectors)
    return result


def _units(vectors: Doubles) -> Doubles:
    """Zero stays zero."""
    return vectors / np.maximum(np.sqrt(_squares(vectors)), np.finfo(float).tiny)[:, None]


def _joined(parts: list[Any], element: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    return np.concatenate([np.empty((0, *element), dtype), *parts], dtype=dtype)
