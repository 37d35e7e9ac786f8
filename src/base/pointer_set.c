#include "base/pointer_set.h"

#include "base/status.h"

#include <stdlib.h>

/* The slot that holds `pointer`, or else the empty one where it belongs. */
static void **find_slot(const tdi_pointer_set *set, const void *pointer)
{
    const size_t mask = set->slot_count - 1;
    size_t index = (size_t)((uintptr_t)pointer * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    while (set->slots[index] != NULL && set->slots[index] != pointer) {
        index = (index + 1) & mask;
    }
    return &set->slots[index];
}

bool tdi_pointer_set_has(const tdi_pointer_set *set, const void *pointer)
{
    return set->count > 0 && *find_slot(set, pointer) != NULL;
}

static void insert(tdi_pointer_set *set, void *pointer)
{
    *find_slot(set, pointer) = pointer;
    set->members[set->count++] = pointer;
}

static td_status grow(tdi_pointer_set *set)
{
    const size_t slot_count = set->slot_count > 0 ? 2 * set->slot_count : 32;
    void **block = (void **)calloc(slot_count + slot_count / 2, sizeof *block);
    if (block == NULL) {
        return tdi_no_memory();
    }
    tdi_pointer_set larger = {
        .members = block + slot_count, .slots = block, .slot_count = slot_count};
    for (size_t i = 0; i < set->count; i++) {
        insert(&larger, set->members[i]);
    }
    tdi_pointer_set_free(set);
    *set = larger;
    return TD_OK;
}

td_status tdi_pointer_set_add(tdi_pointer_set *set, void *pointer)
{
    if (set->count == set->slot_count / 2) {
        TDI_TRY(grow(set));
    }
    insert(set, pointer);
    return TD_OK;
}

void tdi_pointer_set_free(tdi_pointer_set *set)
{
    free((void *)set->slots);
    *set = (tdi_pointer_set){0};
}
