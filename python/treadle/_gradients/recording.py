"""What arrays tell this thread's tape."""

from __future__ import annotations

import threading
import warnings
from typing import TYPE_CHECKING

from treadle import _core
from treadle._arrays.dtypes import DTYPES
from treadle._arrays.elements import Element, float_blocks

if TYPE_CHECKING:
    from treadle._arrays.array import array


def _block_of(whole: array | None, block: Element, offset: int) -> _core.Array | None:
    """The floats at `offset` in each element."""
    if whole is None or not whole._form.is_struct:
        return whole
    scalar_size = DTYPES[block.code].itemsize
    shape = (*whole.shape, block.size // scalar_size)
    return whole._view(block.code, shape, (*whole.strides, scalar_size), offset)


def _record_write(tape: _core.Tape, dest: array, src: array | None, is_leaf: bool = False) -> None:
    dest_grad = None if is_leaf else dest._grad
    src_grad = None if src is None else src._grad
    for each in (dest, src):
        if each is not None and each._grad is not None:
            tape._note(each)
    for block, offset in float_blocks(dest._form):
        grads = _block_of(dest_grad, block, offset), _block_of(src_grad, block, offset)
        tape._add_write(dest, grads[0], src, grads[1])


def record_copy(dest: array, src: array, is_new: bool = False) -> None:
    """Follows a copy between arrays of one shape and element.

    A new array of constants is an input like any other, and so keeps its gradient.
    """
    if (tape := _core.Tape._current()) is not None:
        _record_write(tape, dest, src, is_leaf=is_new and src._grad is None)


def record_fill(dest: array) -> None:
    if (tape := _core.Tape._current()) is not None:
        _record_write(tape, dest, None)


def record_conversion(src: array, element: Element) -> None:
    if _core.Tape._current() is not None and src._grad is not None and any(float_blocks(element)):
        warnings.warn(
            f"the gradient is cut: a tape does not record the conversion of {src!r} to "
            f"{element.name}; convert it in a kernel",
            RuntimeWarning,
            stacklevel=5,
        )


class _ImplicitGradients(threading.local):
    """Inside a `with` block on it, each array of floats that this thread makes has a gradient."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1


implicit_gradients = _ImplicitGradients()
