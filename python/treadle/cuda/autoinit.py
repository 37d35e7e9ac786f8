"""Importing this chooses a device, by CUDA_DEVICE if that is set, and makes its context current."""

from treadle.cuda.tools import make_default_context

__all__ = ["context", "device"]

context = make_default_context()
"""The context that importing this module made current."""
device = context.get_device()
"""The device of that context."""
