// Erosion or dilation by any rectangle. The block goes down the source's columns into shared
// memory, and then along those lines. Either way a thread makes several neighbouring results, which
// share all but a few of their comparisons.
#include "image/gpu/keys.cuh"

static_assert(lane_pixels == 4, "a line is stored in four parts");
constexpr int tile_rows = TDI_EXTREME_TILE_ROWS(key_bytes, channels);
constexpr int warp_rows = tile_rows / BLOCK_WARPS;
constexpr int chunk_taps = 97; // that a line has the pixels for
constexpr int line_pixels = sink::warp_pixels + chunk_taps - 1;

// Pixel i is at [i % 4][i / 4], so that lanes four pixels apart read different banks.
using line = tdi_pack[packed_pixel::count][4][line_pixels / 4];

// Includes in results[i] the `size` pixels from fetch(i) on.
template <int N, class Fetch>
INLINE void include_windows(packed_pixel (&results)[N], int size, Fetch fetch)
{
    if (size < N - 1) {
        for (int k = 0; k < size; k++) {
#pragma unroll
            for (int i = 0; i < N; i++) {
                results[i].include(fetch(i + k));
            }
        }
        return;
    }
    packed_pixel common = packed_pixel::empty();
#pragma unroll 4
    for (int k = N - 1; k < size; k++) {
        common.include(fetch(k));
    }
    packed_pixel before = common;
    packed_pixel after = packed_pixel::empty();
    results[N - 1].include(common);
#pragma unroll
    for (int k = 1; k < N; k++) {
        before.include(fetch(N - 1 - k));
        results[N - 1 - k].include(before);
        after.include(fetch(size - 1 + k));
        results[k].include(after);
    }
}

// Fills one column of the lines from `top` on. `row_of` gives the source row of a window's row.
template <int N, class RowOf>
INLINE void go_down(const source &src, int x, int height, RowOf row_of, line *lines, int top,
                    int column)
{
    packed_pixel results[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
        results[i] = packed_pixel::empty();
    }
    include_windows(results, height,
                    [&](int k) { return packed_pixel::of(src.read(src.row(row_of(top + k)), x)); });
#pragma unroll
    for (int i = 0; i < N; i++) {
#pragma unroll
        for (int k = 0; k < packed_pixel::count; k++) {
            lines[top + i][k][column % 4][column / 4] = results[i].packs[k];
        }
    }
}

INLINE void fill_column(const source &src, const tile &tile, int x, line *lines, int column)
{
    const tdi_rank_args &args = tile.work.job.heavy.rank;
    const int height = src.view.height;
    const int y = tile.work.job.y + tile.y - args.anchor_y;
    const bool clamps = args.window.border == TDI_BORDER_REPLICATE ||
                        (y >= 0 && y + tile.rows + args.height - 1 <= height);
    const auto clamped = [&](int k) { return tdi_clamp(y + k, 0, height - 1); };
    const auto bordered = [&](int k) {
        return tdi_border_index(y + k, height, args.window.border);
    };
    if (clamps && args.height >= tile_rows - 1) {
        go_down<tile_rows>(src, x, args.height, clamped, lines, 0, column);
        return;
    }
#pragma unroll 1
    for (int top = 0; top < tile.rows; top += 4) {
        if (clamps) {
            go_down<4>(src, x, args.height, clamped, lines, top, column);
        } else {
            go_down<4>(src, x, args.height, bordered, lines, top, column);
        }
    }
}

INLINE void go_along(const line &keys, int taps, packed_pixel (&results)[lane_pixels])
{
    include_windows(results, taps, [&](unsigned k) {
        packed_pixel found;
#pragma unroll
        for (int pack = 0; pack < packed_pixel::count; pack++) {
            found.packs[pack] = keys[pack][k % 4][lane_index() + k / 4];
        }
        return found;
    });
}

IMAGE_KERNEL(td_extreme)
{
    const tile tile = find_tile(launch, blockIdx.x);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_rank_args &args = job.heavy.rank;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int warp = warp_index();
    const int x = tile.column * sink::warp_pixels;
    const int width = tdi_min(sink::warp_pixels, job.dst.width - x);

    __shared__ line lines[tile_rows];
    packed_pixel results[warp_rows][lane_pixels];
#pragma unroll
    for (int k = 0; k < warp_rows * lane_pixels; k++) {
        results[k / lane_pixels][k % lane_pixels] = packed_pixel::empty();
    }
    for (int first = 0; first < args.width; first += chunk_taps) {
        const int taps = tdi_min(chunk_taps, args.width - first);
#pragma unroll 1
        for (int i = threadIdx.x; i < width + taps - 1; i += BLOCK_WARPS * TDI_WARP) {
            const int column = job.x + x - args.anchor_x + first + i;
            fill_column(src, tile, tdi_border_index(column, job.src.width, args.window.border),
                        lines, i);
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < warp_rows; k++) {
            go_along(lines[warp + BLOCK_WARPS * k], taps, results[k]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < warp_rows; k++) {
        const int row = warp + BLOCK_WARPS * k;
        if (row < tile.rows) {
            dst_pixel finished[lane_pixels];
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                finished[i] = dst.tail(results[k][i].values());
            }
            dst.store_adjacent(x, tile.y + row, 0, width, finished);
        }
    }
}
