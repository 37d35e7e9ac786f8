"""The precision of the floating-point types."""

from typing import Any

from treadle._lang.function import builtin
from treadle._values import float16, float32


@builtin
def epsilon(dtype: Any) -> Any:
    """The distance from 1 to the next number of a floating-point type."""
    if dtype == float16:
        return dtype(2.0**-10)
    if dtype == float32:
        return dtype(2.0**-23)
    return dtype(2.0**-52)
