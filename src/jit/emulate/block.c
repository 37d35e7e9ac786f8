#include "jit/emulate/block.h"

#include <limits.h>
#include <stddef.h>

enum {
    /* Paused lanes may yet join those that wait to converge, or may be spinning until they go on.
     */
    PAUSES_BEFORE_CONVERGING = 64
};

static unsigned first_lane(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

static uint32_t lanes_below(unsigned count)
{
    return count >= TDI_WARP_SIZE ? UINT32_MAX : (1U << count) - 1;
}

static tdi_wait *const *waits_of(const tdi_block *block, unsigned warp)
{
    return &block->waits[(size_t)warp * TDI_WARP_SIZE];
}

void tdi_block_start(tdi_block *block, unsigned thread_count)
{
    block->warp_count = (thread_count + TDI_WARP_SIZE - 1) / TDI_WARP_SIZE;
    block->alive = thread_count;
    block->at_barrier = 0;
    block->barrier_sum = 0;
    block->pauses = 0;
    block->ready_begin = block->ready_end = 0;
    for (unsigned warp = 0; warp < block->warp_count; warp++) {
        block->warps[warp] = (tdi_warp){.alive = lanes_below(thread_count - warp * TDI_WARP_SIZE)};
    }
}

static void release(tdi_block *block, unsigned warp, uint32_t lanes)
{
    unsigned end = block->ready_end;
    for (; lanes != 0; lanes &= lanes - 1) {
        block->ready[end++ % TDI_MAX_BLOCK_THREADS] = warp * TDI_WARP_SIZE + first_lane(lanes);
    }
    block->ready_end = end;
}

static void give_all(tdi_wait *const *waits, uint32_t lanes, long long result)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        waits[first_lane(lanes)]->value = result;
    }
}

static void try_barrier(tdi_block *block)
{
    if (block->at_barrier < block->alive) {
        return;
    }
    for (unsigned warp = 0; warp < block->warp_count; warp++) {
        /* With a sum of zero, every value is the result already. */
        if (block->barrier_sum != 0) {
            give_all(waits_of(block, warp), block->warps[warp].at_barrier, block->barrier_sum);
        }
        release(block, warp, block->warps[warp].at_barrier);
        block->warps[warp].at_barrier = 0;
    }
    block->at_barrier = 0;
    block->barrier_sum = 0;
}

