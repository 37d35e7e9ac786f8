"""The composite types that have names. They are classes so that type checkers accept them."""

from treadle._values.composites import Matrix, Quaternion, Transform, Vector
from treadle._values.scalars import (
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)


# fmt: off
class vec2h(Vector, shape=(2,), scalar=float16):
    """A vector of 2 float16."""
class vec2f(Vector, shape=(2,), scalar=float32):
    """A vector of 2 float32."""
class vec2d(Vector, shape=(2,), scalar=float64):
    """A vector of 2 float64."""
class vec2b(Vector, shape=(2,), scalar=int8):
    """A vector of 2 int8."""
class vec2s(Vector, shape=(2,), scalar=int16):
    """A vector of 2 int16."""
class vec2i(Vector, shape=(2,), scalar=int32):
    """A vector of 2 int32."""
class vec2l(Vector, shape=(2,), scalar=int64):
    """A vector of 2 int64."""
class vec2ub(Vector, shape=(2,), scalar=uint8):
    """A vector of 2 uint8."""
class vec2us(Vector, shape=(2,), scalar=uint16):
    """A vector of 2 uint16."""
class vec2ui(Vector, shape=(2,), scalar=uint32):
    """A vector of 2 uint32."""
class vec2ul(Vector, shape=(2,), scalar=uint64):
    """A vector of 2 uint64."""
vec2 = vec2f

class vec3h(Vector, shape=(3,), scalar=float16):
    """A vector of 3 float16."""
class vec3f(Vector, shape=(3,), scalar=float32):
    """A vector of 3 float32."""
class vec3d(Vector, shape=(3,), scalar=float64):
    """A vector of 3 float64."""
class vec3b(Vector, shape=(3,), scalar=int8):
    """A vector of 3 int8."""
class vec3s(Vector, shape=(3,), scalar=int16):
    """A vector of 3 int16."""
class vec3i(Vector, shape=(3,), scalar=int32):
    """A vector of 3 int32."""
class vec3l(Vector, shape=(3,), scalar=int64):
    """A vector of 3 int64."""
class vec3ub(Vector, shape=(3,), scalar=uint8):
    """A vector of 3 uint8."""
class vec3us(Vector, shape=(3,), scalar=uint16):
    """A vector of 3 uint16."""
class vec3ui(Vector, shape=(3,), scalar=uint32):
    """A vector of 3 uint32."""
class vec3ul(Vector, shape=(3,), scalar=uint64):
    """A vector of 3 uint64."""
vec3 = vec3f

class vec4h(Vector, shape=(4,), scalar=float16):
    """A vector of 4 float16."""
class vec4f(Vector, shape=(4,), scalar=float32):
    """A vector of 4 float32."""
class vec4d(Vector, shape=(4,), scalar=float64):
    """A vector of 4 float64."""
class vec4b(Vector, shape=(4,), scalar=int8):
    """A vector of 4 int8."""
class vec4s(Vector, shape=(4,), scalar=int16):
    """A vector of 4 int16."""
class vec4i(Vector, shape=(4,), scalar=int32):
    """A vector of 4 int32."""
class vec4l(Vector, shape=(4,), scalar=int64):
    """A vector of 4 int64."""
class vec4ub(Vector, shape=(4,), scalar=uint8):
    """A vector of 4 uint8."""
class vec4us(Vector, shape=(4,), scalar=uint16):
    """A vector of 4 uint16."""
class vec4ui(Vector, shape=(4,), scalar=uint32):
    """A vector of 4 uint32."""
class vec4ul(Vector, shape=(4,), scalar=uint64):
    """A vector of 4 uint64."""
vec4 = vec4f

class mat22h(Matrix, shape=(2, 2), scalar=float16):
    """A 2x2 matrix of float16, listed by row."""
class mat22f(Matrix, shape=(2, 2), scalar=float32):
    """A 2x2 matrix of float32, listed by row."""
class mat22d(Matrix, shape=(2, 2), scalar=float64):
    """A 2x2 matrix of float64, listed by row."""
mat22 = mat22f

class mat33h(Matrix, shape=(3, 3), scalar=float16):
    """A 3x3 matrix of float16, listed by row."""
class mat33f(Matrix, shape=(3, 3), scalar=float32):
    """A 3x3 matrix of float32, listed by row."""
class mat33d(Matrix, shape=(3, 3), scalar=float64):
    """A 3x3 matrix of float64, listed by row."""
mat33 = mat33f

class mat44h(Matrix, shape=(4, 4), scalar=float16):
    """A 4x4 matrix of float16, listed by row."""
class mat44f(Matrix, shape=(4, 4), scalar=float32):
    """A 4x4 matrix of float32, listed by row."""
class mat44d(Matrix, shape=(4, 4), scalar=float64):
    """A 4x4 matrix of float64, listed by row."""
mat44 = mat44f

class quath(Quaternion, shape=(4,), scalar=float16):
    """A quaternion of float16: x, y, z, w."""
class quatf(Quaternion, shape=(4,), scalar=float32):
    """A quaternion of float32: x, y, z, w."""
class quatd(Quaternion, shape=(4,), scalar=float64):
    """A quaternion of float64: x, y, z, w."""
quat = quatf

class transformh(Transform, shape=(7,), scalar=float16):
    """A position `p` and a rotation `q`, of float16."""
class transformf(Transform, shape=(7,), scalar=float32):
    """A position `p` and a rotation `q`, of float32."""
class transformd(Transform, shape=(7,), scalar=float64):
    """A position `p` and a rotation `q`, of float64."""
transform = transformf

class spatial_vectorh(Vector, shape=(6,), scalar=float16):
    """Three angular components, then three linear ones, of float16."""
class spatial_vectorf(Vector, shape=(6,), scalar=float32):
    """Three angular components, then three linear ones, of float32."""
class spatial_vectord(Vector, shape=(6,), scalar=float64):
    """Three angular components, then three linear ones, of float64."""
spatial_vector = spatial_vectorf

class spatial_matrixh(Matrix, shape=(6, 6), scalar=float16):
    """A 6x6 matrix of float16, which acts on spatial vectors."""
class spatial_matrixf(Matrix, shape=(6, 6), scalar=float32):
    """A 6x6 matrix of float32, which acts on spatial vectors."""
class spatial_matrixd(Matrix, shape=(6, 6), scalar=float64):
    """A 6x6 matrix of float64, which acts on spatial vectors."""
spatial_matrix = spatial_matrixf

__all__ = [
    "mat22", "mat22d", "mat22f", "mat22h", "mat33", "mat33d", "mat33f", "mat33h", "mat44", "mat44d",
    "mat44f", "mat44h", "quat", "quatd", "quatf", "quath", "spatial_matrix", "spatial_matrixd",
    "spatial_matrixf", "spatial_matrixh", "spatial_vector", "spatial_vectord", "spatial_vectorf",
    "spatial_vectorh", "transform", "transformd", "transformf", "transformh", "vec2", "vec2b",
    "vec2d", "vec2f", "vec2h", "vec2i", "vec2l", "vec2s", "vec2ub", "vec2ui", "vec2ul", "vec2us",
    "vec3", "vec3b", "vec3d", "vec3f", "vec3h", "vec3i", "vec3l", "vec3s", "vec3ub", "vec3ui",
    "vec3ul", "vec3us", "vec4", "vec4b", "vec4d", "vec4f", "vec4h", "vec4i", "vec4l", "vec4s",
    "vec4ub", "vec4ui", "vec4ul", "vec4us",
]
