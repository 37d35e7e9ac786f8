"""The few kernels that the tests of the tape share, so that each is compiled once."""

import numpy as np

import treadle as td

X = np.array([2.0, 3.0, 4.0])


def leaf():
    return td.array(X, float, requires_grad=True)


def result(count=3):
    return td.zeros(count, requires_grad=True)


@td.kernel
def sine(x: td.array[float], y: td.array[float]):
    i = td.tid()
    y[i] = td.sin(x[i])


@td.kernel
def multiply(a: td.array[float], b: td.array[float], c: td.array[float]):
    i = td.tid()
    c[i] = a[i] * b[i]


@td.kernel
def total(x: td.array[float], loss: td.array[float]):
    loss[0] += x[td.tid()]
