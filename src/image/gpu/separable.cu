// A separable filter of any radius, type and border, in float. The block takes source rows a batch
// at a time. Each warp filters one of them along its length, in shared memory, and then adds what
// the whole batch holds for its own output rows. A lane has four neighbouring pixels throughout, so
// a value that it loads serves four sums along a row, and two down a column.
#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

static_assert(lane_pixels == 4, "a lane's values are one vector");
constexpr int row_pairs = TDI_SEPARABLE_WARP_ROWS / 2;
constexpr int chunk_taps = TDI_WARP; // that a line has the pixels for

struct alignas(16) quad {
    float v[4];
};

using line = quad[channels][(sink::warp_pixels + chunk_taps) / 4];
using lane_sums = float[lane_pixels][channels];

// Adding a product to minus zero gives that product, even one of zero.
INLINE void empty(lane_sums &sums)
{
    for_each_value([&](int i, int c) { sums[i][c] = -0.0F; });
}

// The source columns that a lane brings into a line.
struct line_columns {
    int at[lane_pixels + 1];

    INLINE line_columns(const source &src, int border, int x)
    {
#pragma unroll
        for (int i = 0; i <= lane_pixels; i++) {
            at[i] =
                opaque(tdi_border_index(x + lane_index() + TDI_WARP * i, src.view.width, border));
        }
    }
};

// The whole block calls this together.
INLINE void fill_line(const source &src, const line_columns &columns, int y, line &values)
{
    inner_pixel loaded[lane_pixels + 1];
#pragma unroll
    for (int i = 0; i <= lane_pixels; i++) {
        loaded[i] = src.read_or_zero(columns.at[i], y);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i <= lane_pixels; i++) {
#pragma unroll
        for (int c = 0; c < channels; c++) {
            ((float *)values[c])[lane_index() + TDI_WARP * i] = widen<float>(loaded[i].v[c]);
        }
    }
    __syncwarp();
}

INLINE void add_along_line(const line &values, const float *taps, int count, lane_sums &sums)
{
    const float lane_tap = taps[tdi_min(lane_index(), count - 1)];
    quad near[channels][2];
#pragma unroll
    for (int c = 0; c < channels; c++) {
        near[c][1] = values[c][lane_index()];
    }
#pragma unroll 2
    for (int first = 0; first < count; first += 4) {
#pragma unroll
        for (int c = 0; c < channels; c++) {
            near[c][0] = near[c][1];
            near[c][1] = values[c][lane_index() + first / 4 + 1];
        }
#pragma unroll
        for (int k = 0; k < 4 && first + k < count; k++) {
            const float weight = __shfl_sync(all_lanes, lane_tap, first + k);
            for_each_value([&](int i, int c) {
                sums[i][c] = fmaf(near[c][(i + k) / 4].v[(i + k) % 4], weight, sums[i][c]);
            });
        }
    }
}

// Leaves the filtered row at the start of `values`. `x` is the column of the first tap, and
// `leftmost` serves the first chunk of them.
INLINE void filter_row(const source &src, const tdi_separable_args &args,
                       const line_columns &leftmost, int x, int y, line &values)
{
    const tdi_window window = args.window;
    const tdi_tap_range used = tdi_taps_in_use(window.radius_x, args.gap_x);
    const int taps = used.count;
    const int row = tdi_border_index(y, src.view.height, window.border);
    lane_sums sums;
    empty(sums);
    for (int first = 0; first < taps; first += chunk_taps) {
        fill_line(src, first == 0 ? leftmost : line_columns(src, window.border, x + first), row,
                  values);
        add_along_line(values, args.taps_x + used.first + first, tdi_min(chunk_taps, taps - first),
                       sums);
    }
    __syncwarp();
#pragma unroll
    for (int c = 0; c < channels; c++) {
        values[c][lane_index()] = {sums[0][c], sums[1][c], sums[2][c], sums[3][c]};
    }
}

// Adds the batch to two output rows. The upper one's first tap is at line `top`, perhaps outside.
INLINE void add_down_columns(const line (&lines)[BLOCK_WARPS], const tdi_separable_args &args,
                             int top, lane_sums (&totals)[2])
{
    const tdi_tap_range used = tdi_taps_in_use(args.window.radius_y, args.gap_y);
    const int taps = used.count;
    for (int row = tdi_max(top, 0); row < tdi_min(top + taps + 1, BLOCK_WARPS); row++) {
        quad values[channels];
#pragma unroll
        for (int c = 0; c < channels; c++) {
            values[c] = lines[row][c][lane_index()];
        }
#pragma unroll
        for (int j = 0; j < 2; j++) {
            if ((unsigned)(row - top - j) < (unsigned)taps) {
                const float weight = __ldg(args.taps_y + (used.first + row - top - j));
                for_each_value([&](int i, int c) {
                    totals[j][i][c] = fmaf(values[c].v[i], weight, totals[j][i][c]);
                });
            }
        }
    }
}

INLINE void store_row(const sink &dst, int x, int y, const lane_sums &totals)
{
    inner_pixel pixels[lane_pixels];
    for_each_value([&](int i, int c) {
        pixels[i].v[c] =
            narrow<inner_pixel::type>(is_bytes ? floorf(totals[i][c] + 0.5F) : totals[i][c]);
    });
    dst_pixel results[lane_pixels];
    dst.finish(pixels, results);
    dst.store_adjacent(x, y, 0, tdi_min(sink::warp_pixels, dst.view.width - x), results);
}

IMAGE_KERNEL(td_separable)
{
    const tile tile = find_tile(launch, blockIdx.x);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_separable_args &args = job.heavy.separable;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int warp = warp_index();
    const int x = tile.column * sink::warp_pixels;
    const tdi_tap_range down = tdi_taps_in_use(args.window.radius_y, args.gap_y);
    const int source_rows = tile.rows + down.count - 1;
    const int first_x = job.x + x - args.window.radius_x + tdi_max(args.gap_x, 0);
    const int first_y = job.y + tile.y - args.window.radius_y + down.first;
    // The warps take pairs of rows in turn, so that even a short filter gives each some of a batch.
    const auto top_of = [&](int pair) { return 2 * (warp + BLOCK_WARPS * pair); };

    const line_columns leftmost(src, args.window.border, first_x);
    __shared__ line lines[BLOCK_WARPS];
    lane_sums totals[row_pairs][2];
#pragma unroll
    for (int k = 0; k < 2 * row_pairs; k++) {
        empty(totals[k / 2][k % 2]);
    }
    for (int start = 0; start < source_rows; start += BLOCK_WARPS) {
        const int y = first_y + tdi_min(start + warp, source_rows - 1);
        if (start + warp + BLOCK_WARPS < source_rows) {
            prefetch(src.address(src.row(tdi_clamp(y + BLOCK_WARPS, 0, job.src.height - 1)),
                                 tdi_min(job.x + x + lane_pixels * lane_index(), job.src.width - 1),
                                 0));
        }
        filter_row(src, args, leftmost, first_x, y, lines[warp]);
        __syncthreads();
#pragma unroll
        for (int pair = 0; pair < row_pairs; pair++) {
            add_down_columns(lines, args, top_of(pair) - start, totals[pair]);
        }
    }
#pragma unroll
    for (int k = 0; k < 2 * row_pairs; k++) {
        const int row = top_of(k / 2) + k % 2;
        if (row < tile.rows) {
            store_row(dst, x, tile.y + row, totals[k / 2][k % 2]);
        }
    }
}
