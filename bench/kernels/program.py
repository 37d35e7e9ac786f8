"""The kernels and their answers. One text serves both libraries: BENCH_LIBRARY picks which."""
# mypy: allow-untyped-decorators

import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

wp: Any = importlib.import_module(os.environ.get("BENCH_LIBRARY", "treadle"))

SIDE = 2048
FACTOR = 0.5


@wp.kernel
def saxpy(x: wp.array[float], y: wp.array[float], a: float) -> None:
    i = wp.tid()
    y[i] = a * x[i] + y[i]


@wp.kernel
def polynomial(x: wp.array[float], y: wp.array[float], a: float) -> None:
    i = wp.tid()
    value = x[i]
    total = float(1.0)  # noqa: UP018 (Warp's way to declare a variable)
    for _step in range(16):
        total = total * value + a
    y[i] = total


@wp.kernel
def stencil_if(x: wp.array2d[float], y: wp.array2d[float], a: float) -> None:
    i, j = wp.tid()
    if i > 0 and i < x.shape[0] - 1 and j > 0 and j < x.shape[1] - 1:
        y[i, j] = a * (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1] - 4.0 * x[i, j])


@wp.kernel
def stencil_clamped(x: wp.array2d[float], y: wp.array2d[float], a: float) -> None:
    i, j = wp.tid()
    up = wp.max(i - 1, 0)
    down = wp.min(i + 1, x.shape[0] - 1)
    left = wp.max(j - 1, 0)
    right = wp.min(j + 1, x.shape[1] - 1)
    y[i, j] = a * (x[up, j] + x[down, j] + x[i, left] + x[i, right] - 4.0 * x[i, j])


@wp.kernel
def shift(x: wp.array[float], y: wp.array[float], a: float) -> None:
    i = wp.tid()
    y[i] = x[i] + a * wp.sin(x[i])


def laplacian(x: np.ndarray) -> Any:
    wide = np.pad(x, 1, "edge")
    return FACTOR * (wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:] - 4 * x)


class Loop(NamedTuple):
    kernel: Any
    shape: tuple[int, ...]
    answer: Callable[[np.ndarray], np.ndarray]  # y after one launch, if it held ones

    def arrays(self) -> tuple[Any, Any]:
        x = np.random.default_rng(0).uniform(-1, 1, self.shape).astype(np.float32)
        return wp.array(x, dtype=float), wp.ones(self.shape, dtype=float)

    def launch(self, x: Any, y: Any) -> None:
        wp.launch(self.kernel, self.shape, [x, y, FACTOR])

    def checked(self, launch: Callable[[Any, Any], None]) -> Callable[[], None]:
        """`launch` on new arrays, once it has given the right answer."""
        x, y = self.arrays()
        launch(x, y)
        wanted = self.answer(x.numpy().astype(np.float64))
        np.testing.assert_allclose(y.numpy(), wanted, rtol=1e-5, atol=1e-6)
        return lambda: launch(x, y)


LOOPS = {
    "saxpy": Loop(saxpy, (SIDE * SIDE,), lambda x: FACTOR * x + 1),
    "polynomial": Loop(polynomial, (SIDE * SIDE,), lambda x: np.polyval([1] + [FACTOR] * 16, x)),
    "stencil, if": Loop(
        stencil_if, (SIDE, SIDE), lambda x: np.pad(laplacian(x)[1:-1, 1:-1], 1, constant_values=1)
    ),
    "stencil, clamped": Loop(stencil_clamped, (SIDE, SIDE), laplacian),
}
TINY = LOOPS["saxpy"]._replace(shape=(32,))


def tiny_launch() -> Callable[[], object]:
    TINY.checked(TINY.launch)
    x, y = TINY.arrays()
    return lambda: wp.launch(saxpy, 32, [x, y, 0.5])


def backward_pass(launches: int) -> Callable[[], object]:
    """The pass over a chain of tiny launches, once it has given the right gradient."""
    start = np.linspace(-1, 1, 4)
    states = [wp.array(start, dtype=float, requires_grad=True) for _ in range(launches + 1)]
    value, slope = start, np.ones(4)
    with wp.Tape() as tape:
        for step in range(launches):
            wp.launch(shift, 4, [states[step], states[step + 1], 0.01])
            value, slope = value + 0.01 * np.sin(value), slope * (1 + 0.01 * np.cos(value))
    seeds = {states[-1]: wp.ones(4, dtype=float)}
    tape.backward(grads=seeds)
    np.testing.assert_allclose(states[0].grad.numpy(), slope, rtol=1e-4)
    return lambda: tape.backward(grads=seeds)
