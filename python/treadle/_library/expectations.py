"""Checks for debugging: they print what is wrong, and the kernel carries on."""

from typing import Any

from treadle._lang.function import builtin
from treadle._lang.intrinsics import print, printf
from treadle._library.annotations import Float, Numeric
from treadle._library.scalar import abs, min


@builtin
def _show(actual: Any, expected: Any) -> None:
    printf("    Expected: ")
    print(expected)
    printf("    Actual: ")
    print(actual)


@builtin
def expect_eq(a: Any, b: Any) -> None:
    """Prints both values unless they are equal."""
    if a != b:
        printf("Error, expect_eq() failed:\n")
        _show(a, b)


@builtin
def expect_neq(a: Any, b: Any) -> None:
    """Prints the value if the two are equal."""
    if a == b:
        printf("Error, expect_neq() failed:\n    Both: ")
        print(a)


@builtin
def expect_near(a: Numeric, b: Numeric, tolerance: Float = 1e-6) -> None:
    """Prints both values if any of their components differ by more than `tolerance`, or by NaN."""
    gap = abs(a - b)
    if a != b and min(gap, tolerance) != gap:
        printf("Error, expect_near() failed with tolerance %g:\n", tolerance)
        _show(a, b)
