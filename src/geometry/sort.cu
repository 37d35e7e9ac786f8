/* A pass counts each tile's digits, scans the counts, and moves the pairs. */
#include "geometry/sort_pass.cuh"

enum {
    WARPS = TDI_DIGITS / 32
};

TDI_INLINE int32_t *row_of(const tdi_sort_pass &pass, int digit)
{
    return pass.counts + (int64_t)digit * (pass.tiles + 1);
}

/* A warp has a stretch of the tile to itself, so ranks within it follow the order of the pairs. */
TDI_INLINE int64_t position_in(int round)
{
    const int warp = threadIdx.x / 32;
    return (int64_t)blockIdx.x * TDI_SORT_TILE + (warp * TDI_SORT_ROUNDS + round) * 32 +
           threadIdx.x % 32;
}

/* The sum over the block's earlier threads. `total` grows by the sum over all of them. */
TDI_INLINE int32_t sum_before(int32_t value, int32_t *total)
{
    __shared__ int32_t sums[WARPS];
    int32_t sum = value;
    for (int distance = 1; distance < 32; distance *= 2) {
        const int32_t earlier = __shfl_up_sync(~0U, sum, distance);
        sum += threadIdx.x % 32 >= distance ? earlier : 0;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 31) {
        sums[threadIdx.x / 32] = sum;
    }
    __syncthreads();
    for (int warp = 0; warp < WARPS; warp++) {
        sum += warp < threadIdx.x / 32 ? sums[warp] : 0;
        *total += sums[warp];
    }
    return sum - value;
}

extern "C" __global__ void td_count_digits(const tdi_sort_pass pass)
{
    __shared__ int32_t counts[TDI_DIGITS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int round = 0; round < TDI_SORT_ROUNDS; round++) {
        if (position_in(round) < pass.count) {
            atomicAdd(&counts[(pass.from.keys[position_in(round)] >> pass.shift) % TDI_DIGITS], 1);
        }
    }
    __syncthreads();
    row_of(pass, threadIdx.x)[blockIdx.x] = counts[threadIdx.x];
}

/* A block for each digit. */
extern "C" __global__ void td_scan_digits(const tdi_sort_pass pass)
{
    int32_t *row = row_of(pass, blockIdx.x);
    int32_t total = 0;
    for (int first = 0; first <= pass.tiles; first += TDI_DIGITS) {
        const int tile = first + threadIdx.x;
        const int32_t earlier = total;
        const int32_t before = sum_before(tile < pass.tiles ? row[tile] : 0, &total);
        if (tile <= pass.tiles) {
            row[tile] = earlier + before;
        }
    }
}

extern "C" __global__ void td_move_pairs(const tdi_sort_pass pass)
{
    __shared__ int32_t places[WARPS][TDI_DIGITS];
    for (int warp = 0; warp < WARPS; warp++) {
        places[warp][threadIdx.x] = 0;
    }
    uint32_t keys[TDI_SORT_ROUNDS];
    int32_t values[TDI_SORT_ROUNDS];
    for (int round = 0; round < TDI_SORT_ROUNDS; round++) {
        /* Padding has the last digit and the last positions, so it displaces no pair. */
        const bool exists = position_in(round) < pass.count;
        keys[round] = exists ? pass.from.keys[position_in(round)] : ~0U;
        values[round] = exists ? pass.from.values[position_in(round)] : 0;
    }
    const int32_t *row = row_of(pass, threadIdx.x);
    int32_t total = 0;
    int32_t place = row[blockIdx.x] + sum_before(row[pass.tiles], &total);

    int32_t *own = places[threadIdx.x / 32];
    int32_t ranks[TDI_SORT_ROUNDS];
    for (int round = 0; round < TDI_SORT_ROUNDS; round++) {
        const uint32_t digit = (keys[round] >> pass.shift) % TDI_DIGITS;
        const uint32_t peers = __match_any_sync(~0U, digit);
        const int before = __popc(peers & ((1U << threadIdx.x % 32) - 1));
        ranks[round] = own[digit] + before;
        __syncwarp();
        if (before == 0) {
            own[digit] += __popc(peers);
        }
        __syncwarp();
    }
    __syncthreads();
    for (int warp = 0; warp < WARPS; warp++) {
        const int32_t count = places[warp][threadIdx.x];
        places[warp][threadIdx.x] = place;
        place += count;
    }
    __syncthreads();
    for (int round = 0; round < TDI_SORT_ROUNDS; round++) {
        if (position_in(round) < pass.count) {
            const int32_t to = own[(keys[round] >> pass.shift) % TDI_DIGITS] + ranks[round];
            pass.to.keys[to] = keys[round];
            pass.to.values[to] = values[round];
        }
    }
}
