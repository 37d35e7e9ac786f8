"""Batches of a tiled photograph, on the host and on a device."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from skimage import data

import treadle as td
import treadle.cv as cv

from .rows import Frames


class Batch:
    """NHWC frames, each cut from a different place in the tiling."""

    def __init__(self, frames: Frames, device: str) -> None:
        self.frames = frames
        self.device = device
        spare = min(frames.batch, 512)
        photograph = data.astronaut()[..., [2, 1, 0, 1][: frames.channels]].astype(frames.dtype)
        margins = (0, frames.height + spare), (0, frames.width + spare), (0, 0)
        tiling = np.pad(photograph, margins, "wrap")
        places = (index % spare for index in range(frames.batch))
        self.host = np.stack([tiling[at:, at:][: frames.height, : frames.width] for at in places])

    @cached_property
    def tensor(self) -> Any:
        return cv.as_tensor(td.array(self.host, device=self.device), "NHWC")

    @cached_property
    def trimmed(self) -> list[np.ndarray]:
        """The frames, each a little smaller than the one before."""
        width, height = self.frames.width, self.frames.height
        return [
            np.ascontiguousarray(frame[: height - 3 * index, : width - 7 * index])
            for index, frame in enumerate(self.host)
        ]

    @cached_property
    def ragged(self) -> Any:
        return cv.as_images([td.array(frame, device=self.device) for frame in self.trimmed])


@lru_cache(maxsize=3)
def batch_of(frames: Frames, device: str) -> Batch:
    return Batch(frames, device)
