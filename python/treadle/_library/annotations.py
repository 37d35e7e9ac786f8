"""Annotations for library code: patterns to the compiler, and Any to type checkers."""

from typing import Annotated, Any

from treadle import _values
from treadle._values import ArrayType, matrix_type, vector_type

Scalar = Annotated[Any, _values.Scalar]
Float = Annotated[Any, _values.Float]
Int = Annotated[Any, _values.Int]
Numeric = Annotated[Any, _values.Numeric]
Composite = Annotated[Any, _values.Composite]

Vector = Annotated[Any, vector_type(Any, _values.Scalar)]
FloatVector = Annotated[Any, vector_type(Any, _values.Float)]
ScalarVector3 = Annotated[Any, vector_type(3, _values.Scalar)]
Vector2 = Annotated[Any, vector_type(2, _values.Float)]
Vector3 = Annotated[Any, vector_type(3, _values.Float)]
Vector4 = Annotated[Any, vector_type(4, _values.Float)]
Vector6 = Annotated[Any, vector_type(6, _values.Float)]

Matrix = Annotated[Any, matrix_type((Any, Any), _values.Scalar)]
FloatMatrix = Annotated[Any, matrix_type((Any, Any), _values.Float)]
Matrix22 = Annotated[Any, matrix_type((2, 2), _values.Float)]
Matrix33 = Annotated[Any, matrix_type((3, 3), _values.Float)]
Matrix44 = Annotated[Any, matrix_type((4, 4), _values.Float)]

Quaternion = Annotated[Any, _values.Quaternion]
Transform = Annotated[Any, _values.Transform]

ScalarArray = Annotated[Any, ArrayType(_values.Scalar, 1)]
