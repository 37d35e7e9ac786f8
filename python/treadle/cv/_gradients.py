"""Images that have gradients, and how an operator on a tape finds those of its arguments."""

from __future__ import annotations

from typing import Any, Self

from treadle import _core
from treadle._arrays.array import array
from treadle._arrays.elements import scalar_element
from treadle._arrays.shapes import ShapeLike
from treadle.cv._tensor import Tensor


class DifferentiableTensor(array, Tensor):  # type: ignore[misc]  # they index differently
    """A `treadle.array` with a gradient that is also a Tensor, and so has a layout."""

    __slots__ = ()

    def reshape(self, shape: ShapeLike, layout: str | None = None) -> Self:
        """A view with another shape and layout."""
        return super().reshape(shape)._relabelled(layout or "")

    def _relabelled(self, layout: str) -> Self:
        return self._derive(self._form, lambda part: part._with_layout(layout))

    def _copied(self, ordinal: int, requires_grad: bool | None = None) -> Self:
        return super()._copied(ordinal, requires_grad)._relabelled(self._layout)


class DetachedTensor(Tensor):
    """A Tensor over an Image whose array has a gradient. An operator on a tape refuses it."""

    __slots__ = ()
    _hides_gradient = True


def has_gradient(value: object) -> bool:
    return isinstance(value, array) and value.requires_grad


def with_gradient(values: _core.Array, grad: _core.Array) -> DifferentiableTensor:
    """A view of the scalars of `values`, whose gradient is a view of `grad`."""
    element = scalar_element(values._code)
    result = DifferentiableTensor._of(values)._typed(element)
    result.grad = DifferentiableTensor._of(grad)._typed(element)
    result._retains_grad = values._retains_grad
    return result


def tensor_over(source: object, layout: str | None = None) -> Tensor:
    """A Tensor over any library's array, which keeps its gradient if it has one."""
    if isinstance(source, array) and source.grad is not None:
        labels = source._layout if layout is None else layout
        return with_gradient(source, source.grad)._relabelled(labels)
    tensor = Tensor._over(source)
    return tensor if layout is None else tensor._with_layout(layout)


def hides_gradient(value: Any) -> bool:
    """Whether `value` is or holds an array with a gradient."""
    if isinstance(value, list | tuple):
        return any(map(hides_gradient, value))
    return has_gradient(value) or getattr(value, "_hides_gradient", False)


def gradient_of(name: str, value: Any) -> _core.Array | None:
    """The gradient of an operator's argument, which the recording tape then knows of."""
    tape = _core.Tape._current()
    assert tape is not None
    if isinstance(value, array):
        if value._element is not None:
            tape._note(value)
        return value._grad
    if not hides_gradient(value):
        return None
    if name == "src" and isinstance(value, list | tuple) and all(map(has_gradient, value)):
        for image in value:
            tape._note(image)
        return Tensor._of([image._grad._with_layout(image._layout) for image in value])
    raise NotImplementedError(
        "it holds an array with a gradient, which a tape cannot follow there; give one array"
        + ", or a list of arrays that all have gradients" * (name == "src")
    )
