"""Renderers, which turn drawing calls into a USD file or a picture."""

from treadle.render._usd import UsdRenderer

__all__ = ["UsdRenderer"]
