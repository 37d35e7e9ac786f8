/* What lbvh.c passes to lbvh.cu. */
#ifndef TDI_GEOMETRY_LBVH_JOB_H
#define TDI_GEOMETRY_LBVH_JOB_H

#include "geometry/items.h"

enum {
    TDI_LBVH_BLOCK = 256,
    TDI_LBVH_KEY_BITS = 24, /* a Morton code is two keys */
    /* The sizes that tree.h's structs have in CUDA. */
    TDI_LBVH_GROUP_BYTES = 32,
    TDI_LBVH_LEAF_BYTES = 48,
    TDI_LBVH_DIPOLE_BYTES = 32,
};

typedef enum tdi_lbvh_stage {
    TDI_LBVH_START,
    TDI_LBVH_BOUND,
    TDI_LBVH_LOW_KEYS,
    TDI_LBVH_HIGH_KEYS,
    TDI_LBVH_ORDER_CODES,
    TDI_LBVH_LINK,
    TDI_LBVH_NUMBER,
    TDI_LBVH_WRITE,
    TDI_LBVH_REFIT,
} tdi_lbvh_stage;

/* A slot is a lane of a node: the node's number times the width, plus the lane. */
typedef struct tdi_lbvh_link {
    int32_t slot;     /* in the parent */
    int32_t children; /* how many */
    int32_t arrivals; /* how many of them a refit has finished */
} tdi_lbvh_link;

typedef struct tdi_lbvh_totals {
    int32_t bounds[2][3]; /* of the items' centres, as integers with the floats' order */
    int32_t node_count;
} tdi_lbvh_totals;

typedef struct tdi_lbvh_job {
    tdi_lbvh_stage stage;
    tdi_items items;
    tdi_tree *tree;
    /* The rest is for a build. Each array has an entry for each item. */
    tdi_tree header;
    tdi_lbvh_totals *totals;
    uint64_t *codes;
    uint64_t *sorted_codes;
    uint32_t *keys;
    int32_t *order;
    int32_t (*halves)[2]; /* of each fork of the binary tree: a fork, or a complemented rank */
    int32_t *parents;     /* of each fork */
    int32_t *nodes;       /* the node that each fork becomes, or -1 */
} tdi_lbvh_job;

#endif
