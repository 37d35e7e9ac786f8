"""Reading an image between its pixels, in kernels."""

from typing import Annotated, Any

from treadle._lang.function import builtin, typed_builtin
from treadle._library import clamp, floor, where
from treadle._library.annotations import Float, Scalar, Vector
from treadle._values import ArrayType, vector_type
from treadle.cv._enums import Border

Picture = Annotated[Any, ArrayType(Any, 2)]

# A coordinate further out than this is taken as this, so that it fits an int32.
_FARTHEST = 2.0**30


@builtin
def _in_floats(pixel: Scalar, model: Float) -> Any:
    return type(model)(pixel)


@_in_floats.overload
def _(pixel: Vector, model: Float) -> Any:
    return vector_type(len(pixel), type(model))(pixel)


@builtin
def _inside(index: int, size: int, border: int) -> Any:
    """The index of the pixel that the border puts at `index`, or -1 for the constant."""
    if index >= 0 and index < size:
        return index
    if border == Border.CONSTANT or size == 0:
        return -1
    if border == Border.REPLICATE or size == 1:
        return clamp(index, 0, size - 1)
    period = where(border == Border.WRAP, size, 2 * size - where(border == Border.REFLECT, 0, 2))
    position = index - index // period * period
    if position < size:
        return position
    return period - position - where(border == Border.REFLECT, 1, 0)


@builtin
def _pixel(image: Picture, column: int, row: int, model: Float) -> Any:
    pixel = image.dtype()
    if column >= 0 and row >= 0:
        pixel = image[row, column]
    return _in_floats(pixel, model)


@builtin
def _split(x: Float) -> Any:
    """The pixel at or before a coordinate, and how far past it that is."""
    whole = floor(x)
    return int(clamp(whole, -_FARTHEST, _FARTHEST)), x - whole


@typed_builtin
def sample_linear(image: Picture, x: Float, y: Float, border: int = Border.CONSTANT) -> Any:
    """The bilinear blend of the pixels around column `x` and row `y`, whose centres are at whole
    numbers. It has the floating-point type of `x`. A constant border is zero."""
    column, across = _split(x)
    row, down = _split(y)
    left = _inside(column, image.shape[1], border)
    right = _inside(column + 1, image.shape[1], border)
    total = _pixel(image, -1, -1, across)
    for k in range(2):
        line = _inside(row + k, image.shape[0], border)
        first = _pixel(image, left, line, across)
        blend = first + (_pixel(image, right, line, across) - first) * across
        total += blend * (down if k == 1 else 1.0 - down)
    return total


@builtin
def _cubic_weight(distance: Float) -> Any:
    """Keys' kernel with a = -0.75, for a distance from 0 to 2."""
    near = (1.25 * distance - 2.25) * distance * distance + 1.0
    far = ((-0.75 * distance + 3.75) * distance - 6.0) * distance + 3.0
    return where(distance <= 1.0, near, far)


@typed_builtin
def sample_cubic(image: Picture, x: Float, y: Float, border: int = Border.CONSTANT) -> Any:
    """As `sample_linear`, from the 4x4 pixels around, with OpenCV's cubic weights."""
    column, across = _split(x)
    row, down = _split(y)
    total = _pixel(image, -1, -1, across)
    for k in range(-1, 3):
        line = _inside(row + k, image.shape[0], border)
        weight = _cubic_weight(down - k if k <= 0 else k - down)
        for j in range(-1, 3):
            pixel = _pixel(image, _inside(column + j, image.shape[1], border), line, across)
            total += pixel * (weight * _cubic_weight(across - j if j <= 0 else j - across))
    return total
