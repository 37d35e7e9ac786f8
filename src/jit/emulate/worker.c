#include "jit/emulate/worker.h"

#include "base/sanitize.h"
#include "base/text.h"
#include "jit/emulate/block.h"
#include "jit/emulate/fault.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NO_THREAD = -1,
    SHARED_ALIGNMENT = 1024
};

/* A fiber, which runs threads in a loop until one of them waits, and is then that thread's. */
typedef struct strand {
    tdi_fiber fiber;
    int thread;
} strand;

typedef struct worker {
    tdi_run run; /* first, so that a module's pointer to it leads here */
    const tdi_emulated_kernel *kernel;
    td_status status;
    const _Atomic td_status *launch_status;
    uint64_t next_block;
    uint64_t end_block;
    unsigned thread_count;
    unsigned next_thread; /* the first of `block` that has neither waited nor returned */
    bool in_block;        /* a thread of `next_block` has waited, and `block` tracks them all */
    strand *running;
    int strand_count;
    int idle_count;
    strand caller;
    tdi_fault_trap trap;
    tdi_block block;
    strand *owners[TDI_MAX_BLOCK_THREADS];
    strand *idle[TDI_MAX_BLOCK_THREADS];
    strand strands[TDI_MAX_BLOCK_THREADS];
} worker;

static void serve(void *context);

static void switch_to(worker *self, strand *next)
{
    strand *previous = self->running;
    if (next != previous) {
        self->running = next;
        tdi_fiber_switch(&previous->fiber, &next->fiber);
    }
}

static tdi_phrase describe_thread(const worker *self, const tdi_wait *wait)
{
    const unsigned *size = self->run.block;
    tdi_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "thread (%u, %u, %u) of block (%u, %u, %u)",
             wait->thread % size[0], wait->thread / size[0] % size[1],
             wait->thread / size[0] / size[1], wait->block_x, self->run.block_index[1],
             self->run.block_index[2]);
    return phrase;
}

static void fail_launch(tdi_run *run, const tdi_wait *place, const char *reason)
{
    worker *self = (worker *)run;
    self->status = tdi_fail(TD_DEVICE_FAILED, "%s:%d: in %s, %s: %s", place->file, place->line,
                            self->kernel->name, describe_thread(self, place).text, reason);
    switch_to(self, &self->caller);
}

__attribute__((noinline)) static void fail_deadlock(worker *self)
{
    const tdi_wait *stuck = NULL;
    const tdi_wait *absent = NULL;
    tdi_block_find_deadlock(&self->block, &stuck, &absent);
    char reason[512];
    snprintf(reason, sizeof reason,
             "this warp call can never complete: its mask 0x%08x names lane %u, which waits at "
             "%s:%d in %s",
             stuck->mask, absent->thread % TDI_WARP_SIZE, absent->file, absent->line,
             absent->kind == TDI_WAIT_BLOCK ? "__syncthreads" : "a call of another kind or mask");
    fail_launch(&self->run, stuck, reason);
}

/* A plain loop keeps its thread's index in a register, so only a thread that waited is known. */
static td_status report_fault(const worker *self)
{
    const tdi_run *run = &self->run;
    tdi_phrase place;
    if (self->running->thread != NO_THREAD) {
        place = describe_thread(self, &(tdi_wait){.block_x = run->block_index[0],
                                                  .thread = (unsigned)self->running->thread});
    } else if (run->running_x[0] == run->running_x[1]) {
        snprintf(place.text, sizeof place.text, "block (%u, %u, %u)", run->running_x[0],
                 run->block_index[1], run->block_index[2]);
    } else {
        snprintf(place.text, sizeof place.text, "one of blocks (%u to %u, %u, %u)",
                 run->running_x[0], run->running_x[1], run->block_index[1], run->block_index[2]);
    }
    return tdi_fail(TD_DEVICE_FAILED, "in %s, %s: %s", self->kernel->name, place.text,
                    tdi_fault_describe(&self->trap, &self->running->fiber).text);
}

static strand *take_idle(worker *self)
{
    if (self->idle_count > 0) {
        return self->idle[--self->idle_count];
    }
    strand *fresh = &self->strands[self->strand_count];
    self->status = tdi_fiber_init(&fresh->fiber, self->strand_count, serve, self);
    if (self->status != TD_OK) {
        return &self->caller;
    }
    self->strand_count++;
    return fresh;
}

/* Ready threads go before new ones, so that a kernel with only warp calls needs few stacks. */
static strand *choose_next(worker *self)
{
    if (!self->in_block) {
        return self->next_block < self->end_block ? take_idle(self) : &self->caller;
    }
    int thread = tdi_block_take_ready(&self->block);
    if (thread >= 0) {
        return self->owners[thread];
    }
    if (self->next_thread < self->thread_count) {
        return take_idle(self);
    }
    tdi_block_resume(&self->block);
    thread = tdi_block_take_ready(&self->block);
    if (thread < 0) {
        fail_deadlock(self);
        return &self->caller;
    }
    return self->owners[thread];
}

/* The running loop has come to its first wait, so the threads before this one have returned. */
static void adopt_thread(worker *self, const tdi_wait *wait)
{
    if (!self->in_block) {
        self->in_block = true;
        self->next_block += wait->block_x - self->run.block_index[0];
        self->next_thread = 0;
        self->run.block_index[0] = wait->block_x;
        self->run.block_x_end = wait->block_x + 1;
        tdi_block_start(&self->block, self->thread_count);
    }
    tdi_block_retire(&self->block, self->next_thread, wait->thread);
    self->next_thread = wait->thread + 1;
    self->running->thread = (int)wait->thread;
    self->owners[wait->thread] = self->running;
}

