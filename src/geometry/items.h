/* What a tree is built over, and the arithmetic that the C and the CUDA builders share. */
#ifndef TDI_GEOMETRY_ITEMS_H
#define TDI_GEOMETRY_ITEMS_H

#include "base/portable.h"
#include "geometry/tree.h"

#define TDI_LARGEST_FLOAT 3.402823466e38f

/* Builders place an item as if it lay within this distance, so that sums of areas stay finite. */
#define TDI_BUILD_RANGE 1e14f

/* A leaf's box grows by this part of its size and of its coordinates. It then holds every point at
 * which rounding may make a triangle seem to be, and no ray slips between two leaves. */
#define TDI_PAD_OF_SIZE 1e-6f
#define TDI_PAD_OF_PLACE 1.2e-7f

typedef struct tdi_column {
    const char *data;
    int64_t stride;
} tdi_column;

typedef struct tdi_items {
    tdi_column points; /* of a mesh; or the boxes' lower corners */
    tdi_column others; /* the mesh's indices; or the upper corners */
    int32_t count;
    int32_t point_count;
    bool are_triangles;
} tdi_items;

TDI_INLINE const float *tdi_point_at(tdi_column column, int32_t index)
{
    return (const float *)(column.data + index * column.stride);
}

/* The point at a corner of the mesh, or -1 if its index is out of range. */
TDI_INLINE int32_t tdi_corner_index(const tdi_items *items, int32_t corner)
{
    const int32_t index = *(const int32_t *)(items->others.data + corner * items->others.stride);
    return (uint32_t)index < (uint32_t)items->point_count ? index : -1;
}

typedef struct tdi_dipole {
    float normal[3];
    float centre[3];
    float area;
} tdi_dipole;

TDI_INLINE tdi_dipole tdi_triangle_dipole(const tdi_triangles *leaf, int lane)
{
    tdi_dipole result;
    float ab[3];
    float ac[3];
    for (int k = 0; k < 3; k++) {
        const float a = leaf->corners[0][k][lane];
        ab[k] = leaf->corners[1][k][lane] - a;
        ac[k] = leaf->corners[2][k][lane] - a;
        result.centre[k] = a + (ab[k] + ac[k]) / 3;
    }
    float squared = 0;
    for (int k = 0; k < 3; k++) {
        result.normal[k] =
            (ab[(k + 1) % 3] * ac[(k + 2) % 3] - ab[(k + 2) % 3] * ac[(k + 1) % 3]) / 2;
        squared += result.normal[k] * result.normal[k];
    }
    result.area = sqrtf(squared);
    return result;
}

/* A part with no area, or with a NaN, adds nothing. */
TDI_INLINE void tdi_add_dipole(tdi_dipole *sum, tdi_dipole part)
{
    if (part.area > 0 && part.area <= TDI_LARGEST_FLOAT) {
        sum->area += part.area;
        const float share = part.area / sum->area;
        for (int k = 0; k < 3; k++) {
            sum->normal[k] += part.normal[k];
            sum->centre[k] += share * (part.centre[k] - sum->centre[k]);
        }
    }
}

/* Volatile, because on a GPU another block may just have written it. */
TDI_INLINE tdi_dipole tdi_load_dipole(const volatile tdi_dipoles *dipoles, int lane)
{
    tdi_dipole result;
    for (int k = 0; k < 3; k++) {
        result.normal[k] = dipoles->normal[k][lane];
        result.centre[k] = dipoles->centre[k][lane];
    }
    result.area = dipoles->area[lane];
    return result;
}

TDI_INLINE void tdi_store_dipole(tdi_dipoles *dipoles, int lane, tdi_dipole value)
{
    for (int k = 0; k < 3; k++) {
        dipoles->normal[k][lane] = value.normal[k];
        dipoles->centre[k][lane] = value.centre[k];
    }
    dipoles->area[lane] = value.area;
}

#endif
