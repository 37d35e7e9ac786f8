"""Runs an operation over broadcast operands.

Whatever follows from their types, shapes and strides is worked out once, as a plan.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from treadle._arrays.dtypes import CODES, Dtype
from treadle._arrays.shapes import Axes
from treadle._device import device_at
from treadle._errors import InvalidError
from treadle.cuda import _templates
from treadle.cuda._errors import translated
from treadle.cuda._layouts import (
    broadcast_strides,
    merged_axes,
    order_of,
    span_of,
    strides_in_order,
)
from treadle.cuda._map_kernel import Input, map_kernel
from treadle.cuda._operations import Kind, Operation, arithmetic_type, c_type
from treadle.cuda._views import Views
from treadle.cuda.driver import Function, Stream

# As in _kernels/map_strided.cuh.
_MAX_AXES = 8
_MAX_OPERANDS = 4

_Array = TypeVar("_Array", bound=Views)


class Position:
    """An operand whose value is the index of the element. The output must be dense."""


class Table:
    """An operand that gives every element the address of one dense array."""

    def __init__(self, array: Views) -> None:
        self.array = array


class _Layout(NamedTuple):
    ordinal: int
    dtype: Dtype
    shape: Axes
    strides: Axes

    def span(self) -> tuple[int, int]:
        return span_of(self.shape, self.strides, self.dtype.itemsize)


class _Hazard(NamedTuple):
    """An input overlaps the output if its address, less the output's, is between the bounds."""

    operand: int
    above: int
    below: int
    is_same_walk: bool


class _Plan(NamedTuple):
    ordinal: int
    dtype: Dtype
    code: int
    shape: Axes
    is_column_major: bool
    conversions: list[tuple[int, Callable[[Any], object]]]
    hazards: list[_Hazard]
    kernel: Function | None  # None if there are no elements
    extent: int | bytes
    block: Axes
    grid: Axes


# The fields of an array's _Layout, in a plain tuple since that is quicker; or another's type.
_Key: TypeAlias = tuple[int, Dtype, Axes, Axes] | type


@translated
def apply(
    cls: type[_Array],
    operation: Operation,
    operands: Sequence[object],
    out: _Array | None = None,
    stream: Stream | None = None,
) -> _Array:
    """Writes the result to `out`, or to a new `cls`. Operands are arrays and scalars."""
    keys: list[Any] = [x._layout_key() if isinstance(x, Views) else type(x) for x in operands]
    plan = _plan(operation, None if out is None else out._layout_key(), *keys)
    arguments = list(operands)
    for index, convert in plan.conversions:
        arguments[index] = convert(arguments[index])
    if out is None:
        if plan.is_column_major:
            out = cls._new(plan.ordinal, plan.dtype, plan.shape, "F")
        else:
            out = cls._allocate(plan.ordinal, plan.code, plan.shape, False)
    elif out._read_only:
        raise InvalidError("the output is read-only")
    elif plan.hazards and (apart := _set_apart(operands, out, plan.hazards, stream)):
        return apply(cls, operation, apart, out, stream)
    if plan.kernel is not None:
        plan.kernel(out, plan.extent, *arguments, block=plan.block, grid=plan.grid, stream=stream)
    return out


def _set_apart(
    operands: Sequence[Any], out: Views, hazards: list[_Hazard], stream: Stream | None
) -> list[object] | None:
    """The operands with copies for those that writing `out` would spoil; None if none would be."""
    address = out._address()
    apart = None
    for index, above, below, is_same_walk in hazards:
        distance = operands[index]._address() - address
        if above < distance < below and not (distance == 0 and is_same_walk):
            apart = apart or list(operands)
            apart[index] = operands[index].copy(stream=stream)
    return apart


