/* Three ways to tell whether a point is inside a mesh. Each gives -1 inside and 1 outside. */
#ifndef TDK_GEOMETRY_MESH_SIGN_CUH
#define TDK_GEOMETRY_MESH_SIGN_CUH

#include "geometry/mesh_point.cuh"
#include "geometry/mesh_ray.cuh"

#define TDK_PI 3.14159265f

/* Crossings */

/* 1 if the ray leaves through this triangle, -1 if it enters, else 0. A ray that meets an edge
 * exactly is moved by (e, e * e) for a vanishing e, so it crosses a surface once. */
TDK_ALWAYS_INLINE int tdk_crossing(const tdl_vec3 corners[3], int lane)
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
    return depth * sides > 0 ? sides / 3 : 0;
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
        const tdk_probe ray = {{x, y, z},
                               {axis == 0 ? TDL_LARGEST : x, axis == 1 ? TDL_LARGEST : y,
                                axis == 2 ? TDL_LARGEST : z}};
        int winding = 0;
        int size = tdk_start_search(&stack);
        for (int next; (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_BOX, &ray, 0)) >= 0;) {
            TDL_FETCH(tdi_triangles, leaf, &leaves[next]);
            tdl_vec3 corners[3];
            for (unsigned lanes = tdk_shear(leaf, &frame, corners); lanes != 0;
                 lanes &= lanes - 1) {
                winding += tdk_crossing(corners, tdl_first(lanes));
            }
        }
        votes += winding > 0;
    }
    return votes >= 2 ? -1.0f : 1.0f;
}

/* atan2, to 1e-5. It is 0 at the origin, and NaN if y is. */
TDK_ALWAYS_INLINE tdl_floats tdk_angle(tdl_floats y, tdl_floats x)
{
    const tdl_floats across = tdl_max(x, -x);
    const tdl_floats up = tdl_max(y, -y);
    const tdl_floats t = tdl_min(across, up) / tdl_max(tdl_max(across, up), tdl_all(1e-37f));
    const tdl_floats s = t * t;
    tdl_floats angle =
        t * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f))));
    angle = tdl_select(up > across, TDK_PI / 2 - angle, angle);
    angle = tdl_select(x < 0.0f, TDK_PI - angle, angle);
    return tdl_select(y < 0.0f, -angle, angle);
}

TDK_ALWAYS_INLINE float tdk_sum_lanes(tdl_floats terms)
{
    float sum = 0;
    for (int lane = 0; lane < TDI_LANES; lane++) {
        sum += TDL_LANE(terms, lane);
    }
    return sum;
}

/* Angle-weighted normals (Baerentzen and Aanaes, 2005). The triangles round the closest edge or
 * corner are found by position, so a mesh need not share its vertices. */

typedef struct tdk_feature {
    float origin[3]; /* a corner of the closest triangle, from which the next two are measured */
    float closest[3];
    float point[3];
    float edge[3]; /* zero if the closest point is a corner */
    float weld;    /* places that are closer than this are one */
} tdk_feature;

/* The height of the point over each triangle, times the angle that it spans round the feature. */
TDK_ALWAYS_INLINE tdl_floats tdk_weighted_heights(const tdi_triangles *leaf,
                                                  const tdk_feature *feature)
{
    const tdl_vec3 closest = tdl_vec3_all(feature->closest);
    const tdl_vec3 line = tdl_vec3_all(feature->edge);
    const tdl_mask is_corner = tdl_squared(line) == 0.0f;
    const float weld = feature->weld * feature->weld;
    tdl_vec3 corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = tdl_sub(tdl_vec3_load(leaf->corners[i]), tdl_vec3_all(feature->origin));
    }
    const tdl_vec3 ab = tdl_sub(corners[1], corners[0]);
    const tdl_vec3 ac = tdl_sub(corners[2], corners[0]);
    const tdl_vec3 normal = tdl_cross(ab, ac);
    const tdl_floats area = tdl_sqrt(tdl_squared(normal));
    tdl_floats weight = tdl_all(0.0f);
    for (int i = 0; i < 3; i++) {
        const tdl_vec3 edge = tdl_sub(corners[(i + 1) % 3], corners[i]);
        const tdl_vec3 to = tdl_sub(closest, corners[i]);
        tdl_floats gap;
        tdk_along_edge(edge, to, &gap);
        const tdl_floats drift = tdl_squared(tdl_cross(edge, line));
        const tdl_mask is_parallel = drift <= 4 * weld * (tdl_squared(edge) + tdl_squared(line));
        weight =
            tdl_select((gap <= weld) & is_parallel & (weight == 0.0f), tdl_all(TDK_PI), weight);
        const tdl_floats angle =
            tdk_angle(area, tdl_dot(edge, tdl_sub(corners[(i + 2) % 3], corners[i])));
        weight = tdl_select(is_corner & (tdl_squared(to) <= weld), angle, weight);
    }
    const tdl_floats height =
        tdl_dot(normal, tdl_sub(tdl_vec3_all(feature->point), closest)) / area;
    const tdl_mask has_normal = area > 1e-7f * (tdl_squared(ab) + tdl_squared(ac));
    return tdl_select(has_normal, weight * height, tdl_all(0.0f));
}

