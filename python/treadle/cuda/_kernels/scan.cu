// A scan over tiles: td_total folds each tile, the caller scans those totals, and TD_NAME scans
// each tile from the total before it. Operands keep their order, so only associativity is needed.
#include <pycuda-complex.hpp>

#include "preamble"

using td_value = TD_VALUE;

constexpr int td_tile = TD_THREADS * TD_ITEMS;

inline __device__ td_value td_combine(td_value a, td_value b)
{
    return (
#include "scan_expr"
    );
}

inline __device__ td_value td_neutral()
{
    return (
#include "neutral"
    );
}

// The total of what came before. An inclusive scan has no neutral value to stand for nothing.
struct td_carry {
    bool exists;
    td_value value;

    __device__ void add(td_value next)
    {
        value = exists ? td_combine(value, next) : next;
        exists = true;
    }
};

inline __device__ td_value td_fold_run(const td_value *values, int count)
{
    td_value total = values[0];
    for (int k = 1; k < count; k++) {
        total = td_combine(total, values[k]);
    }
    return total;
}

inline __device__ void td_scan_run(const td_value *in, td_value *out, int count, td_carry carry,
                                   bool is_exclusive)
{
    td_value before = carry.exists ? carry.value : td_neutral();
    carry.add(in[0]);
    td_value total = carry.value;
    out[0] = is_exclusive ? before : total;
    for (int k = 1; k < count; k++) {
        before = total;
        total = td_combine(total, in[k]);
        out[k] = is_exclusive ? before : total;
    }
}

inline __device__ int td_tile_length(long long count)
{
    const long long rest = count - (long long)blockIdx.x * td_tile;
    return rest < td_tile ? rest : td_tile;
}

#if TD_THREADS > 1

// A tile in shared memory, where each thread has a run of neighbours. TD_ITEMS is odd, which
// spreads the runs over the banks.
struct td_staged {
    td_value *values, *totals; // totals[t] covers the runs of threads 0 to t
    int first, length;         // this thread's run; the length may be 0 or less
};

inline __device__ td_staged td_stage(const td_value *in, int length)
{
    // Bytes, since a shared variable cannot have a constructor.
    __shared__ __align__(16) char bytes[(td_tile + TD_THREADS) * sizeof(td_value)];
    const int thread = threadIdx.x, first = thread * TD_ITEMS;
    const td_staged tile = {(td_value *)bytes, (td_value *)bytes + td_tile, first,
                            length - first < TD_ITEMS ? length - first : TD_ITEMS};
    for (int item = 0; item < TD_ITEMS; item++) {
        const int k = item * TD_THREADS + thread;
        if (k < length) {
            tile.values[k] = in[k];
        }
    }
    __syncthreads();
    td_value total = tile.length > 0 ? td_fold_run(tile.values + first, tile.length) : td_neutral();
    tile.totals[thread] = total;
    __syncthreads();
    for (int reach = 1; reach < TD_THREADS; reach *= 2) {
        if (tile.length > 0 && thread >= reach) {
            total = td_combine(tile.totals[thread - reach], total);
        }
        __syncthreads();
        tile.totals[thread] = total;
        __syncthreads();
    }
    return tile;
}

#endif

extern "C" __global__ void td_total(const void *input, void *totals, long long count)
{
    const td_value *in = (const td_value *)input + (long long)blockIdx.x * td_tile;
    const int length = td_tile_length(count);
#if TD_THREADS > 1
    const td_staged tile = td_stage(in, length);
    if (threadIdx.x == 0) {
        ((td_value *)totals)[blockIdx.x] = tile.totals[(length - 1) / TD_ITEMS];
    }
#else
    ((td_value *)totals)[blockIdx.x] = td_fold_run(in, length);
#endif
}

extern "C" __global__ void TD_NAME(const void *input, void *output, const void *scanned_totals,
                                   long long count, bool is_exclusive)
{
    const td_value *in = (const td_value *)input + (long long)blockIdx.x * td_tile;
    td_value *out = (td_value *)output + (long long)blockIdx.x * td_tile;
    const int length = td_tile_length(count);
    td_carry carry = {is_exclusive, td_neutral()};
    if (blockIdx.x > 0) {
        carry.add(((const td_value *)scanned_totals)[blockIdx.x - 1]);
    }
#if TD_THREADS > 1
    const td_staged tile = td_stage(in, length);
    if (tile.length > 0) {
        if (threadIdx.x > 0) {
            carry.add(tile.totals[threadIdx.x - 1]);
        }
        td_value *run = tile.values + tile.first;
        td_scan_run(run, run, tile.length, carry, is_exclusive);
    }
    __syncthreads();
    for (int k = threadIdx.x; k < length; k += TD_THREADS) {
        out[k] = tile.values[k];
    }
#else
    td_scan_run(in, out, length, carry, is_exclusive);
#endif
}
