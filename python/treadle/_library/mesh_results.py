"""The numbers that a native search of a mesh has found, with derivatives."""

from typing import Annotated, Any

from treadle._lang.definition import Definition
from treadle._lang.function import REFERENCE, builtin
from treadle._lang.intrinsics import adjoint, native
from treadle._library.hash_grids import Indices
from treadle._values import float32
from treadle._values.named import vec3

NumberOut = Annotated[Any, float32, REFERENCE]
PointOut = Annotated[Any, vec3, REFERENCE]


@builtin
def found_number(memory: Indices, index: int) -> Any:
    return native("geometry/search.cuh", "tdk_found", float32, memory, index)


@builtin
def found_vector(memory: Indices, first: int) -> Any:
    return vec3(
        found_number(memory, first),
        found_number(memory, first + 1),
        found_number(memory, first + 2),
    )


@builtin
def varying_as(found: Any, formula: Any) -> Any:
    """`found`, with the derivative of a formula for it. The search's own number is the more
    careful, and a forward pass drops the formula's arithmetic."""
    return found


def _pass_to_formula(found: Any, formula: Any, result: Any) -> None:
    adjoint[formula] += result


varying_as._defined[0].grad = Definition(_pass_to_formula)


@builtin
def quotient(a: float, b: float) -> Any:
    """Zero, and with no derivative, where a degenerate triangle leaves nothing to divide by."""
    return a / b if b != 0.0 else 0.0
