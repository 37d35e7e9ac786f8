// The point stage for a user's function. variant.c writes each one's statements before this file.
#pragma once

#include "image/gpu/pixel.cuh"

template <uint32_t NUMBER>
__device__ void pixel_function(const tdi_function_args &, uint32_t, int, int, char *, char *);

template <class From, class To, uint32_t NUMBER>
struct function_stage {
    const tdi_function_args &args;
    uint32_t image;

    INLINE function_stage(const tdi_point_args &all, uint32_t index)
        : args(all.function), image(index)
    {
    }

    // The arrays are only ever indexed by constants, so they stay in registers.
    INLINE To operator()(const From &from, int x, int y) const
    {
        typename From::type given[From::channels];
        typename To::type results[To::channels];
#pragma unroll
        for (int c = 0; c < From::channels; c++) {
            given[c] = (typename From::type)from.v[c];
        }
        pixel_function<NUMBER>(args, image, x, y, (char *)given, (char *)results);
        To to;
#pragma unroll
        for (int c = 0; c < To::channels; c++) {
            to.v[c] = results[c];
        }
        return to;
    }
};
