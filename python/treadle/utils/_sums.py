"""Sums, inner products and prefix sums.

Each thread adds a short run, and the results are added in the same way. The order depends only on
the count and the kind of device, so results repeat exactly.
"""

import math
from typing import Any

from treadle import array, copy, kernel, launch, tid, zeros
from treadle._arrays.shapes import Axes
from treadle._errors import InvalidError
from treadle._values import bool_
from treadle.utils._operands import (
    Row,
    Rows,
    flat_output,
    is_differentiated,
    leading,
    operands,
    scalars,
    temporary,
)

_CPU_RUN = 512
_GPU_RUN = 32


@kernel
def _add_runs(values: Rows, run: int, spacing: int, step: int, sums: Rows) -> None:
    row, part = tid()
    first = part * spacing
    total = sums.dtype(0)
    for k in range(min(run, (values.shape[1] - 1 - first) // step + 1)):
        total += values[row, first + k * step]
    sums[row, part] = total


@kernel
def _add_products(a: Rows, b: Rows, run: int, spacing: int, step: int, sums: Rows) -> None:
    row, part = tid()
    first = part * spacing
    total = sums.dtype(0)
    for k in range(min(run, (a.shape[1] - 1 - first) // step + 1)):
        total += a[row, first + k * step] * b[row, first + k * step]
    sums[row, part] = total


@kernel
def _scan_runs(values: Row, earlier: Row, run: int, inclusive: bool, sums: Row) -> None:
    part = tid()
    first = part * run
    total = earlier[part]
    for i in range(first, first + min(run, values.shape[0] - first)):
        before = total
        total += values[i]
        sums[i] = total if inclusive else before


def _run_on(a: array) -> int:
    return _CPU_RUN if a.device.is_cpu else _GPU_RUN


def _fold(factors: list[array], interleave: bool) -> array:
    """The sums of runs in each row. A GPU reads fastest when its threads' runs interleave."""
    (rows, count), run = factors[0].shape, _run_on(factors[0])
    parts = -(-count // run)
    sums = temporary((rows, parts), *factors)
    layout = (run, 1, parts) if interleave else (run, run, 1)
    adder = _add_runs if len(factors) == 1 else _add_products
    launch(adder, sums.shape, [*factors, *layout], [sums], device=sums.device)
    return sums


def _require_numbers(function: str, first: array, *others: array) -> None:
    if first._form.is_struct or first._element is None or scalars(first).dtype is bool_:
        raise TypeError(f"{function}: {first._form.name} cannot be added")
    for other in others:
        if (other.dtype, other.shape) != (first.dtype, first.shape):
            raise InvalidError(f"{function}: the arrays must match, got {first!r} and {other!r}")


def _as_rows(function: str, a: array, count: int | None, axis: int | None) -> tuple[array, Axes]:
    """A row for each sum, and the shape of the sums."""
    shape: Axes
    if axis is None:
        rows, shape = a.contiguous().reshape((1, a.size)), (1,)
    elif -a.ndim <= axis < a.ndim:
        axis %= a.ndim
        others = [k for k in range(a.ndim) if k != axis]
        shape = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        rows = a.transpose((*others, axis)).contiguous().reshape((math.prod(shape), a.shape[axis]))
    else:
        raise InvalidError(f"{function}: shape {a.shape} has no axis {axis}")
    return rows if count is None else rows[:, : leading(function, count, rows.shape[1])], shape


def _total(function: str, factors: list[array], shape: Axes, out: object, axis: int | None) -> Any:
    first = factors[0]
    is_for_host = out is None and axis is None
    if is_for_host and is_differentiated(*factors):
        raise RuntimeError(f"{function}: a number on the host has no gradient; pass out= on a tape")
    result = temporary(shape, *factors) if out is None else operands(function, first, out)[1]
    if (result.dtype, result.shape) != (first.dtype, shape):
        raise InvalidError(
            f"{function}: out must be {first._form.name} of shape {shape}, got {result!r}"
        )
    if first.size == 0:
        result.zero_()
    else:
        sums = _fold(factors, first.device.is_cuda)
        while sums.shape[1] > 1:
            sums = _fold([sums], first.device.is_cuda)
        copy(result, sums.reshape(shape))
    return result.numpy()[0] if is_for_host else result


def array_sum(
    values: object, out: object = None, value_count: int | None = None, axis: int | None = None
) -> Any:
    """The sum of the elements, or of the first `value_count`.

    With neither `out` nor `axis`, it waits and gives a NumPy value. Otherwise it gives `out` or a
    new array, of shape (1,), or with `axis`, of the shape of `values` with 1 on that axis.
    """
    (source,) = operands("array_sum", values)
    _require_numbers("array_sum", source)
    rows, shape = _as_rows("array_sum", source, value_count, axis)
    return _total("array_sum", [rows], shape, out, axis)


def array_inner(
    a: object, b: object, out: object = None, count: int | None = None, axis: int | None = None
) -> Any:
    """The sum of the products of matching components, which is a scalar. See `array_sum`."""
    sources = operands("array_inner", a, b)
    _require_numbers("array_inner", *sources)
    factors = []
    for source in sources:
        rows, shape = _as_rows("array_inner", source, count, axis)
        numbers = scalars(rows)
        factors.append(numbers.reshape((len(rows), math.prod(numbers.shape[1:]))))
    return _total("array_inner", factors, shape, out, axis)


def _scan(values: array, sums: array, inclusive: bool) -> None:
    run = _run_on(values)
    if len(values) <= run:
        earlier = zeros(1, values.dtype, values.device)
    else:
        totals = _fold([values.reshape((1, -1))], interleave=False).flatten()
        earlier = temporary(totals.shape, totals)
        _scan(totals, earlier, inclusive=False)
    launch(_scan_runs, len(earlier), [values, earlier, run, inclusive], [sums], device=sums.device)


def array_scan(in_array: object, out_array: object, inclusive: bool = True) -> None:
    """Makes element `i` of `out_array` the sum of `in_array` up to `i`, in row-major order.

    The sum leaves out element `i` itself unless `inclusive`. The two may be the same array.
    """
    source, out = operands("array_scan", in_array, out_array)
    _require_numbers("array_scan", source, out)
    with flat_output(out) as sums:
        _scan(source.contiguous().flatten(), sums, bool(inclusive))
