/* Whether a point is inside a mesh (-1) or outside (1), by its winding number. Distant triangles
 * are summed as dipoles (Barill and others, 2018). */
#ifndef TDK_GEOMETRY_SIGN_WINDING_CUH
#define TDK_GEOMETRY_SIGN_WINDING_CUH

#include "geometry/sign_crossings.cuh"

/* By the formula of Van Oosterom and Strackee. */
TDK_ALWAYS_INLINE tdl_floats tdk_solid_angles(const tdi_triangles *leaf, tdl_vec3 point)
{
    const tdl_vec3 a = tdl_sub(tdl_vec3_load(leaf->corners[0]), point);
    const tdl_vec3 b = tdl_sub(tdl_vec3_load(leaf->corners[1]), point);
    const tdl_vec3 c = tdl_sub(tdl_vec3_load(leaf->corners[2]), point);
    const tdl_floats la = tdl_sqrt(tdl_squared(a));
    const tdl_floats lb = tdl_sqrt(tdl_squared(b));
    const tdl_floats lc = tdl_sqrt(tdl_squared(c));
    const tdl_floats volume = tdl_dot(a, tdl_cross(tdl_sub(b, a), tdl_sub(c, a)));
    const tdl_floats rest =
        la * lb * lc + tdl_dot(a, b) * lc + tdl_dot(b, c) * la + tdl_dot(c, a) * lb;
    return tdl_select((volume > 0.0f) | (volume < 0.0f), 2.0f * tdl_atan2(volume, rest),
                      tdl_all(0.0f));
}

/* Adds the children that are far enough away, and gives the lanes of the others. */
TDK_ALWAYS_INLINE tdl_mask tdk_add_dipoles(const tdi_group *group, const tdi_dipoles *stored,
                                           tdl_vec3 point, float accuracy, tdl_floats *sum)
{
    TDL_FETCH(tdi_dipoles, dipoles, stored);
    const tdl_vec3 centre = tdl_vec3_load(dipoles->centre);
    const tdl_vec3 below = tdl_sub(centre, tdl_vec3_load(group->bounds[0]));
    const tdl_vec3 above = tdl_sub(tdl_vec3_load(group->bounds[1]), centre);
    const tdl_floats radius = tdl_squared(tdl_vec3_of(
        tdl_max(below.x, above.x), tdl_max(below.y, above.y), tdl_max(below.z, above.z)));
    const tdl_vec3 offset = tdl_sub(centre, point);
    const tdl_floats squared = tdl_squared(offset);
    const tdl_mask exists =
        (tdl_load_ints(group->child) != TDI_NO_CHILD) & (tdl_load(dipoles->area) > 0.0f);
    const tdl_floats reach = accuracy * accuracy * radius;
    const tdl_floats angle =
        tdl_dot(offset, tdl_vec3_load(dipoles->normal)) / (squared * tdl_sqrt(squared));
    *sum += tdl_select(exists & (squared > reach), angle, tdl_all(0.0f));
    return exists & (squared <= reach);
}

TDI_INLINE float tdk_sign_by_winding(const char *tree_memory, float x, float y, float z,
                                     float accuracy, float threshold)
{
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    if (tree->dipoles_offset == 0) {
        return tdk_sign_by_crossings(tree_memory, x, y, z);
    }
    const tdl_vec3 point = tdl_vec3_of(tdl_all(x), tdl_all(y), tdl_all(z));
    tdl_floats sum = tdl_all(0.0f);
    tdk_stack stack;
    for (int size = tdk_start_search(&stack); size > 0;) {
        const int child = stack.children[--size];
        if (child < 0) {
            sum += tdk_solid_angles(&tdi_tree_leaves(tree)[~child], point);
            continue;
        }
        TDL_UNROLL
        for (int i = 0; i < TDI_GROUPS; i++) {
            const long long place = (long long)child * TDI_GROUPS + i;
            TDL_FETCH(tdi_group, group, &tdi_tree_groups(tree)[place]);
            const tdl_mask near =
                tdk_add_dipoles(group, &tdi_tree_dipoles(tree)[place], point, accuracy, &sum);
            for (unsigned lanes = tdl_bits(near); lanes != 0; lanes &= lanes - 1) {
                stack.children[size++] = group->child[tdl_first(lanes)];
            }
        }
    }
    return tdl_sum(sum) > 4 * TDL_PI * threshold ? -1.0f : 1.0f;
}

#endif
