// Correlation with any kernel. A lane makes four neighbouring pixels in each row of its warp's
// tile, so a pixel that it loads and converts serves many sums. RADIUS is above 0 where every job's
// kernel is the square of that radius, which is then unrolled and held in registers.
#include "image/gpu/sink.cuh"
#include "image/gpu/window_run.cuh"

using lane_sums = float[lane_pixels][channels];

template <int N>
INLINE void read_floats(const source &src, int border, int x, int y, float (*values)[channels])
{
    inner_pixel pixels[N];
    read_window_run(src, border, x, y, pixels);
#pragma unroll
    for (int i = 0; i < N * channels; i++) {
        values[i / channels][i % channels] = widen<float>(pixels[i / channels].v[i % channels]);
    }
}

INLINE void empty(lane_sums &sums)
{
    for_each_value([&](int i, int c) { sums[i][c] = -0.0F; });
}

INLINE void add_tap(const float (*values)[channels], float weight, lane_sums &sums)
{
    // A weight of zero hides any pixel but one that is not finite.
    if (element<inner_pixel::type>::is_integer || weight != 0) {
        for_each_value([&](int i, int c) { sums[i][c] = fmaf(values[i][c], weight, sums[i][c]); });
    }
}

struct stencil {
    const struct tile &tile;
    const tdi_stencil_args &args;
    const source &src;
    const sink &dst;
    int left; // the corner of the kernel of the lane's first pixel
    int top;

    INLINE void store_row(int row, const lane_sums &sums) const
    {
        dst_pixel results[lane_pixels];
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            results[i] = dst.tail(narrow_pixel<inner_pixel>(sums[i]));
        }
        const int x = tile.column * sink::warp_pixels;
        dst.store_adjacent(x, tile.y + row, 0, tdi_min(sink::warp_pixels, dst.view.width - x),
                           results);
    }

    // Each source row finishes one output row, and the sums of the others move up.
    INLINE void walk_down() const
    {
        constexpr int size = 2 * RADIUS + 1;
        float weights[size * size];
#pragma unroll
        for (int k = 0; k < size * size; k++) {
            weights[k] = METHOD == TDI_STENCIL_IN_LAUNCH
                             ? tile.work.small_table[k % TDI_SMALL_TABLE]
                             : tdi_stencil_weight(&args, tile.image, k % size, k / size);
        }
        lane_sums sums[size] = {};
        for (int row = 1 - size; row < tile.rows; row++) {
            const int y = top + row + size - 1;
            prefetch_window_run(src, left, y + 3);
            float values[lane_pixels + size - 1][channels];
            read_floats<lane_pixels + size - 1>(src, args.window.border, left, y, values);
#pragma unroll
            for (int j = size - 1; j >= 0; j--) {
                for_each_value(
                    [&](int i, int c) { sums[j][i][c] = j > 0 ? sums[j - 1][i][c] : -0.0F; });
#pragma unroll
                for (int k = 0; k < size; k++) {
                    add_tap(values + k, weights[j * size + k], sums[j]);
                }
            }
            if (row >= 0) {
                store_row(row, sums[size - 1]);
            }
        }
    }

    INLINE void add_source_row(int row, lane_sums (&sums)[TDI_STENCIL_WARP_ROWS]) const
    {
        const tdi_patch footprint = args.footprint;
        float values[2 * lane_pixels][channels];
        read_floats<lane_pixels>(src, args.window.border, left, top + row, values + lane_pixels);
        for (int first = 0; first < footprint.width; first += lane_pixels) {
            for_each_value([&](int i, int c) { values[i][c] = values[lane_pixels + i][c]; });
            read_floats<lane_pixels>(src, args.window.border, left + first + lane_pixels, top + row,
                                     values + lane_pixels);
            // Each of the first lanes fetches one of the weights that these pixels meet.
            const int weight_x = first + lane_index() % lane_pixels;
            const int weight_y = row - lane_index() / lane_pixels;
            const bool exists =
                weight_x < footprint.width && (unsigned)weight_y < (unsigned)footprint.height;
            const float own =
                exists ? tdi_stencil_weight(&args, tile.image, weight_x, weight_y) : 0;
            const unsigned wanted = __ballot_sync(all_lanes, own != 0);
#pragma unroll
            for (int k = 0; k < TDI_STENCIL_WARP_ROWS * lane_pixels; k++) {
                if (wanted >> k & 1) {
                    add_tap(values + k % lane_pixels, __shfl_sync(all_lanes, own, k),
                            sums[k / lane_pixels]);
                }
            }
        }
    }

    INLINE void sum_in_loops() const
    {
        lane_sums sums[TDI_STENCIL_WARP_ROWS];
#pragma unroll
        for (int j = 0; j < TDI_STENCIL_WARP_ROWS; j++) {
            empty(sums[j]);
        }
        for (int row = 0; row < tile.rows + args.footprint.height - 1; row++) {
            prefetch_window_run(src, left, top + row + 2);
            add_source_row(row, sums);
        }
#pragma unroll
        for (int j = 0; j < TDI_STENCIL_WARP_ROWS; j++) {
            if (j < tile.rows) {
                store_row(j, sums[j]);
            }
        }
    }
};

IMAGE_KERNEL(td_stencil)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_stencil_args &args = job.heavy.stencil;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int x = job.x + tile.column * sink::warp_pixels + lane_pixels * lane_index();
    const stencil filter = {tile,
                            args,
                            src,
                            dst,
                            x - args.footprint.anchor_x,
                            job.y + tile.y - args.footprint.anchor_y};
    if constexpr (RADIUS > 0) {
        filter.walk_down();
    } else {
        filter.sum_in_loops();
    }
}
