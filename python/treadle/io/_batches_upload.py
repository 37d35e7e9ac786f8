"""Moves decoded images to a GPU, beside the work that is running there."""

import itertools
from collections.abc import Sequence

from treadle._device import CPU, Device
from treadle._stream import Stream
from treadle.cv._tensor import Tensor
from treadle.io._image_memory import UINT8, aligned_bytes, image_in

_STAGING_BYTES = 16 << 20


class Uploader:
    """One thread's stream, and the pinned memory through which its images cross together."""

    def __init__(self, device: Device) -> None:
        self.stream = Stream(device)
        self._staging: Tensor | None = None

    def upload(self, images: Sequence[Tensor]) -> list[Tensor]:
        """Finished copies of dense uint8 images, which share one block of the device's memory."""
        offsets = [0, *itertools.accumulate(aligned_bytes(image.shape) for image in images)]
        with self.stream:
            block = Tensor._allocate(self.stream._ordinal, UINT8, (offsets[-1],), False)
        copies = [
            image_in(block, at, image.shape) for image, at in zip(images, offsets, strict=False)
        ]
        first = 0
        while first < len(images):
            start, last = offsets[first], first
            while last < len(images) and offsets[last + 1] - start <= _STAGING_BYTES:
                last += 1
            if last > first:
                staged = self._staged(images[first:last], offsets[first : last + 1])
                block[start : offsets[last]]._copy_from(staged, self.stream)
            else:  # too large to stage, so the driver does that in parts
                copies[first]._copy_from(images[first], self.stream)
            self.stream.sync()
            first = max(last, first + 1)
        return copies

    def _staged(self, images: Sequence[Tensor], offsets: Sequence[int]) -> Tensor:
        if self._staging is None:
            pinned = self.stream.device.is_cuda
            self._staging = Tensor._allocate(CPU, UINT8, (_STAGING_BYTES,), pinned)
        for image, offset in zip(images, offsets, strict=False):
            image_in(self._staging, offset - offsets[0], image.shape)._copy_from(image)
        return self._staging[: offsets[-1] - offsets[0]]
