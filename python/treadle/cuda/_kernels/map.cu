// out = TD_OPERATION(TD_INPUTS) for each element. A block takes TD_TILE neighbouring elements.
// An input is either the output itself or apart from it.
#include "operands.cuh"

namespace td {

using Out = TD_OUT;

template <class... Values>
__device__ Out compute(Values... values)
{
    return convert<Out>(TD_OPERATION(values...));
}

template <class... Inputs>
__device__ void map_run(Out *out, long long begin, long long end, Inputs... inputs)
{
#if defined(__TREADLE_CPU__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (long long i = begin + (TD_THREADS > 1 ? threadIdx.x : 0); i < end; i += TD_THREADS) {
        out[i] = compute(inputs[i]...);
    }
}

#if TD_STRIDED
#include "map_strided.cuh"
#else

template <class... Packs>
__device__ Pack<Out> compute_pack(Packs... packs)
{
    Pack<Out> result;
#pragma unroll
    for (int k = 0; k < TD_PACK; k++) {
        result.items[k] = compute(packs[k]...);
    }
    return result;
}

// Every load comes before the first store, so that all of them are in flight together.
template <class... Inputs>
__device__ void map_packs(Out *out, long long begin, Inputs... inputs)
{
    constexpr int step = TD_THREADS * TD_PACK, count = TD_TILE / step;
    const long long first = begin + threadIdx.x * TD_PACK;
    Pack<Out> results[count];
#pragma unroll
    for (int k = 0; k < count; k++) {
        results[k] = compute_pack(inputs.load_pack(first + k * step)...);
    }
#pragma unroll
    for (int k = 0; k < count; k++) {
        *(Pack<Out> *)(out + first + k * step) = results[k];
    }
}

using Extent = long long;

template <class... Inputs>
__device__ void map(Out *out, Extent count, Inputs... inputs)
{
    const long long begin = (long long)blockIdx.x * TD_TILE;
    const long long end = count - begin < TD_TILE ? count : begin + TD_TILE;
    if constexpr (TD_THREADS > 1) {
        if (end - begin == TD_TILE && (starts_pack(out) && ... && inputs.is_packed())) {
            map_packs(out, begin, inputs...);
            return;
        }
    }
    map_run(out, begin, end, inputs...);
}

#endif

} // namespace td

extern "C" __global__ void TD_NAME(void *out, const td::Extent extent, TD_PARAMETERS)
{
    td::map((td::Out *)out, extent, TD_INPUTS);
}
