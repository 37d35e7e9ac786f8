/* Finding the leaves of a tree whose boxes meet a box, meet a ray, or are near a point. */
#ifndef TDK_GEOMETRY_SEARCH_CUH
#define TDK_GEOMETRY_SEARCH_CUH

#include "geometry/stack.cuh"

/* More than the relative error of any distance to a box or a triangle. */
#define TDK_SLACK 1.000001f

typedef enum tdk_probe_kind {
    TDK_PROBE_BOX,
    TDK_PROBE_RAY,   /* distances are in lengths of its direction */
    TDK_PROBE_POINT, /* distances are squared */
} tdk_probe_kind;

typedef struct tdk_probe {
    float first[3];  /* the box's lower corner, the ray's start, or the point */
    float second[3]; /* the upper corner, or the reciprocal of the direction */
} tdk_probe;

/* Finite, so that it does not meet the empty lanes. NaN stays. */
TDK_ALWAYS_INLINE float tdk_finite(float value)
{
    return value > TDL_LARGEST ? TDL_LARGEST : value < -TDL_LARGEST ? -TDL_LARGEST : value;
}

TDK_ALWAYS_INLINE tdk_probe tdk_box_probe(float x, float y, float z, float far_x, float far_y,
                                          float far_z)
{
    const tdk_probe probe = {{tdk_finite(x), tdk_finite(y), tdk_finite(z)},
                             {tdk_finite(far_x), tdk_finite(far_y), tdk_finite(far_z)}};
    return probe;
}

TDK_ALWAYS_INLINE tdk_probe tdk_ray_probe(float x, float y, float z, float dx, float dy, float dz)
{
    const tdk_probe probe = {{x, y, z}, {1 / dx, 1 / dy, 1 / dz}};
    return probe;
}

TDK_ALWAYS_INLINE tdl_mask tdk_meets_box(const tdk_probe *box, tdl_vec3 low, tdl_vec3 high)
{
    return (low.x <= box->second[0]) & (low.y <= box->second[1]) & (low.z <= box->second[2]) &
           (high.x >= box->first[0]) & (high.y >= box->first[1]) & (high.z >= box->first[2]);
}

/* A ray that lies in the plane of a face gets NaN for it, and NaN sets no bound. */
TDK_ALWAYS_INLINE tdl_mask tdk_meets_ray(const tdk_probe *ray, const tdi_group *group, float limit,
                                         tdl_floats *entry)
{
    tdl_floats near = tdl_all(0.0f);
    tdl_floats far = tdl_all(limit);
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        const float rate = ray->second[k];
        const int side = rate < 0;
        near = tdl_max((tdl_load_side(group->bounds, side, k) - ray->first[k]) * rate, near);
        far = tdl_min((tdl_load_side(group->bounds, !side, k) - ray->first[k]) * (rate * TDK_SLACK),
                      far);
    }
    *entry = near;
    return near <= far;
}

TDK_ALWAYS_INLINE tdl_floats tdk_squared_gap(const float *point, const tdi_group *group)
{
    tdl_floats gaps[3];
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        const tdl_floats inside =
            tdl_max(tdl_load(group->bounds[0][k]),
                    tdl_min(tdl_load(group->bounds[1][k]), tdl_all(point[k])));
        gaps[k] = inside - point[k];
    }
    return tdl_squared(tdl_vec3_of(gaps[0], gaps[1], gaps[2]));
}

TDK_ALWAYS_INLINE int tdk_visit(const tdi_group *node, tdk_stack *stack, int *size,
                                tdk_probe_kind kind, const tdk_probe *probe, float limit)
{
    tdl_mask hits[TDI_GROUPS];
    tdl_ints children[TDI_GROUPS];
    tdl_floats distances[TDI_GROUPS];
    TDL_UNROLL
    for (int i = 0; i < TDI_GROUPS; i++) {
        TDL_FETCH(tdi_group, group, &node[i]);
        children[i] = tdl_load_ints(group->child);
        if (kind == TDK_PROBE_BOX) {
            hits[i] = tdk_meets_box(probe, tdl_vec3_load(group->bounds[0]),
                                    tdl_vec3_load(group->bounds[1]));
        } else if (kind == TDK_PROBE_RAY) {
            hits[i] = tdk_meets_ray(probe, group, limit, &distances[i]);
        } else {
            distances[i] = tdk_squared_gap(probe->first, group);
            hits[i] = distances[i] <= limit;
        }
    }
    return kind == TDK_PROBE_BOX ? tdk_take_any(stack, size, hits, children)
                                 : tdk_take_nearest(stack, size, hits, children, distances);
}

/* Starts loading the children in a range of the stack. A GPU has other threads to run instead. */
TDK_ALWAYS_INLINE void tdk_prefetch(const tdi_tree *tree, const tdk_stack *stack, int first,
                                    int end)
{
#ifndef __CUDACC__
    for (int i = first; i < end; i++) {
        const int child = stack->children[i];
        const char *record = child < 0 && tree->leaf_count > 0
                                 ? (const char *)&tdi_tree_leaves(tree)[~child]
                                 : (const char *)&tdi_tree_groups(tree)[child < 0 ? 0 : child];
        TDL_UNROLL
        for (unsigned offset = 0; offset < sizeof(tdi_triangles); offset += 64) {
            __builtin_prefetch(record + offset);
        }
    }
#endif
}

/* Gives the stack's size. */
TDK_ALWAYS_INLINE int tdk_start_search(tdk_stack *stack)
{
    stack->children[0] = 0;
    stack->keys[0] = 0;
    return 1;
}

/* The number of the next leaf whose box is within `limit`, or -1. `kind` should be a constant. */
TDK_ALWAYS_INLINE int tdk_next_leaf(const tdi_tree *tree, tdk_stack *stack, int *size,
                                    tdk_probe_kind kind, const tdk_probe *probe, float limit)
{
    const tdi_group *groups = tdi_tree_groups(tree);
    limit = TDL_LARGEST < limit * TDK_SLACK ? TDL_LARGEST : limit * TDK_SLACK;
    while (*size > 0) {
        --*size;
        if (kind != TDK_PROBE_BOX && stack->keys[*size] > tdl_float_bits(limit)) {
            continue;
        }
        int child = stack->children[*size];
        while (child >= 0) {
            const int before = *size;
            child =
                tdk_visit(groups + (long long)child * TDI_GROUPS, stack, size, kind, probe, limit);
            /* A box will visit all that it has pushed, and the others may visit the nearest. */
            tdk_prefetch(tree, stack, kind == TDK_PROBE_BOX || *size == before ? before : *size - 1,
                         *size);
            if (child == TDI_NO_CHILD) {
                break;
            }
        }
        if (child < 0) {
            return ~child;
        }
    }
    return -1;
}

/* Reads a number that a search has left in scratch memory. */
TDK_ALWAYS_INLINE float tdk_found(const char *memory, int index)
{
    return ((const float *)memory)[index];
}

#endif
