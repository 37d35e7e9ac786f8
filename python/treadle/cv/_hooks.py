"""What the operators' C code needs to know about the package's classes."""

import enum
from typing import Any

import numpy as np

from treadle import _core
from treadle._arrays.adopt import is_foreign_array
from treadle._arrays.dtypes import CODES
from treadle._errors import InvalidError
from treadle.cv._batches import ImageBatchVarShape
from treadle.cv._formats import Format
from treadle.cv._gradients import gradient_of, with_gradient
from treadle.cv._tensor import Tensor
from treadle.cv._types import RectI


def _to_list(value: Any) -> object:
    """A parameter that is not made of Python numbers, as one that is."""
    if isinstance(value, RectI):
        return value.x, value.y, value.width, value.height
    if isinstance(value, range):
        return list(value)
    if not isinstance(value, np.ndarray | np.generic):
        if not is_foreign_array(value):
            raise TypeError(f"takes numbers, got {value!r}")
        value = Tensor._over(value).numpy()
    if value.dtype.kind not in "biuf":
        raise TypeError(f"takes real numbers, got an array of {value.dtype}")
    return (value.astype(float) if value.dtype.kind == "f" else value).tolist()


def _format_channels(format: object, dtype: str) -> int:
    """The channels of the format that is asked for a result of that dtype."""
    if not isinstance(format, Format):
        raise TypeError(f"takes a Format, got {format!r}")
    if format is not Format.NONE and format._dtype != dtype:
        raise InvalidError(f"must hold {dtype}, as src does, got {format}")
    return format.channels


_core.set_hook("format_channels", _format_channels)
_core.set_hook("Enum", enum.Enum)
_core.set_hook("Tensor", Tensor)
_core.set_hook("dtype_codes", CODES)
_core.set_hook("gradient_of", gradient_of)
_core.set_hook("with_gradient", with_gradient)
_core.set_hook("to_list", _to_list)
_core.set_hook("wrap_ragged", ImageBatchVarShape._from_result)
