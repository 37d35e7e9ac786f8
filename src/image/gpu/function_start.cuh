// What the statements of a user's pixel function need before them.
#pragma once

#include "base/half.h"
#include "image/pixel/point.h"
#include "kernel/prelude/cuda_values.cuh"

// Only its bits matter here.
template <int ITEM_BYTES, int CHANNELS>
struct other_pixel {
    struct alignas(ITEM_BYTES) item {
        char bytes[ITEM_BYTES];
    } channels[CHANNELS];

    __device__ __forceinline__ other_pixel(const tdi_view &view, uint32_t image, int x, int y)
    {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            channels[c] =
                *(const item *)(tdi_view_at(&view, image, x, y) + c * view.channel_stride);
        }
    }
};

#define PIXEL_FUNCTION(number)                                                                     \
    template <>                                                                                    \
    __device__ __forceinline__ void pixel_function<number>(                                        \
        const tdi_function_args &args, uint32_t image, int x, int y, char *given, char *results)

template <uint32_t NUMBER>
__device__ void pixel_function(const tdi_function_args &, uint32_t, int, int, char *, char *);
