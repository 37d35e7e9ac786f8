/* The point of a mesh that is closest to a given one. */
#ifndef TDK_GEOMETRY_MESH_POINT_CUH
#define TDK_GEOMETRY_MESH_POINT_CUH

#include "geometry/search.cuh"

/* treadle/_library/mesh_points.py reads the first three numbers. */
typedef struct tdk_closest {
    float weights[3]; /* of the corners; exactly zero for those off the closest edge or corner */
    int leaf;
    int lane;
} tdk_closest;

/* How far along an edge its closest point is. `to` leads from the edge's start to the point. An
 * edge of no length gives NaN, which becomes 0. */
TDK_ALWAYS_INLINE tdl_floats tdk_along_edge(tdl_vec3 edge, tdl_vec3 to, tdl_floats *squared)
{
    const tdl_floats free = tdl_dot(to, edge) / tdl_squared(edge);
    const tdl_floats t = tdl_min(tdl_max(free, tdl_all(0.0f)), tdl_all(1.0f));
    *squared = tdl_squared(tdl_sub(to, tdl_scale(edge, t)));
    return t;
}

typedef struct tdk_nearness {
    tdl_floats squared; /* NaN in an empty lane */
    tdl_floats edge_squared[3];
    tdl_floats along[3]; /* edge i leads from corner i to the next */
    tdl_mask is_inside;
    tdl_floats v, w; /* the weights of the second and third corners, if it is inside */
} tdk_nearness;

/* Every candidate is a point of the triangle whose distance is measured, so a triangle with little
 * or no area cannot seem nearer than it is. */
TDK_ALWAYS_INLINE void tdk_measure(const tdi_triangles *leaf, tdl_vec3 point, tdk_nearness *out)
{
    const tdl_vec3 a = tdl_vec3_load(leaf->corners[0]);
    const tdl_vec3 b = tdl_vec3_load(leaf->corners[1]);
    const tdl_vec3 c = tdl_vec3_load(leaf->corners[2]);
    const tdl_vec3 ab = tdl_sub(b, a);
    const tdl_vec3 ca = tdl_sub(a, c);
    const tdl_vec3 ap = tdl_sub(point, a);
    out->along[0] = tdk_along_edge(ab, ap, &out->edge_squared[0]);
    out->along[1] = tdk_along_edge(tdl_sub(c, b), tdl_sub(point, b), &out->edge_squared[1]);
    out->along[2] = tdk_along_edge(ca, tdl_sub(point, c), &out->edge_squared[2]);
    const tdl_floats edges =
        tdl_min(tdl_min(out->edge_squared[0], out->edge_squared[1]), out->edge_squared[2]);

    /* Measuring along ab and then square to it stays accurate in a sliver; cross products do not.
     */
    const tdl_floats scale = 1.0f / tdl_squared(ab);
    const tdl_floats point_along = tdl_dot(ap, ab) * scale;
    const tdl_floats a_along = tdl_dot(ca, ab) * scale;
    const tdl_vec3 rest = tdl_sub(ap, tdl_scale(ab, point_along));
    const tdl_vec3 altitude = tdl_sub(tdl_scale(ab, a_along), ca);
    out->w = tdl_dot(rest, altitude) / tdl_squared(altitude);
    out->v = point_along + out->w * a_along;
    const tdl_floats inner = tdl_squared(tdl_sub(rest, tdl_scale(altitude, out->w)));
    out->is_inside =
        (out->v > 0.0f) & (out->w > 0.0f) & (out->v + out->w < 1.0f) & (inner <= edges * TDK_SLACK);
    out->squared = tdl_select(out->is_inside, tdl_min(inner, edges), edges);
}

TDK_ALWAYS_INLINE void tdk_weigh_closest(const tdk_nearness *near, int lane, float weights[3])
{
    const float squared[3] = {TDL_LANE(near->edge_squared[0], lane),
                              TDL_LANE(near->edge_squared[1], lane),
                              TDL_LANE(near->edge_squared[2], lane)};
    if (TDL_LANE(near->is_inside, lane)) {
        weights[1] = TDL_LANE(near->v, lane);
        weights[2] = TDL_LANE(near->w, lane);
        weights[0] = 1 - (weights[1] + weights[2]);
        return;
    }
    const int edge = squared[0] <= squared[1] && squared[0] <= squared[2] ? 0
                     : squared[1] <= squared[2]                           ? 1
                                                                          : 2;
    TDL_UNROLL
    for (int i = 0; i < 3; i++) {
        const int before = (i + 2) % 3;
        weights[i] = edge == i        ? 1 - TDL_LANE(near->along[i], lane)
                     : edge == before ? TDL_LANE(near->along[before], lane)
                                      : 0;
    }
}

/* The closest face that is nearer than max_dist, or -1. `memory` gets a tdk_closest. */
TDI_INLINE int tdk_mesh_point(char *memory, const char *tree_memory, float x, float y, float z,
                              float max_dist)
{
    if (!(tdl_is_finite(x, y, z) && max_dist > 0)) {
        return -1;
    }
    const tdi_tree *tree = (const tdi_tree *)tree_memory;
    const tdi_triangles *leaves = tdi_tree_leaves(tree);
    const tdk_probe probe = {{x, y, z}};
    tdk_closest closest = {{0}};
    float best = max_dist * max_dist;
    int face = TDI_NO_FACE;
    tdk_stack stack;
    int size = tdk_start_search(&stack);
    for (int next;
         (next = tdk_next_leaf(tree, &stack, &size, TDK_PROBE_POINT, &probe, best)) >= 0;) {
        TDL_FETCH(tdi_triangles, leaf, &leaves[next]);
        tdk_nearness near;
        tdk_measure(leaf, tdl_vec3_all(probe.first), &near);
        if (tdl_bits(near.squared <= best) == 0) {
            continue;
        }
        const float least = tdl_least(tdl_min(near.squared, tdl_all(best)));
        for (unsigned lanes = tdl_bits(near.squared == least); lanes != 0; lanes &= lanes - 1) {
            const int lane = tdl_first(lanes);
            if (least < best || leaf->face[lane] < face) {
                best = least;
                face = leaf->face[lane];
                closest.leaf = next;
                closest.lane = lane;
            }
        }
    }
    if (face != TDI_NO_FACE) {
        tdk_nearness near;
        tdk_measure(&leaves[closest.leaf], tdl_vec3_all(probe.first), &near);
        tdk_weigh_closest(&near, closest.lane, closest.weights);
        *(tdk_closest *)memory = closest;
    }
    return face;
}

#endif
