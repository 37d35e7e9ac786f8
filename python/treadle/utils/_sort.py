"""A stable sort, in passes that move the pairs between two sets of arrays.

The CPU sorts by one byte of the keys at a time. That needs 256 counters a thread, so a GPU instead
merges sorted runs of doubling width.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from treadle import array, copy, func, kernel, launch, tid, zeros
from treadle._errors import InvalidError
from treadle._values import Scalar, matches, uint8, vector_type
from treadle.utils._operands import Row, Rows, leading, operands, temporary
from treadle.utils._sums import array_scan

_Pass = Callable[[list[array], list[array]], None]

# How many keys a thread moves. A power of two never straddles two pairs of merged runs.
_BYTE_SHARE = 1 << 15
_MERGE_SHARE = 8
_FEW_KEYS = 256  # which the CPU merges too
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


def _merge_pass(width: int, old: list[array], new: list[array]) -> None:
    share = min(2 * width, _MERGE_SHARE)
    launch(_merge, -(-len(old[0]) // share), [*old, width, share], new, device=old[0].device)


@func
def _digit(key: Any, byte: Any, sign_bit: int, flip: int) -> int:
    """Orders as `_precedes` does. A negative float grows as its bits fall, so they are flipped."""
    if key != key:
        return 255
    return (int(byte) ^ flip) & ~sign_bit if key < type(key)(0) else int(byte) | sign_bit


@kernel
def _count(keys: Row, key_bytes: Row, sign_bit: int, flip: int, share: int, counts: Rows) -> None:
    part = tid()
    for i in range(part * share, min((part + 1) * share, keys.shape[0])):
        digit = _digit(keys[i], key_bytes[i], sign_bit, flip)
        counts[part, digit] = counts[part, digit] + 1


@kernel
def _distribute(
    keys: Row,
    key_bytes: Row,
    sign_bit: int,
    flip: int,
    share: int,
    places: Rows,
    values: Row,
    new_keys: Row,
    new_values: Row,
) -> None:
    part = tid()
    for i in range(part * share, min((part + 1) * share, keys.shape[0])):
        digit = _digit(keys[i], key_bytes[i], sign_bit, flip)
        place = places[part, digit]
        places[part, digit] = place + 1
        new_keys[place] = keys[i]
        new_values[place] = values[i]


def _byte_pass(position: int, old: list[array], new: list[array]) -> None:
    keys, values = old
    size, kind = keys.dtype.itemsize, keys.dtype.kind
    key_bytes = keys.view(vector_type(size, uint8)).view(uint8)[:, position]
    sign_bit = 128 if position == size - 1 and kind != "u" else 0
    places = zeros((-(-len(keys) // _BYTE_SHARE), 256), int, keys.device)
    shared = [keys, key_bytes, sign_bit, 255 if kind == "f" else 0, _BYTE_SHARE, places]
    launch(_count, len(places), shared, device=keys.device)
    array_scan(places.transpose(), places.transpose(), inclusive=False)
    launch(_distribute, len(places), [*shared, values], new, device=keys.device)


def _passes(keys: array) -> list[_Pass]:
    if keys.device.is_cpu and len(keys) > _FEW_KEYS:
        return [partial(_byte_pass, position) for position in range(keys.dtype.itemsize)]
    return [partial(_merge_pass, 1 << level) for level in range((len(keys) - 1).bit_length())]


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
    given = current = [a[:count] for a in pair]
    spare = [temporary(a.shape, a) for a in given]
    for move in _passes(given[0]):
        move(current, spare)
        current, spare = spare, current
    if current is not given:
        for target, source in zip(given, current, strict=True):
            copy(target, source)
