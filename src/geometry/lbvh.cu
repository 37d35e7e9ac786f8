// Sorts the items along a Morton curve, makes the binary radix tree of their codes (Karras, 2012),
// and keeps every other level of it. The stages share one kernel, so that they compile once.
#include "geometry/lbvh_refit.cuh"

enum {
    AXIS_BITS = 2 * TDI_LBVH_KEY_BITS / 3,
    RANK_BITS = 28,
};

// Each fork is told apart by a later bit of the code, or of the rank among equal codes.
static_assert(TDI_TREE_MAX_ITEMS <= 1 << RANK_BITS, "");
static_assert((3 * AXIS_BITS + RANK_BITS + 1) / 2 <= TDI_TREE_MAX_DEPTH, "");

// Its own inverse. It turns a float's bits into an integer of the same order.
TDI_INLINE int32_t ordered(int32_t bits)
{
    return bits < 0 ? bits ^ 0x7fffffff : bits;
}

// False for an item that is left out, or too far away to have a say in the cells' size.
TDI_INLINE bool centre_of(const tdi_items &items, int32_t item, float centre[3])
{
    tdi_triangles unused;
    const box bounds =
        items.are_triangles ? read_triangle(items, item, &unused) : read_box(items, item);
    bool is_near = true;
    for (int k = 0; k < 3; k++) {
        centre[k] = bounds.low[k] + bounds.high[k];
        is_near &= fabsf(centre[k]) < TDI_BUILD_RANGE;
    }
    return is_near;
}

TDI_INLINE void start(const tdi_lbvh_job &job)
{
    *job.tree = job.header;
    for (int k = 0; k < 3; k++) {
        job.totals->bounds[0][k] = ordered(__float_as_int(TDI_BUILD_RANGE));
        job.totals->bounds[1][k] = ordered(__float_as_int(-TDI_BUILD_RANGE));
    }
    job.totals->node_count = 1;
}

TDI_INLINE void bound(const tdi_lbvh_job &job, int32_t thread)
{
    box all = empty_box();
    for (int32_t item = thread; item < job.items.count; item += gridDim.x * TDI_LBVH_BLOCK) {
        float centre[3];
        const bool is_near = centre_of(job.items, item, centre);
        for (int k = 0; k < 3; k++) {
            if (is_near) {
                all.low[k] = fminf(all.low[k], centre[k]);
                all.high[k] = fmaxf(all.high[k], centre[k]);
            } else if (job.items.are_triangles && tdi_corner_index(&job.items, 3 * item + k) < 0) {
                atomicMin(&job.tree->bad_corner, 3 * item + k);
            }
        }
    }
    for (int k = 0; k < 3; k++) {
        for (int distance = 16; distance > 0; distance /= 2) {
            all.low[k] = fminf(all.low[k], __shfl_xor_sync(~0u, all.low[k], distance));
            all.high[k] = fmaxf(all.high[k], __shfl_xor_sync(~0u, all.high[k], distance));
        }
        if (thread % 32 == 0) {
            atomicMin(&job.totals->bounds[0][k], ordered(__float_as_int(all.low[k])));
            atomicMax(&job.totals->bounds[1][k], ordered(__float_as_int(all.high[k])));
        }
    }
}

// Puts two zeros before each bit.
TDI_INLINE uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000ff0000ffull;
    bits = (bits | bits << 8) & 0x00f00f00f00full;
    bits = (bits | bits << 4) & 0x0c30c30c30c3ull;
    return (bits | bits << 2) & 0x249249249249ull;
}

TDI_INLINE uint64_t morton_code(const tdi_lbvh_job &job, int32_t item)
{
    float centre[3];
    centre_of(job.items, item, centre);
    float extent = 0;
    for (int k = 0; k < 3; k++) {
        const float low = __int_as_float(ordered(job.totals->bounds[0][k]));
        extent = fmaxf(extent, __int_as_float(ordered(job.totals->bounds[1][k])) - low);
        centre[k] -= low;
    }
    const float cells = 1 << AXIS_BITS;
    uint64_t code = 0;
    for (int k = 0; k < 3; k++) {
        code |= spread((uint32_t)fminf(fmaxf(centre[k] / extent * cells, 0), cells - 1)) << k;
    }
    return code;
}

// How many leading bits two ranks' codes share, or -1 if the other is out of range.
TDI_INLINE int shared_bits(const tdi_lbvh_job &job, int32_t rank, int32_t other)
{
    if (other < 0 || other >= job.items.count) {
        return -1;
    }
    const uint64_t difference = job.sorted_codes[rank] ^ job.sorted_codes[other];
    return difference != 0 ? __clzll((long long)difference) : 64 + __clz(rank ^ other);
}

