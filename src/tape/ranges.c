#include "tape/ranges.h"

#include "base/status.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct range {
    const void *space;
    tdi_extent extent;
    tdi_interval *latest;
} range;

/* Ranges that meet are equal, which is an order because those in the tree are disjoint. */
static int compare(const void *first, const void *second)
{
    const range *a = first;
    const range *b = second;
    if (a->space != b->space) {
        return TDI_COMPARE(a->space, b->space);
    }
    return (a->extent.low >= b->extent.high) - (a->extent.high <= b->extent.low);
}

static range *find(const tdi_ranges *ranges, const void *space, tdi_extent extent)
{
    if (extent.low >= extent.high) {
        return NULL;
    }
    range **found = (range **)tfind(&(range){space, extent, NULL}, &ranges->root, compare);
    return found != NULL ? *found : NULL;
}

static void join_rings(tdi_interval *a, tdi_interval *b)
{
    tdi_interval *after_a = a->next;
    a->next = b->next;
    a->next->previous = a;
    b->next = after_a;
    after_a->previous = b;
}

static tdi_extent hull(tdi_extent a, tdi_extent b)
{
    return (tdi_extent){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

td_status tdi_ranges_add(tdi_ranges *ranges, tdi_interval *span)
{
    span->next = span->previous = span;
    range *kept = find(ranges, span->space, span->extent);
    if (kept == NULL) {
        kept = malloc(sizeof *kept);
        if (kept != NULL) {
            *kept = (range){span->space, span->extent, span};
        }
        if (kept == NULL || tsearch(kept, &ranges->root, compare) == NULL) {
            free(kept);
            return tdi_no_memory();
        }
        return TD_OK;
    }
    /* The range that was found swallows its neighbours, so merging needs no memory. */
    const tdi_extent sides[] = {{span->extent.low, kept->extent.low},
                                {kept->extent.high, span->extent.high}};
    tdi_extent whole = hull(kept->extent, span->extent);
    for (int i = 0; i < 2; i++) {
        range *other = NULL;
        while ((other = find(ranges, span->space, sides[i])) != NULL) {
            tdelete(other, &ranges->root, compare);
            whole = hull(whole, other->extent);
            join_rings(kept->latest, other->latest);
            free(other);
        }
    }
    join_rings(kept->latest, span);
    kept->latest = span;
    kept->extent = whole;
    return TD_OK;
}

void tdi_ranges_remove(tdi_ranges *ranges, tdi_interval *span)
{
    range *home = find(ranges, span->space, span->extent);
    if (span->next == span) {
        tdelete(home, &ranges->root, compare);
        free(home);
        return;
    }
    span->previous->next = span->next;
    span->next->previous = span->previous;
    if (home->latest == span) {
        home->latest = span->previous;
    }
}

tdi_interval *tdi_ranges_find(const tdi_ranges *ranges, const void *space, tdi_extent extent)
{
    const range *found = find(ranges, space, extent);
    return found != NULL ? found->latest : NULL;
}

tdi_interval *tdi_ranges_any(const tdi_ranges *ranges)
{
    /* POSIX puts the key first in a node. */
    return ranges->root != NULL ? (*(range **)ranges->root)->latest : NULL;
}

int tdi_compare_views(const td_array *a, const td_array *b)
{
    int order = TDI_COMPARE(a->data, b->data);
    order = order != 0 ? order : TDI_COMPARE(a->device, b->device);
    order = order != 0 ? order : TDI_COMPARE(a->dtype, b->dtype);
    order = order != 0 ? order : TDI_COMPARE(a->ndim, b->ndim);
    const size_t bytes = (size_t)a->ndim * sizeof(int64_t);
    order = order != 0 ? order : memcmp(a->shape, b->shape, bytes);
    return order != 0 ? order : memcmp(a->strides, b->strides, bytes);
}
