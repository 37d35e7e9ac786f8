/* Arithmetic on all the lanes of a tree's group or leaf: eight in C, and one in CUDA. */
#ifndef TDK_GEOMETRY_LANES_CUH
#define TDK_GEOMETRY_LANES_CUH

#include "geometry/tree.h"

#define TDL_LARGEST 3.402823466e38f
#define TDL_PI 3.14159265f

#ifdef __CUDACC__

typedef float tdl_floats;
typedef int tdl_ints;
typedef bool tdl_mask;

#define TDL_LANE(value, lane) (value)
#define TDL_UNROLL _Pragma("unroll")
/* Declares a pointer to a record. A copy lets it be loaded 16 bytes at a time. */
#define TDL_FETCH(Type, name, address)                                                             \
    const Type name##_copy = *(address);                                                           \
    const Type *name = &name##_copy

#define tdl_all(value) (value)
#define tdl_load(row) ((row)[0])
#define tdl_load_ints(row) ((row)[0])
#define tdl_select(mask, a, b) ((mask) ? (a) : (b))
#define tdl_bits(mask) ((unsigned)(mask))
#define tdl_first(bits) 0
#define tdl_least(value) (value)
#define tdl_min fminf
#define tdl_max fmaxf
#define tdl_sqrt sqrtf
#define tdl_double_sqrt sqrt
#define tdl_float_bits __float_as_int

/* Choosing by value keeps a record in registers. */
#define tdl_load_axis(rows, k) ((k) == 0 ? (rows)[0][0] : (k) == 1 ? (rows)[1][0] : (rows)[2][0])
#define tdl_load_side(bounds, side, k) ((side) ? (bounds)[1][k][0] : (bounds)[0][k][0])

#else

#pragma GCC diagnostic ignored "-Wpsabi"

typedef float tdl_floats __attribute__((vector_size(32), aligned(4)));
typedef int tdl_ints __attribute__((vector_size(32), aligned(4)));
typedef tdl_ints tdl_mask;

#define TDL_LANE(value, lane) ((value)[lane])
#define TDL_UNROLL _Pragma("GCC unroll 8")
#define TDL_FETCH(Type, name, address) const Type *name = (address)

#define tdl_load(row) (*(const tdl_floats *)(row))
#define tdl_load_ints(row) (*(const tdl_ints *)(row))
#define tdl_load_axis(rows, k) tdl_load((rows)[k])
#define tdl_load_side(bounds, side, k) tdl_load((bounds)[side][k])
#define tdl_first __builtin_ctz
#define tdl_double_sqrt __builtin_sqrt
#define tdl_float_bits(value) TDK_BITS(float, int, value)

#ifdef __clang__
#define TDL_SHUFFLE(value, ...) __builtin_shufflevector(value, value, __VA_ARGS__)
#else
#define TDL_SHUFFLE(value, ...) __builtin_shuffle(value, (tdl_ints){__VA_ARGS__})
#endif

/* Lane i gets lane i ^ m. */
#define TDL_PARTNERS(value, m)                                                                     \
    TDL_SHUFFLE(value, 0 ^ m, 1 ^ m, 2 ^ m, 3 ^ m, 4 ^ m, 5 ^ m, 6 ^ m, 7 ^ m)

TDK_ALWAYS_INLINE tdl_floats tdl_all(float value)
{
    return (tdl_floats){value, value, value, value, value, value, value, value};
}

#ifdef __AVX2__

#define tdl_select(mask, a, b) __builtin_ia32_blendvps256(b, a, (tdl_floats)(mask))
#define tdl_bits(mask) ((unsigned)__builtin_ia32_movmskps256((tdl_floats)(mask)))
#define tdl_min __builtin_ia32_minps256
#define tdl_max __builtin_ia32_maxps256
#define tdl_sqrt __builtin_ia32_sqrtps256

#else

TDK_ALWAYS_INLINE tdl_floats tdl_select(tdl_mask mask, tdl_floats a, tdl_floats b)
{
    return (tdl_floats)((mask & (tdl_ints)a) | (~mask & (tdl_ints)b));
}