static void wait_for_others(tdi_run *run, tdi_wait *wait)
{
    worker *self = (worker *)run;
    if (wait->kind >= TDI_WAIT_WARP && (wait->mask >> wait->thread % TDI_WARP_SIZE & 1) == 0) {
        fail_launch(run, wait, "the mask of this warp call leaves out the calling lane");
    }
    if (wait->kind == TDI_WAIT_PAUSE && *self->launch_status != TD_OK) {
        fail_launch(run, wait, "another block failed");
    }
    if (self->running->thread == NO_THREAD) {
        adopt_thread(self, wait);
    }
    tdi_block_wait(&self->block, wait);
    switch_to(self, choose_next(self));
}

/* Aims `run` at the rest of the block if one is under way, else at the rest of a row of blocks. */
static void aim_run(worker *self)
{
    tdi_run *run = &self->run;
    if (self->in_block) {
        const unsigned row = self->next_thread / run->block[0];
        run->thread_index[0] = self->next_thread % run->block[0];
        run->thread_index[1] = row % run->block[1];
        run->thread_index[2] = row / run->block[1];
        return;
    }
    const uint64_t row = self->next_block / run->grid[0];
    run->block_index[0] = self->next_block % run->grid[0];
    run->block_index[1] = row % run->grid[1];
    run->block_index[2] = row / run->grid[1];
    const uint64_t end = self->end_block - row * run->grid[0];
    run->block_x_end = end < run->grid[0] ? end : run->grid[0];
    memset(run->thread_index, 0, sizeof run->thread_index);
}

static void finish_run(worker *self, int thread)
{
    if (!self->in_block) {
        self->next_block += self->run.block_x_end - self->run.block_index[0];
        return;
    }
    if (thread == NO_THREAD) {
        tdi_block_retire(&self->block, self->next_thread, self->thread_count);
        self->next_thread = self->thread_count;
    } else {
        tdi_block_retire(&self->block, (unsigned)thread, (unsigned)thread + 1);
    }
    if (self->block.alive == 0) {
        self->in_block = false;
        self->next_block++;
    }
}

static void serve(void *context)
{
    worker *self = context;
    strand *own = self->running;
    for (;;) {
        own->thread = NO_THREAD;
        aim_run(self);
        self->run.running_x[0] = self->run.block_index[0];
        self->run.running_x[1] = self->run.block_x_end - 1;
        self->kernel->entry(&self->run);
        finish_run(self, own->thread);
        self->idle[self->idle_count++] = own;
        switch_to(self, choose_next(self));
    }
}

static void destroy_strands(worker *self)
{
    while (self->strand_count > 0) {
        tdi_fiber_destroy(&self->strands[--self->strand_count].fiber);
    }
    self->idle_count = 0;
}

static void free_worker(void *context)
{
    worker *self = context;
    destroy_strands(self);
    tdi_fault_trap_close(&self->trap);
    free(self->run.shared);
    free(self);
}

static pthread_key_t worker_key;
static bool has_worker_key;

static void create_worker_key(void)
{
    has_worker_key = pthread_key_create(&worker_key, free_worker) == 0;
}

/* A system thread keeps its worker, and the stacks in it, until it ends. NULL if memory ran out. */
static worker *own_worker(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_worker_key);
    worker *self = has_worker_key ? pthread_getspecific(worker_key) : NULL;
    if (self != NULL || !has_worker_key) {
        return self;
    }
    self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->run = (tdi_run){.shared = aligned_alloc(SHARED_ALIGNMENT, TDI_MAX_SHARED_BYTES),
                          .wait = wait_for_others,
                          .fail = fail_launch};
    if (self->run.shared == NULL || tdi_fault_trap_open(&self->trap) != TD_OK ||
        pthread_setspecific(worker_key, self) != 0) {
        free_worker(self);
        return NULL;
    }
    return self;
}

td_status tdi_run_blocks(const tdi_emulated_kernel *kernel, const tdi_launch_shape *shape,
                         void **arguments, uint64_t begin, uint64_t end,
                         const _Atomic td_status *launch_status)
{
    worker *self = own_worker();
    if (self == NULL) {
        return tdi_no_memory();
    }
    ASAN_POISON_MEMORY_REGION(self->run.shared, TDI_MAX_SHARED_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(self->run.shared, shape->shared_bytes);
    memcpy(self->run.grid, shape->grid, sizeof shape->grid);
    memcpy(self->run.block, shape->block, sizeof shape->block);
    self->run.arguments = arguments;
    self->kernel = kernel;
    self->status = TD_OK;
    self->launch_status = launch_status;
    self->next_block = begin;
    self->end_block = end;
    self->thread_count = shape->block[0] * shape->block[1] * shape->block[2];
    self->in_block = false;
    self->running = &self->caller;
    strand *first = choose_next(self);
    self->trap.signal = 0;
    self->trap.escape = &self->caller.fiber;
    switch_to(self, first);
    self->trap.escape = NULL;
    if (self->trap.signal != 0) {
        self->status = report_fault(self);
    }
    if (self->status != TD_OK) {
        /* Some are in the middle of the kernel. */
        destroy_strands(self);
    }
    return self->status;
}
