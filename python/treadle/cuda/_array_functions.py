"""The functions of gpuarray that compute: reductions, choices and logic."""

import numpy as np
from numpy.typing import DTypeLike

from treadle._arrays.dtypes import Dtype
from treadle._arrays.shapes import ShapeLike
from treadle.cuda._gpuarray import Allocator, GPUArray, as_gpuarray, placed
from treadle.cuda._map import Table, apply
from treadle.cuda._operations import (
    LOGICAL_AND,
    LOGICAL_NOT,
    LOGICAL_OR,
    WHERE,
    Operation,
    like_ufunc,
    with_types,
)
from treadle.cuda._operators import as_operand
from treadle.cuda._reduce import reduce
from treadle.cuda.driver import Stream

Operand = GPUArray | complex | np.generic


def evaluate(
    operation: Operation,
    values: tuple[object, ...],
    out: GPUArray | None = None,
    stream: Stream | None = None,
) -> GPUArray:
    """Applies an operation to a caller's arguments."""
    operands = [as_operand(GPUArray, value) for value in values]
    for value, operand in zip(values, operands, strict=True):
        if operand is NotImplemented:
            raise TypeError(f"a GPUArray or a number is needed, got {type(value).__name__}")
    return apply(GPUArray, operation, operands, None if out is None else as_gpuarray(out), stream)


def _fold(
    function: str,
    arrays: list[GPUArray],
    dtype: Dtype,
    stream: Stream | None,
    allocator: Allocator | None,
) -> GPUArray:
    result = reduce(function, arrays, dtype, stream)
    return placed(
        result if result.dtype == dtype else result.astype(dtype, stream), allocator, stream
    )


def sum(
    a: GPUArray,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """The sum, as an array with no axes. By default integers are summed in 64 bits."""
    a = as_gpuarray(a)
    if dtype is None:
        dtype = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(a.dtype.kind, a.dtype)
    return _fold("add", [a], np.dtype(dtype), stream, allocator)


def dot(
    a: GPUArray,
    b: GPUArray,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """The sum of the products of two arrays' elements, taken in row-major order."""
    a, b = as_gpuarray(a), as_gpuarray(b)
    if a.size != b.size:
        raise ValueError(f"dot: the arrays must have one size, got shapes {a.shape} and {b.shape}")
    element = np.promote_types(a.dtype, b.dtype) if dtype is None else np.dtype(dtype)
    return _fold("add", [a, b], element, stream, allocator)


def min(a: GPUArray, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
    """The least element, or NaN if there is one, as an array with no axes."""
    return _extreme("minimum", as_gpuarray(a), stream, allocator)


def max(a: GPUArray, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
    """The greatest element, or NaN if there is one, as an array with no axes."""
    return _extreme("maximum", as_gpuarray(a), stream, allocator)


def _extreme(
    function: str, a: GPUArray, stream: Stream | None, allocator: Allocator | None
) -> GPUArray:
    if a.size == 0:
        raise ValueError(f"an empty array has no {function}")
    return _fold(function, [a], a.dtype, stream, allocator)


def minimum(
    a: Operand, b: Operand, out: GPUArray | None = None, stream: Stream | None = None
) -> GPUArray:
    """The lesser of each pair, or NaN if either is."""
    return evaluate(like_ufunc(np.minimum), (a, b), out, stream)


def maximum(
    a: Operand, b: Operand, out: GPUArray | None = None, stream: Stream | None = None
) -> GPUArray:
    """The greater of each pair, or NaN if either is."""
    return evaluate(like_ufunc(np.maximum), (a, b), out, stream)


def where(
    criterion: Operand,
    then_: Operand,
    else_: Operand,
    out: GPUArray | None = None,
    stream: Stream | None = None,
) -> GPUArray:
    """`then_` where `criterion` is not zero, and `else_` elsewhere."""
    return evaluate(WHERE, (criterion, then_, else_), out, stream)


def if_positive(
    criterion: GPUArray,
    then_: Operand,
    else_: Operand,
    out: GPUArray | None = None,
    stream: Stream | None = None,
) -> GPUArray:
    """`then_` where `criterion` is above zero, and `else_` elsewhere."""
    is_positive = evaluate(like_ufunc(np.greater), (criterion, False), stream=stream)
    return where(is_positive, then_, else_, out, stream)


def logical_and(
    x1: Operand, x2: Operand, out: GPUArray | None = None, stream: Stream | None = None
) -> GPUArray:
    """Whether neither of each pair is zero."""
    return evaluate(LOGICAL_AND, (x1, x2), out, stream)


def logical_or(
    x1: Operand, x2: Operand, out: GPUArray | None = None, stream: Stream | None = None
) -> GPUArray:
    """Whether either of each pair is not zero."""
    return evaluate(LOGICAL_OR, (x1, x2), out, stream)


def logical_not(x: GPUArray, out: GPUArray | None = None, stream: Stream | None = None) -> GPUArray:
    """Whether each element is zero."""
    return evaluate(LOGICAL_NOT, (x,), out, stream)


def take(
    a: GPUArray, indices: GPUArray, out: GPUArray | None = None, stream: Stream | None = None
) -> GPUArray:
    """The elements at row-major positions. It waits for `indices`, to check their range."""
    a, indices = as_gpuarray(a), as_gpuarray(indices)
    if indices.dtype.kind not in "iu":
        raise TypeError(f"take: indices must be integers, got {indices.dtype}")
    for index in (int(min(indices, stream)), int(max(indices, stream))) if indices.size else ():
        if not -a.size <= index < a.size:
            raise IndexError(f"take: index {index} is outside an array of size {a.size}")
    # A given output could be any part of `a`.
    values = a if a._is_dense() and out is None else a._copy_in("C", stream)
    operation = with_types("take", a.dtype, np.dtype(np.int64), np.dtype(np.int64), a.dtype)
    return apply(GPUArray, operation, (Table(values), a.size, indices), out, stream)


def reshape(a: GPUArray, *shape: ShapeLike, order: str = "C") -> GPUArray:
    """The same as `a.reshape`."""
    return as_gpuarray(a).reshape(*shape, order=order)


def transpose(a: GPUArray, axes: ShapeLike | None = None) -> GPUArray:
    """The same as `a.transpose`."""
    return as_gpuarray(a).transpose(axes)
