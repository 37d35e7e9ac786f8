"""Runs the photo chain with an installed Treadle, which has only its own dependencies beside it."""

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


assert Path(td.__file__).is_relative_to(sys.prefix), td.__file__
halves = np.full((720, 720, 3), 50, np.uint8)
halves[:, 360:] = 200
result = td.fuse(photo_chain)(halves).numpy()
np.testing.assert_array_equal(result, photo_chain(halves).numpy())
assert result.shape == (200, 200, 3)
assert (result[:, :70] == 50).all()
assert (result[:, 130:] == 200).all()
print(f"Treadle {td.__version__} ran the photo chain from {Path(td.__file__).parent}")
