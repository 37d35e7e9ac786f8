// The median or an extreme of a small window of WINDOW_WIDTH x WINDOW_HEIGHT. A warp walks down its
// tile two rows at a time, and keeps what it knows of the rows above in registers.
#include "image/gpu/rank_lanes.cuh"
#include "image/pixel/median_network.h"

constexpr int rows_ahead = 4; // of the loads, that are prefetched

// One pack's way down the tile. `step` gives the results of the windows that end in its two rows.
template <bool IS_MEDIAN, int WIDTH>
struct walk {
    tdi_pack rows[WINDOW_HEIGHT + 1];

    // The first tap comes last, as the pack for the next pixel has the others too.
    static INLINE tdi_pack along(const row_taps &taps, bool is_odd)
    {
        tdi_pack best = taps.v[is_odd ? 0 : min(1, WIDTH - 1)];
#pragma unroll
        for (int k = 1; k < WIDTH; k++) {
            best = extreme(best, taps.v[is_odd ? k : (k + 1) % WIDTH]);
        }
        return best;
    }

    INLINE void step(const row_taps &upper, const row_taps &lower, bool is_odd,
                     tdi_pack (&results)[2])
    {
#pragma unroll
        for (int k = 0; k + 2 <= WINDOW_HEIGHT; k++) {
            rows[k] = rows[k + 2];
        }
        rows[WINDOW_HEIGHT - 1] = along(upper, is_odd);
        rows[WINDOW_HEIGHT] = along(lower, is_odd);
        tdi_pack common = rows[1];
#pragma unroll
        for (int k = 2; k < WINDOW_HEIGHT; k++) {
            common = extreme(common, rows[k]);
        }
        results[0] = WINDOW_HEIGHT > 1 ? extreme(common, rows[0]) : rows[0];
        results[1] = WINDOW_HEIGHT > 1 ? extreme(common, rows[WINDOW_HEIGHT]) : rows[1];
    }
};

template <class Row>
INLINE Row as_row(const row_taps &taps)
{
    Row row;
#pragma unroll
    for (int k = 0; k < (int)(sizeof row / sizeof(tdi_pack)); k++) {
        row.v[k] = taps.v[k % WINDOW_WIDTH];
    }
    return row;
}

template <>
struct walk<true, 3> : tdi_median3_walk {
    INLINE void step(const row_taps &upper, const row_taps &lower, bool, tdi_pack (&results)[2])
    {
        tdi_median3_step(this, as_row<tdi_three>(upper), as_row<tdi_three>(lower), results,
                         key_bytes);
    }
};

template <>
struct walk<true, 5> : tdi_median5_walk {
    INLINE void step(const row_taps &upper, const row_taps &lower, bool, tdi_pack (&results)[2])
    {
        tdi_median5_step(this, as_row<tdi_five>(upper), as_row<tdi_five>(lower), results,
                         key_bytes);
    }
};

IMAGE_KERNEL(td_rank_small)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_rank_args &args = job.heavy.rank;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int x = tile.column * lane_window::tile_width(dst);
    const int y = tile.y + tile.skipped_rows();
    const lane_window window(job.x + x - args.anchor_x + lane_pixels * tile.team.lane,
                             job.src.width, args.window.border);

    // The walk starts an even number of rows above the first window's last. The rows that are asked
    // for beyond either end are only repeats of it.
    constexpr int lead = WINDOW_HEIGHT / 2 * 2;
    __shared__ int all_rows[BLOCK_WARPS][TDI_MAX_RANK_ROWS + lead + 4 + rows_ahead];
    int *source_rows = all_rows[warp_index()];
    for (int i = lane_index(); i < tile.rows + lead + 4 + rows_ahead; i += TDI_WARP) {
        const int row = tdi_clamp(i - lead + WINDOW_HEIGHT - 1, 0, tile.rows + WINDOW_HEIGHT - 2);
        source_rows[i] = tdi_border_index(job.y + tile.y - args.anchor_y + row, job.src.height,
                                          args.window.border);
    }
    __syncwarp();
    source_rows += tile.skipped_rows();

    const auto prefetch_pair = [&](int first) {
        char *row = src.row(source_rows[first + lane_index() % 2]);
        prefetch(src.address(row, window.first_column(), 0));
    };
    lane_window::request requests[2];
    window.load(src, source_rows[0], requests[0]);
    window.load(src, source_rows[1], requests[1]);
#pragma unroll
    for (int first = 2; first < 2 + rows_ahead; first += 2) {
        prefetch_pair(first);
    }
    walk<METHOD == TDI_RANK_MEDIAN, WINDOW_WIDTH> walks[lane_window::packs] = {};
#pragma unroll 1
    for (int row = -lead; row < tile.team_rows(); row += 2) {
        row_taps taps[2][lane_window::packs];
        window.take(src, requests[0], taps[0]);
        window.take(src, requests[1], taps[1]);
        const int next = row + lead + 2;
        window.load(src, source_rows[next], requests[0]);
        window.load(src, source_rows[next + 1], requests[1]);
        prefetch_pair(next + rows_ahead);
        tdi_pack results[2][lane_window::packs];
#pragma unroll
        for (int pack = 0; pack < lane_window::packs; pack++) {
            tdi_pack pair[2];
            walks[pack].step(taps[0][pack], taps[1][pack], pack / channels % 2 == 1, pair);
            results[0][pack] = pair[0];
            results[1][pack] = pair[1];
        }
        if (row >= 0) {
            lane_window::store(dst, x, y + row, results[0]);
            if (row + 1 < tile.team_rows()) {
                lane_window::store(dst, x, y + row + 1, results[1]);
            }
        }
    }
}
