"""Runs `_kernels/reduce.cu`, for ReductionKernel and for the reductions of GPUArray."""

import functools
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from treadle._arrays.dtypes import CODES, Dtype
from treadle.cuda import _templates
from treadle.cuda._operations import arithmetic_type, c_type, header_files
from treadle.cuda._views import Views
from treadle.cuda.driver import Stream

_Array = TypeVar("_Array", bound=Views)

_BYTES = CODES[np.uint8]
_SERIAL_SPAN = 1 << 15
_SERIAL_LANES = 32
_GPU_LANES = 8
_GPU_BLOCKS = 2048


class Reducer:
    """The two kernels of one reduction, on one device."""

    def __init__(
        self,
        ordinal: int,
        name: str,
        value_type: str,
        pieces: Mapping[str, str],
        size_name: str = "n",
        options: Sequence[str] | None = (),
    ) -> None:
        self._threads = _templates.threads_on(ordinal)
        lanes = _SERIAL_LANES if self._threads == 1 else _GPU_LANES
        macros = {"VALUE": value_type, "SIZE": size_name, "LANES": lanes}
        module = _templates.build(ordinal, name, ["reduce.cu"], macros, pieces, options)
        self._start, self._finish = module.get_function(name), module.get_function("td_finish")

    def run(
        self, arguments: Sequence[object], count: int, out: Views, stream: Stream | None
    ) -> None:
        """Folds `count` values into the one element of `out`."""
        span = _SERIAL_SPAN
        if self._threads > 1:
            step = self._threads * _GPU_LANES
            span = step * max(2, _templates.blocks_for(count, step * _GPU_BLOCKS))
        block, blocks = (self._threads, 1, 1), _templates.blocks_for(count, span)
        if blocks <= 1:
            self._start(*arguments, out, count, span, block=block, stream=stream)
            return
        partials = Views._allocate(out._ordinal, _BYTES, (blocks * out.itemsize,), False)
        self._start(*arguments, partials, count, span, block=block, grid=(blocks, 1), stream=stream)
        self._finish(partials, out, blocks, block=block, stream=stream)


def _neutral(function: str, dtype: Dtype) -> str:
    if function == "add":
        return "0"
    is_lowest = function == "maximum"
    if dtype.kind == "b":
        return str(int(not is_lowest))
    if dtype.kind in "iu":
        limit = np.iinfo(dtype).min if is_lowest else np.iinfo(dtype).max
        return f"{limit % 2**64}ULL"
    infinity = "-" * is_lowest + "__uint_as_float(0x7f800000)"
    return f"{infinity}, {infinity}" if dtype.kind == "c" else infinity


@functools.cache
def _reducer(ordinal: int, function: str, value: Dtype, stored: tuple[Dtype, ...]) -> Reducer:
    terms = [f"td::convert<td_value>(((const {c_type(t)} *)x{k})[i])" for k, t in enumerate(stored)]
    pieces = {
        "preamble": _templates.headers(*header_files(value, *stored)),
        "arguments": ", ".join(f"const void *x{k}" for k in range(len(stored))),
        "neutral": f"td_value({_neutral(function, value)})",
        "reduce_expr": f"td::{function}(a, b)",
        "map_expr": terms[0] if len(terms) == 1 else f"td::multiply({', '.join(terms)})",
    }
    return Reducer(ordinal, _templates.kernel_name(function, "reduction"), c_type(value), pieces)


def reduce(function: str, arrays: Sequence[_Array], dtype: Dtype, stream: Stream | None) -> _Array:
    """Folds one array, or the products of two, with "add", "minimum" or "maximum".

    The result has no axes. Its type is `dtype`, except that float16 gives float32.
    """
    first, value = arrays[0], arithmetic_type(dtype)
    reducer = _reducer(first._ordinal, function, value, tuple([x.dtype for x in arrays]))
    if len(arrays) > 1 or first._order() is None:
        arrays = [x if x._is_dense() else x._copy_in("C", stream) for x in arrays]
    out = first._new(first._ordinal, value, ())
    reducer.run(arrays, first.size, out, stream)
    return out
