/* Rays against a mesh, by the watertight test of Woop, Benthin and Wald (2013): the corners are
 * sheared so that the ray is the z axis, and each edge is then judged by an exact sign. */
#ifndef TDK_GEOMETRY_MESH_RAY_CUH
#define TDK_GEOMETRY_MESH_RAY_CUH

#include "geometry/search.cuh"

typedef struct tdk_ray_frame {
    int x, y, z; /* the axes, in cyclic order; the ray is longest along z */
    float start_x, start_y, start_z;
    float slope_x, slope_y;
} tdk_ray_frame;

TDK_ALWAYS_INLINE float tdk_along(int axis, float x, float y, float z)
{
    return axis == 0 ? x : axis == 1 ? y : z;
}

/* For a ray along an axis. */
TDK_ALWAYS_INLINE tdk_ray_frame tdk_frame_along(int axis, float x, float y, float z)
{
    const tdk_ray_frame frame = {
        axis == 2 ? 0 : axis + 1, axis == 0 ? 2 : axis - 1, axis,
        tdk_along(axis, y, z, x), tdk_along(axis, z, x, y), tdk_along(axis, x, y, z)};
    return frame;
}

/* Gives the lanes that the ray's line may pierce. Rounding can only turn a sign into zero. */
TDK_ALWAYS_INLINE unsigned tdk_shear(const tdi_triangles *leaf, const tdk_ray_frame *frame,
                                     tdl_vec3 corners[3])
{
    TDL_UNROLL
    for (int i = 0; i < 3; i++) {
        const tdl_floats z = tdl_load_axis(leaf->corners[i], frame->z) - frame->start_z;
        corners[i].x =
            tdl_load_axis(leaf->corners[i], frame->x) - frame->start_x - frame->slope_x * z;
        corners[i].y =
            tdl_load_axis(leaf->corners[i], frame->y) - frame->start_y - frame->slope_y * z;
        corners[i].z = z;
    }
    const tdl_floats u = corners[1].x * corners[2].y - corners[1].y * corners[2].x;
    const tdl_floats v = corners[2].x * corners[0].y - corners[2].y * corners[0].x;
    const tdl_floats w = corners[0].x * corners[1].y - corners[0].y * corners[1].x;
    return tdl_bits(((u >= 0.0f) & (v >= 0.0f) & (w >= 0.0f)) |
                    ((u <= 0.0f) & (v <= 0.0f) & (w <= 0.0f)));
}

/* The corners' weights, not normalised. Products of floats are exact in double, and so are these
 * signs. It gives the weighted sum of z. */
TDK_ALWAYS_INLINE double tdk_weigh(const tdl_vec3 corners[3], int lane, double weights[3])
{
    double depth = 0;
    TDL_UNROLL
    for (int i = 0; i < 3; i++) {
        const tdl_vec3 *a = &corners[(i + 1) % 3];
        const tdl_vec3 *b = &corners[(i + 2) % 3];
        weights[i] = (double)TDL_LANE(a->x, lane) * TDL_LANE(b->y, lane) -
                     (double)TDL_LANE(a->y, lane) * TDL_LANE(b->x, lane);
        depth += weights[i] * TDL_LANE(corners[i].z, lane);
    }
    return depth;
}

/* The order is that in which treadle/_library/mesh_rays.py reads them. */
typedef struct tdk_ray_hit {
    float t, u, v, sign;
    float normal[3];
} tdk_ray_hit;

/* Zero for a triangle with no area. Doubles keep very large and very small ones in range. */
TDK_ALWAYS_INLINE void tdk_unit_normal(const tdi_triangles *leaf, int lane, float normal[3])
{
    double ab[3];
    double ac[3];
    TDL_UNROLL
    for (int k = 0; k < 3; k++) {
        ab[k] = (double)leaf->corners[1][k][lane] - leaf->corners[0][k][lane];
        ac[k] = (double)leaf->corners[2][k][lane] - leaf->corners[0][k][lane];
    }
    const double x = ab[1] * ac[2] - ab[2] * ac[1];
    const double y = ab[2] * ac[0] - ab[0] * ac[2];
    const double z = ab[0] * ac[1] - ab[1] * ac[0];
    const double squared = x * x + y * y + z * z;
    const double scale = squared > 0 ? 1 / tdl_double_sqrt(squared) : 0;
    normal[0] = (float)(x * scale);
    normal[1] = (float)(y * scale);
    normal[2] = (float)(z * scale);
}

/* The face that the ray meets first, or -1. `memory` gets a tdk_ray_hit. */
TDI_INLINE int tdk_mesh_ray(char *memory, const char *tree_memory, float x, float y, float z,
                            float dx, float dy, float dz, float max_t)
{
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    const float size_x = dx < 0 ? -dx : dx;
    const float size_y = dy < 0 ? -dy : dy;
    const float size_z = dz < 0 ? -dz : dz;
    const int axis = size_x >= size_y && size_x >= size_z ? 0 : size_y >= size_z ? 1 : 2;
    const float rise = tdk_along(axis, dx, dy, dz);
    if (!(tdl_is_finite(x, y, z) && tdl_is_finite(dx, dy, dz) && rise != 0 && max_t > 0)) {
        return -1;
    }
    tdk_ray_frame frame = tdk_frame_along(axis, x, y, z);
    frame.slope_x = tdk_along(axis, dy, dz, dx) / rise;
    frame.slope_y = tdk_along(axis, dz, dx, dy) / rise;
    const tdk_probe probe = tdk_ray_probe(x, y, z, dx, dy, dz);

    const tdi_triangles *leaves = tdi_tree_leaves(tree);
    tdk_ray_hit hit = {max_t};
    int face = TDI_NO_FACE;
    int best_leaf = 0;
    int best_lane = 0;
    tdk_stack stack;
    int size = tdk_start_search(&stack);
    for (int next;
         (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_RAY, &probe, hit.t)) >= 0;) {
        TDL_FETCH(tdi_triangles, leaf, &leaves[next]);
        tdl_vec3 corners[3];
        for (unsigned lanes = tdk_shear(leaf, &frame, corners); lanes != 0; lanes &= lanes - 1) {
            const int lane = tdl_first(lanes);
            double weights[3];
            const double depth = tdk_weigh(corners, lane, weights);
            const double sum = weights[0] + weights[1] + weights[2];
            const double scale = 1 / (sum * rise);
            const float t = (float)(depth * scale) + 0.0f;
            const bool is_inside =
                weights[0] * sum >= 0 && weights[1] * sum >= 0 && weights[2] * sum >= 0;
            if (is_inside && t >= 0 && (t < hit.t || (t == hit.t && leaf->face[lane] < face))) {
                hit.t = t;
                hit.u = (float)(weights[0] * scale * rise);
                hit.v = (float)(weights[1] * scale * rise);
                hit.sign = scale < 0 ? 1.0f : -1.0f;
                face = leaf->face[lane];
                best_leaf = next;
                best_lane = lane;
            }
        }
    }
    if (face != TDI_NO_FACE) {
        tdk_unit_normal(&leaves[best_leaf], best_lane, hit.normal);
        *(tdk_ray_hit *)memory = hit;
    }
    return face;
}

#endif
