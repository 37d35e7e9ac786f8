/* The two implementations behind hierarchy.h. */
#ifndef TDI_GEOMETRY_BUILDERS_H
#define TDI_GEOMETRY_BUILDERS_H

#include "geometry/items.h"
#include "treadle/device.h"

/* No tree over `count` items has more nodes. At worst, half of the items' number are nodes of two
 * items, and each other node has at least three children. */
static inline int64_t tdi_most_nodes(int64_t count)
{
    return 3 * count / 4 + 1;
}

/* plan.c: which items go under which nodes of a CPU's tree. */

typedef struct tdi_tree_plan tdi_tree_plan;

td_status tdi_tree_plan_new(td_stream *stream, const tdi_items *items, tdi_tree_plan **out);

/* The numbers of nodes and of leaves that a mesh's plan needs. */
void tdi_tree_plan_size(const tdi_tree_plan *plan, int64_t *nodes, int64_t *leaves);

/* Writes the children and the faces of a tree that has its header. A refit completes it. */
void tdi_tree_plan_write(const tdi_tree_plan *plan, tdi_tree *tree);

void tdi_tree_plan_free(tdi_tree_plan *plan);

/* refit.c */

void tdi_refit_on_cpu(tdi_tree *tree, const tdi_items *items);

/* lbvh.c: these only queue work. */

/* The header of a tree over `items`, and its size in bytes. */
int64_t tdi_lbvh_layout(const tdi_items *items, bool has_dipoles, tdi_tree *header);

td_status tdi_lbvh_build(td_stream *stream, tdi_tree *tree, const tdi_tree *header,
                         const tdi_items *items);

td_status tdi_lbvh_refit(td_stream *stream, tdi_tree *tree, const tdi_items *items);

#endif
