"""Short pieces of work with random shapes and known answers, for the soak and the tests of threads.

Each makes and drops its own objects, and gives the number of Treadle calls that it made.
"""

import contextlib
import functools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import treadle as td
from treadle import cv
from treadle.cuda.compiler import SourceModule

from . import kernels


class Inputs:
    """Arrays on the current device that are only read, so that any threads may share them."""

    def __init__(self, side: int) -> None:
        rng = np.random.default_rng(0)
        self.side = side
        self.pixels = rng.integers(0, 256, (side, side, 3), np.uint8)
        self.numbers = rng.random(side * side, np.float32)
        self.image = td.array(self.pixels)
        self.values = td.array(self.numbers)
        self.backwards = td.array(np.arange(side * side, dtype=np.int32)[::-1].copy())
        self.points = td.array(rng.uniform(-1, 1, (side * 3, 3)), dtype=td.vec3)
        self.counting = td.array(np.arange(side * 3, dtype=np.int32))


class Round:
    """One thread's source of shapes. Reading a result waits for it, so checks can be turned off."""

    def __init__(self, inputs: Inputs, seed: int) -> None:
        self.inputs = inputs
        self.checks = True
        self._random = random.Random(seed)

    def extent(self) -> int:
        return self._random.randint(2, self.inputs.side)

    def expect(self, result: Any, answer: Callable[[], Any]) -> None:
        if self.checks:
            np.testing.assert_allclose(result.numpy(), answer(), rtol=1e-5)


def operators(r: Round) -> int:
    height, width = r.extent(), r.extent()
    image, pixels = r.inputs.image[:height, :width], r.inputs.pixels[:height, :width]
    r.expect(cv.flip(image, 1), lambda: pixels[:, ::-1])
    r.expect(cv.map(kernels.halve, image), lambda: pixels // 2)
    small = cv.resize(image, size=(r.extent(), r.extent()))
    cv.gaussian(small, 3, 1.0)
    cv.median_blur(small, 3)
    cv.resize([image, small], size=(r.extent(), r.extent()))
    return 6


@td.fuse
def _chain(image: Any, width: int, height: int) -> Any:
    crop = cv.customcrop(image, (0, 0, width, height))
    return cv.convertto(cv.flip(cv.cvtcolor(crop, cv.ColorConversion.BGR2RGB), 0), np.float32, 2.0)


def fusion(r: Round) -> int:
    height, width = r.extent(), r.extent()
    result = _chain(r.inputs.image, width, height)
    r.expect(result, lambda: r.inputs.pixels[:height, :width][::-1, :, ::-1] * 2.0)
    return 4


def _gather(r: Round, scale: float, out: td.array) -> None:
    td.launch(kernels.gather, len(out), [r.inputs.values, r.inputs.backwards, scale, out])


def launches(r: Round) -> int:
    count = r.extent() * r.extent()
    with td.ScopedStream(td.Stream()):
        out = td.empty(count, dtype=float)
        _gather(r, 3.0, out)
    r.expect(td.clone(out), lambda: 3 * r.inputs.numbers[::-1][:count])
    return 4


@functools.cache
def _reverse() -> Any:
    return SourceModule(kernels.REVERSE).get_function("reverse")


def cuda_c(r: Round) -> int:
    blocks = r.extent() // 8 + 1
    out = td.empty(blocks * 64, dtype=float)
    _reverse()(r.inputs.values, out, block=(64, 1, 1), grid=(blocks, 1))
    r.expect(out, lambda: r.inputs.numbers[: len(out)].reshape(-1, 64)[:, ::-1].ravel())
    return 2


def tapes(r: Round) -> int:
    shape = (r.extent(), r.extent())
    image = td.full(shape, 0.5, dtype=float, requires_grad=True)
    loss = td.zeros(1, dtype=float, requires_grad=True)
    with td.Tape() as tape:
        flipped = cv.flip(image, 0)
        td.launch(kernels.energy, shape, [flipped, 2, loss])
    tape.backward(loss)
    r.expect(image.grad, lambda: np.full(shape, 4 * 0.5**3))
    return 5


def graphs(r: Round) -> int:
    count, width = r.extent() * r.extent(), r.extent()
    with td.ScopedCapture() as capture:
        out = td.zeros(count, dtype=float)
        _gather(r, 2.0, out)
        flipped = cv.flip(r.inputs.image[:, :width], 0)
    for _ in range(2):
        td.capture_launch(capture.graph)
    r.expect(out, lambda: 2 * r.inputs.numbers[::-1][:count])
    r.expect(flipped, lambda: r.inputs.pixels[::-1, :width])
    return 5


def geometry(r: Round) -> int:
    faces = r.extent()
    points = r.inputs.points[: faces * 3]
    mesh = td.Mesh(points, r.inputs.counting[: faces * 3])
    mesh.refit()
    bvh = td.Bvh(points, points)
    grid = td.HashGrid(4, 4, 4)
    grid.build(points, 2.0)
    counts = td.zeros(3, dtype=int)
    td.launch(kernels.count_near, 1, [mesh.id, bvh.id, grid.id, 1.5, counts])
    r.expect(counts, lambda: [faces, faces * 3, faces * 3])
    return 7


@contextlib.contextmanager
def _failing(kind: type[Exception]) -> Iterator[None]:
    with contextlib.suppress(kind):
        yield
        raise AssertionError(f"no {kind.__name__} was raised")


def refusals(r: Round) -> int:
    image, side = r.inputs.image[: r.extent()], r.inputs.side
    with _failing(ValueError):
        cv.gaussian(image, 2 * r.extent(), 1.0)
    with _failing(ValueError):
        _chain(image, side + r.extent(), 1)
    with _failing(ValueError), td.ScopedCapture():
        cv.flip(image, 0).numpy()
    with _failing(ValueError), td.Tape():
        td.launch(kernels.gather, r.extent(), [image, image, 1.0, image])
    with _failing(MemoryError):
        td.empty((1 << 46, r.extent()), dtype=float)
    return 6


def faults(r: Round) -> int:
    """A GPU reports a fault to whichever thread waits next, so there this is for one thread."""
    out = td.empty(r.extent(), dtype=float)
    with _failing(IndexError):
        td.launch(kernels.gather, len(out), [out, r.inputs.backwards, 1.0, out])
        td.synchronize_device()
    return 2


def profiles(r: Round) -> int:
    """One thread at a time may run this. It records the others too."""
    with td.profile() as profile, td.profile_range(f"range {r.extent()}"):
        calls = fusion(r) + launches(r)
    assert profile.events
    return calls


Workload = Callable[[Round], int]
WORKLOADS: dict[str, Workload] = {
    each.__name__: each
    for each in (
        operators, fusion, launches, cuda_c, tapes, graphs, geometry, refusals, faults, profiles
    )
}  # fmt: skip
