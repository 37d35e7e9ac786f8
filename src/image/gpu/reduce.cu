// A block counts one part of an image. If that is all of it, the block chooses its level too. If
// not, a second launch, with a block for each image, adds up the parts and chooses.
#include "image/gpu/intrinsics.cuh"
#include "image/pixel/level.h"

constexpr int warps = TDI_BINS / TDI_WARP;

INLINE void count_word(uint32_t *bins, uint32_t word)
{
#pragma unroll
    for (int k = 0; k < 4; k++) {
        atomicAdd(&bins[word >> 8 * k & 255], 1U);
    }
}

// A warp counts a row: what it can as aligned vectors, and the rest byte by byte.
INLINE void count_row(uint32_t *bins, const uint8_t *row, int64_t step, int width)
{
    const int head = step == 1 ? tdi_min((int)(-(uint64_t)row & 15), width) : width;
    const int vectors = (width - head) / 16;
    for (int i = lane_index(); i < vectors; i += TDI_WARP) {
        const uint4 words = ((const uint4 *)(row + head))[i];
        count_word(bins, words.x);
        count_word(bins, words.y);
        count_word(bins, words.z);
        count_word(bins, words.w);
    }
    for (int i = lane_index(); i < width - 16 * vectors; i += TDI_WARP) {
        atomicAdd(&bins[row[(i < head ? i : i + 16 * vectors) * step]], 1U);
    }
}

// Returns the count of the bin that has this thread's number.
INLINE uint32_t count_part(const tdi_view &view, int64_t part, int64_t parts)
{
    __shared__ uint32_t bins[TDI_BINS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    const int bottom = view.height * (part + 1) / parts;
    for (int y = view.height * part / parts + threadIdx.x / TDI_WARP; y < bottom; y += warps) {
        count_row(bins, (const uint8_t *)tdi_view_at(&view, 0, 0, y), view.pixel_stride,
                  view.width);
    }
    __syncthreads();
    return bins[threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(TDI_BINS)
    td_reduce(const tdi_reduction reduction, uint32_t *partials, uint32_t parts, uint32_t is_second)
{
    __shared__ int64_t counts[TDI_BINS];
    const int64_t image = is_second ? blockIdx.x : blockIdx.x / parts;
    int64_t count = 0;
    if (is_second) {
#pragma unroll 8
        for (uint32_t part = 0; part < parts; part++) {
            count += partials[(image * parts + part) * TDI_BINS + threadIdx.x];
        }
    } else {
        count = count_part(tdi_reduced_image(&reduction, image), blockIdx.x % parts, parts);
        if (parts > 1) {
            partials[(int64_t)blockIdx.x * TDI_BINS + threadIdx.x] = count;
            return;
        }
    }
    counts[threadIdx.x] = count;
    __syncthreads();
    if (threadIdx.x == 0) {
        tdi_store_level(&reduction.levels, image, reduction.method, counts);
    }
}
