// The mean of a rectangle of integers, of any size, by running sums.
//
// A warp walks down its tile. For each of its pixels a lane keeps the sums of two columns: the last
// of that pixel's rectangle, and the one before the first. A pixel's sum is its left neighbour's
// plus their difference, so a scan across the warp gives the whole row. Sums wrap, harmlessly.
#include "image/gpu/sink.cuh"
#include "image/gpu/window_run.cuh"

using sum = either<is_bytes, uint32_t, uint64_t>;

struct running_sums {
    const source &src;
    const tdi_mean_args &args;
    int x; // the column before the rectangle of the lane's first pixel
    sum before[lane_pixels][channels];
    sum last[lane_pixels][channels];
    sum middle[channels]; // the lane's share of the columns that `before` has no room for

    template <int SIGN>
    INLINE void add_row(int y)
    {
        const int width = args.footprint.width;
        inner_pixel left[lane_pixels];
        inner_pixel right[lane_pixels];
        read_window_run(src, args.window.border, x, y, left);
        read_window_run(src, args.window.border, x + width, y, right);
        for_each_value([&](int i, int c) {
            before[i][c] += SIGN * (sum)left[i].v[c];
            last[i][c] += SIGN * (sum)right[i].v[c];
        });
        const int own = lane_pixels * lane_index();
        for (int offset = sink::warp_pixels; own + offset < width; offset += sink::warp_pixels) {
            read_window_run(src, args.window.border, x + offset, y, left);
            for_each_value([&](int i, int c) {
                middle[c] += own + offset + i < width ? SIGN * (sum)left[i].v[c] : 0;
            });
        }
    }

    INLINE void total(int c, sum (&totals)[lane_pixels]) const
    {
        sum start = middle[c]; // over all lanes, the sum for the pixel left of the tile
        sum own = 0;
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            start += lane_pixels * lane_index() + i < args.footprint.width ? before[i][c] : 0;
            own += last[i][c] - before[i][c];
            totals[i] = own;
        }
        sum scanned = own;
#pragma unroll
        for (int step = 1; step < TDI_WARP; step *= 2) {
            const sum lower = __shfl_up_sync(all_lanes, scanned, step);
            scanned += lane_index() >= step ? lower : 0;
            start += __shfl_xor_sync(all_lanes, start, step);
        }
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            totals[i] += start + scanned - own;
        }
    }
};

IMAGE_KERNEL(td_mean)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_mean_args &args = job.heavy.mean;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int x = tile.column * sink::warp_pixels;
    const int lane_x = job.x + x + lane_pixels * lane_index();
    const int top = job.y + tile.y - args.footprint.anchor_y;
    const int height = args.footprint.height;
    const double share = 1.0 / args.rule.area;

    running_sums sums = {src, args, lane_x - args.footprint.anchor_x - 1};
    for (int row = 1 - height; row < tile.rows; row++) {
        const int entering = top + row + height - 1;
        prefetch_window_run(src, sums.x + args.footprint.width, entering + 2);
        sums.add_row<1>(entering);
        if (row < 0) {
            continue;
        }
        inner_pixel pixels[lane_pixels];
#pragma unroll
        for (int c = 0; c < channels; c++) {
            sum totals[lane_pixels];
            sums.total(c, totals);
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                pixels[i].v[c] = is_bytes ? tdi_byte_mean(totals[i], args.rule)
                                          : tdi_wide_mean((double)(int64_t)totals[i], share);
            }
        }
        sums.add_row<-1>(top + row);
        if constexpr (METHOD == TDI_FILTER_THRESHOLDS) {
            threshold_run(src, args.threshold, lane_x, job.y + tile.y + row, pixels);
        }
        dst_pixel results[lane_pixels];
        dst.finish(pixels, results);
        dst.store_adjacent(x, tile.y + row, 0, tdi_min(sink::warp_pixels, dst.view.width - x),
                           results);
    }
}
