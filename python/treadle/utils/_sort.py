"""A stable sort, by merging sorted runs of doubling width."""

from typing import Any

from treadle import copy, func, kernel, launch, tid
from treadle._errors import InvalidError
from treadle._values import Scalar, matches
from treadle.utils._operands import Row, leading, operands, temporary

# How many results a thread merges. As powers of two, they never straddle two pairs of runs.
_CPU_SHARE = 4096
_GPU_SHARE = 8
_MOST_KEYS = 1 << 30


@func
def _precedes(a: Any, b: Any) -> Any:
    """NaN comes last."""
    return a < b or (b != b and a == a)


@kernel
def _merge(keys: Row, values: Row, width: int, share: int, new_keys: Row, new_values: Row) -> None:
    first = tid() * share
    start = first - first // width % 2 * width - first % width
    middle = min(start + width, keys.shape[0])
    end = min(middle + width, keys.shape[0])
    # Finds where the left run stands once the results before `first` are out.
    left = max(start, first - (end - middle))
    limit = min(first, middle)
    while left < limit:
        probe = left + (limit - left) // 2
        if _precedes(keys[middle + (first - probe) - 1], keys[probe]):
            limit = probe
        else:
            left = probe + 1
    right = middle + (first - left)
    for i in range(first, min(first + share, end)):
        is_smaller = _precedes(keys[min(right, end - 1)], keys[min(left, middle - 1)])
        from_right = int(left == middle) | (int(right < end) & int(is_smaller))
        taken = left + from_right * (right - left)
        new_keys[i] = keys[taken]
        new_values[i] = values[taken]
        left += 1 - from_right
        right += from_right


def radix_sort_pairs(keys: object, values: object, count: int) -> None:
    """Sorts the first `count` keys in place, in rising order, and moves `values` with them.

    Equal keys keep their order, and NaN comes last. The rest of each array is left as it is.
    """
    pair = operands("radix_sort_pairs", keys, values)
    if not matches(Scalar, pair[0]._element):
        raise TypeError(f"radix_sort_pairs: keys must be real numbers, got {pair[0]._form.name}")
    if any(a.ndim != 1 for a in pair):
        shapes = " and ".join(str(a.shape) for a in pair)
        raise InvalidError(f"radix_sort_pairs: keys and values need one axis, got {shapes}")
    count = leading("radix_sort_pairs", count, min(*map(len, pair), _MOST_KEYS))
    device = pair[0].device
    given = current = [a[:count] for a in pair]
    spare = [temporary(a.shape, a) for a in given]
    width = 1
    while width < count:
        share = min(2 * width, _CPU_SHARE if device.is_cpu else _GPU_SHARE)
        launch(_merge, -(-count // share), [*current, width, share], spare, device=device)
        current, spare, width = spare, current, 2 * width
    if current is not given:
        for target, source in zip(given, current, strict=True):
            copy(target, source)
