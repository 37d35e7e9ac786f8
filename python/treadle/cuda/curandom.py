"""Random arrays. An element depends only on the seed and its index, so every device agrees."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from treadle._arrays.shapes import ShapeLike
from treadle.cuda._errors import missing_attribute
from treadle.cuda._gpuarray import GPUArray
from treadle.cuda._map import Position, apply
from treadle.cuda._operations import with_types
from treadle.cuda.driver import Stream

__all__ = ["rand"]


def rand(shape: ShapeLike, dtype: DTypeLike = np.float32, stream: Stream | None = None) -> GPUArray:
    """Floats that are uniform in [0, 1), or integers with random bits.

    The seed comes from NumPy's global generator, so `np.random.seed` makes the result repeatable.
    """
    element = np.dtype(dtype)
    if element.kind not in "iu" and element not in (np.float32, np.float64):
        raise TypeError(f"rand: dtype must be float32, float64 or an integer, got {element}")
    function = f"random_{element}" if element.kind == "f" else "random_bits"
    operation = with_types(function, np.dtype(np.int64), np.dtype(np.uint64), element)
    seed = np.random.randint(2**64, dtype=np.uint64)
    return apply(GPUArray, operation, (Position(), seed), GPUArray(shape, element), stream)


_LEFT_OUT = {
    ".*RandomNumberGenerator|seed_getter_.*|generate_.*": "use rand, or upload NumPy's numbers",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name, _LEFT_OUT)