// How far from `rank` the codes share more than `bits` with its own.
TDI_INLINE int32_t run_length(const tdi_lbvh_job &job, int32_t rank, int direction, int bits)
{
    int32_t step = 1;
    while (shared_bits(job, rank, rank + step * direction) > bits) {
        step *= 2;
    }
    int32_t length = step / 2;
    for (step /= 4; step > 0; step /= 2) {
        if (shared_bits(job, rank, rank + (length + step) * direction) > bits) {
            length += step;
        }
    }
    return length;
}

// A fork covers a run of ranks that starts or ends at its own number.
TDI_INLINE void link_fork(const tdi_lbvh_job &job, int32_t fork)
{
    const int before = shared_bits(job, fork, fork - 1);
    const int after = shared_bits(job, fork, fork + 1);
    const int direction = after > before ? 1 : -1;
    const int32_t end = fork + direction * run_length(job, fork, direction, tdi_min(before, after));
    const int32_t inner = run_length(job, fork, direction, shared_bits(job, fork, end));
    const int32_t middle = fork + direction * inner + tdi_min(direction, 0);
    const int32_t ends[2] = {tdi_min(fork, end), tdi_max(fork, end)};
    for (int side = 0; side < 2; side++) {
        const int32_t half = middle + side;
        job.halves[fork][side] = half == ends[side] ? ~half : half;
        if (half != ends[side]) {
            job.parents[half] = fork;
        }
    }
}

TDI_INLINE void number_fork(const tdi_lbvh_job &job, int32_t fork)
{
    bool is_kept = true;
    for (int32_t above = fork; above != 0; above = job.parents[above]) {
        is_kept = !is_kept;
    }
    job.nodes[fork] = fork == 0 ? 0 : is_kept ? atomicAdd(&job.totals->node_count, 1) : -1;
}

TDI_INLINE void adopt(const tdi_lbvh_job &job, int32_t slot, int32_t half)
{
    int32_t child = half;
    if (half >= 0) {
        child = job.nodes[half];
        links(job)[child].slot = slot;
    } else {
        leaf_slots(job)[~half] = slot;
        if (job.items.are_triangles) {
            tdi_tree_leaves(job.tree)[~half].face[0] = job.order[~half];
        } else {
            child = ~job.order[~half];
        }
    }
    tdi_tree_groups(job.tree)[slot].child[0] = child;
}

TDI_INLINE void write_node(const tdi_lbvh_job &job, int32_t fork)
{
    const bool has_forks = job.items.count > 1;
    const int32_t node = has_forks ? job.nodes[fork] : 0;
    if (node < 0) {
        return;
    }
    int32_t slot = node * TDI_WIDTH;
    if (job.items.count == 1) {
        adopt(job, slot++, ~0);
    }
    for (int side = 0; side < 2 && has_forks; side++) {
        const int32_t half = job.halves[fork][side];
        if (half < 0) {
            adopt(job, slot++, half);
        } else {
            adopt(job, slot++, job.halves[half][0]);
            adopt(job, slot++, job.halves[half][1]);
        }
    }
    links(job)[node].children = slot - node * TDI_WIDTH;
    links(job)[node].arrivals = 0;
    for (; slot < (node + 1) * TDI_WIDTH; slot++) {
        tdi_tree_groups(job.tree)[slot].child[0] = TDI_NO_CHILD;
        store_box(&tdi_tree_groups(job.tree)[slot], empty_box());
    }
}

extern "C" __global__ void __launch_bounds__(TDI_LBVH_BLOCK)
    td_lbvh(const __grid_constant__ tdi_lbvh_job job)
{
    const tdi_lbvh_stage stage = job.stage;
    const int32_t i = blockIdx.x * TDI_LBVH_BLOCK + threadIdx.x;
    const bool is_item = i < job.items.count;
    const bool is_fork = i < job.items.count - 1;
    if (stage == TDI_LBVH_START && i == 0) {
        start(job);
    } else if (stage == TDI_LBVH_BOUND) {
        bound(job, i);
    } else if (stage == TDI_LBVH_LOW_KEYS && is_item) {
        job.codes[i] = morton_code(job, i);
        job.keys[i] = job.codes[i] & ((1 << TDI_LBVH_KEY_BITS) - 1);
        job.order[i] = i;
    } else if (stage == TDI_LBVH_HIGH_KEYS && is_item) {
        job.keys[i] = job.codes[job.order[i]] >> TDI_LBVH_KEY_BITS;
    } else if (stage == TDI_LBVH_ORDER_CODES && is_item) {
        job.sorted_codes[i] = job.codes[job.order[i]];
    } else if (stage == TDI_LBVH_LINK && is_fork) {
        link_fork(job, i);
    } else if (stage == TDI_LBVH_NUMBER && is_fork) {
        number_fork(job, i);
    } else if (stage == TDI_LBVH_WRITE && (is_fork || i == 0)) {
        write_node(job, i);
    } else if (stage == TDI_LBVH_REFIT && is_item) {
        refit(job, i);
    }
}
