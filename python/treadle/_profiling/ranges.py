"""Named ranges, which a profile records and Nsight shows."""

import operator
from collections.abc import Iterator
from contextlib import _GeneratorContextManager, contextmanager

from treadle import _core

_OPAQUE = 0xFF000000
_RAPIDS = 0x7400FF  # the default colour of programs written for Warp


def profile_range(name: str, color: int | str | None = None) -> "_GeneratorContextManager[None]":
    """Names a `with` block, or each call of a decorated function, for `td.profile` and Nsight.

    Its time is the host's: it does not wait for a GPU.

    Args:
        name: Any text.
        color: For Nsight: 0xRRGGBB, or a CSS colour such as "green".
    """
    if not isinstance(name, str):
        raise TypeError(f"profile_range: name must be a str, got {type(name).__name__}")
    return named_range(name, True, argb_of(color))


@contextmanager
def named_range(name: str, uses_nvtx: bool, argb: int) -> Iterator[None]:
    text = name.replace("\0", "\\x00").encode(errors="backslashreplace")
    start = _core.range_begin(text, uses_nvtx, argb)
    try:
        yield
    finally:
        _core.range_end(text, uses_nvtx, start)


def argb_of(color: int | str | None) -> int:
    """0 leaves the choice to the tool."""
    if color is None:
        return 0
    if color == "rapids":
        return _OPAQUE | _RAPIDS
    if isinstance(color, str):
        from PIL import ImageColor

        return _OPAQUE | int.from_bytes(ImageColor.getrgb(color)[:3])
    if not 0 <= operator.index(color) <= 0xFFFFFFFF:
        raise ValueError(f"color must be from 0 to 0xFFFFFFFF, got {color}")
    return _OPAQUE | int(color)
