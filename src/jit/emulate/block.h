/* Which threads of a block wait for which, and what they get when the wait ends. */
#ifndef TDI_JIT_EMULATE_BLOCK_H
#define TDI_JIT_EMULATE_BLOCK_H

#include "jit/emulate/abi.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    TDI_WARP_SIZE = 32,
    TDI_MAX_BLOCK_THREADS = 1024,
};

/* Each has a bit for a lane. */
typedef struct tdi_warp {
    uint32_t alive;
    uint32_t waiting; /* for other lanes */
    uint32_t converging;
    uint32_t paused;
    uint32_t at_barrier;
} tdi_warp;

typedef struct tdi_block {
    unsigned warp_count;
    unsigned alive;
    unsigned at_barrier;
    long long barrier_sum;
    unsigned pauses;      /* times that paused lanes went on since any converged */
    unsigned ready_begin; /* both only grow, and wrap around `ready` */
    unsigned ready_end;
    tdi_warp warps[TDI_MAX_BLOCK_THREADS / TDI_WARP_SIZE];
    uint16_t ready[TDI_MAX_BLOCK_THREADS];
    tdi_wait *waits[TDI_MAX_BLOCK_THREADS];
} tdi_block;

void tdi_block_start(tdi_block *block, unsigned thread_count);

/* `wait` must stay valid until its thread is ready again, and then holds the result. */
void tdi_block_wait(tdi_block *block, tdi_wait *wait);

/* The threads from `begin` to before `end` have returned; nobody waits for them any more. */
void tdi_block_retire(tdi_block *block, unsigned begin, unsigned end);

/* For when nothing else can run: lets go lanes that paused or only waited to converge, if any. */
void tdi_block_resume(tdi_block *block);

/* For when nothing at all can run: a wait for the warp, and another that keeps it from ending. */
void tdi_block_find_deadlock(const tdi_block *block, const tdi_wait **stuck,
                             const tdi_wait **absent);

/* The next thread whose wait has ended, or -1. */
static inline int tdi_block_take_ready(tdi_block *block)
{
    if (block->ready_begin == block->ready_end) {
        return -1;
    }
    return block->ready[block->ready_begin++ % TDI_MAX_BLOCK_THREADS];
}

#endif
