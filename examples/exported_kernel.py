"""The kernels of exported_kernel.c and exported_kernel.cc. Their build runs:

treadle export exported_kernel.py:saxpy exported_kernel.py:move_points -o kernels
"""

import treadle as td


@td.kernel
def saxpy(a: float, x: td.array[float], y: td.array[float]) -> None:
    i = td.tid()
    y[i] = a * x[i] + y[i]


@td.kernel
def move_points(turn: td.mat33, shift: td.vec3, points: td.array[td.vec3]) -> None:
    i = td.tid()
    points[i] = turn @ points[i] + shift
