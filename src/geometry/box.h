/* Boxes in the CPU's vector registers, for the builder and the refit. */
#ifndef TDI_GEOMETRY_BOX_H
#define TDI_GEOMETRY_BOX_H

#include "geometry/items.h"

/* x, y, z, and a lane that no result depends on. */
typedef float tdi_xyz __attribute__((vector_size(16)));
typedef int32_t tdi_xyz_bits __attribute__((vector_size(16)));

#ifdef __clang__
#define TDI_XYZ_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TDI_XYZ_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (tdi_xyz_bits){__VA_ARGS__})
#endif

typedef struct tdi_box {
    tdi_xyz low;
    tdi_xyz high;
} tdi_box;

static inline tdi_xyz tdi_xyz_all(float value)
{
    return (tdi_xyz){value, value, value, value};
}

static inline tdi_xyz tdi_xyz_load(const float *point)
{
    return (tdi_xyz){point[0], point[1], point[2], 0};
}

static inline tdi_xyz tdi_xyz_select(tdi_xyz_bits mask, tdi_xyz a, tdi_xyz b)
{
    return (tdi_xyz)((mask & (tdi_xyz_bits)a) | (~mask & (tdi_xyz_bits)b));
}

/* This and the next give b where either is NaN. */
static inline tdi_xyz tdi_xyz_min(tdi_xyz a, tdi_xyz b)
{
#ifdef __SSE__
    return __builtin_ia32_minps(a, b);
#else
    return tdi_xyz_select(a < b, a, b);
#endif
}

static inline tdi_xyz tdi_xyz_max(tdi_xyz a, tdi_xyz b)
{
#ifdef __SSE__
    return __builtin_ia32_maxps(a, b);
#else
    return tdi_xyz_select(a > b, a, b);
#endif
}

static inline bool tdi_xyz_holds(tdi_xyz_bits mask)
{
#ifdef __SSE__
    return (__builtin_ia32_movmskps((tdi_xyz)mask) & 7) == 7;
#else
    return (mask[0] & mask[1] & mask[2]) != 0;
#endif
}

static inline tdi_box tdi_empty_box(void)
{
    return (tdi_box){tdi_xyz_all(INFINITY), tdi_xyz_all(-INFINITY)};
}

static inline tdi_box tdi_box_union(tdi_box a, tdi_box b)
{
    return (tdi_box){tdi_xyz_min(a.low, b.low), tdi_xyz_max(a.high, b.high)};
}

/* Empty if the item is inside out, or has a NaN. */
static inline tdi_box tdi_read_box(const tdi_items *items, int32_t item)
{
    const tdi_box box = {tdi_xyz_load(tdi_point_at(items->points, item)),
                         tdi_xyz_load(tdi_point_at(items->others, item))};
    return tdi_xyz_holds(box.low <= box.high) ? box : tdi_empty_box();
}

/* False if an index is out of range, or a coordinate is not finite. */
static inline bool tdi_read_triangle(const tdi_items *items, int32_t face, tdi_xyz corners[3])
{
    for (int i = 0; i < 3; i++) {
        const int32_t index = tdi_corner_index(items, 3 * face + i);
        if (index < 0) {
            return false;
        }
        corners[i] = tdi_xyz_load(tdi_point_at(items->points, index));
    }
    return tdi_xyz_holds(corners[0] * 0 + corners[1] * 0 + corners[2] * 0 == 0);
}

static inline tdi_box tdi_triangle_box(const tdi_xyz corners[3])
{
    return (tdi_box){tdi_xyz_min(tdi_xyz_min(corners[0], corners[1]), corners[2]),
                     tdi_xyz_max(tdi_xyz_max(corners[0], corners[1]), corners[2])};
}

#endif
