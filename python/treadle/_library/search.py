"""Searching a sorted array."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Scalar, ScalarArray


@builtin
def lower_bound(arr: ScalarArray, value: Scalar) -> Any:
    """The index of the first element of a sorted array that is not below `value`; of the last
    element, if all are below it."""
    return lower_bound(arr, 0, arr.shape[0], value)


@lower_bound.overload
def _(arr: ScalarArray, arr_begin: int, arr_end: int, value: Scalar) -> Any:
    """The same, among the elements from `arr_begin` up to but not including `arr_end`."""
    low, high = arr_begin, arr_end - 1
    while low < high:
        middle = low + ((high - low) >> 1)
        if arr[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
