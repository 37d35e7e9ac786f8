// A resampling pass. METHOD is the one that was asked for. The kernel also holds those that some
// sizes turn it into, so that a ragged batch is one launch and no size needs another compilation.
#include "image/gpu/frame.cuh"
#include "image/gpu/resample_area.cuh"
#include "image/gpu/resample_taps.cuh"

INLINE int nearest_index(const tdi_axis &axis, int method, int index)
{
    const bool is_centred = METHOD == TDI_RESAMPLE_NEAREST && method == TDI_RESAMPLE_NEAREST;
    return is_centred ? tdi_nearest_index(&axis, index) : tdi_nearest_floor_index(&axis, index);
}

INLINE void resample_by_nearest(const walk &walk)
{
    const int method = walk.args.method;
    int columns[lane_pixels];
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
        columns[i] = walk.source_column(nearest_index(walk.args.x, method, walk.lane_column(i)));
    }
    const int lane_index = nearest_index(walk.args.y, method, walk.lane_row());
    for (int row = 0; row < walk.rows; row++) {
        source::row_type source_row = walk.source_row(walk.of_row(lane_index, row));
        inner_pixel pixels[lane_pixels];
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            pixels[i] = walk.src.read(source_row, columns[i]);
        }
        walk.store(row, pixels);
    }
}

template <int ASKED>
INLINE void resample(const walk &walk)
{
    const int method = walk.args.method;
    // Integer weights copy an image of unchanged size by themselves, and halve one as a box does
    // unless it has two channels.
    if (ASKED == TDI_RESAMPLE_NEAREST ||
        ((!is_bytes || ASKED == TDI_RESAMPLE_AREA) && method == TDI_RESAMPLE_NEAREST_FLOOR)) {
        resample_by_nearest(walk);
    } else if constexpr (ASKED == TDI_RESAMPLE_CUBIC) {
        resample_by_taps<4>(walk, TDI_RESAMPLE_CUBIC);
    } else if constexpr (ASKED == TDI_RESAMPLE_AREA) {
        if (method == TDI_RESAMPLE_AREA_GROWING) {
            resample_by_taps<2>(walk, TDI_RESAMPLE_AREA_GROWING);
        } else {
            resample_by_area(walk);
        }
    } else if constexpr (ASKED == TDI_RESAMPLE_LINEAR) {
        if (is_bytes && channels == 2 && method == TDI_RESAMPLE_BOX) {
            resample_by_area(walk);
        } else {
            resample_by_taps<2>(walk, TDI_RESAMPLE_LINEAR);
        }
    }
}

FRAMED_IMAGE_KERNEL(td_resample)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows > 0) {
        resample<METHOD>(walk(launch, tile));
    }
}
