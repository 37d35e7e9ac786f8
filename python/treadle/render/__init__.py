"""Renderers, which turn drawing calls into a USD file or a picture."""

__all__: list[str] = []
