"""Runs the photo chain and a gradient with an installed Treadle and only its own dependencies."""

import importlib.metadata
import sys
from pathlib import Path

import numpy as np

import treadle as td
import treadle.cv as cv


def photo_chain(photo: np.ndarray) -> cv.Tensor:
    resized = cv.resize(photo, size=(244, 244), interp=cv.Interp.CUBIC)
    cropped = cv.center_crop(resized, (200, 200))
    blurred = cv.gaussian(cropped, (9, 9), (0.5, 0.5), cv.Border.REFLECT)
    return cv.bilateral_filter(blurred, 40, 20, 20, cv.Border.REFLECT)


@td.kernel
def square(x: td.array[float], loss: td.array[float]):
    loss[0] += x[td.tid()] ** 2.0


assert Path(td.__file__).is_relative_to(sys.prefix), td.__file__
for file in importlib.metadata.files("treadle"):
    assert file.parts[0].startswith("treadle") or file.name == "treadle", f"the wheel has {file}"
sources = Path(__file__).parents[1] / "python/treadle"
for file in [sources / "py.typed", *sources.rglob("*.pyi")]:
    assert (Path(td.__file__).parent / file.relative_to(sources)).exists(), f"{file} is left out"
halves = np.full((720, 720, 3), 50, np.uint8)
halves[:, 360:] = 200
result = td.fuse(photo_chain)(halves).numpy()
np.testing.assert_array_equal(result, photo_chain(halves).numpy())
assert result.shape == (200, 200, 3)
assert (result[:, :70] == 50).all()
assert (result[:, 130:] == 200).all()

x = td.array([2.0, 3.0], dtype=float, requires_grad=True)
loss = td.zeros(1, requires_grad=True)
with td.Tape() as tape:
    td.launch(square, 2, [x, loss])
tape.backward(loss)
assert x.grad.list() == [4, 6]
print(f"Treadle {td.__version__} ran from {Path(td.__file__).parent}")
