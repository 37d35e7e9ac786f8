"""Element-wise operations: a function in `_kernels`, and the types in which it works."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from treadle._arrays.dtypes import Dtype
from treadle.cuda.tools import dtype_to_ctype

# Python's int, float and complex stand for numbers that take the type of the other operand.
Kind: TypeAlias = Dtype | type

BOOL = np.dtype(np.bool_)


@dataclass(frozen=True, eq=False)
class Operation:
    """`resolve` takes the operands' kinds, and gives their working types and then the result's."""

    function: str
    resolve: Callable[..., tuple[Dtype, ...]]
    casting: Literal["same_kind", "unsafe"] = "same_kind"


def c_type(dtype: Dtype) -> str:
    if dtype.kind not in "biufc":
        raise TypeError(f"arithmetic needs an array of NumPy's numbers, got dtype {dtype}")
    return "td::float16" if dtype == np.float16 else dtype_to_ctype(dtype)


def arithmetic_type(dtype: Dtype) -> Dtype:
    return np.dtype(np.float32) if dtype == np.float16 else dtype


def header_files(*dtypes: Dtype) -> list[str]:
    """Complex numbers lengthen a build, so they are left out where they can be."""
    return ["complex.cuh"] * any(dtype.kind == "c" for dtype in dtypes) + ["functions.cuh"]


@functools.cache
def like_ufunc(ufunc: np.ufunc, function: str | None = None) -> Operation:
    """An operation with the type rules of a ufunc, and by default its name."""
    return Operation(function or ufunc.__name__, lambda *kinds: _loop_of(ufunc, kinds))


def _loop_of(ufunc: np.ufunc, kinds: tuple[Kind, ...]) -> tuple[Dtype, ...]:
    return ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout))[: ufunc.nin + 1]


@functools.cache
def with_types(function: str, *dtypes: Dtype) -> Operation:
    """An operation that converts its operands to the given types. The last is the result's."""
    return Operation(function, lambda *kinds: dtypes)


COPY = Operation("positive", lambda kind: (np.dtype(kind),) * 2, "unsafe")
WHERE = Operation("where", lambda _, a, b: (BOOL, *_loop_of(np.maximum, (a, b))))
LOGICAL_AND = with_types("bitwise_and", BOOL, BOOL, BOOL)
LOGICAL_OR = with_types("bitwise_or", BOOL, BOOL, BOOL)
LOGICAL_NOT = with_types("invert", BOOL, BOOL)
