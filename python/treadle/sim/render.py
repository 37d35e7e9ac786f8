"""Renderers that draw a model's states."""

from typing import Any as _Any

from treadle.render._usd import UsdRenderer as _UsdRenderer
from treadle.sim import _drawing
from treadle.sim._model import Model as _Model

__all__ = ["SimRenderer"]


class SimRenderer(_drawing.ModelDrawing, _UsdRenderer):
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
        _UsdRenderer.__init__(self, path, _drawing.up_axis_of(model, up_axis), fps, scaling)
        self._attach(model)
