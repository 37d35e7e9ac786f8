"""Functions that make and copy arrays."""

import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from treadle._arrays.array import array
from treadle._arrays.elements import ELEMENTS, composite_of, dtype_for
from treadle._arrays.shapes import ShapeLike, as_axes
from treadle._arrays.sources import holding
from treadle._arrays.strided import Strided
from treadle._device import DeviceLike, ordinal_of
from treadle._errors import InvalidError
from treadle._stream import Stream
from treadle._values import ArrayType, as_type


class _WithRank:
    _ndim: ClassVar[int]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        kwargs["ndim"] = cls._ndim
        return array(*args, **kwargs)

    def __class_getitem__(cls, dtype: Any) -> ArrayType:
        return ArrayType(as_type(dtype), cls._ndim)


if TYPE_CHECKING:
    # What they make and annotate is an `array`.
    array1d = array
    array2d = array
    array3d = array
    array4d = array
else:

    class array1d(_WithRank):
        """`array1d[T]` and `array1d(dtype=T)` annotate an array with one axis."""

        _ndim = 1

    class array2d(_WithRank):
        """`array2d[T]` and `array2d(dtype=T)` annotate an array with two axes."""

        _ndim = 2

    class array3d(_WithRank):
        """`array3d[T]` and `array3d(dtype=T)` annotate an array with three axes."""

        _ndim = 3

    class array4d(_WithRank):
        """`array4d[T]` and `array4d(dtype=T)` annotate an array with four axes."""

        _ndim = 4


def empty(
    shape: ShapeLike = 0,
    dtype: Any = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
    retain_grad: bool = False,
) -> array:
    """An array whose contents are undefined."""
    element = ELEMENTS[float if dtype is None else dtype]
    result = array._new(ordinal_of(device), element, as_axes(shape), pinned)
    return result._with_gradient(None, requires_grad, retain_grad)


def zeros(
    shape: ShapeLike = 0,
    dtype: Any = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
    retain_grad: bool = False,
) -> array:
    """An array of zeros."""
    result = empty(shape, dtype, device, requires_grad, pinned, retain_grad)
    result._fill(bytes(result._itemsize))
    return result


def ones(
    shape: ShapeLike = 0,
    dtype: Any = float,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
    retain_grad: bool = False,
) -> array:
    """An array whose every component is one."""
    return full(shape, 1, dtype, device, requires_grad, pinned, retain_grad)


def full(
    shape: ShapeLike,
    value: object,
    dtype: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pinned: bool = False,
    retain_grad: bool = False,
) -> array:
    """An array of one value.

    With no `dtype`, an int gives int32, a float float32, and a list a vector or a matrix of those.
    """
    dtype = dtype_for(value) if dtype is None else dtype
    result = empty(shape, dtype, device, requires_grad, pinned, retain_grad)
    result._set_all(value)
    return result


def empty_like(
    src: Strided,
    device: DeviceLike = None,
    requires_grad: bool | None = None,
    pinned: bool | None = None,
    retain_grad: bool = False,
) -> array:
    """An array with the shape and dtype of `src`. An option that is None follows `src` too."""
    model = array._over(src)
    ordinal = model._ordinal if device is None else ordinal_of(device)
    result = array._new(
        ordinal, model._form, model.shape, model.pinned if pinned is None else pinned
    )
    if model._layout:
        result = result._with_layout(model._layout)._typed(model._form)
    required = model.requires_grad if requires_grad is None else requires_grad
    return result._with_gradient(None, required, retain_grad)


def zeros_like(
    src: Strided,
    device: DeviceLike = None,
    requires_grad: bool | None = None,
    pinned: bool | None = None,
    retain_grad: bool = False,
) -> array:
    """As `empty_like`, filled with zeros."""
    result = empty_like(src, device, requires_grad, pinned, retain_grad)
    result._fill(bytes(result._itemsize))
    return result


def ones_like(
    src: Strided,
    device: DeviceLike = None,
    requires_grad: bool | None = None,
    pinned: bool | None = None,
    retain_grad: bool = False,
) -> array:
    """As `empty_like`, filled with ones."""
    return full_like(src, 1, device, requires_grad, pinned, retain_grad)


def full_like(
    src: Strided,
    value: object,
    device: DeviceLike = None,
    requires_grad: bool | None = None,
    pinned: bool | None = None,
    retain_grad: bool = False,
) -> array:
    """As `empty_like`, filled with `value`."""
    result = empty_like(src, device, requires_grad, pinned, retain_grad)
    result._set_all(value)
    return result


def clone(
    src: Strided,
    device: DeviceLike = None,
    requires_grad: bool | None = None,
    pinned: bool | None = None,
    retain_grad: bool = False,
) -> array:
    """As `empty_like`, with the values of `src`. A gradient starts from zero."""
    source = array._over(src)
    result = empty_like(source, device, requires_grad, pinned, retain_grad)
    result._write(source, is_new=True)
    return result


def copy(
    dest: Strided,
    src: Strided,
    dest_offset: int = 0,
    src_offset: int = 0,
    count: int = 0,
    stream: Stream | None = None,
) -> None:
    """Copies elements of one dtype between any devices.

    Offsets and `count` are in elements, in row-major order. A `count` of 0 is the rest of `src`.
    """
    target, source = array._over(dest), array._over(src)
    if target._form != source._form:
        source = _regrouped(source, target)
    if target.shape != source.shape or dest_offset or src_offset or count not in (0, source.size):
        count = count or source.size - src_offset
        target = _run_of("dest", target, dest_offset, count)
        source = _run_of("src", source.contiguous(), src_offset, count)
    target._write(source, stream)


def _regrouped(source: array, target: array) -> array:
    """The same scalars may be grouped differently: vec4 and quat, or n vec3 and (n, 3) floats."""
    old, new = source._form, target._form
    if old.code == new.code and not old.is_struct and not new.is_struct:
        if source._shape == target._shape:
            return holding(array, source, new, target.shape)
        if old.size == new.size:
            return holding(array, source, new, source.shape)
    raise InvalidError(f"copy: dest holds {new.name}, but src holds {old.name}")


def _run_of(name: str, whole: array, offset: int, count: int) -> array:
    if offset < 0 or count < 0 or offset + count > whole.size:
        raise InvalidError(
            f"copy: {count} elements from offset {offset} do not fit the {whole.size} of {name}"
        )
    return whole.flatten()[offset : offset + count]


def from_numpy(
    arr: NDArray[Any],
    dtype: Any = None,
    shape: ShapeLike | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    retain_grad: bool = False,
) -> array:
    """A copy of a NumPy array.

    With no `dtype`, two axes give vectors and three give matrices, unless `shape` counts scalars.
    """
    values = np.asarray(arr)
    if dtype is None and (shape is None or math.prod(as_axes(shape)) != values.size):
        dtype = composite_of(values.dtype, values.shape[1:])
    return array(
        values, dtype, shape, device=device, requires_grad=requires_grad, retain_grad=retain_grad
    )
