"""Programs whose gradients are easy to get wrong. x is 2, 3, 4, and there is one thread."""

import pytest

import treadle as td

Floats = td.array[float]


@td.kernel
def product(x: Floats, n: int, t: Floats, y: Floats):
    p = 1.0
    for i in range(n):
        p *= x[i]
    y[0] = p


@td.kernel
def squared_sum(x: Floats, n: int, t: Floats, y: Floats):
    s = 0.0
    for i in range(n):
        s += x[i]
    y[0] = s * s


@td.kernel
def while_loop(x: Floats, n: int, t: Floats, y: Floats):
    s = 0.0
    i = 0
    while i < n:
        s += x[i] * x[i]
        i += 1
    y[0] = s


@td.kernel
def broken_loop(x: Floats, n: int, t: Floats, y: Floats):
    s = 0.0
    for i in range(3):
        if x[i] > 2.5:
            break
        s += x[i]
    y[0] = s


@td.func
def first_large_square(x: Floats, n: int):
    for i in range(n):
        if x[i] > 2.5:
            return x[i] * x[i]
    return 0.0


@td.kernel
def early_return(x: Floats, n: int, t: Floats, y: Floats):
    y[0] = first_large_square(x, n)


@td.kernel
def multiplied_in_place(x: Floats, n: int, t: Floats, y: Floats):
    y[0] = x[0]
    y[0] *= x[1]


@td.kernel
def overwritten_element(x: Floats, n: int, t: Floats, y: Floats):
    t[0] = x[0]
    a = t[0] * t[0]
    t[0] = x[1]
    y[0] = a + t[0]


@td.kernel
def overwritten_component(x: Floats, n: int, t: Floats, y: Floats):
    v = td.vec2(x[0], x[1])
    a = td.dot(v, v)
    v[0] = x[2]
    y[0] = a + v[0]


@td.kernel
def untaken_branch(x: Floats, n: int, t: Floats, y: Floats):
    y[0] = td.where(x[0] > 5.0, td.sqrt(x[0] - 5.0), x[0])


@td.kernel
def square(x: Floats, y: Floats):
    y[0] = x[0] * x[0]


CASES = {
    "product": (product, [12, 8, 6]),
    "squared_sum": (squared_sum, [18, 18, 18]),
    "while_loop": (while_loop, [4, 6, 8]),
    "broken_loop": (broken_loop, [1, 0, 0]),
    "early_return": (early_return, [0, 6, 0]),
    "multiplied_in_place": (multiplied_in_place, [3, 2, 0]),
    "overwritten_element": (overwritten_element, [4, 1, 0]),
    "overwritten_component": (overwritten_component, [4, 6, 1]),
    "untaken_branch": (untaken_branch, [1, 0, 0]),
}


@pytest.fixture
def arrays(device):
    with td.ScopedDevice(device):
        yield [td.array(data, float, requires_grad=True) for data in ([2, 3, 4], [0], [0])]


@pytest.mark.parametrize("name", CASES)
def test_gradient(arrays, name):
    x, t, y = arrays
    kernel, expected = CASES[name]
    with td.Tape() as tape:
        td.launch(kernel, 1, [x, 3, t, y])
    tape.backward(y)
    assert x.grad.list() == expected


def test_input_filled_on_the_tape(arrays):
    x, _, y = arrays
    with td.Tape() as tape:
        td.launch(square, 1, [x, y])
        x.fill_(10)
    tape.backward(y)
    assert x.grad.list() == [4, 0, 0]


def test_chain_through_an_array_without_a_gradient(arrays):
    x, t, y = arrays
    t.requires_grad = False
    with td.Tape() as tape:
        td.launch(square, 1, [x, t])
        td.launch(square, 1, [t, y])
    with pytest.warns(RuntimeWarning, match="argument 'y' of square, and read as argument 'x'"):
        tape.backward(y)
    assert x.grad.list() == [0, 0, 0]


def test_chain_cut_within_one_launch(arrays):
    x, t, y = arrays
    t.requires_grad = False
    with td.Tape() as tape:
        td.launch(overwritten_element, 1, [x, 3, t, y])
    with pytest.warns(RuntimeWarning, match="argument 't' of overwritten_element"):
        tape.backward(y)
