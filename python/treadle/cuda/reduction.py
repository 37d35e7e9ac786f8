"""ReductionKernel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from treadle.cuda import _templates
from treadle.cuda._gpuarray import Allocator, GPUArray, as_gpuarray, placed
from treadle.cuda._parameters import Parameters
from treadle.cuda._reduce import Reducer
from treadle.cuda.driver import Stream
from treadle.cuda.tools import dtype_to_ctype

__all__ = ["ReductionKernel"]


class ReductionKernel:
    """A kernel that combines a value for each index `i` of its first array, whose size is `n`.

    It compiles at its first call. On one device, equal arguments give equal bits.

    Args:
        dtype_out: The type of the values and of the result.
        neutral: A C expression for the value that changes nothing, such as "0".
        reduce_expr: Combines `a` and `b`, in any order and grouping, such as "a + b".
        map_expr: The value for `i`. By default, "in[i]".
        arguments: A C parameter list. By default, a pointer called `in` to `dtype_out`.
        name: A C identifier, for messages and profilers.
        keep: Accepted and not used.
        options: Flags for the compiler, as for SourceModule.
        preamble: Code for file scope.
    """

    def __init__(
        self,
        dtype_out: DTypeLike,
        neutral: str,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self._dtype_out = np.dtype(dtype_out)
        self._value_type = dtype_to_ctype(self._dtype_out)
        arguments = arguments or f"const {self._value_type} *in"
        self._name = _templates.kernel_name(name, "reduction")
        self._parameters = Parameters(name, arguments)
        self._options = options
        self._pieces = {
            "arguments": arguments,
            "neutral": str(neutral),
            "reduce_expr": reduce_expr,
            "map_expr": map_expr or "in[i]",
            "preamble": preamble,
        }
        self._reducers: dict[int, Reducer] = {}

    def __call__(
        self,
        *args: object,
        stream: Stream | None = None,
        out: GPUArray | None = None,
        allocator: Allocator | None = None,
    ) -> GPUArray:
        """The result, in the one element of `out` or in a new array with no axes."""
        arguments, first = self._parameters.bind(args)
        ordinal = first._ordinal
        if ordinal not in self._reducers:
            size_name = self._parameters.size_name
            self._reducers[ordinal] = Reducer(
                ordinal, self._name, self._value_type, self._pieces, size_name, self._options
            )
        result = GPUArray._new(ordinal, self._dtype_out, ()) if out is None else as_gpuarray(out)
        if result.dtype != self._dtype_out or result.size != 1:
            raise ValueError(
                f"out must be one {self._dtype_out}, got {result.dtype} of shape {result.shape}"
            )
        self._reducers[ordinal].run(arguments, first.size, result, stream)
        return placed(result, allocator, stream) if out is None else result
