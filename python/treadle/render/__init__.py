"""Renderers, which turn drawing calls into a USD file or a picture."""

from treadle.render._preview import PreviewRenderer
from treadle.render._preview_camera import Camera
from treadle.render._usd import UsdRenderer

__all__ = ["Camera", "PreviewRenderer", "UsdRenderer"]
