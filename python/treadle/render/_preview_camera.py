"""Where a preview is seen from, and where its sun stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from treadle.render import _inputs
from treadle.render._preview_kernel import View
from treadle.render._scene import Doubles

_UP = np.array([0.0, 1.0, 0.0])
_FOV = 40.0
_TOWARDS_EYE = np.array([0.4, 0.45, 0.8])  # of a camera that frames the scene
_FILL = 0.9  # how much of the picture that scene may take
_SUN = np.array([-0.55, 0.75, 0.36])  # to the camera's right, up, and behind the camera


@dataclass(frozen=True)
class Camera:
    """Looks from `position` at `target`, upright. `fov` is the vertical field of view, in degrees.

    Positions are in the coordinates of the drawing calls, before any `scaling`.
    """

    position: Sequence[float]
    target: Sequence[float] = (0.0, 0.0, 0.0)
    fov: float = _FOV

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", _inputs.triple(self.position, "Camera: position"))
        object.__setattr__(self, "target", _inputs.triple(self.target, "Camera: target"))
        object.__setattr__(self, "fov", _inputs.number(self.fov, "Camera: fov"))
        if math.dist(self.position, self.target) < 1e-30:
            raise ValueError(f"Camera: position and target must differ, but both are {self.target}")
        if not 0.0 < self.fov < 180.0:
            raise ValueError(f"Camera: fov must be between 0 and 180 degrees, got {self.fov}")


def upright(up: Doubles) -> Doubles:
    """The rotation that takes `up` to Y, and leaves X to the right unless it is nearly `up`."""
    right = np.array([1.0, 0.0, 0.0] if abs(up[0]) < 0.9 else [0.0, 0.0, 1.0])
    right = _unit(right - (right @ up) * up)
    return np.array([right, up, np.cross(right, up)])


def view_through(camera: Camera, turn: Doubles, size: tuple[int, int]) -> View:
    """The camera's view of a scene that has been rotated by `turn`."""
    return _view(turn @ camera.position, turn @ camera.target, camera.fov, size)


def view_of_box(lower: Doubles, upper: Doubles, size: tuple[int, int]) -> View:
    """A view from the front, right and above, that holds all of a box."""
    target = (lower + upper) / 2
    axes = _axes(_TOWARDS_EYE)
    corners = np.array(list(product(*zip(lower - target, upper - target, strict=True)))) @ axes.T
    slopes = _FILL * math.tan(math.radians(_FOV) / 2) * np.array([size[0] / size[1], 1.0])
    distance = (np.abs(corners[:, :2]) / slopes + corners[:, 2:]).max() or 1.0
    return _view(target + distance * axes[2], target, _FOV, size)


def _view(eye: Doubles, target: Doubles, fov: float, size: tuple[int, int]) -> View:
    right, up, back = _axes(eye - target)
    width, height = size
    slope = math.tan(math.radians(fov) / 2)
    pixel = 2 * slope / height
    distance = math.dist(eye, target)
    return View(  # type: ignore[call-arg]
        eye=eye,
        corner=pixel * (height * up - width * right) / 2 - back,
        across=pixel * right,
        down=-pixel * up,
        sun=_unit(_SUN @ np.array([right, _UP, np.cross(right, _UP)])),
        tile=2.0 ** round(math.log2(distance * slope / 2.5)),
        haze=5.0 * distance,
    )


def _axes(back: Doubles) -> Doubles:
    """The rows right, up and back. Seen from straight above, X is to the right."""
    back = _unit(back)
    right = np.cross(_UP, back)
    right = _unit(right) if np.linalg.norm(right) > 1e-6 else np.array([1.0, 0.0, 0.0])
    return np.array([right, np.cross(back, right), back])


def _unit(vector: Doubles) -> Doubles:
    return vector / math.hypot(*vector)
