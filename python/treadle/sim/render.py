"""Renderers that draw a model's states."""

import os as _os
from collections.abc import Sequence as _Sequence
from typing import Any as _Any

from treadle import render as _render
from treadle.sim import _drawing
from treadle.sim._model import Model as _Model

__all__ = ["SimPreviewRenderer", "SimRenderer"]


class SimRenderer(_drawing.ModelDrawing, _render.UsdRenderer):
    """A `UsdRenderer` with `render(state)`. Each body is a prim, with its shapes under it.

    Args:
        model: What to draw. A drawing call's `parent_body` may name one of its bodies.
        path: A USD file, or a `Usd.Stage`.
        scaling: A factor on the whole scene.
        fps: Time codes a second.
        up_axis: "X", "Y" or "Z"; by default, the nearest to the model's `up_vector`.
    """

    def __init__(
        self,
        model: _Model,
        path: _Any,
        scaling: float = 1.0,
        fps: float = 60,
        up_axis: str | None = None,
    ) -> None:
        super().__init__(path, _drawing.up_axis_of(model, up_axis), fps, scaling)
        self._attach(model)


class SimPreviewRenderer(_drawing.ModelDrawing, _render.PreviewRenderer):
    """A `PreviewRenderer` with `render(state)`: what `SimRenderer` draws, as a PNG or a GIF."""

    def __init__(
        self,
        model: _Model,
        path: str | _os.PathLike[str],
        scaling: float = 1.0,
        fps: float = 60,
        up_axis: str | None = None,
        *,
        size: _Sequence[int] = (640, 480),
        camera: _render.Camera | None = None,
    ) -> None:
        up_axis = _drawing.up_axis_of(model, up_axis)
        super().__init__(path, up_axis, fps, scaling, size=size, camera=camera)
        self._attach(model)
