#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* Small enough for malloc's per-thread cache, which keeps a call on a tiny image cheap. */
enum {
    BLOCK_BYTES = 992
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
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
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
