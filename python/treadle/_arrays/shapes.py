"""Arithmetic on shapes and byte strides."""

import operator
from collections.abc import Iterable
from typing import SupportsIndex, TypeAlias

Axes: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


def as_axes(values: ShapeLike) -> Axes:
    return tuple(map(operator.index, values if isinstance(values, Iterable) else [values]))


def dense_strides(shape: Axes, itemsize: int) -> Axes:
    strides = [itemsize] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def is_dense(shape: Axes, strides: Axes, itemsize: int) -> bool:
    steps = zip(shape, strides, dense_strides(shape, itemsize), strict=True)
    return 0 in shape or all(extent == 1 or stride == dense for extent, stride, dense in steps)


def select(shape: Axes, strides: Axes, key: object) -> tuple[Axes, Axes, int, list[int]]:
    """The shape, strides and offset that an index picks out, and the axes that remain."""
    keys = list(key) if isinstance(key, tuple) else [key]
    place = next((i for i, entry in enumerate(keys) if entry is ...), len(keys))
    del keys[place : place + 1]
    if len(keys) > len(shape):
        raise IndexError(f"{len(keys)} indices are too many for shape {shape}")
    keys[place:place] = [slice(None)] * (len(shape) - len(keys))

    new_shape, new_strides, offset, kept = [], [], 0, []
    for axis, (entry, extent, stride) in enumerate(zip(keys, shape, strides, strict=True)):
        if isinstance(entry, slice):
            picked = range(extent)[entry]
            new_shape.append(len(picked))
            new_strides.append(stride * picked.step if len(picked) > 1 else stride)
            offset += picked.start * stride
            kept.append(axis)
        elif isinstance(entry, SupportsIndex) and not isinstance(entry, bool):
            index = operator.index(entry)
            if not -extent <= index < extent:
                raise IndexError(f"index {index} is outside axis {axis} of shape {shape}")
            offset += index % extent * stride
        else:
            raise TypeError(f"an index is made of integers, slices and one '...', got {entry!r}")
    return tuple(new_shape), tuple(new_strides), offset, kept
