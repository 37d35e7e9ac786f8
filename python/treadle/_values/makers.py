"""Functions that make composite types, and functions that make values of any such type."""

from typing import Any

from treadle._values.composites import (
    Composite,
    Matrix,
    Quaternion,
    Transform,
    Vector,
    composite_type,
    flatten,
)
from treadle._values.scalars import NUMBERS, float32, int32, is_literal, scalar_type_of


def vector_type(length: Any, dtype: Any) -> Any:
    """The type of vectors of `length` components."""
    return composite_type(Vector, (length,), dtype)


def matrix_type(shape: Any, dtype: Any) -> Any:
    """The type of matrices whose `shape` is (rows, columns)."""
    return composite_type(Matrix, tuple(shape), dtype)


def quaternion_type(dtype: Any) -> Any:
    """The type of quaternions with components of `dtype`."""
    return composite_type(Quaternion, (4,), dtype)


def transform_type(dtype: Any) -> Any:
    """The type of transforms with components of `dtype`."""
    return composite_type(Transform, (7,), dtype)


def _scalar_for(components: tuple[Any, ...], dtype: Any, whole: Any = int32) -> Any:
    """`dtype`, else the first type among the components; `whole` if all are integer literals."""
    if dtype is not None:
        return dtype
    for part in components:
        if isinstance(part, Composite):
            return part._scalar_
        if isinstance(part, NUMBERS) and not is_literal(part):
            return scalar_type_of(part)
    defaults = {scalar_type_of(number) for number in flatten(components)}
    if len(defaults) != 1:
        return float32
    return whole if int32 in defaults else defaults.pop()


def vector(*components: Any, length: int | None = None, dtype: Any = None) -> Any:
    """A vector of the components. With none it holds zeros, and one scalar fills it."""
    if length is None and not components:
        raise TypeError("vector needs components or a length")
    length = len(flatten(components)) if length is None else length
    return vector_type(length, _scalar_for(components, dtype))(*components)


def matrix(*components: Any, shape: Any = None, dtype: Any = None) -> Any:
    """A matrix of the components, row by row. With none it holds zeros, and one scalar fills it."""
    if shape is None:
        if len(components) != 1 or not isinstance(components[0], Matrix):
            raise TypeError("matrix needs a shape")
        shape = components[0].shape
    return matrix_type(shape, _scalar_for(components, dtype))(*components)


def quaternion(*components: Any, dtype: Any = None) -> Any:
    """A quaternion of x, y, z and w, or of a vector and w. With no components it holds zeros."""
    return quaternion_type(_scalar_for(components, dtype, float32))(*components)


def transformation(*components: Any, p: Any = None, q: Any = None, dtype: Any = None) -> Any:
    """A transform of a position `p` and a rotation `q`."""
    given = tuple(part for part in (*components, p, q) if part is not None)
    return transform_type(_scalar_for(given, dtype, float32))(*components, p=p, q=q)
