// A reduction in two launches: each block folds a span, then one block folds their results.
// The order of the operations depends only on the count.
#include <pycuda-complex.hpp>

#include "preamble"

using td_value = TD_VALUE;

inline __device__ td_value td_neutral()
{
    return (
#include "neutral"
    );
}

inline __device__ td_value td_combine(td_value a, td_value b)
{
    return (
#include "reduce_expr"
    );
}

// Lanes are independent sums: loads in flight on a GPU, and a vector on a CPU.
template <class Source>
__device__ td_value td_fold_thread(long long begin, long long end, Source source)
{
    td_value lanes[TD_LANES];
    for (int lane = 0; lane < TD_LANES; lane++) {
        lanes[lane] = td_neutral();
    }
    long long i = begin + (TD_THREADS > 1 ? threadIdx.x : 0);
    for (; i + (TD_LANES - 1) * TD_THREADS < end; i += TD_LANES * TD_THREADS) {
        for (int lane = 0; lane < TD_LANES; lane++) {
            lanes[lane] = td_combine(lanes[lane], source(i + lane * TD_THREADS));
        }
    }
    td_value total = td_neutral();
    for (; i < end; i += TD_THREADS) {
        total = td_combine(total, source(i));
    }
    for (int lane = 0; lane < TD_LANES; lane++) {
        total = td_combine(total, lanes[lane]);
    }
    return total;
}

template <class Source>
__device__ void td_fold_block(td_value *results, long long count, long long span, Source source)
{
    const long long begin = blockIdx.x * span;
    td_value total = td_fold_thread(begin, count - begin < span ? count : begin + span, source);
#if TD_THREADS > 1
    // Bytes, since a shared variable cannot have a constructor.
    __shared__ __align__(16) char bytes[TD_THREADS * sizeof(td_value)];
    td_value *totals = (td_value *)bytes;
    for (unsigned half = TD_THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half) {
            totals[threadIdx.x] = total;
        }
        __syncthreads();
        if (threadIdx.x < half) {
            total = td_combine(total, totals[threadIdx.x + half]);
        }
    }
#endif
    if (threadIdx.x == 0) {
        results[blockIdx.x] = total;
    }
}

extern "C" __global__ void TD_NAME(
#include "arguments"
    , void *td_results, const long long TD_SIZE, const long long td_span)
{
    td_fold_block((td_value *)td_results, TD_SIZE, td_span, [&](long long i) -> td_value {
        return (
#include "map_expr"
        );
    });
}

extern "C" __global__ void td_finish(const void *partials, void *result, long long count)
{
    td_fold_block((td_value *)result, count, count,
                  [&](long long i) { return ((const td_value *)partials)[i]; });
}
