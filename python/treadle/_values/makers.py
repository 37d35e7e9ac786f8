"""Functions that make composite types, and functions that make values of any such type."""

from typing import Any

import numpy as np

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


# `treadle.types` has one name for both jobs. Each of these gives a type when it is called without
# components, and otherwise a value.


def _ends_in_type(arguments: tuple[Any, ...]) -> bool:
    return bool(arguments) and isinstance(arguments[-1], type | np.dtype)


def vector_or_type(*components: Any, length: Any = None, dtype: Any = None) -> Any:
    """`vector(length, dtype)` is a type; with components, as `treadle.vector`, a value."""
    if _ends_in_type(components):
        return vector_type(*components)
    if not components:
        return vector_type(length, dtype)
    if length is None and len(components) == 1 and not isinstance(components[0], Composite):
        return vector_type(components[0], dtype)
    return vector(*components, length=length, dtype=dtype)


def matrix_or_type(*components: Any, shape: Any = None, dtype: Any = None) -> Any:
    """`matrix(shape, dtype)` is a type; with components, as `treadle.matrix`, a value."""
    if _ends_in_type(components):
        return matrix_type(*components)
    if not components:
        return matrix_type(shape, dtype)
    if shape is None and len(components) == 1 and not isinstance(components[0], Composite):
        return matrix_type(components[0], dtype)
    return matrix(*components, shape=shape, dtype=dtype)


def quaternion_or_type(*components: Any, dtype: Any = None) -> Any:
    """`quaternion(dtype)` is a type; with components, as `treadle.quaternion`, a value."""
    if not components or _ends_in_type(components):
        return quaternion_type(*components or [dtype or Any])
    return quaternion(*components, dtype=dtype)


def transformation_or_type(*components: Any, dtype: Any = None, **parts: Any) -> Any:
    """`transformation(dtype)` is a type; with `p` and `q`, as `treadle.transformation`, a value."""
    if not (components or parts) or _ends_in_type(components):
        return transform_type(*components or [dtype or Any])
    return transformation(*components, dtype=dtype, **parts)


# In a kernel, each key means its value maker, so that `vector(length=3, dtype=float)` is zeros.
VALUE_MAKERS = {
    vector_or_type: vector,
    matrix_or_type: matrix,
    quaternion_or_type: quaternion,
    transformation_or_type: transformation,
}