/* `found` is what tdk_mesh_point left. */
TDI_INLINE float tdk_sign_by_normals(const char *tree_memory, const char *found, float x, float y,
                                     float z, float epsilon)
{
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    const tdi_triangles *leaves = tdi_tree_leaves(tree);
    const tdk_closest closest = *(const tdk_closest *)found;
    const tdi_triangles *own = &leaves[closest.leaf];
    const float *weights = closest.weights;
    const int used = (weights[0] > 0) + (weights[1] > 0) + (weights[2] > 0);
    const float point[3] = {x, y, z};
    tdk_feature feature;
    float lengths[3] = {0, 0, 0};
    float reach = 0;
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        const float a = own->corners[0][k][closest.lane];
        const float ab = own->corners[1][k][closest.lane] - a;
        const float ac = own->corners[2][k][closest.lane] - a;
        feature.origin[k] = a;
        feature.closest[k] = weights[1] * ab + weights[2] * ac;
        feature.point[k] = point[k] - a;
        feature.edge[k] = used != 2 ? 0 : weights[2] == 0 ? ab : weights[1] == 0 ? ac : ac - ab;
        lengths[0] += ab * ab;
        lengths[1] += ac * ac;
        lengths[2] += (ac - ab) * (ac - ab);
        reach += a < 0 ? -a : a;
    }
    float height = 0;
    if (used == 3) {
        float normal[3];
        tdk_unit_normal(own, closest.lane, normal);
        TDL_UNROLL
        for (int k = 0; k < 3; k++) {
            height += normal[k] * feature.point[k];
        }
        return height < 0 ? -1.0f : 1.0f;
    }
    float shortest = lengths[0] < lengths[1] ? lengths[0] : lengths[1];
    shortest = (float)tdl_double_sqrt(shortest < lengths[2] ? shortest : lengths[2]);
    const float rounding = 4e-7f * (float)tdl_double_sqrt(lengths[0] + lengths[1] + lengths[2]);
    feature.weld = epsilon * shortest > rounding ? epsilon * shortest : rounding;
    reach = feature.weld + 2e-7f * reach;
    tdk_probe box;
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        box.first[k] = tdk_finite(feature.origin[k] + feature.closest[k] - reach);
        box.second[k] = tdk_finite(feature.origin[k] + feature.closest[k] + reach);
    }
    tdl_floats heights = tdl_all(0.0f);
    tdk_stack stack;
    int size = tdk_start_search(&stack);
    for (int next; (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_BOX, &box, 0)) >= 0;) {
        heights += tdk_weighted_heights(&leaves[next], &feature);
    }
    return tdk_sum_lanes(heights) < 0 ? -1.0f : 1.0f;
}

/* Winding numbers, in which distant triangles are summed as dipoles (Barill and others, 2018) */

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
    return tdl_select((volume > 0.0f) | (volume < 0.0f), 2.0f * tdk_angle(volume, rest),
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
    return tdk_sum_lanes(sum) > 4 * TDK_PI * threshold ? -1.0f : 1.0f;
}

#endif
