// Pillow's resampling. A block makes a tile of at most 32 x 32 pixels from bands of 32 source rows.
// It stages a band, a channel at a time, and sums it with a lane for each row, so that a warp
// shares its weights. The rounded sums are staged in turn, transposed, and summed in the same way.
#include "image/gpu/antialias_axis.cuh"
#include "image/gpu/sink.cuh"

// The rows or columns of a tile that each warp has: number warp + BLOCK_WARPS * i.
constexpr int warp_share = TDI_WARP / BLOCK_WARPS;
constexpr int band_groups = TDI_WARP / group_pixels;

constexpr bool may_be_tidy =
    is_bytes && source::has_byte_runs && SRC_LAYOUT == TDI_PACKED && !SRC_MIRRORS;

// A tidy group is whole and starts at a whole word, so it needs no tests and no shifts.
template <bool IS_TIDY, int N>
INLINE void load_group(run_request<N> &request, const source &src, char *row, int column)
{
    if constexpr (IS_TIDY) {
        const uint32_t *words = (const uint32_t *)(row + (uint32_t)column * src_pixel::bytes);
        request.requests[0] = {};
#pragma unroll
        for (int k = 0; k < src_pixel::bytes; k++) {
            request.requests[0].words[k] = __ldg(words + k);
        }
    } else {
        request.load(src, row, column, min(src.view.width - column, N));
    }
}

// Stages `count` groups from column x, of the rows from y. Those past row `last` repeat it.
template <bool IS_TIDY>
INLINE void stage_band(const source &src, bool premultiplies, int x, int count, int y, int last,
                       staged_lines &lines)
{
    constexpr int rounds = (staged_groups + TDI_WARP - 1) / TDI_WARP;
    const int warp = warp_index();
    run_request<group_pixels> requests[rounds][warp_share];
#pragma unroll
    for (int round = 0; round < rounds; round++) {
        const int column = x + min(lane_index() + TDI_WARP * round, count - 1) * group_pixels;
#pragma unroll
        for (int i = 0; i < warp_share; i++) {
            char *row = src.row(min(y + warp + BLOCK_WARPS * i, last));
            load_group<IS_TIDY>(requests[round][i], src, row, column);
        }
    }
#pragma unroll
    for (int round = 0; round < rounds; round++) {
        const int group = lane_index() + TDI_WARP * round;
#pragma unroll
        for (int i = 0; i < warp_share; i++) {
            uint32_t groups[1][channels];
            take_groups(src, requests[round][i], premultiplies, groups);
#pragma unroll
            for (int c = 0; c < channels; c++) {
                if (staged_groups % TDI_WARP == 0 || group < staged_groups) {
                    lines[c][warp + BLOCK_WARPS * i][group] = groups[0][c];
                }
            }
        }
    }
}

// Gives each column of the tile a line, in which this lane's row has its place.
INLINE void stage_sums(const pixel_sums (&sums)[warp_share], staged_lines &lines)
{
    const int warp = warp_index();
#pragma unroll
    for (int i = 0; i < warp_share; i++) {
#pragma unroll
        for (int c = 0; c < channels; c++) {
            uint32_t *line = lines[c][warp + BLOCK_WARPS * i];
            const auto value = rounded<inner_pixel::type>(sums[i][c]);
            if constexpr (is_bytes) {
                ((uint8_t *)line)[lane_index()] = value;
            } else {
                line[lane_index()] = __float_as_uint(value);
            }
        }
    }
}

INLINE void add_share(const tile_axis &axis, const staged_lines &lines, int from, int to,
                      pixel_sums (&sums)[warp_share])
{
    const int warp = warp_index();
    const uint32_t *line = &lines[0][0][0] + opaque(lane_index() * (staged_groups + 1));
    if (!axis.is_whole) {
        axis.fill(from);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < warp_share; i++) {
        axis.add(line, from, to, warp + BLOCK_WARPS * i, sums[i]);
    }
    __syncthreads();
}

// A block waits for each band that it loads, so several must share a multiprocessor.
extern "C" __global__ void __launch_bounds__(block_threads, 4)
    td_antialias(const __grid_constant__ tdi_gpu_launch launch)
{
    __shared__ staged_lines lines;
    __shared__ axis_table tables[2];
    const tile tile = find_tile(launch, blockIdx.x);
    const tdi_job &job = tile.work.job;
    const tdi_antialias_args &args = job.heavy.antialias;
    const int width = tdi_divide(job.dst.width - 1, tile.work.tiles_across) + 1;
    const int x = tile.column * width;
    const int columns = min(width, job.dst.width - x);
    if (tile.rows <= 0) {
        return;
    }
    const source src(launch, tile);
    const tile_axis along(tables[0], args.x, args.filter, job.x + x, columns, 0);
    const tile_axis down(tables[1], args.y, args.filter, job.y + tile.y, tile.rows, 1);
    __syncthreads();
#pragma unroll 1
    for (int which = 0; which < 2; which++) {
        const tile_axis axis = which == 0 ? along : down;
        if (axis.is_whole) {
            axis.fill(0);
        }
    }

    const int row_groups = along.group_count();
    const int column_groups = down.group_count();
    const int last_row = min(down.start + column_groups * group_pixels, job.src.height) - 1;
    const bool has_aligned_rows =
        may_be_tidy && ((uint64_t)src.view.data | src.view.row_stride) % 4 == 0;
    pixel_sums totals[warp_share] = {};
    for (int band = 0; band < column_groups; band += band_groups) {
        pixel_sums sums[warp_share] = {};
        for (int from = 0; from < row_groups; from += staged_groups) {
            const int left = along.start + from * group_pixels;
            const int count = min(staged_groups, row_groups - from);
            const int top = down.start + band * group_pixels;
            if (has_aligned_rows && left + count * group_pixels <= job.src.width) {
                stage_band<may_be_tidy>(src, args.premultiplies, left, count, top, last_row, lines);
            } else {
                stage_band<false>(src, args.premultiplies, left, count, top, last_row, lines);
            }
            add_share(along, lines, from, from + staged_groups, sums);
        }
        stage_sums(sums, lines);
        add_share(down, lines, band, band + band_groups, totals);
    }

    const sink dst(launch, tile);
#pragma unroll
    for (int i = 0; i < warp_share; i++) {
        const int row = warp_index() + BLOCK_WARPS * i;
        if (row < tile.rows) {
            const inner_pixel pixels[] = {finished<inner_pixel>(totals[i], args.divides)};
            dst_pixel results[1];
            dst.finish(pixels, results);
            dst.store_spread(x, tile.y + row, columns, results);
        }
    }
}
