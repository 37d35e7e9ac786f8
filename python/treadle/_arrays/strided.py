"""What every array class has: views, copies to the host, and the protocols that lend its memory."""

from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treadle import _core, _foreign_streams
from treadle._arrays.adopt import DLPACK_CPU, DLPACK_CUDA, DLPACK_VERSION
from treadle._arrays.dtypes import DTYPES, NAMES, Dtype
from treadle._arrays.shapes import Axes, is_dense, select
from treadle._device import CPU, Device, device_at, ordinal_of
from treadle._stream import Stream

_DO_NOT_ORDER = -1


class Strided(_core.Array):
    """A strided array on any device."""

    __slots__ = ("__weakref__",)

    @classmethod
    def _over(cls, source: object) -> Self:
        """An instance over the memory of one array of any library."""
        if isinstance(source, list | tuple) or (result := cls._of(source))._ragged:
            raise TypeError(f"one array is needed, got {type(source).__name__}")
        return result

    @property
    def dtype(self) -> Dtype:
        """The type of the elements."""
        return DTYPES[self._code]

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return device_at(self._ordinal)

    def numpy(self) -> NDArray[Any]:
        """A live view of an array on the CPU, or a finished copy of one on a GPU."""
        host = self._on(CPU)
        if NAMES[self._code] != "bfloat16":
            return np.asarray(memoryview(host))
        bits = host._view(NAMES.index("uint16"), host._shape, host._strides, 0)
        return np.asarray(memoryview(bits)).view(DTYPES[self._code])

    def _is_dense(self) -> bool:
        return is_dense(self._shape, self._strides, self._itemsize)

    def _on(self, ordinal: int) -> Self:
        return self if ordinal == self._ordinal else self._clone(ordinal)

    def _select(self, key: object) -> Self:
        shape, strides, offset, kept = select(self._shape, self._strides, key)
        return self._view(self._code, shape, strides, offset)._labelled_as(self, kept)

    def _permute(self, axes: Axes) -> Self:
        shape, strides = (tuple(old[axis] for axis in axes) for old in (self._shape, self._strides))
        return self._view(self._code, shape, strides, 0)._labelled_as(self, list(axes))

    def _labelled_as(self, base: _core.Array, axes: list[int]) -> Self:
        layout = base._layout
        return self._with_layout("".join(layout[axis] for axis in axes)) if layout else self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self._ordinal != CPU:
            raise ValueError(f"NumPy cannot read an array on {self.device} without a copy")
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if self._ordinal != CPU or NAMES[self._code] == "bfloat16":
            raise AttributeError("__array_interface__ describes only NumPy's types, on the CPU")
        return self.numpy().__array_interface__

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._ordinal == CPU or NAMES[self._code] == "bfloat16":
            raise AttributeError("__cuda_array_interface__ describes only NumPy's types, on a GPU")
        address = self._address()
        # The protocol does not say who is asking, and torch ignores the stream that it names.
        stream = _foreign_streams.of_likely_consumer(self._ordinal)
        self._share(stream)
        return {
            "version": 3,
            "shape": self._shape,
            "typestr": DTYPES[self._code].str,
            "data": (0 if 0 in self._shape else address, self._read_only),
            "strides": None if self._is_dense() else self._strides,
            "stream": stream.handle or _foreign_streams.LEGACY,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self._ordinal == CPU else (DLPACK_CUDA, self._ordinal)

    def __dlpack__(
        self,
        stream: int | None = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """A DLPack capsule, ordered against the consumer's `stream`."""
        kind, ordinal = dl_device or self.__dlpack_device__()
        if kind not in (DLPACK_CPU, DLPACK_CUDA):
            raise BufferError(f"DLPack: device type {kind} is neither the CPU nor CUDA")
        ordinal = CPU if kind == DLPACK_CPU else ordinal
        if copy is False and ordinal != self._ordinal:
            raise BufferError(f"the array is on {self.device}, and moving it needs a copy")
        lent = self._clone(ordinal) if copy else self._on(ordinal)
        if ordinal != CPU and stream != _DO_NOT_ORDER:
            lent._order_before(stream or _foreign_streams.LEGACY)
        return lent._to_capsule(max_version is not None and max_version[0] >= DLPACK_VERSION[0])

    def _order_before(self, handle: int) -> None:
        known = _foreign_streams.with_handle(self._ordinal, handle)
        if known is not None:
            self._share(known)
        else:
            # It may be destroyed at any time, so the array must not remember it.
            self._hold_back(Stream._borrow(self._ordinal, handle, None))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (type(self), self.numpy(), self._layout, self._ordinal != CPU)

    def __repr__(self) -> str:
        layout = f", layout={self._layout}" if self._layout else ""
        name = type(self).__name__
        return f"<{name} shape={self._shape}, dtype={NAMES[self._code]}{layout}, on {self.device}>"


def unpickling_device(was_on_gpu: bool) -> int:
    """An array from a GPU comes back on the current one, or on the CPU if there is none."""
    return ordinal_of("cuda") if was_on_gpu and _core.gpu_count() else CPU


def _unpickle(cls: type[Strided], values: NDArray[Any], layout: str, on_gpu: bool) -> Strided:
    return cls._from_buffer(values)._clone(unpickling_device(on_gpu))._with_layout(layout)
