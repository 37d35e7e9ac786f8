"""One frame as plain data: what a renderer is asked to draw.

Items and their arrays never change once made. A redrawn item is a new object, so `is` tells
a renderer what it has seen before.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Triple = tuple[float, float, float]

WORLD = -1
IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
GREY = np.full((1, 3), 0.7, np.float32)


@dataclass(frozen=True)
class Solid:
    """A shape centred on the origin. A box spans -1 to 1; its item's scale gives it a size."""

    shape: str  # "sphere", "box", "capsule", "cylinder" or "cone"
    radius: float = 1.0
    half_height: float = 0.0  # a capsule's leaves out the caps
    axis: int = 1  # a cone's tip is at the positive end


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats  # (n, 3)
    triangles: Indices  # (m, 3)
    shared: bool = False  # many items hold this very object, and never trade it for another


@dataclass(frozen=True, eq=False)
class Points:
    points: Floats  # (n, 3)
    radii: Floats  # (n,)
    as_spheres: bool = True


@dataclass(frozen=True, eq=False)
class Lines:
    points: Floats  # (n, 3)
    segments: Indices  # (m, 2)
    radius: float


@dataclass(frozen=True)
class Ground:
    """A square about the origin."""

    half_width: float
    normal: Triple


Geometry = Solid | Mesh | Points | Lines | Ground


@dataclass(frozen=True, eq=False)
class Item:
    """Geometry that is scaled, then posed in the frame of its key's body."""

    kind: str  # as messages name it; fixed for the life of a key
    geometry: Geometry
    colors: Floats  # RGB: (1, 3), or one row for each of the geometry's points
    pose: tuple[float, ...] = IDENTITY  # position, then a unit quaternion (x, y, z, w)
    scale: Triple = (1.0, 1.0, 1.0)
    visible: bool = True


class Key(NamedTuple):
    name: str
    body: int = WORLD
    role: str = "drawn"  # or "template" (never shown), or "own" (named by us, not by the user)


GROUND = Key("ground", role="own")


@dataclass
class Scene:
    """Items last until they are redrawn. Bodies are frames that carry items."""

    up_axis: str  # "X", "Y" or "Z"
    fps: float
    scaling: float  # of the whole scene; no other number here includes it
    items: dict[Key, Item] = field(default_factory=dict)
    redrawn: dict[Key, Item] = field(default_factory=dict)  # since the last frame
    body_names: list[str] = field(default_factory=list)  # need not be distinct
    body_poses: Doubles = field(default_factory=lambda: np.empty((0, 7)))  # may have spare rows

    def placed(self) -> Iterator[tuple[Key, Item, Doubles]]:
        """Each item to be seen, with the 4x4 matrix that takes its columns to the world."""
        shown = [(k, item) for k, item in self.items.items() if item.visible]
        shown = [(key, item) for key, item in shown if key.role != "template"]
        frames = _matrices(np.vstack([self.body_poses, IDENTITY]))  # WORLD picks the last
        local = _matrices(np.reshape([item.pose for _, item in shown], (-1, 7)))
        local[:, :3, :3] *= np.reshape([item.scale for _, item in shown], (-1, 1, 3))
        world = frames[[key.body for key, _ in shown]] @ local
        return ((key, item, matrix) for (key, item), matrix in zip(shown, world, strict=True))


def _matrices(poses: Doubles) -> Doubles:
    vector, scalar = poses[:, None, 3:6], poses[:, None, 6:]
    twice = 2.0 * np.cross(vector, np.eye(3))
    turned_axes = np.eye(3) + scalar * twice + np.cross(vector, twice)
    matrices = np.tile(np.eye(4), (len(poses), 1, 1))
    matrices[:, :3, :3] = turned_axes.transpose(0, 2, 1)
    matrices[:, :3, 3] = poses[:, :3]
    return matrices
