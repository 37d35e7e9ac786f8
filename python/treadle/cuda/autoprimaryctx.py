"""The same as `autoinit`, since Treadle always uses the primary context."""

from treadle.cuda.autoinit import context, device

__all__ = ["context", "device"]
