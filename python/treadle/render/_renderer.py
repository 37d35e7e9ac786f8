"""The drawing calls that every renderer shares. They check arguments and fill a Scene."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from treadle.render import _inputs
from treadle.render._scene import (
    GREY,
    GROUND,
    IDENTITY,
    WORLD,
    Geometry,
    Ground,
    Item,
    Key,
    Lines,
    Mesh,
    Points,
    Scene,
    Solid,
    Triple,
)

_UNIT_SCALE = (1.0, 1.0, 1.0)
_WIDE = 100.0  # half the width of a plane that stands for an endless one
_GROUND_COLOR = np.array([[0.5, 0.5, 0.52]], np.float32)


class Renderer(ABC):
    """Collects frames: `begin_frame(seconds)`, drawing calls, `end_frame()`; then `save()`.

    An object lasts until it is drawn again under the same name. `rot` is a quaternion
    (x, y, z, w), and a colour is RGB from 0 to 1. With `parent_body`, `pos` and `rot` are
    relative to that body. A template is stored but not shown.
    """

    def __init__(self, up_axis: str = "Y", fps: float = 60, scaling: float = 1.0) -> None:
        self._scene = Scene(
            "XYZ"[_inputs.axis(up_axis, "up_axis")],
            _inputs.positive(fps, "fps"),
            _inputs.positive(scaling, "scaling"),
        )
        self._time: float | None = None
        self._frame_is_open = False
        self._body_of_name: dict[str, int] = {}
        self._followers: dict[Key, int] = {}

    @abstractmethod
    def _write_frame(self, time: float, scene: Scene) -> None:
        """Takes the scene at `time` seconds. Times never fall; a repeat replaces that frame."""

    @abstractmethod
    def save(self) -> None:
        """Writes the file, with an unfinished frame too if it starts by calling `end_frame`."""

    @property
    def up_axis(self) -> str:
        """The axis that points up: "X", "Y" or "Z"."""
        return self._scene.up_axis

    @property
    def fps(self) -> float:
        """Frames a second."""
        return self._scene.fps

    @property
    def scaling(self) -> float:
        """The factor that enlarges the whole scene."""
        return self._scene.scaling

    def begin_frame(self, time: float) -> None:
        """Starts the frame at `time` seconds, which must not be before the last frame."""
        time = _inputs.number(time, "begin_frame: time")
        if self._time is not None and time < self._time:
            raise ValueError(f"begin_frame: time {time} is before the last frame's, {self._time}")
        if self._frame_is_open:
            self.end_frame()
        self._time, self._frame_is_open = time, True

    def end_frame(self) -> None:
        """Ends the frame. Does nothing if none was begun and nothing has been drawn."""
        if self._frame_is_open or self._scene.redrawn:
            self._time = self._time or 0.0
            self._write_frame(self._time, self._scene)
            self._scene.redrawn, self._frame_is_open = {}, False

    def render_sphere(
        self, name: str, pos: Any, rot: Any, radius: float, parent_body: str | None = None,
        is_template: bool = False, color: Any = None, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a sphere."""
        call = f"render_sphere({name!r})"
        solid = Solid("sphere", _inputs.length(radius, f"{call}: radius"))
        pose = _inputs.pose(pos, rot, call)
        self._draw(call, name, "sphere", solid, color, visible, pose, parent_body, is_template)

    def render_box(
        self, name: str, pos: Any, rot: Any, extents: Any, parent_body: str | None = None,
        is_template: bool = False, color: Any = None, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a box. `extents` are half the lengths of its sides."""
        call = f"render_box({name!r})"
        half = _inputs.triple(extents, f"{call}: extents")
        _inputs.length(min(half), f"{call}: extents")
        box, pose = Solid("box"), _inputs.pose(pos, rot, call)
        self._draw(call, name, "box", box, color, visible, pose, parent_body, is_template, half)

    def render_plane(
        self, name: str, pos: Any, rot: Any, width: float, length: float, color: Any = None, *,
        parent_body: str | None = None, is_template: bool = False, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a rectangle that faces +Y and spans ±`width` in X, ±`length` in Z. 0 means 100."""
        call = f"render_plane({name!r})"
        x = _inputs.length(width, f"{call}: width") or _WIDE
        z = _inputs.length(length, f"{call}: length") or _WIDE
        corners = np.array([[-x, 0, -z], [-x, 0, z], [x, 0, z], [x, 0, -z]], np.float32)
        mesh = Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]], np.int32))
        pose = _inputs.pose(pos, rot, call)
        self._draw(call, name, "plane", mesh, color, visible, pose, parent_body, is_template)

    def render_capsule(
        self, name: str, pos: Any, rot: Any, radius: float, half_height: float,
        parent_body: str | None = None, is_template: bool = False, up_axis: int = 1,
        color: Any = None, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a capsule along its own axis `up_axis`. `half_height` leaves out the caps."""
        call, kind, solid = _round_solid("capsule", name, radius, half_height, up_axis)
        pose = _inputs.pose(pos, rot, call)
        self._draw(call, name, kind, solid, color, visible, pose, parent_body, is_template)

    def render_cylinder(
        self, name: str, pos: Any, rot: Any, radius: float, half_height: float,
        parent_body: str | None = None, is_template: bool = False, up_axis: int = 1,
        color: Any = None, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a cylinder along its own axis `up_axis`."""
        call, kind, solid = _round_solid("cylinder", name, radius, half_height, up_axis)
        pose = _inputs.pose(pos, rot, call)
        self._draw(call, name, kind, solid, color, visible, pose, parent_body, is_template)

    def render_cone(
        self, name: str, pos: Any, rot: Any, radius: float, half_height: float,
        parent_body: str | None = None, is_template: bool = False, up_axis: int = 1,
        color: Any = None, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a cone whose tip is `half_height` from `pos`, along its own axis `up_axis`."""
        call, kind, solid = _round_solid("cone", name, radius, half_height, up_axis)
        pose = _inputs.pose(pos, rot, call)
        self._draw(call, name, kind, solid, color, visible, pose, parent_body, is_template)

    def render_mesh(
        self, name: str, points: Any, indices: Any, colors: Any = None,
        pos: Any = (0.0, 0.0, 0.0), rot: Any = (0.0, 0.0, 0.0, 1.0), scale: Any = _UNIT_SCALE,
        update_topology: bool = False, parent_body: str | None = None, is_template: bool = False,
        *, visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws triangles, in one colour or one a point.

        A change of `indices` is always noticed, so `update_topology` has no effect.
        """
        call = f"render_mesh({name!r})"
        points = _inputs.vectors(points, f"{call}: points")
        mesh = Mesh(points, _inputs.indices(indices, 3, len(points), f"{call}: indices"))
        pose, scale = _inputs.pose(pos, rot, call), _inputs.triple(scale, f"{call}: scale")
        self._draw(call, name, "mesh", mesh, colors, visible, pose, parent_body, is_template, scale)

    def render_points(
        self, name: str, points: Any, radius: Any, colors: Any = None, as_spheres: bool = True,
        visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws spheres, or plain points. `radius` and `colors` are one value, or one a point."""
        call = f"render_points({name!r})"
        points = _inputs.vectors(points, f"{call}: points")
        radii = _inputs.radii(radius, len(points), f"{call}: radius")
        kind = "set of spheres" if as_spheres else "set of plain points"
        self._draw(call, name, kind, Points(points, radii, bool(as_spheres)), colors, visible)

    def render_line_list(
        self, name: str, vertices: Any, indices: Any, color: Any = None, radius: float = 0.01,
        visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a line between each pair of `indices`."""
        call = f"render_line_list({name!r})"
        points = _inputs.vectors(vertices, f"{call}: vertices")
        segments = _inputs.indices(indices, 2, len(points), f"{call}: indices")
        lines = Lines(points, segments, _inputs.length(radius, f"{call}: radius"))
        self._draw(call, name, "set of lines", lines, color, visible)

    def render_line_strip(
        self, name: str, vertices: Any, color: Any = None, radius: float = 0.01,
        visible: bool = True,
    ) -> None:  # fmt: skip
        """Draws a line from each vertex to the next."""
        call = f"render_line_strip({name!r})"
        points = _inputs.vectors(vertices, f"{call}: vertices")
        order = np.arange(len(points), dtype=np.int32)
        segments = np.column_stack([order[:-1], order[1:]])
        lines = Lines(points, segments, _inputs.length(radius, f"{call}: radius"))
        self._draw(call, name, "set of lines", lines, color, visible)

    def render_ground(self, size: float = _WIDE) -> None:
        """Draws a level square that reaches `size` from the origin each way."""
        ground = Ground(_inputs.positive(size, "render_ground: size"), self._ground_normal())
        self._put(GROUND, Item("ground", ground, _GROUND_COLOR))

    def _ground_normal(self) -> Triple:
        x, y, z = (float(axis == self.up_axis) for axis in "XYZ")
        return x, y, z

    def _draw(
        self, call: str, name: str, kind: str, geometry: Geometry, colors: Any, visible: bool,
        pose: tuple[float, ...] = IDENTITY, parent_body: str | None = None,
        is_template: bool = False, scale: Triple = _UNIT_SCALE,
    ) -> None:  # fmt: skip
        if not isinstance(name, str) or not isinstance(parent_body, str | None):
            raise TypeError(f"{call}: the names of an object and its parent_body must be strings")
        count = len(geometry.points) if isinstance(geometry, Mesh | Points | Lines) else 1
        if colors is not None:
            colors = _inputs.colors(colors, count, f"{call}: color")
        if is_template:
            key = Key(name, role="template")
        else:
            key = Key(name, WORLD if parent_body is None else self._body_named(parent_body))
        earlier = self._scene.items.get(key)
        if earlier and earlier.kind != kind:
            raise ValueError(f"{call}: that name is a {earlier.kind}, and cannot become a {kind}")
        if colors is None:
            colors = earlier.colors if earlier and len(earlier.colors) in (1, count) else GREY
        self._put(key, Item(kind, geometry, colors, pose, scale, bool(visible)))

    def _put(self, key: Key, item: Item) -> None:
        self._scene.items[key] = self._scene.redrawn[key] = item
        if key in self._followers:
            self._scene.body_poses[self._followers[key]] = item.pose

    def _body_named(self, name: str) -> int:
        """A name that is not yet a body's makes a body that follows the object of that name."""
        if name not in self._body_of_name:
            leader = self._scene.items.get(Key(name))
            body = self._followers[Key(name)] = self._add_body(name)
            self._scene.body_poses[body] = leader.pose if leader else IDENTITY
        return self._body_of_name[name]

    def _add_body(self, name: str) -> int:
        scene, body = self._scene, len(self._scene.body_names)
        if body == len(scene.body_poses):
            scene.body_poses = np.vstack([scene.body_poses, np.tile(IDENTITY, (body + 1, 1))])
        scene.body_names.append(name)
        self._body_of_name.setdefault(name, body)
        return body


def _round_solid(
    shape: str, name: str, radius: float, half_height: float, up_axis: int
) -> tuple[str, str, Solid]:
    """The call as messages name it, the item's kind, and the solid."""
    call = f"render_{shape}({name!r})"
    radius = _inputs.length(radius, f"{call}: radius")
    half_height = _inputs.length(half_height, f"{call}: half_height")
    axis = _inputs.axis(up_axis, f"{call}: up_axis")
    # USD cannot animate the axis, so it is part of the kind.
    return call, f"{shape} along {'XYZ'[axis]}", Solid(shape, radius, half_height, axis)