TDK_ALWAYS_INLINE unsigned tdl_bits(tdl_mask mask)
{
    const tdl_ints bits = mask & (tdl_ints){1, 2, 4, 8, 16, 32, 64, 128};
    return bits[0] | bits[1] | bits[2] | bits[3] | bits[4] | bits[5] | bits[6] | bits[7];
}

TDK_ALWAYS_INLINE tdl_floats tdl_min(tdl_floats a, tdl_floats b)
{
    return tdl_select(a < b, a, b);
}

TDK_ALWAYS_INLINE tdl_floats tdl_max(tdl_floats a, tdl_floats b)
{
    return tdl_select(a > b, a, b);
}

TDK_ALWAYS_INLINE tdl_floats tdl_sqrt(tdl_floats a)
{
    for (int lane = 0; lane < TDI_LANES; lane++) {
        a[lane] = __builtin_sqrtf(a[lane]);
    }
    return a;
}

#endif

TDK_ALWAYS_INLINE float tdl_least(tdl_floats a)
{
    a = tdl_min(a, TDL_PARTNERS(a, 4));
    a = tdl_min(a, TDL_PARTNERS(a, 2));
    return tdl_min(a, TDL_PARTNERS(a, 1))[0];
}

#endif

/* Everywhere, tdl_min and tdl_max give their second operand if the first is NaN. */

typedef struct tdl_vec3 {
    tdl_floats x, y, z;
} tdl_vec3;

TDK_ALWAYS_INLINE tdl_vec3 tdl_vec3_of(tdl_floats x, tdl_floats y, tdl_floats z)
{
    const tdl_vec3 result = {x, y, z};
    return result;
}

TDK_ALWAYS_INLINE tdl_vec3 tdl_vec3_all(const float *point)
{
    return tdl_vec3_of(tdl_all(point[0]), tdl_all(point[1]), tdl_all(point[2]));
}

TDK_ALWAYS_INLINE tdl_vec3 tdl_vec3_load(const float rows[3][TDI_LANES])
{
    return tdl_vec3_of(tdl_load(rows[0]), tdl_load(rows[1]), tdl_load(rows[2]));
}

TDK_ALWAYS_INLINE tdl_vec3 tdl_sub(tdl_vec3 a, tdl_vec3 b)
{
    return tdl_vec3_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

TDK_ALWAYS_INLINE tdl_vec3 tdl_scale(tdl_vec3 a, tdl_floats factor)
{
    return tdl_vec3_of(a.x * factor, a.y * factor, a.z * factor);
}

TDK_ALWAYS_INLINE tdl_floats tdl_dot(tdl_vec3 a, tdl_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TDK_ALWAYS_INLINE tdl_floats tdl_squared(tdl_vec3 a)
{
    return tdl_dot(a, a);
}

TDK_ALWAYS_INLINE tdl_vec3 tdl_cross(tdl_vec3 a, tdl_vec3 b)
{
    return tdl_vec3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* Within 1e-5. It is 0 at the origin. */
TDK_ALWAYS_INLINE tdl_floats tdl_atan2(tdl_floats y, tdl_floats x)
{
    const tdl_floats across = tdl_max(x, -x);
    const tdl_floats up = tdl_max(y, -y);
    const tdl_floats t = tdl_min(across, up) / tdl_max(tdl_max(across, up), tdl_all(1e-37f));
    const tdl_floats s = t * t;
    tdl_floats angle =
        t * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f))));
    angle = tdl_select(up > across, TDL_PI / 2 - angle, angle);
    angle = tdl_select(x < 0.0f, TDL_PI - angle, angle);
    return tdl_select(y < 0.0f, -angle, angle);
}

TDK_ALWAYS_INLINE float tdl_sum(tdl_floats terms)
{
    float sum = 0;
    for (int lane = 0; lane < TDI_LANES; lane++) {
        sum += TDL_LANE(terms, lane);
    }
    return sum;
}

TDK_ALWAYS_INLINE bool tdl_is_finite(float x, float y, float z)
{
    return x * 0 + y * 0 + z * 0 == 0;
}

#endif
