// A threshold against a Gaussian mean. The block walks down its tile a batch of rows at a time. It
// keeps all the source rows that the batch reads in shared memory, filtered along their length, as
// the sums down columns take rows in mirrored pairs. A lane works on four rows at once, which share
// the loads of the taps.
#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

constexpr int lane_rows = TDI_BELL_LANE_ROWS;
constexpr int batch_rows = lane_rows * BLOCK_WARPS;

// One column of the rows that a warp filters together.
struct alignas(4) byte_column {
    uint32_t bytes;

    // A byte put into the bits of 2^23 spares the slow conversion instruction.
    INLINE float value(int row) const
    {
        return __uint_as_float(__byte_perm(bytes, 0x4b000000, 0x7440 + row)) - 0x1p23F;
    }
};

INLINE void filter_along(const source &src, const tdi_bell_threshold_args &args, int x, int y,
                         byte_column *line, float *out)
{
    const int radius = args.window.radius_x;
    char *rows[lane_rows];
#pragma unroll
    for (int j = 0; j < lane_rows; j++) {
        rows[j] = src.row(tdi_clamp(y + j, 0, src.view.height - 1));
    }
    for (int i = lane_index(); i < TDI_WARP + 2 * radius; i += TDI_WARP) {
        const int column = tdi_clamp(x - radius + i, 0, src.view.width - 1);
        line[i] = {pack_bytes(src.read(rows[0], column).v[0], src.read(rows[1], column).v[0],
                              src.read(rows[2], column).v[0], src.read(rows[3], column).v[0])};
    }
    __syncwarp();
    float sums[lane_rows] = {};
#pragma unroll 4
    for (int k = 0; k <= 2 * radius; k++) {
        const byte_column column = line[lane_index() + k];
        const float weight = __ldg(args.taps + k);
#pragma unroll
        for (int j = 0; j < lane_rows; j++) {
            sums[j] = fmaf(column.value(j), weight, sums[j]);
        }
    }
#pragma unroll
    for (int j = 0; j < lane_rows; j++) {
        out[j * TDI_WARP] = sums[j];
    }
    __syncwarp();
}

// The rows above and below move through registers, so a tap costs two loads for four sums.
INLINE void filter_down(const tdi_bell_threshold_args &args, const float *centre,
                        float (&sums)[lane_rows])
{
    const int radius = args.window.radius_x;
    float above[lane_rows];
    float below[lane_rows];
#pragma unroll
    for (int j = 0; j < lane_rows; j++) {
        above[j] = below[j] = centre[j * TDI_WARP];
        sums[j] = above[j] * __ldg(args.taps + radius);
    }
#pragma unroll 4
    for (int k = 1; k <= radius; k++) {
#pragma unroll
        for (int j = 0; j < lane_rows - 1; j++) {
            above[lane_rows - 1 - j] = above[lane_rows - 2 - j];
            below[j] = below[j + 1];
        }
        above[0] = centre[-k * TDI_WARP];
        below[lane_rows - 1] = centre[(lane_rows - 1 + k) * TDI_WARP];
        const float weight = __ldg(args.taps + radius + k);
#pragma unroll
        for (int j = 0; j < lane_rows; j++) {
            sums[j] = fmaf(above[j] + below[j], weight, sums[j]);
        }
    }
}

IMAGE_KERNEL(td_bell_threshold)
{
    const tile tile = find_tile(launch, blockIdx.x);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_bell_threshold_args &args = job.heavy.bell_threshold;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int radius = args.window.radius_x;
    const int x = tile.column * TDI_WARP;
    const int first = lane_rows * warp_index();

    extern __shared__ uint32_t staged_words[];
    byte_column *line = (byte_column *)staged_words + warp_index() * (TDI_WARP + 2 * radius);
    float *filtered = (float *)staged_words + BLOCK_WARPS * (TDI_WARP + 2 * radius) + lane_index();
    const int margin = (2 * radius + lane_rows - 1) / lane_rows * lane_rows;
    const int column = tdi_min(job.x + x + lane_index(), src.view.width - 1);
    for (int start = 0; start < tile.rows; start += batch_rows) {
        // A row stays with one warp as it moves up, so the moves need no barrier between them.
        int kept = first;
        for (; start > 0 && kept < margin; kept += batch_rows) {
#pragma unroll
            for (int j = kept; j < kept + lane_rows; j++) {
                filtered[j * TDI_WARP] = filtered[(j + batch_rows) * TDI_WARP];
            }
        }
        for (int fresh = kept; fresh < margin + batch_rows; fresh += batch_rows) {
            filter_along(src, args, job.x + x, job.y + tile.y + start - radius + fresh, line,
                         filtered + fresh * TDI_WARP);
        }
        __syncthreads();
        const int row = start + first;
        float means[lane_rows];
        filter_down(args, filtered + (first + radius) * TDI_WARP, means);
        __syncthreads();
#pragma unroll
        for (int j = 0; j < lane_rows; j++) {
            if (row + j < tile.rows) {
                inner_pixel pixel = src.read(src.row(job.y + tile.y + row + j), column);
                pixel.v[0] =
                    tdi_threshold_locally(args.threshold, pixel.v[0], narrow<uint8_t>(means[j]));
                const dst_pixel result[1] = {dst.tail(pixel)};
                dst.store_spread(x, tile.y + row + j, tdi_min(TDI_WARP, job.dst.width - x), result);
            }
        }
    }
}
