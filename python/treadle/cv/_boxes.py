"""The boxes that `bndbox` and `boxblur` take."""

import operator
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from treadle.cv._types import RectI

_INT32_MAX = 2**31 - 1


def _saturated(value: int) -> int:
    """Past 32 bits, a position or a size has no further effect on any image."""
    return max(-_INT32_MAX, min(operator.index(value), _INT32_MAX))


def _rectangle(box: RectI | Sequence[int]) -> tuple[int, ...]:
    values = (box.x, box.y, box.width, box.height) if isinstance(box, RectI) else box
    if len(values) != 4:
        raise ValueError(f"box must be (x, y, width, height), got {box!r}")
    return tuple(map(_saturated, values))


def _color(name: str, color: Sequence[int]) -> tuple[int, ...]:
    values = tuple(map(operator.index, color))
    if not 1 <= len(values) <= 4 or min(values) < 0 or max(values) > 255:
        raise ValueError(f"{name} must be 1 to 4 integers from 0 to 255, got {color!r}")
    return values + (0, 0, 0, 255)[len(values) :]


@dataclass(frozen=True, slots=True)
class BndBoxI:
    """An (x, y, width, height) box to draw. A negative thickness fills it with `borderColor`.

    That and `fillColor` follow the image's channels. A fourth number, 255 if left out, is an alpha.
    """

    box: RectI | Sequence[int]
    thickness: int
    borderColor: Sequence[int]
    fillColor: Sequence[int] = (0, 0, 0, 0)

    _layout: ClassVar[struct.Struct] = struct.Struct("=6i8B")  # td_bounding_box

    def __post_init__(self) -> None:
        object.__setattr__(self, "box", _rectangle(self.box))
        object.__setattr__(self, "thickness", _saturated(self.thickness))
        for name in ("borderColor", "fillColor"):
            object.__setattr__(self, name, _color(name, getattr(self, name)))

    def _pack(self, image: int) -> bytes:
        box: Any = self.box
        return self._layout.pack(image, *box, self.thickness, *self.borderColor, *self.fillColor)


@dataclass(frozen=True, slots=True)
class BlurBoxI:
    """An (x, y, width, height) box to hide. `kernelSize` counts cells of its grid of 32x32."""

    box: RectI | Sequence[int]
    kernelSize: int

    _layout: ClassVar[struct.Struct] = struct.Struct("=6i")  # td_blur_box

    def __post_init__(self) -> None:
        object.__setattr__(self, "box", _rectangle(self.box))
        object.__setattr__(self, "kernelSize", _saturated(self.kernelSize))

    def _pack(self, image: int) -> bytes:
        box: Any = self.box
        return self._layout.pack(image, *box, self.kernelSize)


_Box = TypeVar("_Box", BndBoxI, BlurBoxI)


class _BoxLists(Generic[_Box]):
    _box_type: type[_Box]

    def __init__(self, boxes: Iterable[Iterable[_Box]]) -> None:
        problem = f"boxes must hold a list of {self._box_type.__name__} for each image, got"
        lists = list(boxes)
        for own in lists:
            if not isinstance(own, Iterable):
                raise TypeError(f"{problem} {own!r}")
        self._boxes: tuple[tuple[_Box, ...], ...] = tuple(map(tuple, lists))
        records = []
        for image, own in enumerate(self._boxes):
            for box in own:
                if not isinstance(box, self._box_type):
                    raise TypeError(f"{problem} {box!r}")
                records.append(box._pack(image))
        self._records = np.frombuffer(b"".join(records), np.int32)

    @property
    def boxes(self) -> tuple[tuple[_Box, ...], ...]:
        """The boxes of each image."""
        return self._boxes

    def __len__(self) -> int:
        return len(self._boxes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._boxes!r})"


class BndBoxesI(_BoxLists[BndBoxI]):
    """A list of `BndBoxI` for each image of a batch."""

    _box_type = BndBoxI


class BlurBoxesI(_BoxLists[BlurBoxI]):
    """A list of `BlurBoxI` for each image of a batch."""

    _box_type = BlurBoxI
