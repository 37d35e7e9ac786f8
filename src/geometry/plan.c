/* Builds from the top: a node divides its largest part until it has eight. The tree does not depend
 * on the number of threads. */
#include "base/parallel.h"
#include "base/status.h"
#include "device/memory.h"
#include "geometry/builders.h"
#include "geometry/split.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* The first levels are each divided among the threads, and then whole subtrees are. */
    SHARED_LEVELS = 2,
    ITEMS_PER_TASK = 1 << 13,
    /* An item's number rides in the spare lane of its box. This bit makes it a normal float. */
    ITEM_TAG = 1 << 30,
};

typedef struct part {
    int32_t first;
    int32_t count;
    int32_t branch; /* if it has more than TDI_LANES items */
} part;

typedef struct branch {
    tdi_range range;
    int depth;
    int part_count;
    part parts[TDI_WIDTH];
} branch;

struct tdi_tree_plan {
    tdi_items items;
    td_stream *stream;
    int64_t bytes; /* of the boxes and the branches, which are one block */
    tdi_box *boxes;
    branch *branches;
    atomic_int branch_count;
    int level_start;
};

static tdi_box box_for_placing(const tdi_items *items, int32_t item)
{
    tdi_box box = tdi_empty_box();
    tdi_xyz corners[3];
    if (!items->are_triangles) {
        box = tdi_read_box(items, item);
    } else if (tdi_read_triangle(items, item, corners)) {
        box = tdi_triangle_box(corners);
    }
    /* An item that is left out keeps a place, since a refit may bring it back. */
    const tdi_xyz range = tdi_xyz_all(TDI_BUILD_RANGE);
    box.low = tdi_xyz_max(tdi_xyz_min(box.low, range), -range);
    box.high = tdi_xyz_max(tdi_xyz_min(box.high, range), box.low);
    box.low = tdi_xyz_select((tdi_xyz_bits){0, 0, 0, -1},
                             (tdi_xyz)((tdi_xyz_bits){0} + (item | ITEM_TAG)), box.low);
    return box;
}

static int32_t item_of(const tdi_box *box)
{
    return ((tdi_xyz_bits)box->low)[3] & ~ITEM_TAG;
}

static void read_task(void *context, int64_t task, int worker)
{
    (void)worker;
    const tdi_tree_plan *plan = context;
    const int32_t first = (int32_t)task * ITEMS_PER_TASK;
    const int32_t end = tdi_min(first + ITEMS_PER_TASK, plan->items.count);
    for (int32_t item = first; item < end; item++) {
        plan->boxes[item] = box_for_placing(&plan->items, item);
    }
}

/* Whether the levels below would not suffice, if one child took nearly everything. */
static bool must_balance(const branch *self)
{
    const int levels_below = TDI_TREE_MAX_DEPTH - self->depth - 1;
    return self->range.count > (int64_t)1 << (3 * levels_below);
}

/* The part to divide next, or -1 if all are leaves. */
static int largest_part(const tdi_range *parts, int count, bool by_count)
{
    int best = -1;
    for (int i = 0; i < count; i++) {
        if (parts[i].count <= TDI_LANES) {
            continue;
        }
        if (best < 0 ||
            (by_count || parts[i].area == parts[best].area ? parts[i].count > parts[best].count
                                                           : parts[i].area > parts[best].area)) {
            best = i;
        }
    }
    return best;
}

static tdi_range part_of(tdi_box *boxes, int32_t count)
{
    return count > TDI_LANES ? tdi_measure_range(boxes, count)
                             : (tdi_range){.boxes = boxes, .count = count};
}

static void divide(tdi_tree_plan *plan, branch *self)
{
    const bool balances = must_balance(self);
    tdi_range parts[TDI_WIDTH];
    parts[0] = self->range;
    int count = 1;
    int chosen = 0;
    while (count < TDI_WIDTH && (chosen = largest_part(parts, count, balances)) >= 0) {
        const tdi_range whole = parts[chosen];
        const int32_t left = balances ? whole.count / 2 : tdi_split_range(&whole);
        parts[chosen] = part_of(whole.boxes, left);
        parts[count++] = part_of(whole.boxes + left, whole.count - left);
    }
    self->part_count = count;
    for (int i = 0; i < count; i++) {
        self->parts[i] = (part){(int32_t)(parts[i].boxes - plan->boxes), parts[i].count, 0};
        if (parts[i].count > TDI_LANES) {
            branch *child = &plan->branches[self->parts[i].branch = plan->branch_count++];
            child->range = parts[i];
            child->depth = self->depth + 1;
        }
    }
    for (int i = 0; i < count && self->depth >= SHARED_LEVELS; i++) {
        if (parts[i].count > TDI_LANES) {
            divide(plan, &plan->branches[self->parts[i].branch]);
        }
    }
}