@functools.lru_cache(maxsize=4096)
def _plan(operation: Operation, out_key: _Key | None, *keys: _Key) -> _Plan:
    arrays = {k: _Layout(*key) for k, key in enumerate(keys) if isinstance(key, tuple)}
    given = _Layout(*out_key) if isinstance(out_key, tuple) else None
    ordinal = _common_device([*arrays.values(), *filter(None, [given])])
    *used, result = operation.resolve(*map(_kind, keys))
    out = given or _new_output(ordinal, result, list(arrays.values()))
    _check_output(operation, result, out)

    walks = [out.strides] + [(0,) * len(out.shape)] * (_MAX_OPERANDS - 1)
    hazards = []
    for k, array in arrays.items():
        walks[k + 1] = broadcast_strides(array.shape, array.strides, out.shape)
        (low, high), (out_low, out_high) = array.span(), out.span()
        is_same_walk = array.dtype.itemsize == out.dtype.itemsize and all(
            steps[0] == steps[k + 1] for _, steps in merged_axes(out.shape, walks)
        )
        hazards.append(_Hazard(k, out_low - high, out_high - low, is_same_walk))

    axes = merged_axes(out.shape, walks)
    sizes = {0: out.dtype.itemsize} | {k + 1: array.dtype.itemsize for k, array in arrays.items()}
    strided = len(axes) > 1 or any(steps[k] != sizes[k] for _, steps in axes for k in sizes)
    inputs = tuple(map(_input, keys, used))
    count = math.prod(out.shape)
    kernel, tile = (
        map_kernel(ordinal, operation.function, out.dtype, inputs, strided) if count else (None, 1)
    )
    return _Plan(
        ordinal,
        out.dtype,
        CODES[out.dtype],
        out.shape,
        order_of(out.shape, out.strides, out.dtype.itemsize) == "F",
        [(k, _conversion(x)) for k, x in enumerate(inputs) if x.role != "elements"],
        hazards,
        kernel,
        _strided_extent(count, axes) if strided else count,
        (_templates.threads_on(ordinal), 1, 1),
        (_templates.blocks_for(count, tile), 1),
    )


def _common_device(arrays: list[_Layout]) -> int:
    if not arrays:
        raise TypeError("at least one operand must be a GPUArray")
    for array in arrays:
        c_type(array.dtype)
        if array.ordinal != arrays[0].ordinal:
            first, other = device_at(arrays[0].ordinal), device_at(array.ordinal)
            raise InvalidError(f"the arrays must be on one device, got {first} and {other}")
    return arrays[0].ordinal


def _kind(key: _Key) -> Kind:
    if isinstance(key, tuple):
        return key[1]
    return np.dtype(key) if key is bool or issubclass(key, np.generic) else key


def _new_output(ordinal: int, dtype: Dtype, arrays: list[_Layout]) -> _Layout:
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    orders = {order_of(x.shape, x.strides, x.dtype.itemsize) for x in arrays if x.shape == shape}
    strides = strides_in_order(shape, dtype.itemsize, "F" if orders == {"F"} else "C")
    return _Layout(ordinal, dtype, shape, strides)


def _check_output(operation: Operation, result: Dtype, out: _Layout) -> None:
    if not np.can_cast(result, out.dtype, operation.casting):
        raise TypeError(f"a result of type {result} cannot be stored in an array of {out.dtype}")
    steps = zip(out.shape, out.strides, strict=True)
    if 0 not in out.shape and any(extent > 1 and stride == 0 for extent, stride in steps):
        raise InvalidError("the output repeats its elements along an axis (stride 0)")


def _input(key: _Key, used: Dtype) -> Input:
    if isinstance(key, tuple):
        return Input("elements", key[1], used)
    return Input(
        "table" if key is Table else "position" if key is Position else "constant", used, used
    )


def _conversion(operand: Input) -> Callable[[Any], object]:
    """What turns an operand other than an array into the kernel's argument."""
    if operand.role == "table":
        return lambda table: table.array
    if operand.role == "position":
        return lambda position: 0
    rounded, widened = operand.used.type, arithmetic_type(operand.used).type
    return rounded if rounded is widened else lambda value: widened(rounded(value))


def _strided_extent(count: int, axes: list[tuple[int, Axes]]) -> bytes:
    padded = axes + [(1, (0,) * _MAX_OPERANDS)] * (_MAX_AXES - len(axes))
    words = [count, len(axes), *(n for n, _ in padded), *(s for _, steps in padded for s in steps)]
    return np.array(words, np.int64).tobytes()