/* Values have 32 bits, so no sum overflows. */
static long long combine(tdi_wait_kind kind, long long a, long long b)
{
    switch (kind) {
    case TDI_WAIT_ADD:
        return a + b;
    case TDI_WAIT_MIN:
        return a < b ? a : b;
    case TDI_WAIT_MAX:
        return a > b ? a : b;
    case TDI_WAIT_AND:
        return a & b;
    case TDI_WAIT_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static uint32_t lanes_holding(const long long *values, uint32_t lanes, long long value)
{
    uint32_t holding = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
        holding |= (uint32_t)(values[first_lane(lanes)] == value) << first_lane(lanes);
    }
    return holding;
}

static void exchange(tdi_wait *const *waits, uint32_t group)
{
    long long values[TDI_WARP_SIZE] = {0};
    for (uint32_t lanes = group; lanes != 0; lanes &= lanes - 1) {
        values[first_lane(lanes)] = waits[first_lane(lanes)]->value;
    }
    for (uint32_t lanes = group; lanes != 0; lanes &= lanes - 1) {
        tdi_wait *wait = waits[first_lane(lanes)];
        const unsigned source = wait->source_lane % TDI_WARP_SIZE;
        if (wait->kind == TDI_WAIT_MATCH) {
            wait->value = lanes_holding(values, group, wait->value);
        } else if (group >> source & 1) {
            wait->value = values[source];
        }
    }
}

static void reduce(tdi_wait *const *waits, uint32_t group)
{
    const tdi_wait *first = waits[first_lane(group)];
    long long result = first->value;
    for (uint32_t lanes = group & (group - 1); lanes != 0; lanes &= lanes - 1) {
        result = combine(first->kind, result, waits[first_lane(lanes)]->value);
    }
    give_all(waits, group, result);
}

/* The lanes that `wait` names, and that are in no call of its kind and mask. */
static uint32_t absent_lanes(const tdi_block *block, const tdi_wait *wait)
{
    const unsigned warp = wait->thread / TDI_WARP_SIZE;
    const uint32_t alive = block->warps[warp].alive;
    const uint32_t group = wait->mask & alive;
    uint32_t absent = group & ~block->warps[warp].waiting;
    for (uint32_t lanes = group; absent == 0 && lanes != 0; lanes &= lanes - 1) {
        const tdi_wait *other = waits_of(block, warp)[first_lane(lanes)];
        absent = (uint32_t)(other->kind != wait->kind || (other->mask & alive) != group)
                 << first_lane(lanes);
    }
    return absent;
}

static void try_warp_call(tdi_block *block, const tdi_wait *wait)
{
    if (absent_lanes(block, wait) != 0) {
        return;
    }
    const unsigned warp = wait->thread / TDI_WARP_SIZE;
    const uint32_t group = wait->mask & block->warps[warp].alive;
    if (wait->kind == TDI_WAIT_SHUFFLE || wait->kind == TDI_WAIT_MATCH) {
        exchange(waits_of(block, warp), group);
    } else if (wait->kind != TDI_WAIT_WARP) {
        reduce(waits_of(block, warp), group);
    }
    block->warps[warp].waiting &= ~group;
    release(block, warp, group);
}

void tdi_block_wait(tdi_block *block, tdi_wait *wait)
{
    tdi_warp *warp = &block->warps[wait->thread / TDI_WARP_SIZE];
    const uint32_t lane = 1U << wait->thread % TDI_WARP_SIZE;
    block->waits[wait->thread] = wait;
    if (wait->kind == TDI_WAIT_BLOCK) {
        warp->at_barrier |= lane;
        block->at_barrier++;
        block->barrier_sum += wait->value;
        try_barrier(block);
    } else if (wait->kind == TDI_WAIT_CONVERGE) {
        warp->converging |= lane;
    } else if (wait->kind == TDI_WAIT_PAUSE) {
        warp->paused |= lane;
    } else {
        warp->waiting |= lane;
        try_warp_call(block, wait);
    }
}

void tdi_block_retire(tdi_block *block, unsigned begin, unsigned end)
{
    if (begin == end) {
        return;
    }
    block->alive -= end - begin;
    for (unsigned index = begin / TDI_WARP_SIZE; index * TDI_WARP_SIZE < end; index++) {
        const unsigned origin = index * TDI_WARP_SIZE;
        tdi_warp *warp = &block->warps[index];
        warp->alive &=
            ~lanes_below(end - origin) | lanes_below(begin > origin ? begin - origin : 0);
        for (uint32_t lanes = warp->waiting; lanes != 0; lanes &= (lanes - 1) & warp->waiting) {
            try_warp_call(block, waits_of(block, index)[first_lane(lanes)]);
        }
    }
    try_barrier(block);
}

static void converge(tdi_block *block)
{
    for (unsigned warp = 0; warp < block->warp_count; warp++) {
        tdi_wait *const *waits = waits_of(block, warp);
        long long earliest = LLONG_MAX;
        uint32_t group = 0;
        for (uint32_t lanes = block->warps[warp].converging; lanes != 0; lanes &= lanes - 1) {
            const long long place = waits[first_lane(lanes)]->value;
            if (place <= earliest) {
                group = (place == earliest ? group : 0) | 1U << first_lane(lanes);
                earliest = place;
            }
        }
        give_all(waits, group, group);
        block->warps[warp].converging &= ~group;
        release(block, warp, group);
    }
}

void tdi_block_resume(tdi_block *block)
{
    uint32_t paused = 0;
    for (unsigned warp = 0; warp < block->warp_count; warp++) {
        paused |= block->warps[warp].paused;
        release(block, warp, block->warps[warp].paused);
        block->warps[warp].paused = 0;
    }
    if (paused == 0 || ++block->pauses == PAUSES_BEFORE_CONVERGING) {
        block->pauses = 0;
        converge(block);
    }
}

void tdi_block_find_deadlock(const tdi_block *block, const tdi_wait **stuck,
                             const tdi_wait **absent)
{
    /* Were no thread waiting for its warp, all would be at the barrier, and it would have opened.
     */
    unsigned warp = 0;
    while (block->warps[warp].waiting == 0) {
        warp++;
    }
    *stuck = waits_of(block, warp)[first_lane(block->warps[warp].waiting)];
    *absent = waits_of(block, warp)[first_lane(absent_lanes(block, *stuck))];
}
