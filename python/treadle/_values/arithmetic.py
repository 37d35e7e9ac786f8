"""C's division on Python's numbers."""

import math
from typing import Any


def divide(a: Any, b: Any) -> Any:
    """Integers round toward zero. A float over zero is an infinity or NaN."""
    if isinstance(a, int) and isinstance(b, int):
        return a // b if (a < 0) == (b < 0) else -(-a // b)
    return a / b if b else a * math.copysign(math.inf, b)


def floor_divide(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return a // b
    quotient = divide(a, b)
    return float(math.floor(quotient)) if math.isfinite(quotient) else quotient


def remainder(a: Any, b: Any) -> Any:
    """Has the dividend's sign."""
    if isinstance(a, int) and isinstance(b, int):
        return a - divide(a, b) * b
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)
