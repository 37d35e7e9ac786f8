"""The builder's calls that add shapes, and with them mass."""

import math
import warnings
from typing import Any, TypedDict, Unpack

import numpy as np

from treadle.sim import _inertia
from treadle.sim._builder_lists import BuilderLists
from treadle.sim._inertia import Inertial
from treadle.sim._kinds import GEO_BOX, GEO_CAPSULE, GEO_CYLINDER, GEO_MESH, GEO_SPHERE
from treadle.sim._mesh import Mesh
from treadle.sim._poses import NO_ROTATION, ZERO, Numbers, as_number, as_numbers, as_unit, compose

DENSITY = 1000.0
CONTACT = {"ke": 1e5, "kd": 1e3, "kf": 1e3, "mu": 0.5}

_HALF = math.sqrt(0.5)
# The transforms that turn Y into X, Y and Z.
FROM_Y = ((*ZERO, 0, 0, -_HALF, _HALF), (*ZERO, *NO_ROTATION), (*ZERO, _HALF, 0, 0, _HALF))


class ShapeOptions(TypedDict, total=False):
    """The keywords of every shape."""

    density: float | None
    ke: float | None
    kd: float | None
    kf: float | None
    mu: float | None
    has_ground_collision: bool
    is_visible: bool
    color: Any


class ShapeBuilder(BuilderLists):
    """Adds shapes."""

    def add_shape_sphere(
        self,
        body: int,
        pos: Any = ZERO,
        rot: Any = NO_ROTATION,
        radius: float = 1.0,
        **options: Unpack[ShapeOptions],
    ) -> int:
        """Adds a sphere and its mass to a body, and returns the shape's index.

        Args:
            body: A body, or -1 for a shape that is fixed in the world.
            pos: The shape's centre, in the body's frame.
            rot: Its rotation there, as a quaternion (x, y, z, w).
            radius: In metres.
            density: In kilograms a cubic metre, 1000 by default. With 0 it adds no mass.
            ke: Contact stiffness, 1e5 by default.
            kd: Contact damping, 1e3 by default.
            kf: With 0 there is no friction. Other values act alike, as contacts stick.
            mu: The coefficient of friction, 0.5 by default.
            has_ground_collision: Whether the shape makes contact; True by default.
            is_visible: Whether it is drawn; True by default.
            color: Red, green and blue from 0 to 1. By default the renderer chooses.
        """
        size = (as_number(radius, "radius", 0), 0.0, 0.0)
        return self._add_shape(body, _pose(pos, rot), GEO_SPHERE, size, None, options)

    def add_shape_box(
        self,
        body: int,
        pos: Any = ZERO,
        rot: Any = NO_ROTATION,
        hx: float = 0.5,
        hy: float = 0.5,
        hz: float = 0.5,
        **options: Unpack[ShapeOptions],
    ) -> int:
        """Adds a box with these half extents. The rest is as `add_shape_sphere`."""
        size = (as_number(hx, "hx", 0), as_number(hy, "hy", 0), as_number(hz, "hz", 0))
        return self._add_shape(body, _pose(pos, rot), GEO_BOX, size, None, options)

    def add_shape_capsule(
        self,
        body: int,
        pos: Any = ZERO,
        rot: Any = NO_ROTATION,
        radius: float = 1.0,
        half_height: float = 0.5,
        up_axis: int = 1,
        **options: Unpack[ShapeOptions],
    ) -> int:
        """Adds a capsule along X, Y or Z (`up_axis` 0, 1 or 2). The rest is as `add_shape_sphere`.

        `half_height` leaves out the round ends.
        """
        size = (as_number(radius, "radius", 0), as_number(half_height, "half_height", 0), 0.0)
        return self._add_shape(body, _pose(pos, rot, up_axis), GEO_CAPSULE, size, None, options)

    def add_shape_cylinder(
        self,
        body: int,
        pos: Any = ZERO,
        rot: Any = NO_ROTATION,
        radius: float = 1.0,
        half_height: float = 0.5,
        up_axis: int = 1,
        **options: Unpack[ShapeOptions],
    ) -> int:
        """Adds a cylinder, with the arguments of `add_shape_capsule`."""
        size = (as_number(radius, "radius", 0), as_number(half_height, "half_height", 0), 0.0)
        return self._add_shape(body, _pose(pos, rot, up_axis), GEO_CYLINDER, size, None, options)

    def add_shape_mesh(
        self,
        body: int,
        pos: Any = ZERO,
        rot: Any = NO_ROTATION,
        mesh: Mesh | None = None,
        scale: Any = (1.0, 1.0, 1.0),
        **options: Unpack[ShapeOptions],
    ) -> int:
        """Adds a mesh, which makes no contact. The rest is as `add_shape_sphere`.

        One that is not closed weighs as much as its bounding box, with a warning.
        """
        if not isinstance(mesh, Mesh):
            raise TypeError(f"mesh must be a treadle.sim.Mesh, got {type(mesh).__name__}")
        size = as_numbers(scale, 3, "scale")
        return self._add_shape(body, _pose(pos, rot), GEO_MESH, size, mesh, options)

    def _add_shape(
        self,
        body: int,
        pose: Numbers,
        kind: int,
        size: Numbers,
        mesh: Mesh | None,
        options: ShapeOptions,
    ) -> int:
        if unknown := options.keys() - ShapeOptions.__optional_keys__:
            raise TypeError(f"a shape has no keyword {min(unknown)!r}")
        body = self._body_index(body, "body")
        given = {name: value for name, value in options.items() if value is not None}
        density = as_number(given.get("density", DENSITY), "density", 0)
        contact = {
            f"shape_{name}": as_number(given.get(name, usual), name, 0)
            for name, usual in CONTACT.items()
        }
        color = as_color(given.get("color"), "color")
        if body >= 0 and density > 0:
            if mesh is not None and not mesh._is_closed:
                warnings.warn(
                    "the mesh is not closed, so it weighs as its bounding box", stacklevel=3
                )
            self._add_mass(body, solid(kind, size, mesh).times(density).moved(pose))
        self._append(
            shape_type=kind,
            shape_body=body,
            shape_transform=pose,
            shape_size=size,
            shape_mesh=mesh,
            shape_visible=bool(given.get("is_visible", True)),
            shape_collides=bool(given.get("has_ground_collision", True)),
            shape_color=color,
            **contact,
        )
        return self.shape_count - 1

    def _add_mass(self, body: int, addition: Inertial) -> None:
        whole = Inertial(
            as_number(self.body_mass[body], f"body_mass[{body}]", 0),
            np.array(as_numbers(self.body_com[body], 3, f"body_com[{body}]")),
            np.reshape(as_numbers(self.body_inertia[body], 9, f"body_inertia[{body}]"), (3, 3)),
        ).joined(addition)
        self.body_mass[body] = whole.mass
        self.body_com[body] = tuple(whole.centre.tolist())
        self.body_inertia[body] = tuple(map(tuple, whole.inertia.tolist()))


