"""Annotations for the particles' kernels: types to the compiler, and Any to type checkers."""

from typing import Annotated, Any

import treadle as td
from treadle._values import ArrayType

Id = Annotated[Any, td.uint64]
Vec3 = Annotated[Any, td.vec3]
Mat22 = Annotated[Any, td.mat22]
Pose = Annotated[Any, td.transform]
Twist = Annotated[Any, td.spatial_vector]

Flags = Annotated[Any, ArrayType(td.bool, 1)]
Ints = Annotated[Any, ArrayType(td.int32, 1)]
IntRows = Annotated[Any, ArrayType(td.int32, 2)]
Floats = Annotated[Any, ArrayType(td.float32, 1)]
FloatRows = Annotated[Any, ArrayType(td.float32, 2)]
Ranges = Annotated[Any, ArrayType(td.vec2i, 1)]
Vec3s = Annotated[Any, ArrayType(td.vec3, 1)]
Mat22s = Annotated[Any, ArrayType(td.mat22, 1)]
Poses = Annotated[Any, ArrayType(td.transform, 1)]
Twists = Annotated[Any, ArrayType(td.spatial_vector, 1)]
