/* Many small allocations that are freed together. */
#ifndef TDI_BASE_ARENA_H
#define TDI_BASE_ARENA_H

#include <stddef.h>

/* Starts as {0}. */
typedef struct tdi_arena {
    struct tdi_arena_block *blocks;
    char *next;
    size_t left;
} tdi_arena;

/* Room for `count` zeroed items, aligned for any scalar; NULL if memory ran out. */
void *tdi_arena_alloc(tdi_arena *arena, size_t count, size_t item_size);

void tdi_arena_free(tdi_arena *arena);

#endif
