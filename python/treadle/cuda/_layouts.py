"""Arithmetic on shapes and byte strides, for broadcasting and for either memory order."""

from collections.abc import Sequence

from treadle._arrays.shapes import Axes, dense_strides, is_dense, select
from treadle.cuda._memory import Order


def strides_in_order(shape: Axes, itemsize: int, order: str) -> Axes:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', got {order!r}")
    step = 1 if order == "C" else -1
    return dense_strides(shape[::step], itemsize)[::step]


def order_of(shape: Axes, strides: Axes, itemsize: int) -> Order | None:
    """The order in which the elements are dense, preferring "C"; or None."""
    if is_dense(shape, strides, itemsize):
        return "C"
    return "F" if is_dense(shape[::-1], strides[::-1], itemsize) else None


def span_of(shape: Axes, strides: Axes, itemsize: int) -> tuple[int, int]:
    """Where the bytes of the elements begin and end, relative to the first element."""
    if 0 in shape:
        return 0, 0
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(min(reach, 0) for reach in reaches), sum(max(r, 0) for r in reaches) + itemsize


def broadcast_strides(shape: Axes, strides: Axes, target: Axes) -> Axes:
    """The strides that repeat an array to the shape `target`."""
    added = len(target) - len(shape)
    if added < 0 or any(n not in (1, m) for n, m in zip(shape, target[added:], strict=True)):
        raise ValueError(f"an array of shape {shape} cannot be broadcast to shape {target}")
    return (0,) * added + tuple(0 if n == 1 else s for n, s in zip(shape, strides, strict=True))


def merged_axes(shape: Axes, strides: Sequence[Axes]) -> list[tuple[int, Axes]]:
    """The fewest axes that walk several arrays together: each one's extent and strides.

    They are sorted by the strides of the first array, the smallest first.
    """
    axes = [(n, tuple(each[axis] for each in strides)) for axis, n in enumerate(shape) if n != 1]
    merged: list[tuple[int, Axes]] = []
    for extent, steps in sorted(axes, key=lambda axis: abs(axis[1][0])):
        if merged and steps == tuple(merged[-1][0] * step for step in merged[-1][1]):
            merged[-1] = (merged[-1][0] * extent, merged[-1][1])
        else:
            merged.append((extent, steps))
    return merged


def select_with_new_axes(shape: Axes, strides: Axes, key: object) -> tuple[Axes, Axes, int]:
    """The shape, strides and offset that an index picks out. None in it adds an axis."""
    keys = key if isinstance(key, tuple) else (key,)
    unnamed = max(0, len(shape) - sum(entry is not None and entry is not ... for entry in keys))
    axis = 0
    for entry in keys:
        if entry is None:
            shape = (*shape[:axis], 1, *shape[axis:])
            strides = (*strides[:axis], 0, *strides[axis:])
        axis += unnamed if entry is ... else 1
    return select(shape, strides, tuple(slice(None) if e is None else e for e in keys))[:3]
