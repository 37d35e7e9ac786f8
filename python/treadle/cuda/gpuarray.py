"""GPUArray, and the functions that make, combine and reduce it. See docs/gpuarray.md."""

from typing import TYPE_CHECKING

from treadle.cuda import _vec as vec
from treadle.cuda._array_functions import (
    dot,
    if_positive,
    logical_and,
    logical_not,
    logical_or,
    max,
    maximum,
    min,
    minimum,
    reshape,
    sum,
    take,
    transpose,
    where,
)
from treadle.cuda._creation import (
    arange,
    concatenate,
    empty,
    empty_like,
    ones,
    ones_like,
    stack,
    zeros,
    zeros_like,
)
from treadle.cuda._errors import missing_attribute
from treadle.cuda._gpuarray import GPUArray, to_gpu, to_gpu_async

__all__ = [
    "GPUArray", "arange", "concatenate", "dot", "empty", "empty_like", "if_positive",
    "logical_and", "logical_not", "logical_or", "max", "maximum", "min", "minimum", "ones",
    "ones_like", "reshape", "stack", "sum", "take", "to_gpu", "to_gpu_async", "transpose", "vec",
    "where", "zeros", "zeros_like",
]  # fmt: skip


_LEFT_OUT = {"subset_.*|multi_(take|put).*": "use take"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name, _LEFT_OUT)
