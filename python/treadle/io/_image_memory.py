"""Host memory for decoded images."""

import math
import mmap
import threading

import numpy as np

from treadle._arrays.dtypes import CODES
from treadle._device import CPU
from treadle.cv._tensor import Tensor

UINT8 = CODES[np.dtype(np.uint8)]

_ALIGNMENT = 256
_BLOCK_BYTES = 16 << 20
_SCRATCH_BYTES = 8 << 20

_of_thread = threading.local()


def scratch(length: int) -> memoryview:
    """Bytes that this thread may use until it asks again."""
    if length > _SCRATCH_BYTES:
        return memoryview(Tensor._allocate(CPU, UINT8, (length,), False))
    if not hasattr(_of_thread, "scratch"):
        _of_thread.scratch = memoryview(mmap.mmap(-1, _SCRATCH_BYTES, mmap.MAP_PRIVATE))
    kept: memoryview = _of_thread.scratch
    return kept[:length]


def aligned_bytes(shape: tuple[int, ...]) -> int:
    height, width, channels = shape
    return -(-height * width * channels // _ALIGNMENT) * _ALIGNMENT


def image_in(block: Tensor, offset: int, shape: tuple[int, ...]) -> Tensor:
    """A dense HWC image over part of a block of bytes."""
    _, width, channels = shape
    return block._view(UINT8, shape, (width * channels, channels, 1), offset)._with_layout("HWC")


class ImageMemory:
    """Hands out room for `count` images, to any threads, from a few large blocks.

    The pool keeps only some dozens of blocks, so with one for each image most of a batch would be
    fresh pages, whose faults cost a third as much as decoding.
    """

    def __init__(self, count: int) -> None:
        self._to_come = count
        self._used = self._length = 0
        self._lock = threading.Lock()

    def take(self, shape: tuple[int, ...]) -> tuple[Tensor, memoryview]:
        """An image, and its bytes. Asking the image for those would give up the GIL."""
        needed = aligned_bytes(shape)
        with self._lock:
            if self._used + needed > self._length:
                length = needed * max(min(self._to_come, _BLOCK_BYTES // needed), 1)
                self._block = Tensor._allocate(CPU, UINT8, (length,), False)
                self._bytes = memoryview(self._block)
                self._used, self._length = 0, length
            block, its_bytes, offset = self._block, self._bytes, self._used
            self._used += needed
            self._to_come -= 1
        return image_in(block, offset, shape), its_bytes[offset : offset + math.prod(shape)]
