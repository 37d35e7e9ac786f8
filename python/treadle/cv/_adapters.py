"""The few operators whose Python form takes or returns more than their C function."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treadle import _core
from treadle.cv._batches import TensorBatch
from treadle.cv._tensor import Tensor
from treadle.cv._two_planes import joined

Function = Callable[..., Any]


class Letterboxed(NamedTuple):
    """A box's corner in `images` is `(corner - offset) / scale` in its source.

    `scale` and `offset` hold an (x, y) for each image: their shape is (N, 2), or (2,) for one.
    """

    images: Tensor
    scale: NDArray[np.float64]
    offset: NDArray[np.float64]


def _with_placements(letterbox: Function) -> Function:
    def call(src: Any, *args: Any, **kwargs: Any) -> Letterboxed:
        images = letterbox(src, *args, **kwargs)
        numbers, is_batch = _core.letterbox_placements(src, images)
        rows = np.frombuffer(numbers).reshape((-1, 4) if is_batch else 4)
        return Letterboxed(images, rows[..., :2], rows[..., 2:])

    return call


def _single_images(src: Any) -> Any:
    """A list that holds batches, as one of their images."""
    if not isinstance(src, list | tuple | TensorBatch):
        return src
    images: list[Any] = []
    for member in src:
        if len(getattr(member, "shape", ())) == 4:
            images.extend(member[i] for i in range(member.shape[0]))
        else:
            images.append(member)
    # Empty batches have a shape to keep.
    members: list[Any] = [*src]
    return images or next(iter(members), images)


def _stacking_batches(stack: Function) -> Function:
    return lambda src, **kwargs: stack(_single_images(src), **kwargs)


def _stacking_batches_into(stack_into: Function) -> Function:
    return lambda dst, src, **kwargs: stack_into(dst, _single_images(src), **kwargs)


def _joining_planes(convert: Function) -> Function:
    return lambda src, code, *args, **kwargs: convert(joined(src, code), code, *args, **kwargs)


def _joining_planes_into(convert_into: Function) -> Function:
    def call(dst: Any, src: Any, code: Any, *args: Any, **kwargs: Any) -> Any:
        return convert_into(dst, joined(src, code), code, *args, **kwargs)

    return call


_ADAPTERS = {
    "advcvtcolor": _joining_planes,
    "advcvtcolor_into": _joining_planes_into,
    "cvtcolor": _joining_planes,
    "cvtcolor_into": _joining_planes_into,
    "letterbox": _with_placements,
    "stack": _stacking_batches,
    "stack_into": _stacking_batches_into,
}


def adapted(function: Function) -> Function:
    """The public form of a function that was made from a C table."""
    adapter = _ADAPTERS.get(function.__name__)
    return functools.wraps(function)(adapter(function)) if adapter else function
