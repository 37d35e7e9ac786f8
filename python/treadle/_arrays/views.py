"""The shape, the gradient and the views of a treadle.array, counted in whole elements."""

import math
from collections.abc import Callable
from types import EllipsisType
from typing import Any, Self, SupportsIndex, overload

from treadle._arrays.dtypes import DTYPES
from treadle._arrays.elements import ELEMENTS, Element, scalar_element
from treadle._arrays.shapes import Axes, ShapeLike, as_axes, dense_strides, is_dense
from treadle._arrays.strided import Strided
from treadle._errors import InvalidError
from treadle._values import ArrayType
from treadle._values.structs import Referents


class ArrayViews(Strided):
    """Strided's private methods count scalars, and their results have yet to be `_typed`."""

    __slots__ = ("_form", "_referents")
    _form: Element
    _referents: Referents | None
    """The arrays in the fields of struct elements. Views share the one dictionary."""

    def _typed(self, element: Element, referents: Referents | None = None) -> Self:
        self._form, self._element, self._referents = element, element.kind, referents
        return self

    @classmethod
    def _over(cls, source: object) -> Self:
        """`source` itself if it is of this class, else an instance over its scalars."""
        if isinstance(source, cls):
            return source
        result = super()._over(source)
        return result._typed(scalar_element(result._code))

    def _annotation_(self) -> ArrayType:
        if self._element is None:
            raise TypeError(f"kernels have no {self._form.name}")
        return ArrayType(self._element, self.ndim)

    @property
    def dtype(self) -> Any:
        """The class of the elements. A complex or bfloat16 array gives NumPy's dtype."""
        return DTYPES[self._code] if self._element is None else self._element

    @property
    def ndim(self) -> int:
        """The number of axes. Those of a vector or matrix element do not count."""
        return len(self._shape) - len(self._form.shape)

    @property
    def shape(self) -> Axes:
        """The extent of each axis."""
        return self._shape[: -len(self._form.shape) or None]

    @property
    def strides(self) -> Axes:
        """The bytes from one entry to the next on each axis."""
        return self._strides[: -len(self._form.shape) or None]

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements are dense and row-major."""
        return self._is_dense()

    def _derive(self, element: Element, make: Callable[[Self], Self]) -> Self:
        """The view that `make` gives, whose gradient is the same view of this array's."""
        view = make(self)._typed(element, self._referents)
        # Bits that are read as another scalar type have no derivative.
        is_same_struct = element.is_struct == self._form.is_struct and (
            not element.is_struct or element.kind is self._element
        )
        if self._grad is not None and element.code == self._code and is_same_struct:
            view._grad = make(self._grad)._typed(element, self._grad._referents)
            view._retains_grad = self._retains_grad
        return view

    def reshape(self, shape: ShapeLike) -> Self:
        """A view with another shape, of which one extent may be -1."""
        extents, inner = as_axes(shape), self._form.shape
        if inner and -1 not in extents and math.prod(extents) != self.size:
            raise InvalidError(
                f"reshape: the {self.size} elements of shape {self.shape} do not fit {extents}"
            )
        return self._derive(self._form, lambda part: part._reshape(extents + inner))

    def flatten(self) -> Self:
        """A view with one axis."""
        return self.reshape((self.size,))

    def transpose(self, axes: ShapeLike | None = None) -> Self:
        """A view with the axes in another order; by default, reversed."""
        given = tuple(reversed(range(self.ndim))) if axes is None else as_axes(axes)
        order = [axis + self.ndim * (axis < 0) for axis in given]
        if sorted(order) != [*range(self.ndim)]:
            raise InvalidError(f"transpose: axes must name each of {self.ndim} once, got {given}")
        whole = (*order, *range(self.ndim, len(self._shape)))
        return self._derive(self._form, lambda part: part._permute(whole))

    # An index gives a view in Python, but in a kernel it may give an element. That form is
    # first because pyright takes the first for a key of unknown type.
    @overload
    def __getitem__(self, key: SupportsIndex | EllipsisType | tuple[Any, ...]) -> Any: ...
    @overload
    def __getitem__(self, key: slice) -> Self: ...
    def __getitem__(self, key: object) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if not any(entry is ... for entry in keys):
            keys += (...,)
        if len(keys) - 1 > self.ndim:
            raise IndexError(f"{len(keys) - 1} indices are too many for shape {self.shape}")
        keys += (slice(None),) * len(self._form.shape)
        view = self._derive(self._form, lambda part: part._select(keys))
        if view.ndim == 0:
            raise InvalidError("an index must leave an axis; read single elements through numpy()")
        return view

    def __setitem__(self, key: object, value: object) -> None:
        raise TypeError("an array has no item assignment; use fill_ or assign on a slice")

    def view(self, dtype: Any) -> Self:
        """A view that reads the same bits as another type.

        Either the two types have one size, or one is a scalar of the size of the other's
        components: n vec3 become (n, 3) floats, and back.
        """
        element = ELEMENTS[dtype]
        return self._derive(element, lambda part: part._reinterpret(element))

    def _reinterpret(self, new: Element) -> Self:
        old, scalar_size = self._form, DTYPES[new.code].itemsize
        inner = dense_strides(new.shape, scalar_size)
        has_same_scalars = scalar_size == self._itemsize
        if has_same_scalars and not new.shape:
            return self._view(new.code, self._shape, self._strides, 0)
        cut = -len(new.shape)
        if has_same_scalars and not old.shape and self._shape[cut:] == new.shape:
            if self.size and not is_dense(new.shape, self._strides[cut:], scalar_size):
                raise InvalidError(
                    f"view: the components of each {new.name} must be adjacent, got strides "
                    f"{self._strides}; use a contiguous copy"
                )
            shape, strides = self._shape[:cut] or (1,), self._strides[:cut] or (new.size,)
            return self._view(new.code, shape + new.shape, strides + inner, 0)
        if new.size == old.size:
            return self._view(new.code, self.shape + new.shape, self.strides + inner, 0)
        if has_same_scalars and not old.shape:
            raise InvalidError(f"view: {new.name} needs last axes of {new.shape}, got {self.shape}")
        raise InvalidError(
            f"view: dtype must have {old.size} bytes, as {old.name} has, got {new.name}"
        )
