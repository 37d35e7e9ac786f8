"""Pictures of a scene, with no USD viewer."""

import operator
import os
from collections.abc import Sequence

import numpy as np
from PIL import Image

import treadle as td
from treadle._files import replacing
from treadle.render._files import PICTURE_SUFFIXES, output_path
from treadle.render._preview_camera import Camera, upright, view_of_box, view_through
from treadle.render._preview_gif import Film, Pixels
from treadle.render._preview_kernel import cast_rays
from treadle.render._preview_world import Stage
from treadle.render._renderer import Renderer
from treadle.render._scene import Doubles, Scene

_LONGEST_SIDE = 8192
# Rays a pixel: everywhere, then at the edges that those have found.
_STILL_SAMPLES, _FILM_SAMPLES = (2, 10), (1, 5)


class PreviewRenderer(Renderer):
    """Ray-casts on the current device: the last frame for a .png, or the whole run for a .gif.

    `size` is (width, height) in pixels. With no `camera`, the view holds all of a PNG's frame, or
    of the first frame of a GIF that shows anything. `scaling` enlarges the camera's surroundings
    too, so it changes nothing.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        up_axis: str = "Y",
        fps: float = 60,
        scaling: float = 1.0,
        *,
        size: Sequence[int] = (640, 480),
        camera: Camera | None = None,
    ) -> None:
        super().__init__(up_axis, fps, scaling)
        if not isinstance(camera, Camera | None):
            raise TypeError(f"camera must be a render.Camera or None, got {camera!r:.60}")
        self._path = output_path(path, PICTURE_SUFFIXES)
        self._size = _checked_size(size)
        self._camera = camera
        self._device = td.get_device()
        self._film = Film(self._size, self.fps) if self._path.suffix.lower() == ".gif" else None
        self._stage: Stage | None = None
        self._framed: tuple[Doubles, Doubles] | None = None

    def save(self) -> None:
        """Replaces the file. More frames may follow, and another `save`."""
        if self._time is None:
            self.begin_frame(0.0)
        self.end_frame()
        with replacing(self._path) as draft:
            if self._film is None:
                self._framed = None
                Image.fromarray(self._picture(*_STILL_SAMPLES)).save(draft)
            else:
                with draft.open("wb") as file:
                    self._film.write(file)

    def _write_frame(self, time: float, scene: Scene) -> None:
        if self._film is not None and self._film.wants(time):
            self._film.add(time, self._picture(*_FILM_SAMPLES))

    def _picture(self, samples: int, edge_samples: int) -> Pixels:
        turn = upright(np.array(self._ground_normal()))
        self._stage = stage = Stage(self._scene, turn, self._device, self._stage)
        if self._camera is not None:
            view = view_through(self._camera, turn, self._size)
        else:
            self._framed = self._framed or stage.bounds()
            lower, upper = self._framed or (-np.ones(3), np.ones(3))
            view = view_of_box(lower, upper, self._size)
        shape, picture = self._size[::-1], None
        for count in (samples, edge_samples):
            rough, picture = picture, td.empty(shape, td.vec3ub, self._device)
            inputs = [stage.world, view, count, rough, picture]
            td.launch(cast_rays, shape, inputs, device=self._device, record_tape=False)
        assert picture is not None
        return picture.numpy()


def _checked_size(size: Sequence[int]) -> tuple[int, int]:
    try:
        width, height = map(operator.index, size)
    except (TypeError, ValueError):
        raise TypeError(f"size must be two integers, (width, height); got {size!r:.60}") from None
    if not (1 <= width <= _LONGEST_SIDE and 1 <= height <= _LONGEST_SIDE):
        raise ValueError(f"size must be from 1 to {_LONGEST_SIDE} each way, got {(width, height)}")
    return width, height
