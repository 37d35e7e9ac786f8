"""What Treadle 0.1 exported as sample.inc, in format 1. Never export it again."""

import treadle as td


@td.kernel
def gather(
    scale: td.float64,
    shift: td.vec2,
    divisor: td.int8,
    table: td.array[td.vec2],
    index: td.array2d[int],
    out: td.array2d[td.vec2],
    total: td.array[int],
):
    i, j = td.tid()
    out[i, j] = table[index[i, j]] * float(scale) + shift
    td.atomic_add(total, 0, 12 // int(divisor))
