"""The kernel language's types, and their values in ordinary Python."""

from treadle._values import named as named  # registers its classes before any maker is called
from treadle._values.composites import Composite, Matrix, Quaternion, Transform, Vector
from treadle._values.makers import (
    matrix,
    matrix_type,
    quaternion,
    quaternion_type,
    transform_type,
    transformation,
    vector,
    vector_type,
)
from treadle._values.patterns import (
    ArrayType,
    Numeric,
    as_type,
    is_generic,
    matches,
    type_name,
    type_of,
)
from treadle._values.scalars import (
    FLOAT_TYPES,
    INT_TYPES,
    SCALAR_TYPES,
    Float,
    Int,
    Scalar,
    ScalarType,
    bool_,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    is_literal,
    uint8,
    uint16,
    uint32,
    uint64,
)
from treadle._values.structs import Struct, struct

__all__ = [
    "FLOAT_TYPES", "INT_TYPES", "SCALAR_TYPES", "ArrayType", "Composite", "Float", "Int", "Matrix",
    "Numeric", "Quaternion", "Scalar", "ScalarType", "Struct", "Transform", "Vector", "as_type",
    "bool_", "float16", "float32", "float64", "int8", "int16", "int32", "int64", "is_generic",
    "is_literal", "matches", "matrix", "matrix_type", "quaternion", "quaternion_type", "struct",
    "transform_type", "transformation", "type_name", "type_of", "uint8", "uint16", "uint32",
    "uint64", "vector", "vector_type",
]  # fmt: skip
