"""Making the kernel language's types, and asking about them."""

import math as _math
import typing as _typing

from treadle import _values
from treadle._arrays.array import array as _array
from treadle._values.makers import matrix_or_type as matrix
from treadle._values.makers import quaternion_or_type as quaternion
from treadle._values.makers import transformation_or_type as transformation
from treadle._values.makers import vector_or_type as vector
from treadle._values.patterns import is_struct as _is_struct

__all__ = [
    "is_array", "matrix", "quaternion", "transformation", "type_is_float", "type_is_int",
    "type_is_matrix", "type_is_quaternion", "type_is_struct", "type_is_transformation",
    "type_is_vector", "type_size", "type_size_in_bytes", "types_equal", "vector",
]  # fmt: skip


def _concrete(dtype: object) -> _typing.Any:
    found = _values.as_type(dtype)
    if _values.is_generic(found) or isinstance(found, _values.ArrayType):
        raise TypeError(f"{_values.type_name(found)} has no fixed size")
    return found


def type_size(dtype: object) -> int:
    """The number of components of a type; 1 for a scalar or a struct."""
    return int(_math.prod(getattr(_concrete(dtype), "_shape_", ())))


def type_size_in_bytes(dtype: object) -> int:
    """The bytes in one array element of this type."""
    found = _concrete(dtype)
    if _is_struct(found):
        return int(found._size_)
    return type_size(found) * int(getattr(found, "_scalar_", found).itemsize)


def types_equal(a: object, b: object) -> bool:
    """Whether two ways of writing a type, such as `float` and `float32`, mean the same one."""
    return bool(_values.as_type(a) == _values.as_type(b))


def _is_one_of(pattern: object, dtype: object) -> bool:
    try:
        return _values.matches(pattern, _values.as_type(dtype))
    except TypeError:
        return False


def type_is_int(dtype: object) -> bool:
    """Whether it is a signed or unsigned integer type."""
    return _is_one_of(_values.Int, dtype)


def type_is_float(dtype: object) -> bool:
    """Whether it is float16, float32 or float64."""
    return _is_one_of(_values.Float, dtype)


def type_is_vector(dtype: object) -> bool:
    """Whether it is a vector type, of any length. A quaternion is not one."""
    return _is_one_of(_values.Vector, dtype)


def type_is_matrix(dtype: object) -> bool:
    """Whether it is a matrix type, of any shape."""
    return _is_one_of(_values.Matrix, dtype)


def type_is_quaternion(dtype: object) -> bool:
    """Whether it is a quaternion type, of any precision."""
    return _is_one_of(_values.Quaternion, dtype)


def type_is_transformation(dtype: object) -> bool:
    """Whether it is a transform type, of any precision."""
    return _is_one_of(_values.Transform, dtype)


def type_is_struct(dtype: object) -> bool:
    """Whether it is a class that `struct` made."""
    return _is_struct(dtype)


def is_array(value: object) -> bool:
    """Whether `value` is a Treadle array."""
    return isinstance(value, _array)
