// A separable filter of any radius, type and border, in float. A block filters rows into shared
// memory a chunk at a time, and each lane adds what a chunk holds for its outputs down one column.
#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

constexpr int warp_rows = TDI_SEPARABLE_ROWS / BLOCK_WARPS;
constexpr int chunk_rows = TDI_SEPARABLE_ROWS + BLOCK_WARPS;
constexpr int batch_rows = 3; // that a lane filters together, for the loads in flight
static_assert(chunk_rows % (batch_rows * BLOCK_WARPS) == 0, "the batches fill a chunk");

// Adding a product to minus zero gives that product, even one of zero.
template <int ROWS>
INLINE void empty(float (&sums)[ROWS][channels])
{
#pragma unroll
    for (int k = 0; k < ROWS * channels; k++) {
        sums[k / channels][k % channels] = -0.0F;
    }
}

// IS_INSIDE says that no tap falls beyond an edge.
template <bool IS_INSIDE>
INLINE void along_rows(const source &src, const tdi_separable_args &args, int x,
                       const int (&rows)[batch_rows], float (&sums)[batch_rows][channels])
{
    const tdi_window window = args.window;
    char *addresses[batch_rows];
#pragma unroll
    for (int j = 0; j < batch_rows; j++) {
        addresses[j] = src.row(tdi_max(rows[j], 0));
    }
#pragma unroll 4
    for (int tap = 0; tap <= 2 * window.radius_x; tap++) {
        const int place = x - window.radius_x + tap;
        const int column =
            IS_INSIDE ? place : tdi_border_index(place, src.view.width, window.border);
        const float weight = args.taps_x[tap];
#pragma unroll
        for (int j = 0; j < batch_rows; j++) {
            const inner_pixel loaded =
                src.read(addresses[j], IS_INSIDE ? column : tdi_max(column, 0));
#pragma unroll
            for (int c = 0; c < channels; c++) {
                const bool is_zero = !IS_INSIDE && (column | rows[j]) < 0;
                sums[j][c] = fmaf(is_zero ? 0.0F : widen<float>(loaded.v[c]), weight, sums[j][c]);
            }
        }
    }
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
    const int lane = lane_index();
    const int warp = warp_index();
    const int x = tile.column * TDI_WARP;
    const int count = tdi_min(TDI_WARP, job.dst.width - x);
    const int taps = 2 * args.window.radius_y + 1;
    const int source_rows = tile.rows + taps - 1;
    const bool is_between_edges = job.x + x >= args.window.radius_x &&
                                  job.x + x + count + args.window.radius_x <= job.src.width;

    __shared__ float chunk[chunk_rows][channels][TDI_WARP];
    float totals[warp_rows][channels];
    empty(totals);
    for (int start = 0; start < source_rows; start += chunk_rows) {
        const int filled = tdi_min(chunk_rows, source_rows - start);
        __syncthreads();
        for (int first = batch_rows * warp; first < filled; first += batch_rows * BLOCK_WARPS) {
            int rows[batch_rows];
            float sums[batch_rows][channels];
            empty(sums);
#pragma unroll
            for (int j = 0; j < batch_rows; j++) {
                const int y = job.y + tile.y - args.window.radius_y + start + first + j;
                rows[j] = tdi_border_index(y, job.src.height, args.window.border);
            }
            const int column = job.x + x + tdi_min(lane, count - 1);
            if (is_between_edges && (rows[0] | rows[1] | rows[2]) >= 0) {
                along_rows<true>(src, args, column, rows, sums);
            } else {
                along_rows<false>(src, args, column, rows, sums);
            }
#pragma unroll
            for (int k = 0; k < batch_rows * channels; k++) {
                chunk[first + k / channels][k % channels][lane] = sums[k / channels][k % channels];
            }
        }
        __syncthreads();
        const int top = warp * warp_rows - start;
        for (int tap = tdi_max(0, 1 - warp_rows - top); tap < tdi_min(taps, filled - top); tap++) {
            const float weight = args.taps_y[tap];
#pragma unroll
            for (int j = 0; j < warp_rows; j++) {
                if ((unsigned)(top + j + tap) < (unsigned)filled) {
#pragma unroll
                    for (int c = 0; c < channels; c++) {
                        totals[j][c] = fmaf(chunk[top + j + tap][c][lane], weight, totals[j][c]);
                    }
                }
            }
        }
    }
#pragma unroll
    for (int j = 0; j < warp_rows; j++) {
        if (warp * warp_rows + j < tile.rows) {
#pragma unroll
            for (int c = 0; is_bytes && c < channels; c++) {
                totals[j][c] = floorf(totals[j][c] + 0.5F);
            }
            const dst_pixel result[1] = {dst.tail(narrow_pixel<inner_pixel>(totals[j]))};
            dst.store_spread(x, tile.y + warp * warp_rows + j, count, result);
        }
    }
}
