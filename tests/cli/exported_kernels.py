"""The kernels that test_export.py exports, and also launches from Python."""

import treadle as td


@td.kernel
def arithmetic(
    a: float,
    turn: td.quat,
    m: td.mat22,
    x: td.array[td.vec3],
    half: td.array[td.float16],
    out: td.array2d[float],
):
    i = td.tid()
    p = td.quat_rotate(turn, x[i])
    out[i, 0] = a * x[i][0] + x[i][1]
    out[i, 1] = td.exp(p[0]) * td.sin(p[1]) + td.atan2(p[2], a)
    out[i, 2] = td.length(m @ td.vec2(p[0], p[1]))
    out[i, 3] = float(half[i] * half[i])


td.set_module_options({"fuse_fp": False}, module="exported_without_fusing")


@td.kernel(module="exported_without_fusing")
def unfused(x: td.array[float], y: td.array[float]):
    i = td.tid()
    y[i] = x[i] * x[i] - y[i]


@td.kernel
def reread(floats: td.array[float], bits: td.array[int], out: td.array[int]):
    i = td.tid()
    bits[i] = 7
    floats[i] = 1.0
    out[i] = bits[i]


@td.kernel
def histogram(values: td.array3d[td.uint8], counts: td.array[float]):
    i, j, _unused = td.tid()
    for k in range(values.shape[2]):
        td.atomic_add(counts, int(values[i, j, k]), 1.0)


@td.kernel
def größe(
    double: td.int64,
    new: bool,
    stream: td.uint16,
    errno: td.float16,
    温度: td.array[td.int64],
):
    if new:
        温度[td.tid()] = double + td.int64(stream) + td.int64(errno)  # */ "??/ \ %s


@td.kernel
def greet():
    td.printf('"%d" ??/ é\n', td.tid())
