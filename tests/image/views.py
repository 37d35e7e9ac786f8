"""Strided NHWC views on any device, in a buffer whose other bytes are watched."""

import numpy as np

import treadle as td
import treadle.cv as cv

GUARD_BYTES = 256
GUARD_VALUE = 0xA5

# For each kind: the axes from outermost to innermost in memory, the unused elements after each of
# those axes, and the axes that run backwards.
ARRANGEMENTS = {
    "dense": ("NHWC", (0, 0, 0, 0), ""),
    "padded": ("NHWC", (0, 3, 5, 0), ""),
    "gapped": ("NHWC", (0, 0, 0, 1), ""),
    "permuted": ("WNHC", (0, 0, 0, 0), ""),
    "upside-down": ("NHWC", (0, 0, 0, 0), "NH"),
    "backwards": ("NHWC", (0, 0, 0, 0), "NHWC"),
    "planar": ("NCHW", (0, 0, 0, 0), ""),
    "padded-planar": ("CNHW", (0, 2, 0, 3), "C"),
}


class CudaInterface:
    def __init__(self, owner, address, like):
        self.owner = owner
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": like.shape,
            "strides": like.strides,
            "typestr": like.dtype.str,
        }


def aligned_bytes(count):
    spare = np.full(count + GUARD_BYTES, GUARD_VALUE, np.uint8)
    start = -spare.ctypes.data % GUARD_BYTES
    return spare[start : start + count]


class Guarded:
    """A batch of `pixels` placed `misalignment` bytes past an aligned address."""

    def __init__(self, pixels, device, kind="dense", misalignment=0):
        order, gaps, backwards = ARRANGEMENTS[kind]
        strides, step = [0] * 4, pixels.itemsize
        for letter, gap in zip(order[::-1], gaps[::-1], strict=True):
            axis = "NHWC".index(letter)
            strides[axis] = step
            step = step * pixels.shape[axis] + gap * pixels.itemsize
        self._geometry = pixels.shape, pixels.dtype, GUARD_BYTES + misalignment, strides
        self._backwards = tuple("NHWC".index(letter) for letter in backwards)
        self._host = aligned_bytes(step + misalignment + 2 * GUARD_BYTES)
        self._view(self._host)[...] = pixels
        self._device = None if device == "cpu" else td.array(self._host, device=device)

    def _view(self, buffer):
        shape, dtype, offset, strides = self._geometry
        return np.flip(np.ndarray(shape, dtype, buffer, offset, strides), self._backwards)

    def tensor(self, layout="NHWC", index=...):
        """A view of `batch[index]`, with its axes in the order of `layout`."""
        view = self._view(self._host)[index]
        if layout.endswith("CHW"):
            view = np.moveaxis(view, -1, -3)
        if self._device is None:
            return cv.as_tensor(view, layout)
        start = self._device.__cuda_array_interface__["data"][0]
        address = start + view.ctypes.data - self._host.ctypes.data
        return cv.as_tensor(CudaInterface(self._device, address, view), layout)

    def read(self):
        """The pixels, having checked that no other byte was written."""
        buffer = np.array(self._host if self._device is None else self._device.numpy())
        view = self._view(buffer)
        pixels = view.copy()
        view.view(f"V{view.itemsize}")[...] = bytes([GUARD_VALUE]) * view.itemsize
        strays = np.flatnonzero(buffer != GUARD_VALUE) - self._geometry[2]
        assert not strays.size, f"bytes outside the view were written, at offsets {strays[:8]}"
        return pixels
