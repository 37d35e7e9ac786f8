/* Finding, among many things that each cover some memory, those near an address. */
#ifndef TDI_TAPE_RANGES_H
#define TDI_TAPE_RANGES_H

#include "array/array.h"

/* The first member of such a thing. Those that overlap, directly or through others, form a ring. */
typedef struct tdi_interval {
    const void *space; /* spans in different spaces never overlap */
    tdi_extent extent; /* not empty */
    struct tdi_interval *next;
    struct tdi_interval *previous;
} tdi_interval;

/* A search tree of disjoint ranges, each with its ring. Starts as {0}. */
typedef struct tdi_ranges {
    void *root;
} tdi_ranges;

td_status tdi_ranges_add(tdi_ranges *ranges, tdi_interval *span);

/* A range does not shrink until its last span has left. */
void tdi_ranges_remove(tdi_ranges *ranges, tdi_interval *span);

/* The latest span of a range that meets `extent`, or NULL. It may not meet `extent` itself. */
tdi_interval *tdi_ranges_find(const tdi_ranges *ranges, const void *space, tdi_extent extent);

/* Some span, or NULL if there is none. */
tdi_interval *tdi_ranges_any(const tdi_ranges *ranges);

/* A total order, in which strided arrays are equal if they show the same elements alike. */
int tdi_compare_views(const td_array *a, const td_array *b);

#define TDI_COMPARE(a, b) (((uintptr_t)(a) > (uintptr_t)(b)) - ((uintptr_t)(a) < (uintptr_t)(b)))

#endif
