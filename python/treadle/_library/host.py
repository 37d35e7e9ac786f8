"""How the primitives are computed in ordinary Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treadle._values import Composite, is_literal, type_name, type_of


def by_component(operation: Callable[..., Any], *operands: Any) -> Any:
    """Applies an operation on Python's numbers to scalars, or to each component of composites."""
    types = {type_of(x) for x in operands if not is_literal(x)}
    if not types:
        has_float = any(isinstance(x, float) for x in operands)
        return operation(*(map(float, operands) if has_float else operands))
    composites = [x for x in operands if isinstance(x, Composite)]
    scalar = composites[0].dtype if composites else next(iter(types))
    has_stray_float = scalar.kind != "f" and any(isinstance(x, float) for x in operands)
    if len(types - {scalar}) > bool(composites) or has_stray_float:
        names = " and ".join(type_name(type_of(x)) for x in operands)
        raise TypeError(f"the operands must have one type, got {names}")
    if not composites:
        return scalar(operation(*map(scalar._convert_, operands)))
    size = composites[0]._data.size
    columns = [
        x._numbers() if isinstance(x, Composite) else [scalar._convert_(x)] * size for x in operands
    ]
    return composites[0]._of(map(operation, *columns))


def in_floats(function: Callable[..., Any], *operands: Any) -> Any:
    """As by_component, for a NumPy function: outside its domain it gives NaN, as C does."""
    with np.errstate(all="ignore"):
        return by_component(lambda *x: float(function(*map(float, x))), *operands)
