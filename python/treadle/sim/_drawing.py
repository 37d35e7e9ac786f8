"""Turns a model and its states into a renderer's items."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle.render import _inputs
from treadle.render._renderer import Renderer
from treadle.render._scene import (
    GROUND,
    Indices,
    Item,
    Key,
    Lines,
    Mesh,
    Points,
    Solid,
    Triple,
)
from treadle.sim import _mesh
from treadle.sim._kinds import GEO_BOX, GEO_CAPSULE, GEO_CYLINDER, GEO_MESH, GEO_SPHERE
from treadle.sim._model import Model
from treadle.sim._state import State

_SHAPES = {
    GEO_SPHERE: "sphere",
    GEO_BOX: "box",
    GEO_CAPSULE: "capsule",
    GEO_CYLINDER: "cylinder",
    GEO_MESH: "mesh",
}
_PALETTE = (
    (0.26, 0.52, 0.84),
    (0.95, 0.58, 0.2),
    (0.33, 0.7, 0.42),
    (0.85, 0.33, 0.33),
    (0.6, 0.46, 0.8),
    (0.3, 0.74, 0.76),
)
_STATIC_COLOR = (0.72, 0.72, 0.7)
_CLOTH_COLOR = np.array([_PALETTE[0]], np.float32)
_PARTICLE_COLOR = np.array([_PALETTE[1]], np.float32)
_SPRING_COLOR = np.array([[0.25, 0.25, 0.28]], np.float32)
_SPRING_RADIUS = 0.25  # as a share of the mean radius of the particles that springs join


def up_axis_of(model: Model, up_axis: str | None) -> str:
    """`up_axis`, or else the axis nearest to the model's."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be a Model from finalize(), got {type(model).__name__}")
    return "XYZ"[np.abs(model.up_vector).argmax()] if up_axis is None else up_axis


class ModelDrawing(Renderer):
    """Gives a renderer `render(state)`."""

    def _attach(self, model: Model) -> None:
        self._model = model
        for name in model.body_name:
            self._add_body(name)
        self._scene.body_poses[: model.body_count] = _inputs.poses(model.body_q, "model.body_q")
        # Links of one name, as in copies of an environment, get one colour.
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(model.body_name))}
        self._body_colors = [_PALETTE[ranks[name] % len(_PALETTE)] for name in model.body_name]
        self._body_colors.append(_STATIC_COLOR)  # the world is body -1
        self._shape_numbers = np.full((model.shape_count, 10), np.nan)
        self._meshes: dict[_mesh.Mesh, Mesh] = {}
        self._meshes_by_content: dict[tuple[bytes, bytes], Mesh] = {}
        if model.particle_count:
            self._sort_particles()

    @property
    def model(self) -> Model:
        """The model that is drawn."""
        return self._model

    def render(self, state: State) -> None:
        """Draws the model as it is in `state`: shapes, particles, springs, cloth and the ground.

        Call it between `begin_frame` and `end_frame`, and outside any graph capture.
        """
        model = self._model
        if not isinstance(state, State):
            raise TypeError(f"render: state must be a State, got {type(state).__name__}")
        if (state.body_count, state.particle_count) != (model.body_count, model.particle_count):
            raise ValueError(
                f"render: the state has {state.body_count} bodies and {state.particle_count} "
                f"particles, but the model has {model.body_count} and {model.particle_count}"
            )
        poses = _inputs.poses(state.body_q, "render: state.body_q")
        points = _inputs.vectors(state.particle_q, "render: state.particle_q")
        self._draw_changed_shapes()
        if model.particle_count:
            self._draw_particles(points)
        self._scene.body_poses[: model.body_count] = poses
        if model.ground and GROUND not in self._scene.items:
            self.render_ground(max(100.0, 2.0 * _reach(poses[:, :3]), 2.0 * _reach(points)))

    def _ground_normal(self) -> Triple:
        return _inputs.triple(self._model.up_vector, "model.up_vector")

    def _draw_changed_shapes(self) -> None:
        model = self._model
        poses = _inputs.poses(model.shape_transform, "render: model.shape_transform")
        numbers = np.hstack([poses, _inputs.vectors(model.shape_size, "render: model.shape_size")])
        changed = np.flatnonzero((numbers != self._shape_numbers).any(axis=1)).tolist()
        if changed:
            bodies, types = model.shape_body.numpy().tolist(), model.shape_type.numpy().tolist()
            # Equal shapes become one item, which a renderer can store once.
            item_for = functools.cache(_shape_item)
            for shape in changed:
                if model.shape_visible[shape]:
                    body, mesh = bodies[shape], model.shape_mesh[shape]
                    color = model.shape_color[shape]
                    item = item_for(
                        _SHAPES[types[shape]],
                        None if mesh is None else self._shared_mesh(mesh),
                        tuple(self._body_colors[body] if color is None else color),
                        *numbers[shape].tolist(),
                    )
                    self._put(Key(f"shape_{shape}", body, "own"), item)
        self._shape_numbers = numbers

    def _shared_mesh(self, mesh: _mesh.Mesh) -> Mesh:
        """One object for equal meshes, which a URDF that is parsed many times gives."""
        if mesh not in self._meshes:
            self._meshes[mesh] = self._meshes_by_content.setdefault(
                (mesh.vertices.tobytes(), mesh.indices.tobytes()),
                Mesh(mesh.vertices, mesh.indices.reshape(-1, 3), shared=True),
            )
        return self._meshes[mesh]

    def _sort_particles(self) -> None:
        """Cloth stands for its own particles and springs, which would hide it."""
        triangles = self._model.tri_indices.numpy().reshape(-1, 3)
        springs = self._model.spring_indices.numpy().reshape(-1, 2)
        in_cloth = np.zeros(self._model.particle_count, bool)
        in_cloth[triangles] = True
        self._loose = np.flatnonzero(~in_cloth)
        self._cloth = _renumbered(triangles)
        self._springs = _renumbered(springs[~in_cloth[springs].all(axis=1)])

    def _draw_particles(self, points: NDArray[np.float32]) -> None:
        radius = self._model.particle_radius
        radii = _inputs.radii(radius, len(points), "render: model.particle_radius")
        (corners, triangles), (ends, segments) = self._cloth, self._springs
        if len(self._loose):
            spheres = Points(points[self._loose], radii[self._loose])
            self._put(Key("particles", role="own"), Item("particles", spheres, _PARTICLE_COLOR))
        if len(triangles):
            cloth = Mesh(points[corners], triangles)
            self._put(Key("cloth", role="own"), Item("cloth", cloth, _CLOTH_COLOR))
        if len(segments):
            lines = Lines(points[ends], segments, _SPRING_RADIUS * float(radii[ends].mean()))
            self._put(Key("springs", role="own"), Item("springs", lines, _SPRING_COLOR))


def _shape_item(kind: str, mesh: Mesh | None, color: tuple[float, ...], *numbers: float) -> Item:
    """`numbers` are the shape's transform, then its size."""
    pose, (x, y, z) = numbers[:7], numbers[7:]
    colors = _inputs.colors(color, 1, "render: model.shape_color")
    if kind in ("mesh", "box"):
        return Item(kind, mesh or Solid("box"), colors, pose, (x, y, z))
    return Item(kind, Solid(kind, x, y), colors, pose)


def _renumbered(indices: Indices) -> tuple[Indices, Indices]:
    """The particles that are used, and the indices into those."""
    used, places = np.unique(indices, return_inverse=True)
    return used, places.reshape(indices.shape).astype(np.int32)


def _reach(points: NDArray[Any]) -> float:
    return float(np.abs(points).max(initial=0.0))
