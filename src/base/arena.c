#include "base/arena.h"

#include "base/sanitize.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* Small enough for malloc's per-thread cache, which keeps a call on a tiny image cheap. Under
 * ASan each allocation is a block of exactly its size, so that overruns are seen. */
enum {
    BLOCK_BYTES = TDI_SANITIZED ? 0 : 992,
    GRAIN = TDI_SANITIZED ? 1 : alignof(max_align_t)
};

typedef struct tdi_arena_block {
    struct tdi_arena_block *previous;
    alignas(max_align_t) char data[];
} tdi_arena_block;

void *tdi_arena_alloc(tdi_arena *arena, size_t count, size_t item_size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > (size_t)-1 / 2) {
        return NULL;
    }
    bytes = (bytes + GRAIN - 1) & ~(size_t)(GRAIN - 1);
    if (bytes > arena->left || arena->next == NULL) {
        const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        tdi_arena_block *block = malloc(sizeof *block + capacity);
        if (block == NULL) {
            return NULL;
        }
        block->previous = arena->blocks;
        *arena = (tdi_arena){.blocks = block, .next = block->data, .left = capacity};
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memset(memory, 0, bytes);
}

void tdi_arena_free(tdi_arena *arena)
{
    while (arena->blocks != NULL) {
        tdi_arena_block *previous = arena->blocks->previous;
        free(arena->blocks);
        arena->blocks = previous;
    }
    *arena = (tdi_arena){0};
}
