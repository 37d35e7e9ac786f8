// What the statements of a user's pixel function need before them.
#pragma once

#include "base/half.h"
#include "kernel/prelude/cuda_values.cuh"

template <uint32_t NUMBER>
__device__ void pixel_function(const char *arguments, char *const *elements);

#define PIXEL_FUNCTION(number)                                                                     \
    template <>                                                                                    \
    __device__ __forceinline__ void pixel_function<number>(const char *arguments,                  \
                                                           char *const *elements)
