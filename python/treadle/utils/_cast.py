"""Conversion between dtypes."""

import math

from treadle import kernel, launch, tid
from treadle._errors import InvalidError
from treadle.utils._operands import Row, flat_output, leading, operands, scalars


@kernel
def _cast(source: Row, target: Row) -> None:
    i = tid()
    target[i] = target.dtype(source[i])


def array_cast(in_array: object, out_array: object, count: int | None = None) -> None:
    """Converts scalars in row-major order, as calling the dtype does in a kernel.

    The arrays hold equally many scalars, unless `count` limits the cast to that many elements of
    `in_array`.
    """
    source, out = operands("array_cast", in_array, out_array)
    if any(a._form.is_struct or a._element is None for a in (source, out)):
        raise TypeError(f"array_cast: {source._form.name} cannot become {out._form.name}")
    needed = leading("array_cast", count, source.size) * math.prod(source._form.shape)
    room = scalars(out).size
    if needed > room or (count is None and needed < room):
        raise InvalidError(f"array_cast: in_array gives {needed} scalars, but out_array has {room}")
    numbers = scalars(source).contiguous().flatten()
    with flat_output(scalars(out)) as target:
        launch(_cast, needed, [numbers], [target], device=out.device)
