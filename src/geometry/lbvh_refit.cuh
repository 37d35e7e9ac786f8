// A thread for each leaf writes its box and climbs. The last to arrive at a node goes on with it.
#ifndef TDI_GEOMETRY_LBVH_REFIT_CUH
#define TDI_GEOMETRY_LBVH_REFIT_CUH

#include "geometry/lbvh_job.h"

static_assert(sizeof(tdi_group) == TDI_LBVH_GROUP_BYTES, "");
static_assert(sizeof(tdi_triangles) == TDI_LBVH_LEAF_BYTES, "");
static_assert(sizeof(tdi_dipoles) == TDI_LBVH_DIPOLE_BYTES, "");

struct box {
    float low[3];
    float high[3];
};

TDI_INLINE box empty_box()
{
    const float far = __int_as_float(0x7f800000);
    return {{far, far, far}, {-far, -far, -far}};
}

TDI_INLINE void store_box(tdi_group *group, const box &value)
{
    for (int k = 0; k < 3; k++) {
        group->bounds[0][k][0] = value.low[k];
        group->bounds[1][k][0] = value.high[k];
    }
}

// The slot of each leaf, and then a link for each node.
TDI_INLINE int32_t *leaf_slots(const tdi_lbvh_job &job)
{
    return (int32_t *)((char *)job.tree + job.tree->links_offset);
}

TDI_INLINE tdi_lbvh_link *links(const tdi_lbvh_job &job)
{
    return (tdi_lbvh_link *)(leaf_slots(job) + job.items.count);
}

// Empty if the item is inside out, or has a NaN.
TDI_INLINE box read_box(const tdi_items &items, int32_t item)
{
    box result;
    bool is_valid = true;
    for (int k = 0; k < 3; k++) {
        result.low[k] = tdi_point_at(items.points, item)[k];
        result.high[k] = tdi_point_at(items.others, item)[k];
        is_valid &= result.low[k] <= result.high[k];
    }
    return is_valid ? result : empty_box();
}

// Empty, and the corners NaN, if an index is out of range or a coordinate is not finite.
TDI_INLINE box read_triangle(const tdi_items &items, int32_t face, tdi_triangles *leaf)
{
    const float not_a_number = __int_as_float(0x7fc00000);
    box result = empty_box();
    bool is_valid = true;
    for (int i = 0; i < 3; i++) {
        const int32_t index = tdi_corner_index(&items, 3 * face + i);
        for (int k = 0; k < 3; k++) {
            const float value = index >= 0 ? tdi_point_at(items.points, index)[k] : not_a_number;
            is_valid &= fabsf(value) <= TDI_LARGEST_FLOAT;
            leaf->corners[i][k][0] = value;
            result.low[k] = fminf(result.low[k], value);
            result.high[k] = fmaxf(result.high[k], value);
        }
    }
    for (int i = 0; i < 9 && !is_valid; i++) {
        leaf->corners[i / 3][i % 3][0] = not_a_number;
    }
    leaf->face[0] = face;
    return is_valid ? result : empty_box();
}

TDI_INLINE box padded(box value)
{
    float size = 0;
    for (int k = 0; k < 3; k++) {
        size += value.high[k] - value.low[k];
    }
    for (int k = 0; k < 3 && size >= 0; k++) {
        const float pad =
            TDI_PAD_OF_SIZE * size + TDI_PAD_OF_PLACE * fmaxf(value.high[k], -value.low[k]);
        value.low[k] -= pad;
        value.high[k] += pad;
    }
    return value;
}

TDI_INLINE void refit(const tdi_lbvh_job &job, int32_t leaf)
{
    tdi_group *groups = tdi_tree_groups(job.tree);
    tdi_dipoles *dipoles = job.tree->dipoles_offset != 0 ? tdi_tree_dipoles(job.tree) : nullptr;
    tdi_lbvh_link *all_links = links(job);
    int32_t slot = leaf_slots(job)[leaf];
    box bounds;
    tdi_dipole dipole = {};
    if (job.items.are_triangles) {
        tdi_triangles *stored = &tdi_tree_leaves(job.tree)[leaf];
        tdi_triangles triangle;
        bounds = padded(read_triangle(job.items, stored->face[0], &triangle));
        *stored = triangle;
        if (dipoles != nullptr) {
            tdi_add_dipole(&dipole, tdi_triangle_dipole(&triangle, 0));
        }
    } else {
        bounds = read_box(job.items, ~groups[slot].child[0]);
    }
    for (;;) {
        store_box(&groups[slot], bounds);
        if (dipoles != nullptr) {
            tdi_store_dipole(&dipoles[slot], 0, dipole);
        }
        const int32_t node = slot / TDI_WIDTH;
        if (node == 0) {
            return;
        }
        tdi_lbvh_link *link = &all_links[node];
        const int32_t children = link->children;
        __threadfence();
        if (atomicAdd(&link->arrivals, 1) != children - 1) {
            return;
        }
        __threadfence();
        link->arrivals = 0;
        for (int lane = 0; lane < TDI_WIDTH; lane++) {
            const float *other = &groups[node * TDI_WIDTH + lane].bounds[0][0][0];
            const float4 first = __ldcg((const float4 *)other);
            const float2 rest = __ldcg((const float2 *)other + 2);
            const box sibling = {{first.x, first.y, first.z}, {first.w, rest.x, rest.y}};
            for (int k = 0; k < 3; k++) {
                bounds.low[k] = fminf(bounds.low[k], sibling.low[k]);
                bounds.high[k] = fmaxf(bounds.high[k], sibling.high[k]);
            }
        }
        dipole = {};
        for (int lane = 0; lane < children && dipoles != nullptr; lane++) {
            tdi_add_dipole(&dipole, tdi_load_dipole(&dipoles[node * TDI_WIDTH + lane], 0));
        }
        slot = link->slot;
    }
}

#endif
