"""treadle.array: how one is made, written and read."""

import builtins
import contextlib
import math
import typing
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Self, cast

import numpy as np
from numpy.typing import NDArray

from treadle._arrays.elements import ELEMENTS, Element, float_blocks, is_pattern
from treadle._arrays.shapes import Axes, ShapeLike, as_axes
from treadle._arrays.sources import at_address, holding, sharing
from treadle._arrays.strided import unpickling_device
from treadle._arrays.views import ArrayViews
from treadle._device import CPU, DeviceLike, device_at, ordinal_of
from treadle._errors import InvalidError
from treadle._gradients.recording import implicit_gradients, record_copy, record_fill
from treadle._stream import Stream
from treadle._values import ArrayType, Composite, Struct, as_type
from treadle._values.structs import Referents

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _Element = TypeVar("_Element", covariant=True, default=Any)
else:
    _Element = typing.TypeVar("_Element", covariant=True)

_WIDEST_SCALAR = ELEMENTS[np.complex128]


class array(ArrayViews, Generic[_Element]):
    """A strided array on the CPU or a GPU.

    `array(dtype=T, ndim=n)` and `array[T]` also annotate the parameters of kernels.

    Args:
        data: Values to start with: nested lists, or any library's array.
        dtype: The type of the elements; `int` and `float` have 32 bits. By default, that of `data`.
            A vector or matrix type takes the last axes of `data`.
        shape: The extents. Without `data` the contents are undefined.
        strides: Bytes from one entry to the next on each axis, for `ptr`.
        ptr: The address of memory on `device` to use without a copy.
        capacity: The number of bytes at `ptr`.
        device: Where the array goes; by default, the current device.
        pinned: Whether an array on the CPU is in page-locked memory.
        copy: If false, the array shares the memory of `data`, wherever that is.
        deleter: Called with `ptr` and its size once nothing uses that memory.
        ndim: The number of axes of an array with no data and no shape, which is empty.
        grad: An array to hold the gradient.
        requires_grad: Whether to make one, of zeros.
        retain_grad: Whether a backward pass leaves the gradient in place once it has used it.
    """

    __slots__ = ()

    def __new__(
        cls,
        data: object = None,
        dtype: Any = Any,
        shape: ShapeLike | None = None,
        strides: ShapeLike | None = None,
        ptr: int | None = None,
        capacity: int | None = None,
        device: DeviceLike = None,
        pinned: bool = False,
        copy: bool = True,
        deleter: Callable[[int, int], object] | None = None,
        ndim: int | None = None,
        grad: "array | None" = None,
        requires_grad: bool = False,
        retain_grad: bool = False,
    ) -> Self:
        dtype = Any if dtype is None else dtype
        if data is None and shape is None and ptr is None:
            if is_pattern(dtype):
                return cast(Self, ArrayType(as_type(dtype), ndim or 1))
            shape, device = (0,) * (ndim or 1), device or "cpu"
        element = None if dtype is Any else ELEMENTS[dtype]
        if ptr is not None:
            if data is not None or element is None or shape is None:
                raise InvalidError("array: ptr needs dtype and shape, and excludes data")
            result = at_address(
                cls, ptr, element, as_axes(shape), strides, capacity, device, deleter
            )
        elif strides is not None:
            raise InvalidError("array: strides describe the memory at ptr; new arrays are dense")
        elif data is None:
            assert shape is not None
            element = element or ELEMENTS[float]
            result = cls._new(ordinal_of(device), element, as_axes(shape), pinned)
        elif copy:
            source = holding(cls, data, element, shape)
            result = cls._new(ordinal_of(device), source._form, source.shape, pinned)
            result._with_gradient(grad, requires_grad, retain_grad)._write(source, is_new=True)
            return result
        else:
            result = sharing(cls, data, element, device)
            result = result if shape is None else result.reshape(shape)
        return result._with_gradient(grad, requires_grad, retain_grad)

    def __class_getitem__(cls, dtype: Any) -> ArrayType:
        return ArrayType(as_type(dtype), 1)

    @classmethod
    def _new(cls, ordinal: int, element: Element, shape: Axes, pinned: bool = False) -> Self:
        result = cls._allocate(
            ordinal, element.code, shape + element.shape, pinned and ordinal == CPU
        )
        if not (element.is_struct and element.kind._holds_arrays_):
            return result._typed(element)
        # The memory itself owns the fields' arrays, as a graph may keep only the memory.
        referents: Referents = {}
        layout = (element.code, result._shape, result._strides)
        owning = cls._from_address(ordinal, result._address(), *layout, False, (result, referents))
        owning._fill(b"\0")
        return owning._typed(element, referents)

    def _with_gradient(self, grad: "array | None", required: bool, retained: bool) -> Self:
        if grad is not None:
            self.grad = grad
        if required or (implicit_gradients.depth and any(float_blocks(self._form))):
            self.requires_grad = True
        if retained:
            self.retain_grad = True
        return self

    @property
    def grad(self) -> "array | Any":  # not `| None`, which every use would have to rule out
        """The array in which a tape adds up this one's gradient, or None."""
        return self._grad

    @grad.setter
    def grad(self, grad: "array | None") -> None:
        if grad is None:
            self._grad, self._retains_grad = None, False
            return
        if not isinstance(grad, array):
            raise TypeError(f"grad must be a treadle.array or None, got {type(grad).__name__}")
        if (grad._form, grad._shape, grad._ordinal) != (self._form, self._shape, self._ordinal):
            raise InvalidError(f"grad must match its array, {self!r}, got {grad!r}")
        if grad is self or grad._read_only:
            raise InvalidError("grad must be writable, and not the array itself")
        self._annotation_()
        self._grad = cast(Any, grad)

    @property
    def requires_grad(self) -> bool:
        """Whether the array has a gradient. Setting it makes one of zeros, or drops it."""
        return self._grad is not None

    @requires_grad.setter
    def requires_grad(self, required: bool) -> None:
        if not required:
            self.grad = None
        elif self._grad is None:
            if self._element is None:
                raise TypeError(f"an array of {self._form.name} cannot have a gradient")
            grad = self._new(self._ordinal, self._form, self.shape, self._pinned)
            grad._fill(bytes(self._itemsize))
            self.grad = grad

    @property
    def retain_grad(self) -> bool:
        """Whether a backward pass leaves the gradient in place once it has used it."""
        return self._retains_grad

    @retain_grad.setter
    def retain_grad(self, retained: bool) -> None:
        if retained and self._grad is None:
            raise InvalidError("retain_grad needs requires_grad")
        self._retains_grad = bool(retained)

    @property
    def ptr(self) -> int:
        """The address of the first element."""
        return self._address()

    @property
    def capacity(self) -> int:
        """The number of bytes that the elements span."""
        axes = zip(self._shape, self._strides, strict=True)
        return self.size and self._itemsize + sum((n - 1) * abs(stride) for n, stride in axes)

    @property
    def pinned(self) -> bool:
        """Whether the array was made in page-locked host memory."""
        return self._pinned

    def _keep(self, referents: Referents) -> None:
        for field, _ in referents.values():
            if field._ordinal != self._ordinal:
                raise InvalidError(
                    f"an array of {self._form.name} on {device_at(self._ordinal)} cannot refer to "
                    f"an array on {field.device}"
                )
        if self._referents is None:
            self._referents = {}
        self._referents.update(referents)

    def _reached(self) -> Iterator[tuple["array", "array | None"]]:
        """The arrays that struct elements refer to, at any depth, each with its gradient."""
        for field, grad in (self._referents or {}).values():
            yield field, grad
            yield from field._reached()

    def _prepare_referents(self) -> None:
        for field, _ in self._reached():
            with contextlib.suppress(InvalidError):  # it cannot be written
                field._prepare_write()

    def _write(self, source: "array", stream: Stream | None = None, is_new: bool = False) -> None:
        """Every copy into an array ends here. The two have one shape and one element."""
        if source._referents:
            self._keep(source._referents)
        self._copy_from(source, stream)
        record_copy(self, source, is_new)

    def _set_all(self, value: object) -> None:
        """`fill_`, for an array that no tape has seen yet."""
        if isinstance(value, Struct) and value._holds_arrays_ and type(value) is self._element:
            referents: Referents = {}
            value._pack_(referents)
            self._keep(referents)
        block = self._form.encode(value)
        first = block[: self._itemsize]
        if block == first * (len(block) // len(first)):
            self._fill(first)
            return
        # A fill carries its value with it, so a graph can capture it, unlike a copy from the host.
        code, width = _WIDEST_SCALAR.code, _WIDEST_SCALAR.size
        count = -(-len(block) // width)
        model = array._allocate(self._ordinal, code, (count,), False)
        for index in range(count):
            model._item(index)._fill(block[index * width :][:width].ljust(width, b"\0"))
        strides = (0,) * self.ndim + self._strides[self.ndim :]
        self._copy_from(model._view(self._code, self._shape, strides, 0))

    def zero_(self) -> None:
        """Sets every element to zero."""
        self._fill(bytes(self._itemsize))
        record_fill(self)

    def fill_(self, value: object) -> None:
        """Sets every element to `value`. One number fills every component of a vector or matrix."""
        self._set_all(value)
        record_fill(self)

    def assign(self, src: object) -> None:
        """Copies in the values of a list or of any library's array, converting their type."""
        self._write(holding(array, src, self._form, self.shape))

    def _copied(self, ordinal: int, requires_grad: bool | None = None) -> Self:
        result = self._new(ordinal, self._form, self.shape)
        required = self.requires_grad if requires_grad is None else requires_grad
        result._with_gradient(None, required, False)._write(self, is_new=True)
        return result

    def to(self, device: DeviceLike, requires_grad: bool | None = None) -> Self:
        """The array itself if it is on `device`, else a copy there."""
        ordinal = ordinal_of(device)
        if ordinal == self._ordinal and requires_grad in (None, self.requires_grad):
            return self
        return self._copied(ordinal, requires_grad)

    def contiguous(self) -> Self:
        """The array itself if it is contiguous, else a copy that is."""
        return self if self._is_dense() else self._copied(self._ordinal)

    def numpy(self) -> NDArray[Any]:
        """A live view of an array on the CPU, or a finished copy of one on a GPU.

        The axes of a vector or matrix come last. Structs give a structured array.
        """
        scalars = super().numpy()
        return (
            scalars.view(self._element.numpy_dtype())[..., 0] if self._form.is_struct else scalars
        )

    def list(self) -> builtins.list[Any]:
        """The elements in row-major order: Python numbers, or instances of the dtype."""
        values, kind = self.numpy(), self._element
        if self._form.is_struct:
            return [kind._from_record_(record, self._referents or {}) for record in values.flat]
        if self._form.shape:
            return [kind(*row) for row in values.reshape(-1, math.prod(self._form.shape)).tolist()]
        return [*values.ravel().tolist()]

    def __reduce__(self) -> tuple[object, ...]:
        values = self.list() if self._referents else self.numpy()
        # A class from `vector_type` has no name to import, but its instances can be pickled.
        dtype = self._element() if self._form.shape else self.dtype
        gradient = (self._grad, self._retains_grad)
        return _unpickle, (values, dtype, self.shape, self._ordinal != CPU, *gradient)

    def __repr__(self) -> str:
        gradient = ", with a gradient" * self.requires_grad
        return f"<array shape={self.shape}, dtype={self._form.name}, on {self.device}{gradient}>"

    def __str__(self) -> str:
        return str(self.numpy())


def _unpickle(
    values: object, dtype: Any, shape: Axes, on_gpu: bool, grad: array | None, retain_grad: bool
) -> array:
    dtype = type(dtype) if isinstance(dtype, Composite | Struct) else dtype
    device = device_at(unpickling_device(on_gpu))
    return array(values, dtype, shape, device=device, grad=grad, retain_grad=retain_grad)
