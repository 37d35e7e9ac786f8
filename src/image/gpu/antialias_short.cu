// Pillow's resampling of bytes whose footprints have at most 4 RADIUS taps. A warp walks down its
// tile. The rounded sums along the last source rows stay in registers, four rows to a word, so one
// kind of sum serves both axes.
#include "image/gpu/antialias_sums.cuh"
#include "image/gpu/resample_walk.cuh"

constexpr int groups = RADIUS;
constexpr int taps = 4 * groups;

using run_groups = uint32_t[groups][channels];

struct run_weights {
    weights_type of[groups];

    INLINE void apply(const run_groups &run, pixel_sums &sums) const
    {
#pragma unroll
        for (int c = 0; c < channels; c++) {
            weights_type::partial partial = {};
#pragma unroll
            for (int g = 0; g < groups; g++) {
                partial.add(of[g], run[g][c]);
            }
            sums[c] = partial.joined();
        }
    }
};

// For the run that starts at index `first` of the whole source.
__device__ __noinline__ run_weights weigh_run(tdi_footprint footprint, int filter, int first)
{
    const double total = tdi_footprint_total(&footprint, filter);
    run_weights found = {};
#pragma unroll 1
    for (int k = 0; k < taps; k += 4) {
        double weights[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int tap = first + k + i - footprint.first;
            weights[i] = 0;
            if ((uint32_t)tap < (uint32_t)footprint.count) {
                weights[i] = tdi_footprint_height(&footprint, filter, tap) / total;
            }
        }
#pragma unroll
        for (int g = 0; g + 1 < groups; g++) {
            found.of[g] = found.of[g + 1];
        }
        found.of[groups - 1].set(weights);
    }
    return found;
}

// One of a lane's columns of the result.
struct column {
    int first; // in the source's view
    run_weights weights;
    run_groups window;

    INLINE void prepare(const source &src, const tdi_antialias_args &args, int x)
    {
        const tdi_footprint footprint = tdi_footprint_of(&args.x, args.filter, x);
        first = opaque(tdi_min(footprint.first - args.x.origin, src.view.width - taps));
        weights = weigh_run(footprint, args.filter, first + args.x.origin);
    }

    INLINE void push(const source &src, const run_request<taps> &request, bool premultiplies)
    {
        run_groups run;
        take_groups(src, request, premultiplies, run);
        pixel_sums sums;
        weights.apply(run, sums);
#pragma unroll
        for (int c = 0; c < channels; c++) {
#pragma unroll
            for (int g = 0; g < groups; g++) {
                const uint32_t later =
                    g + 1 < groups ? window[min(g + 1, groups - 1)][c] : rounded<uint8_t>(sums[c]);
                window[g][c] = __byte_perm(window[g][c], later, 0x4321);
            }
        }
    }
};

template <int ROWS>
INLINE void push_rows(const walk &walk, bool premultiplies, int y, column (&columns)[lane_pixels])
{
    run_request<taps> requests[ROWS][lane_pixels];
#pragma unroll
    for (int k = 0; k < ROWS * lane_pixels; k++) {
        requests[k / lane_pixels][k % lane_pixels].load(
            walk.src, walk.source_row(y + k / lane_pixels), columns[k % lane_pixels].first, taps);
    }
    walk.prefetch_pair(y + ROWS + rows_ahead - 1);
#pragma unroll
    for (int k = 0; k < ROWS * lane_pixels; k++) {
        columns[k % lane_pixels].push(walk.src, requests[k / lane_pixels][k % lane_pixels],
                                      premultiplies);
    }
}

IMAGE_KERNEL(td_antialias_short)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_antialias_args &args = tile.work.job.heavy.antialias;
    const walk walk(launch, tile);
    column columns[lane_pixels] = {};
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
        columns[i].prepare(walk.src, args, walk.lane_column(i));
    }
    // A window ends where the footprint of its row does.
    const tdi_footprint lane_footprint = tdi_footprint_of(&args.y, args.filter, walk.lane_row());
    const int lane_end = lane_footprint.first + lane_footprint.count;
    __shared__ run_weights all_weights[BLOCK_WARPS][TDI_WARP];
    run_weights *row_weights = all_weights[warp_index()];
    row_weights[lane_index()] = weigh_run(lane_footprint, args.filter, lane_end - taps);
    __syncwarp();

    int next = walk.of_row(lane_footprint.first, 0); // the source row after those in the windows
    for (int row = 0; row < walk.rows; row++) {
        const int end = walk.of_row(lane_end, row);
#pragma unroll 1
        for (; next + 2 <= end; next += 2) {
            push_rows<2>(walk, args.premultiplies, next, columns);
        }
#pragma unroll 1
        for (; next < end; next++) {
            push_rows<1>(walk, args.premultiplies, next, columns);
        }
        const run_weights weights = row_weights[walk.skipped_rows + row];
        inner_pixel pixels[lane_pixels];
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            pixel_sums sums;
            weights.apply(columns[i].window, sums);
            pixels[i] = finished<inner_pixel>(sums, args.divides);
        }
        walk.store(row, pixels);
    }
}
