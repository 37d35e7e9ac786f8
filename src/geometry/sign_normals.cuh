/* Whether a point is behind a mesh (-1) or before it (1), by angle-weighted normals (Baerentzen and
 * Aanaes, 2005). The triangles round the closest edge or corner are found by position, so a mesh
 * need not share its vertices. */
#ifndef TDK_GEOMETRY_SIGN_NORMALS_CUH
#define TDK_GEOMETRY_SIGN_NORMALS_CUH

#include "geometry/mesh_point.cuh"
#include "geometry/mesh_ray.cuh"

typedef struct tdk_feature {
    float origin[3]; /* a corner of the closest triangle, from which the next two are measured */
    float closest[3];
    float point[3];
    float edge[3];      /* zero if the closest point is a corner */
    float squared_weld; /* places that are this close are one */
} tdk_feature;

/* Sums over the triangles that touch the feature. */
typedef struct tdk_fan {
    tdl_floats height; /* of the point over each, times the angle that it spans there */
    tdl_vec3 opening;  /* the directions of their edges through it, which cancel in a closed fan */
} tdk_fan;

TDK_ALWAYS_INLINE tdl_vec3 tdk_choose(tdl_mask mask, tdl_vec3 a, tdl_vec3 b)
{
    return tdl_vec3_of(tdl_select(mask, a.x, b.x), tdl_select(mask, a.y, b.y),
                       tdl_select(mask, a.z, b.z));
}

TDK_ALWAYS_INLINE void tdk_add_to_fan(const tdi_triangles *leaf, const tdk_feature *feature,
                                      tdk_fan *fan)
{
    const tdl_vec3 closest = tdl_vec3_all(feature->closest);
    const tdl_vec3 line = tdl_vec3_all(feature->edge);
    const tdl_mask is_corner = tdl_squared(line) == 0.0f;
    const float weld = feature->squared_weld;
    tdl_vec3 corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = tdl_sub(tdl_vec3_load(leaf->corners[i]), tdl_vec3_all(feature->origin));
    }
    /* Each triangle spans the angle from `ahead` to `behind`: a corner's, or a straight one. */
    tdl_vec3 ahead = tdl_vec3_of(tdl_all(0.0f), tdl_all(0.0f), tdl_all(0.0f));
    tdl_vec3 behind = ahead;
    for (int i = 0; i < 3; i++) {
        const tdl_vec3 edge = tdl_sub(corners[(i + 1) % 3], corners[i]);
        const tdl_vec3 to = tdl_sub(closest, corners[i]);
        tdl_floats gap;
        tdk_along_edge(edge, to, &gap);
        const tdl_floats drift = tdl_squared(tdl_cross(edge, line));
        const tdl_mask is_parallel = drift <= 4 * weld * (tdl_squared(edge) + tdl_squared(line));
        const tdl_mask passes = (gap <= weld) & is_parallel & (tdl_squared(ahead) == 0.0f);
        const tdl_mask is_here = is_corner & (tdl_squared(to) <= weld);
        ahead = tdk_choose(passes | is_here, edge, ahead);
        behind = tdk_choose(passes, tdl_scale(edge, tdl_all(-1.0f)), behind);
        behind = tdk_choose(is_here, tdl_sub(corners[(i + 2) % 3], corners[i]), behind);
    }
    const tdl_vec3 ab = tdl_sub(corners[1], corners[0]);
    const tdl_vec3 ac = tdl_sub(corners[2], corners[0]);
    const tdl_vec3 normal = tdl_cross(ab, ac);
    const tdl_floats area = tdl_sqrt(tdl_squared(normal));
    const tdl_mask counts =
        (tdl_squared(ahead) > 0.0f) & (area > 1e-7f * (tdl_squared(ab) + tdl_squared(ac)));
    ahead = tdl_scale(ahead, 1.0f / tdl_sqrt(tdl_squared(ahead)));
    behind = tdl_scale(behind, 1.0f / tdl_sqrt(tdl_squared(behind)));
    const tdl_floats angle =
        tdl_atan2(tdl_sqrt(tdl_squared(tdl_cross(ahead, behind))), tdl_dot(ahead, behind));
    const tdl_floats height =
        tdl_dot(normal, tdl_sub(tdl_vec3_all(feature->point), closest)) / area;
    fan->height += tdl_select(counts, angle * height, tdl_all(0.0f));
    fan->opening = tdk_choose(counts, tdl_sub(fan->opening, tdl_sub(ahead, behind)), fan->opening);
}

/* Gives whether the fan is closed. */
TDK_ALWAYS_INLINE bool tdk_sum_fan(const tdi_tree *tree, const tdk_feature *feature, float *height)
{
    const float weld = (float)tdl_double_sqrt(feature->squared_weld);
    tdk_probe box;
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        const float centre = feature->origin[k] + feature->closest[k];
        const float reach = weld + 2e-7f * (centre < 0 ? -centre : centre);
        box.first[k] = tdk_finite(centre - reach);
        box.second[k] = tdk_finite(centre + reach);
    }
    const tdl_floats zero = tdl_all(0.0f);
    tdk_fan fan = {zero, {zero, zero, zero}};
    tdk_stack stack;
    int size = tdk_start_search(&stack);
    for (int next; (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_BOX, &box, 0)) >= 0;) {
        tdk_add_to_fan(&tdi_tree_leaves(tree)[next], feature, &fan);
    }
    *height = tdl_sum(fan.height);
    const float x = tdl_sum(fan.opening.x);
    const float y = tdl_sum(fan.opening.y);
    const float z = tdl_sum(fan.opening.z);
    return *height != 0 && x * x + y * y + z * z < 1e-10f;
}

/* `found` is what tdk_mesh_point left. */
TDI_INLINE float tdk_sign_by_normals(const char *tree_memory, const char *found, float x, float y,
                                     float z, float epsilon)
{
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    const tdk_closest closest = *(const tdk_closest *)found;
    const tdi_triangles *own = &tdi_tree_leaves(tree)[closest.leaf];
    const float *weights = closest.weights;
    const int used = (weights[0] > 0) + (weights[1] > 0) + (weights[2] > 0);
    const float point[3] = {x, y, z};
    tdk_feature feature;
    float lengths[3] = {0, 0, 0};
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
    shortest = shortest < lengths[2] ? shortest : lengths[2];
    const float loose = epsilon * epsilon * shortest;
    /* At first only rounding is forgiven, since more could join the sides of a thin wall. */
    feature.squared_weld = 1.6e-13f * (lengths[0] + lengths[1] + lengths[2]);
    while (!tdk_sum_fan(tree, &feature, &height) && feature.squared_weld < loose) {
        feature.squared_weld = loose;
    }
    return height < 0 ? -1.0f : 1.0f;
}

#endif
