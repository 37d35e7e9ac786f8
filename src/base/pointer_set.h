/* A set of addresses. It starts as zeros. */
#ifndef TDI_BASE_POINTER_SET_H
#define TDI_BASE_POINTER_SET_H

#include "treadle/base.h"

typedef struct tdi_pointer_set {
    void **members; /* in the order that they were added */
    size_t count;
    void **slots; /* a hash table of the same, at most half full */
    size_t slot_count;
} tdi_pointer_set;

bool tdi_pointer_set_has(const tdi_pointer_set *set, const void *pointer);

/* `pointer` is neither NULL nor a member. */
td_status tdi_pointer_set_add(tdi_pointer_set *set, void *pointer);

void tdi_pointer_set_free(tdi_pointer_set *set);

#endif
