// A sample pass. A turned row of the result crosses many rows of the source, so a block first
// copies the box around its tile's taps to shared memory, with the border and the head applied. A
// pixel whose taps are not in the box reads the source itself.
#include "image/gpu/sample_box.cuh"
#include "image/gpu/sink.cuh"

struct footprints {
    tdi_axis_taps x;
    tdi_axis_taps y;
};

// What all of a tile's pixels share.
struct mapper {
    const tdi_sample_args &args;
    uint32_t image;
    tdi_bounds bounds[2];
    float matrix[9];

    INLINE mapper(const tile &tile)
        : args(tile.work.job.heavy.sample), image(tile.image),
          bounds{tdi_sample_bounds(tile.work.job.src.width, args.border),
                 tdi_sample_bounds(tile.work.job.src.height, args.border)}
    {
        tdi_sample_matrix(&args, MAPPING, image, matrix);
    }

    INLINE tdi_coordinates coordinates(int x, int y) const
    {
        return tdi_sample_coordinates(&args, MAPPING, matrix, image, x, y);
    }

    INLINE footprints locate(tdi_coordinates at) const
    {
        return {tdi_sample_footprint(at.x, bounds[0], taps),
                tdi_sample_footprint(at.y, bounds[1], taps)};
    }
};

// The corners of a tile bound its taps exactly if the mapping is affine, and otherwise give a
// guess.
constexpr bool is_affine = MAPPING == TDI_MAPPING_AFFINE || MAPPING == TDI_MAPPING_CLIPPED;

INLINE box find_box(const mapper &mapper, int left, int top, int right, int bottom)
{
    constexpr int margin = is_affine ? 0 : MAPPING == TDI_MAPPING_MAP ? 3 : 1;
    const footprints corner = mapper.locate(
        mapper.coordinates(lane_index() & 1 ? right : left, lane_index() & 2 ? bottom : top));
    int low[2] = {corner.x.first, corner.y.first};
    int high[2] = {corner.x.first, corner.y.first};
#pragma unroll
    for (int k = 0; k < 4; k++) {
        low[k % 2] = min(low[k % 2], __shfl_xor_sync(all_lanes, low[k % 2], 1 + k / 2));
        high[k % 2] = max(high[k % 2], __shfl_xor_sync(all_lanes, high[k % 2], 1 + k / 2));
    }
    return box(low[0] - margin, low[1] - margin, high[0] - low[0] + taps + 2 * margin,
               high[1] - low[1] + taps + 2 * margin,
               !is_affine || tdi_affine_is_tame(mapper.matrix));
}

// read(i, j) gives the cell of a tap.
template <class Read>
INLINE inner_pixel interpolate(const footprints &at, Read read)
{
    if constexpr (taps == 1) {
        return read(0, 0).to_pixel();
    }
    float sums[channels][taps];
#pragma unroll
    for (int j = 0; j < taps; j++) {
        cell cells[taps];
#pragma unroll
        for (int i = 0; i < taps; i++) {
            cells[i] = read(i, j);
        }
#pragma unroll
        for (int c = 0; c < channels; c++) {
            sums[c][j] = cell::interpolate(at.x.fraction, cells, c);
        }
    }
    inner_pixel result;
#pragma unroll
    for (int c = 0; c < channels; c++) {
        result.v[c] = cell::rounded(tdi_interpolate(at.y.fraction, sums[c], taps));
    }
    return result;
}

INLINE inner_pixel sample_source(const bordered_source &src, const footprints &at)
{
    int columns[taps];
    int rows[taps];
#pragma unroll
    for (int i = 0; i < taps; i++) {
        columns[i] = src.column(at.x.first + i);
        rows[i] = src.row_index(at.y.first + i);
    }
    return interpolate(at, [&](int i, int j) { return src.read_cell(columns[i], rows[j]); });
}

INLINE inner_pixel backdrop_at(const mapper &mapper, int x, int y)
{
    const tdi_view &view = mapper.args.from.backdrop;
    inner_pixel result = {};
    if (view.data) {
        const char *pixel = tdi_view_at(&view, mapper.image, x, y);
#pragma unroll
        for (int c = 0; c < channels; c++) {
            result.v[c] = *(const inner_pixel::type *)(pixel + c * view.channel_stride);
        }
    }
    return result;
}

IMAGE_KERNEL(td_sample)
{
    __shared__ uint4 memory[TDI_SAMPLE_BOX_BYTES / sizeof(uint4)];
    const tile tile = find_tile(launch, blockIdx.x);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const bordered_source src(launch, tile);
    const sink dst(launch, tile);
    const mapper mapper(tile);
    const int x = tile.column * sink::warp_pixels;
    const int count = min(job.dst.width - x, sink::warp_pixels);
    const int left = job.x + x;
    const int top = job.y + tile.y;
    const box box = find_box(mapper, left, top, left + count - 1, top + tile.rows - 1);
    cell *cells = (cell *)memory;
    box.fill(cells, src);
    __syncthreads();

    int columns[lane_pixels];
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
        columns[i] = left + min(lane_index() + TDI_WARP * i, count - 1);
    }
    for (int row = warp_index(); row < tile.rows; row += BLOCK_WARPS) {
        tdi_coordinates points[lane_pixels];
        footprints at[lane_pixels];
        bool is_boxed = !box.is_empty();
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            points[i] = mapper.coordinates(columns[i], top + row);
            at[i] = mapper.locate(points[i]);
            is_boxed = is_boxed && (is_affine || box.holds(at[i].x.first, at[i].y.first));
        }
        inner_pixel pixels[lane_pixels];
        if (is_boxed) {
#pragma unroll
            for (int k = 0; k < lane_pixels; k++) {
                const cell *first = cells + box.index(at[k].x.first, at[k].y.first);
                pixels[k] =
                    interpolate(at[k], [&](int i, int j) { return first[j * box.pitch + i]; });
            }
        } else {
#pragma unroll
            for (int k = 0; k < lane_pixels; k++) {
                pixels[k] = sample_source(src, at[k]);
            }
        }
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            if (MAPPING == TDI_MAPPING_CLIPPED &&
                !tdi_is_covered(points[i], job.src.width, job.src.height) &&
                lane_index() + TDI_WARP * i < count) {
                pixels[i] = backdrop_at(mapper, columns[i], top + row);
            }
        }
        dst_pixel results[lane_pixels];
        dst.finish(pixels, results);
        dst.store_spread(x, tile.y + row, count, results);
    }
}
