// The frames of a padded pass, which the blocks after those of the tiles make. A warp takes whole
// rows, so that no pixel costs a division.
#pragma once

#include "image/gpu/sink.cuh"

#if HAS_FRAMES

using fill_pixel = FILL_PIXEL;

INLINE fill_pixel constant_pixel(const tdi_fill &fill)
{
    fill_pixel::type elements[fill_pixel::channels];
    memcpy(elements, fill.pixel, sizeof elements);
    fill_pixel result;
#pragma unroll
    for (int c = 0; c < fill_pixel::channels; c++) {
        result.v[c] = elements[c];
    }
    return result;
}

// Stores make(x) for each of the frame's pixels in row `y`.
template <class Make>
INLINE void fill_row(const sink &dst, const tdi_frame &frame, int y, Make make)
{
    const int gap = tdi_frame_gap(&frame, y);
    const int gap_start = gap > 0 ? frame.left : frame.dst.width;
    int x = gap_start == 0 ? gap : 0;
    while (x < frame.dst.width) {
        const int end = x < gap_start ? gap_start : frame.dst.width;
        const int count = tdi_min(end - x, sink::warp_pixels);
        if (count > TDI_WARP) {
            dst_pixel pixels[lane_pixels];
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                pixels[i] = make(tdi_min(x + lane_index() + TDI_WARP * i, end - 1));
            }
            dst.store_spread(x, y, count, pixels);
        } else if (lane_index() < count) {
            dst.store(dst.row(y), x + lane_index(), make(x + lane_index()));
        }
        x += x + count == gap_start ? count + gap : count;
    }
}

INLINE void fill_frame(const tdi_gpu_launch &launch, const tdi_gpu_frames &frames)
{
    const uint32_t block = blockIdx.x - frames.first_block;
    const uint32_t image = tdi_divide(block, frames.blocks_per_image);
    const uint32_t blocks = frames.blocks_per_image.value;
    const tdi_frame frame = PER_IMAGE ? frames.each[image] : frames.shared;
    tile whole = {};
    whole.image = image;
    whole.team = lane_team::whole_warp();
    whole.work.job.dst = frame.dst;
    whole.work.job.dst.data = tdi_view_at(&frame.dst, image, 0, 0);
    const sink dst(launch, whole);
    const FILL_STAGES stages(launch, image);
    const dst_pixel constant = stages(constant_pixel(frames.fill));
    const int border = frames.fill.border;
    for (int y = (block - image * blocks) * BLOCK_WARPS + warp_index(); y < frame.dst.height;
         y += blocks * BLOCK_WARPS) {
        if constexpr (FRAMES_ARE_CONSTANT) {
            fill_row(dst, frame, y, [&](int) { return constant; });
        } else {
            const typed_view<fill_pixel, SRC_LAYOUT, true> src = {frame.src};
            char *row = opaque(tdi_view_at(
                &frame.src, image, 0, tdi_border_index(frame.y + y, frame.src.height, border)));
            fill_row(dst, frame, y, [&](int x) {
                const int column = tdi_border_index(frame.x + x, frame.src.width, border);
                fill_pixel loaded;
#pragma unroll
                for (int c = 0; c < fill_pixel::channels; c++) {
                    loaded.v[c] = *(const fill_pixel::type *)src.address(row, column, c);
                }
                return stages(loaded);
            });
        }
    }
}

// IMAGE_KERNEL, for a kernel whose result may be padded.
#define FRAMED_IMAGE_KERNEL(name)                                                                  \
    INLINE void make_tile(const tdi_gpu_launch &launch);                                           \
    extern "C" __global__ void __launch_bounds__(BLOCK_WARPS *TDI_WARP)                            \
        name(const __grid_constant__ tdi_gpu_launch launch,                                        \
             const __grid_constant__ tdi_gpu_frames frames)                                        \
    {                                                                                              \
        if (blockIdx.x < frames.first_block) {                                                     \
            make_tile(launch);                                                                     \
        } else {                                                                                   \
            fill_frame(launch, frames);                                                            \
        }                                                                                          \
    }                                                                                              \
    INLINE void make_tile(const tdi_gpu_launch &launch)

#else
#define FRAMED_IMAGE_KERNEL IMAGE_KERNEL
#endif
