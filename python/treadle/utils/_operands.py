"""Checks and temporary arrays that the utilities share."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from treadle import _core
from treadle._arrays.array import array
from treadle._arrays.creation import copy
from treadle._arrays.shapes import Axes
from treadle._errors import InvalidError
from treadle._values import ArrayType

Row = Annotated[Any, ArrayType(Any, 1)]
Rows = Annotated[Any, ArrayType(Any, 2)]


def operands(function: str, *sources: object) -> list[array]:
    """The arrays of any library, which must be on one device."""
    arrays = [array._over(source) for source in sources]
    for other in arrays[1:]:
        if other._ordinal != arrays[0]._ordinal:
            raise InvalidError(f"{function}: arrays are on {arrays[0].device} and {other.device}")
    return arrays


def leading(function: str, count: int | None, available: int) -> int:
    if count is not None and not 0 <= count <= available:
        raise InvalidError(f"{function}: the count must be from 0 to {available}, got {count}")
    return available if count is None else count


def scalars(a: array) -> array:
    """A view whose last axes are the components of the elements."""
    return a.view(a.dtype._scalar_) if a._form.shape else a


def is_differentiated(*sources: array) -> bool:
    return _core.Tape._current() is not None and any(source.requires_grad for source in sources)


def temporary(shape: Axes, *sources: array) -> array:
    """An array for values computed from `sources`, with the dtype and device of the first."""
    result = array._new(sources[0]._ordinal, sources[0]._form, shape)
    result.requires_grad = is_differentiated(*sources)
    return result


@contextlib.contextmanager
def flat_output(out: array) -> Iterator[array]:
    """A dense array with one axis, whose contents `out` has after the block."""
    dense = out.contiguous()
    yield dense.flatten()
    if dense is not out:
        copy(out, dense)
