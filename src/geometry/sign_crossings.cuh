/* Whether a point is inside a mesh (-1) or outside (1), by where rays from it cross the surface. */
#ifndef TDK_GEOMETRY_SIGN_CROSSINGS_CUH
#define TDK_GEOMETRY_SIGN_CROSSINGS_CUH

#include "geometry/mesh_ray.cuh"

/* The ray goes along z if `way` is 1, and against it if it is -1.
 * 1 if it leaves through this triangle, -1 if it enters, else 0. A ray that meets an edge
 * exactly is moved by (e, e * e) for a vanishing e, so it crosses a surface once. */
TDK_ALWAYS_INLINE int tdk_crossing(const tdl_vec3 corners[3], int lane, int way)
{
    double weights[3];
    const double depth = tdk_weigh(corners, lane, weights);
    int sides = 0;
    TDL_UNROLL
    for (int i = 0; i < 3; i++) {
        const tdl_vec3 *a = &corners[(i + 1) % 3];
        const tdl_vec3 *b = &corners[(i + 2) % 3];
        double side = weights[i];
        if (side == 0) {
            side = TDL_LANE(a->y, lane) - TDL_LANE(b->y, lane);
            side = side != 0 ? side : TDL_LANE(b->x, lane) - TDL_LANE(a->x, lane);
        }
        sides += (side > 0) - (side < 0);
    }
    return depth * sides * way > 0 ? sides / 3 * way : 0;
}

/* Towards the nearer side of the whole mesh, there is less to cross. */
TDK_ALWAYS_INLINE int tdk_way_out(const tdi_tree *tree, int axis, float place)
{
    tdl_floats low = tdl_all(TDL_LARGEST);
    tdl_floats minus_high = low;
    for (int i = 0; i < TDI_GROUPS; i++) {
        low = tdl_min(tdl_load(tdi_tree_groups(tree)[i].bounds[0][axis]), low);
        minus_high = tdl_min(-tdl_load(tdi_tree_groups(tree)[i].bounds[1][axis]), minus_high);
    }
    return 2 * place < tdl_least(low) - tdl_least(minus_high) ? -1 : 1;
}

/* One ray would do for a closed mesh. With two votes of three, a hole does not cast a shadow. */
TDI_INLINE float tdk_sign_by_crossings(const char *tree_memory, float x, float y, float z)
{
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    const tdi_triangles *leaves = tdi_tree_leaves(tree);
    tdk_stack stack;
    int votes = 0;
    for (int axis = 0; axis < 2 || (axis == 2 && votes == 1); axis++) {
        const tdk_ray_frame frame = tdk_frame_along(axis, x, y, z);
        const int way = tdk_way_out(tree, axis, frame.start_z);
        tdk_probe ray = {{x, y, z}, {x, y, z}};
        TDL_UNROLL
        for (int k = 0; k < 3; k++) {
            ray.first[k] = k == axis && way < 0 ? -TDL_LARGEST : ray.first[k];
            ray.second[k] = k == axis && way > 0 ? TDL_LARGEST : ray.second[k];
        }
        int winding = 0;
        int size = tdk_start_search(&stack);
        for (int next; (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_BOX, &ray, 0)) >= 0;) {
            TDL_FETCH(tdi_triangles, leaf, &leaves[next]);
            tdl_vec3 corners[3];
            for (unsigned lanes = tdk_shear(leaf, &frame, corners); lanes != 0;
                 lanes &= lanes - 1) {
                winding += tdk_crossing(corners, tdl_first(lanes), way);
            }
        }
        votes += winding > 0;
    }
    return votes >= 2 ? -1.0f : 1.0f;
}

#endif
