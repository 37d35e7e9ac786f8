// The loop around an ElementwiseKernel's operation. A block takes TD_TILE neighbouring turns.
#include <pycuda-complex.hpp>

#include "preamble"

extern "C" __global__ void TD_NAME(
#include "arguments"
    , const long long TD_SIZE, const long long td_start, const long long td_step,
    const long long td_turns)
{
    const long long td_begin = (long long)blockIdx.x * TD_TILE;
    const long long td_end = td_turns - td_begin < TD_TILE ? td_turns : td_begin + TD_TILE;
    [[maybe_unused]] long long i = 0;
#include "loop_prep"
    ;
    for (long long td_turn = td_begin + (TD_THREADS > 1 ? threadIdx.x : 0); td_turn < td_end;
         td_turn += TD_THREADS) {
        i = td_start + td_turn * (TD_STEPPED ? td_step : 1);
#include "operation"
        ;
    }
#include "after_loop"
    ;
}
