/* The queries that give their items one at a time. Each gives -1 when it has no more. */
#ifndef TDK_GEOMETRY_BVH_QUERY_CUH
#define TDK_GEOMETRY_BVH_QUERY_CUH

#include "geometry/search.cuh"

/* Its size is _WALK_WORDS in treadle/_library/bvhs.py. */
typedef struct tdk_tree_walk {
    tdk_stack stack;
    const tdi_tree *tree;
    tdk_probe probe;
    int size;
    int is_ray;
    int leaf;
    unsigned lanes; /* of that leaf of a mesh, which have still to be given */
} tdk_tree_walk;

typedef char tdk_tree_walk_fits[sizeof(tdk_tree_walk) <= 268 * 4 ? 1 : -1];

TDK_ALWAYS_INLINE int tdk_tree_begin(char *memory, const char *tree, bool is_ray, float x, float y,
                                     float z, float x2, float y2, float z2)
{
    tdk_tree_walk *walk = (tdk_tree_walk *)memory;
    walk->tree = (const tdi_tree *)tree;
    walk->probe = is_ray ? tdk_ray_probe(x, y, z, x2, y2, z2) : tdk_box_probe(x, y, z, x2, y2, z2);
    const bool is_valid = is_ray ? tdl_is_finite(x, y, z) && tdl_is_finite(x2, y2, z2)
                                 : x <= x2 && y <= y2 && z <= z2;
    walk->size = is_valid ? tdk_start_search(&walk->stack) : 0;
    walk->is_ray = is_ray;
    walk->lanes = 0;
    return 0;
}

TDK_ALWAYS_INLINE int tdk_bvh_next(char *memory, float max_dist)
{
    tdk_tree_walk *walk = (tdk_tree_walk *)memory;
    if (walk == 0 || (walk->is_ray && !(max_dist >= 0))) {
        return -1;
    }
    const tdk_probe probe = walk->probe;
    int size = walk->size;
    /* Adding zero turns -0 into 0. */
    const int item =
        walk->is_ray
            ? tdk_next_leaf(walk->tree, &walk->stack, &size, TDK_PROBE_RAY, &probe, max_dist + 0.0f)
            : tdk_next_leaf(walk->tree, &walk->stack, &size, TDK_PROBE_BOX, &probe, 0);
    walk->size = size;
    return item;
}

TDK_ALWAYS_INLINE unsigned tdk_triangles_in_box(const tdi_triangles *stored, const tdk_probe *box)
{
    TDL_FETCH(tdi_triangles, leaf, stored);
    tdl_floats low[3];
    tdl_floats high[3];
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        const tdl_floats a = tdl_load(leaf->corners[0][k]);
        const tdl_floats b = tdl_load(leaf->corners[1][k]);
        const tdl_floats c = tdl_load(leaf->corners[2][k]);
        low[k] = tdl_min(tdl_min(a, b), c);
        high[k] = tdl_max(tdl_max(a, b), c);
    }
    return tdl_bits(tdk_meets_box(box, tdl_vec3_of(low[0], low[1], low[2]),
                                  tdl_vec3_of(high[0], high[1], high[2])));
}

TDK_ALWAYS_INLINE int tdk_mesh_next(char *memory)
{
    tdk_tree_walk *walk = (tdk_tree_walk *)memory;
    if (walk == 0) {
        return -1;
    }
    const tdi_triangles *leaves = tdi_tree_leaves(walk->tree);
    unsigned lanes = walk->lanes;
    while (lanes == 0) {
        const tdk_probe probe = walk->probe;
        int size = walk->size;
        walk->leaf = tdk_next_leaf(walk->tree, &walk->stack, &size, TDK_PROBE_BOX, &probe, 0);
        walk->size = size;
        if (walk->leaf < 0) {
            return -1;
        }
        lanes = tdk_triangles_in_box(&leaves[walk->leaf], &probe);
    }
    walk->lanes = lanes & (lanes - 1);
    return leaves[walk->leaf].face[tdl_first(lanes)];
}

#endif
