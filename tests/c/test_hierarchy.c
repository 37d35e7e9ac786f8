/* Whatever the input, a CPU's tree holds each item once, fits its memory and a search's stack, and
 * does not depend on the number of threads. */
#include "check.h"

#include "array/array.h"
#include "geometry/hierarchy.h"
#include "geometry/items.h"

typedef enum spacing {
    SCATTERED,
    EQUAL,
    IN_PAIRS,
    EXPONENTIAL,
    NOT_FINITE,
    SPACINGS
} spacing;

typedef struct survey {
    const td_array *array;
    bool has_triangles;
    int32_t count;
    uint8_t *visits;
    uint64_t order; /* a hash of the items, as they are met */
} survey;

static float coordinate(spacing kind, int32_t item, int32_t count, int axis)
{
    const uint32_t seed = (uint32_t)(kind == IN_PAIRS ? item / 2 : item) * 3 + (uint32_t)axis;
    const float scattered = (float)(seed * seed * 2654435761U >> 8);
    if (kind == EXPONENTIAL) {
        return exp2f(240.0F * (float)item / (float)count - 120);
    }
    if (kind == NOT_FINITE && item % 3 == axis) {
        return item % 2 == 0 ? NAN : -INFINITY;
    }
    return kind == EQUAL ? 1 : scattered;
}

static void meet(survey *self, int32_t item)
{
    CHECK(item >= 0 && item < self->count && self->visits[item]++ == 0);
    self->order = self->order * 31 + (uint64_t)item;
}

static void walk(survey *self, int node, int depth)
{
    const tdi_tree *tree = (const tdi_tree *)self->array->data;
    const tdi_group *group = &tdi_tree_groups(tree)[node];
    CHECK(depth <= TDI_TREE_MAX_DEPTH);
    CHECK((const char *)(group + 1) <= (const char *)tdi_tree_leaves(tree));
    for (int lane = 0; lane < TDI_WIDTH; lane++) {
        const int child = group->child[lane];
        if (child > 0) {
            walk(self, child, depth + 1);
        } else if (child < 0 && !self->has_triangles) {
            meet(self, ~child);
        }
        for (int i = 0; i < TDI_LANES && child < 0 && self->has_triangles; i++) {
            const tdi_triangles *leaf = &tdi_tree_leaves(tree)[~child];
            CHECK((const char *)(leaf + 1) <= self->array->data + self->array->shape[0]);
            if (leaf->face[i] != TDI_NO_FACE) {
                meet(self, leaf->face[i]);
            }
        }
    }
}

static uint64_t check_tree(tdi_tree_source source, int32_t count, int threads)
{
    td_array *tree = NULL;
    const bool has_triangles = source.others != source.points;
    CHECK_OK(td_set_num_threads(threads));
    CHECK_OK(tdi_tree_new(NULL, source, has_triangles, &tree));
    CHECK_OK((has_triangles ? tdi_tree_refit : tdi_tree_rebuild)(NULL, source, tree));
    survey self = {tree, has_triangles, count, calloc((size_t)count + 1, 1), 0};
    CHECK(self.visits != NULL);
    walk(&self, 0, 1);
    CHECK(memchr(self.visits, 0, (size_t)count) == NULL);
    free(self.visits);
    td_array_release(tree);
    return self.order;
}

static void check_items(spacing kind, int32_t count)
{
    td_array *points = NULL;
    td_array *indices = NULL;
    CHECK_OK(td_array_new(td_cpu(), TD_F32, 2, (int64_t[]){count, 3}, &points));
    CHECK_OK(td_array_new(td_cpu(), TD_I32, 1, (int64_t[]){3 * count}, &indices));
    for (int32_t i = 0; i < 3 * count; i++) {
        ((float *)points->data)[i] = coordinate(kind, i / 3, count, i % 3);
        ((int32_t *)indices->data)[i] = tdi_min(i / 3 + i % 3, count - 1);
    }
    const tdi_tree_source sources[] = {{points, points}, {points, indices}};
    for (int i = 0; i < 2; i++) {
        CHECK(check_tree(sources[i], count, 1) == check_tree(sources[i], count, 3));
    }
    td_array_release(points);
    td_array_release(indices);
}

int main(void)
{
    for (spacing kind = 0; kind < SPACINGS; kind++) {
        for (int32_t count = 0; count < 20000; count += 1 + count / 4 * (count / 40 + 1)) {
            check_items(kind, count);
        }
        check_items(kind, 17000);
    }
    return 0;
}