static void divide_task(void *context, int64_t task, int worker)
{
    (void)worker;
    tdi_tree_plan *plan = context;
    divide(plan, &plan->branches[plan->level_start + task]);
}

td_status tdi_tree_plan_new(td_stream *stream, const tdi_items *items, tdi_tree_plan **out)
{
    /* A branch is full, or has only leaves and at least nine items. */
    const int64_t most_branches = items->count / 7 + items->count / 9 + 2;
    const int64_t box_bytes = items->count * (int64_t)sizeof(tdi_box);
    const int64_t bytes = box_bytes + most_branches * (int64_t)sizeof(branch);
    void *memory = NULL;
    TDI_TRY(tdi_alloc(stream, bytes, &memory));
    tdi_tree_plan *plan = malloc(sizeof *plan);
    if (plan == NULL) {
        tdi_free_now(stream, memory, bytes);
        return tdi_no_memory();
    }
    *plan = (tdi_tree_plan){.items = *items, .stream = stream, .bytes = bytes, .boxes = memory};
    plan->branches = (branch *)((char *)memory + box_bytes);
    plan->branch_count = 1;

    const int workers = items->count > ITEMS_PER_TASK ? td_get_num_threads() : 1;
    tdi_parallel_for(tdi_ceil_div(items->count, ITEMS_PER_TASK), workers, read_task, plan);
    plan->branches[0] = (branch){.range = part_of(plan->boxes, items->count)};
    for (int level = 0; level <= SHARED_LEVELS; level++) {
        const int level_end = plan->branch_count;
        tdi_parallel_for(level_end - plan->level_start, workers, divide_task, plan);
        plan->level_start = level_end;
    }
    *out = plan;
    return TD_OK;
}

void tdi_tree_plan_size(const tdi_tree_plan *plan, int64_t *nodes, int64_t *leaves)
{
    *nodes = plan->branch_count;
    *leaves = 1 - *nodes;
    for (int64_t i = 0; i < *nodes; i++) {
        *leaves += plan->branches[i].part_count;
    }
}

typedef struct writer {
    const tdi_tree_plan *plan;
    tdi_tree *tree;
    int node_count;
    int leaf_count;
} writer;

/* A few triangles make a leaf, and a few boxes make a node. */
static int write_items(writer *self, const part *items)
{
    const tdi_box *boxes = self->plan->boxes + items->first;
    if (items->count == 0) {
        return TDI_NO_CHILD;
    }
    if (self->plan->items.are_triangles) {
        tdi_triangles *leaf = &tdi_tree_leaves(self->tree)[self->leaf_count];
        for (int lane = 0; lane < TDI_LANES; lane++) {
            leaf->face[lane] = lane < items->count ? item_of(&boxes[lane]) : TDI_NO_FACE;
        }
        return ~self->leaf_count++;
    }
    if (items->count == 1) {
        return ~item_of(boxes);
    }
    tdi_group *group = &tdi_tree_groups(self->tree)[self->node_count];
    for (int lane = 0; lane < TDI_LANES; lane++) {
        group->child[lane] = lane < items->count ? ~item_of(&boxes[lane]) : TDI_NO_CHILD;
    }
    return self->node_count++;
}

static int write_branch(writer *self, const branch *from)
{
    const int node = self->node_count++;
    tdi_group *group = &tdi_tree_groups(self->tree)[node];
    for (int lane = 0; lane < TDI_WIDTH; lane++) {
        const part *items = &from->parts[lane];
        if (lane >= from->part_count) {
            group->child[lane] = TDI_NO_CHILD;
        } else if (items->count > TDI_LANES) {
            group->child[lane] = write_branch(self, &self->plan->branches[items->branch]);
        } else {
            group->child[lane] = write_items(self, items);
        }
    }
    return node;
}

void tdi_tree_plan_write(const tdi_tree_plan *plan, tdi_tree *tree)
{
    writer self = {plan, tree, 0, 0};
    write_branch(&self, plan->branches);
    tree->leaf_count = self.leaf_count;
}

void tdi_tree_plan_free(tdi_tree_plan *plan)
{
    tdi_free_now(plan->stream, plan->boxes, plan->bytes);
    free(plan);
}
