"""Batches of images and of tensors, whose members may differ in size."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from treadle._arrays.dtypes import Dtype
from treadle._errors import InvalidError
from treadle.cv._formats import AnyFormat, Format, format_for
from treadle.cv._gradients import hides_gradient, tensor_over
from treadle.cv._image import Image, structure_of_array
from treadle.cv._tensor import Tensor
from treadle.cv._types import TensorLayout

Member = TypeVar("Member")


class _Batch(abc.ABC, Generic[Member]):
    def __init__(self, capacity: int) -> None:
        if capacity < 0:
            raise InvalidError(f"capacity must not be negative, got {capacity}")
        self._capacity = capacity
        self._list: list[Member] = []

    def _members(self) -> list[Member]:
        return self._list

    def _members_to_change(self) -> list[Member]:
        return self._list

    @property
    def _hides_gradient(self) -> bool:
        return hides_gradient(self._list)

    @abc.abstractmethod
    def _admit(self, candidates: list[object]) -> list[Member]:
        """The candidates as members, if they may join."""

    @property
    def capacity(self) -> int:
        """The most members that the batch can hold."""
        return self._capacity

    @property
    def id(self) -> int:
        """A number that no other live container has."""
        return id(self)

    def pushback(self, members: Member | Iterable[Member]) -> None:
        """Appends one member, or a list of them."""
        added = self._admit([*members] if isinstance(members, list | tuple | _Batch) else [members])
        if len(self) + len(added) > self._capacity:
            raise InvalidError(
                f"pushback: {len(self)} + {len(added)} members exceed the capacity {self._capacity}"
            )
        self._members_to_change().extend(added)

    def popback(self, count: int = 1) -> None:
        """Removes the last `count` members."""
        if not 0 <= count <= len(self):
            raise InvalidError(f"popback: count must be from 0 to {len(self)}, got {count}")
        members = self._members_to_change()
        del members[len(members) - count :]

    def clear(self) -> None:
        """Removes every member."""
        self._members_to_change().clear()

    def __len__(self) -> int:
        return len(self._list)

    def __iter__(self) -> Iterator[Member]:
        return iter(self._members())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {len(self)} of {self._capacity}>"


class ImageBatchVarShape(_Batch[Image]):
    """Up to `capacity` images of any sizes. Operators need them to share one format."""

    # An operator's result has only the C batch at first. Making its Images would compute it, which
    # inside @fuse would cut the chain.
    _ragged: Tensor | None = None
    _preferred_format: AnyFormat | None = None

    @staticmethod
    def _from_result(
        ragged: Tensor, src: object, format: AnyFormat | None = None
    ) -> ImageBatchVarShape:
        batch = ImageBatchVarShape(src._capacity if isinstance(src, _Batch) else len(ragged))
        batch._ragged = ragged
        if format is not None:
            batch._preferred_format = format
        elif isinstance(src, ImageBatchVarShape):
            batch._preferred_format = src._list[0].format if src._list else src._preferred_format
        return batch

    def _members(self) -> list[Image]:
        ragged = self._ragged
        if not self._list and ragged is not None:
            format = format_for(structure_of_array(ragged), self._preferred_format)
            parts = (ragged._item(i) for i in range(len(ragged)))
            self._list = [Image._from_parts([part], format, False) for part in parts]
        return self._list

    def _members_to_change(self) -> list[Image]:
        members = self._members()
        self._ragged = None
        return members

    def _admit(self, candidates: list[object]) -> list[Image]:
        return [c if isinstance(c, Image) else Image._wrapping(c, Format.NONE) for c in candidates]

    def _as_operand(self) -> Tensor:
        if self._ragged is None:
            self._ragged = Tensor._of([image._as_operand() for image in self._list])
        return self._ragged

    def __len__(self) -> int:
        return len(self._list if self._ragged is None else self._ragged)

    def __getstate__(self) -> dict[str, object]:
        return {"_capacity": self._capacity, "_list": [*self]}

    @property
    def maxsize(self) -> tuple[int, int]:
        """The largest width and the largest height."""
        if self._ragged is not None:
            extents = dict(zip(self._ragged._layout, self._ragged.shape, strict=True))
            return extents["W"], extents["H"]
        widths, heights = zip((0, 0), *(image.size for image in self._list), strict=True)
        return max(widths), max(heights)

    @property
    def uniqueformat(self) -> AnyFormat | None:
        """The format of every image; None if they differ or there are none."""
        if not self._list and self._ragged:
            return format_for(structure_of_array(self._ragged), self._preferred_format)
        formats = {image.format for image in self._list}
        return formats.pop() if len(formats) == 1 else None


class TensorBatch(_Batch[Tensor]):
    """Up to `capacity` tensors that share a rank, a dtype and a layout."""

    def _admit(self, candidates: list[object]) -> list[Tensor]:
        tensors = [c if isinstance(c, Tensor) else tensor_over(c) for c in candidates]
        kinds = {(t.ndim, str(t.dtype), t.layout) for t in self._list[:1] + tensors}
        if len(kinds) > 1:
            raise InvalidError(f"members must share a rank, a dtype and a layout, got {kinds}")
        return tensors

    def _as_operand(self) -> Tensor:
        return Tensor._of(self._list)

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self):
            raise IndexError(f"index {index} is outside a batch of {len(self)}")
        return index

    def __getitem__(self, index: int) -> Tensor:
        return self._list[self._checked(index)]

    def __setitem__(self, index: int, tensor: Tensor) -> None:
        self._list[self._checked(index)] = self._admit([tensor])[0]

    @property
    def dtype(self) -> Dtype | None:
        """That of the members, or None if there are none."""
        return self._list[0].dtype if self._list else None

    @property
    def layout(self) -> TensorLayout | None:
        """That of the members, or None if there are none."""
        return self._list[0].layout if self._list else None

    @property
    def ndim(self) -> int:
        """That of the members, or -1 if there are none."""
        return self._list[0].ndim if self._list else -1
