/* Brings the boxes, the triangles and the dipoles of a CPU's tree up to date. */
#include "base/parallel.h"
#include "geometry/box.h"
#include "geometry/builders.h"

enum {
    SHARED_LEVELS = 2, /* the subtrees below them are divided among the threads */
    MAX_TASKS = TDI_WIDTH * TDI_WIDTH,
    PREFETCH_LEAVES = 3,
    CACHE_LINE = 64,
    PARALLEL_ITEMS = 1 << 14,
};

typedef struct refit {
    tdi_items items;
    tdi_group *groups;
    tdi_triangles *leaves;
    tdi_dipoles *dipoles; /* or NULL */
    int leaf_count;
    int task_count;
    int task_nodes[MAX_TASKS];
    tdi_box task_boxes[MAX_TASKS];
} refit;

static tdi_box padded(tdi_box box)
{
    const tdi_xyz size = box.high - box.low;
    const tdi_xyz pad = TDI_PAD_OF_SIZE * (size[0] + size[1] + size[2]) +
                        TDI_PAD_OF_PLACE * tdi_xyz_max(box.high, -box.low);
    return size[0] >= 0 ? (tdi_box){box.low - pad, box.high + pad} : box;
}

/* Stores a vector of four lanes in each of rows[0], rows[1] and rows[2], from lane `first`. */
static inline void store_by_lane(float rows[3][TDI_LANES], int first, tdi_xyz a, tdi_xyz b,
                                 tdi_xyz c, tdi_xyz d)
{
    const tdi_xyz ab = TDI_XYZ_SHUFFLE(a, b, 0, 4, 1, 5);
    const tdi_xyz cd = TDI_XYZ_SHUFFLE(c, d, 0, 4, 1, 5);
    *(tdi_xyz *)&rows[0][first] = TDI_XYZ_SHUFFLE(ab, cd, 0, 1, 4, 5);
    *(tdi_xyz *)&rows[1][first] = TDI_XYZ_SHUFFLE(ab, cd, 2, 3, 6, 7);
    *(tdi_xyz *)&rows[2][first] = (tdi_xyz){a[2], b[2], c[2], d[2]};
}

static tdi_box refit_leaf(const tdi_items *items, tdi_triangles *leaf)
{
    tdi_box box = tdi_empty_box();
    tdi_xyz corners[TDI_LANES][3];
    for (int lane = 0; lane < TDI_LANES; lane++) {
        const int32_t face = leaf->face[lane];
        if (face != TDI_NO_FACE && tdi_read_triangle(items, face, corners[lane])) {
            box = tdi_box_union(box, tdi_triangle_box(corners[lane]));
        } else {
            corners[lane][0] = corners[lane][1] = corners[lane][2] = tdi_xyz_all(NAN);
        }
    }
    for (int i = 0; i < 3; i++) {
        for (int lane = 0; lane < TDI_LANES; lane += 4) {
            store_by_lane(leaf->corners[i], lane, corners[lane][i], corners[lane + 1][i],
                          corners[lane + 2][i], corners[lane + 3][i]);
        }
    }
    return padded(box);
}

/* Leaves are refitted in the order of their numbers. Each of a leaf's three dependent loads is
 * started a few leaves before the next needs it. gcc drops a call that only prefetches. */
__attribute__((always_inline)) static inline void prefetch_after(const refit *self, int leaf)
{
    const tdi_items *items = &self->items;
    if (leaf + 3 * PREFETCH_LEAVES >= self->leaf_count) {
        return;
    }
    const char *far = (const char *)&self->leaves[leaf + 3 * PREFETCH_LEAVES];
    for (size_t offset = 0; offset < sizeof(tdi_triangles); offset += CACHE_LINE) {
        __builtin_prefetch(far + offset);
    }
    for (int lane = 0; lane < TDI_LANES; lane++) {
        const int32_t face = self->leaves[leaf + 2 * PREFETCH_LEAVES].face[lane];
        __builtin_prefetch(items->others.data + 3 * tdi_max(face, 0) * items->others.stride);
    }
    for (int lane = 0; lane < TDI_LANES; lane++) {
        const int32_t face = tdi_max(self->leaves[leaf + PREFETCH_LEAVES].face[lane], 0);
        const int32_t index = tdi_corner_index(items, 3 * face + lane % 3);
        __builtin_prefetch(tdi_point_at(items->points, tdi_max(index, 0)));
    }
}