def solid(kind: int, size: Numbers, mesh: Mesh | None) -> Inertial:
    """A shape at a density of 1, in its own frame."""
    if mesh is not None:
        corners = mesh.vertices[mesh.indices] * np.array(size, np.float64)
        if mesh._is_closed:
            return _inertia.enclosed(corners.reshape(-1, 3, 3))
        low, high = corners.min(axis=0), corners.max(axis=0)
        return _inertia.box(*((high - low) / 2).tolist())._replace(centre=(low + high) / 2)
    if kind == GEO_BOX:
        return _inertia.box(*size)
    if kind == GEO_SPHERE:
        return _inertia.sphere(size[0])
    return (_inertia.capsule if kind == GEO_CAPSULE else _inertia.cylinder)(*size[:2])


def as_color(value: Any, name: str) -> Numbers | None:
    if value is None:
        return None
    color = as_numbers(value, 3, name)
    if min(color) < 0 or max(color) > 1:
        raise ValueError(f"{name} must be 3 numbers from 0 to 1, got {value!r}")
    return color


def _pose(pos: Any, rot: Any, up_axis: int = 1) -> Numbers:
    if up_axis not in (0, 1, 2):
        raise ValueError(f"up_axis must be 0, 1 or 2, got {up_axis!r}")
    return compose(as_numbers(pos, 3, "pos") + as_unit(rot, 4, "rot"), FROM_Y[up_axis])