static void sum_dipoles(const refit *self, int node)
{
    for (int lane = 0; lane < TDI_WIDTH; lane++) {
        const int child = self->groups[node].child[lane];
        tdi_dipole sum = {0};
        for (int i = 0; i < TDI_LANES && child != TDI_NO_CHILD; i++) {
            tdi_add_dipole(&sum, child < 0 ? tdi_triangle_dipole(&self->leaves[~child], i)
                                           : tdi_load_dipole(&self->dipoles[child], i));
        }
        tdi_store_dipole(&self->dipoles[node], lane, sum);
    }
}

/* The subtrees that are `levels` below have been done; `*done` is the box of the next of them. */
static tdi_box refit_node(const refit *self, int node, int levels, const tdi_box **done)
{
    if (levels == 0) {
        return *(*done)++;
    }
    tdi_group *group = &self->groups[node];
    tdi_box all = tdi_empty_box();
    tdi_box boxes[TDI_WIDTH];
    for (int lane = 0; lane < TDI_WIDTH; lane++) {
        const int child = group->child[lane];
        if (child == TDI_NO_CHILD) {
            boxes[lane] = tdi_empty_box();
        } else if (child > 0) {
            boxes[lane] = refit_node(self, child, levels - 1, done);
        } else if (self->items.are_triangles) {
            prefetch_after(self, ~child);
            boxes[lane] = refit_leaf(&self->items, &self->leaves[~child]);
        } else {
            boxes[lane] = tdi_read_box(&self->items, ~child);
        }
        all = tdi_box_union(all, boxes[lane]);
    }
    for (int lane = 0; lane < TDI_WIDTH; lane += 4) {
        const tdi_box *four = &boxes[lane];
        store_by_lane(group->bounds[0], lane, four[0].low, four[1].low, four[2].low, four[3].low);
        store_by_lane(group->bounds[1], lane, four[0].high, four[1].high, four[2].high,
                      four[3].high);
    }
    if (self->dipoles != NULL) {
        sum_dipoles(self, node);
    }
    return all;
}

static void list_tasks(refit *self, int node, int levels)
{
    if (levels == 0) {
        self->task_nodes[self->task_count++] = node;
        return;
    }
    for (int lane = 0; lane < TDI_WIDTH; lane++) {
        if (self->groups[node].child[lane] > 0) {
            list_tasks(self, self->groups[node].child[lane], levels - 1);
        }
    }
}

static void refit_task(void *context, int64_t task, int worker)
{
    (void)worker;
    refit *self = context;
    const tdi_box *none = self->task_boxes;
    self->task_boxes[task] = refit_node(self, self->task_nodes[task], TDI_TREE_MAX_DEPTH, &none);
}

void tdi_refit_on_cpu(tdi_tree *tree, const tdi_items *items)
{
    refit self = {.items = *items,
                  .groups = tdi_tree_groups(tree),
                  .leaf_count = tree->leaf_count,
                  .leaves = tdi_tree_leaves(tree),
                  .dipoles = tree->dipoles_offset != 0 ? tdi_tree_dipoles(tree) : NULL};
    list_tasks(&self, 0, SHARED_LEVELS);
    tdi_parallel_for(self.task_count, items->count >= PARALLEL_ITEMS ? td_get_num_threads() : 1,
                     refit_task, &self);
    const tdi_box *done = self.task_boxes;
    refit_node(&self, 0, SHARED_LEVELS, &done);
}
