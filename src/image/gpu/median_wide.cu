// The median of 16 or 32 bits in any window, for which no histogram fits. Each sweep of the window
// halves the range that holds the median, and then draws its ends in to values that are present.
// The first split is at the median of the row above, which is usually near.
#include "image/gpu/keys.cuh"

static_assert(lane_pixels == 1, "a lane searches for one pixel");

struct search {
    int32_t low; // the median is one of the keys from `low` to `high`
    int32_t high;
    int32_t pivot;
    int count; // in this sweep, of the keys up to the pivot
    int32_t below;
    int32_t above;

    INLINE void start()
    {
        low = element<int32_t>::highest;
        high = element<int32_t>::lowest;
    }

    INLINE void widen(int32_t key)
    {
        low = min(low, key);
        high = max(high, key);
    }

    INLINE void begin_sweep()
    {
        pivot = tdi_clamp(pivot, low, high);
        count = 0;
        below = low;
        above = high;
    }

    INLINE void see(int32_t key)
    {
        if (key <= pivot) {
            count++;
            below = max(below, key);
        } else {
            above = min(above, key);
        }
    }

    // Returns whether the median is known. It is then the pivot.
    INLINE bool end_sweep(int rank)
    {
        if (count > rank) {
            high = below;
            low = count == rank + 1 ? high : low;
        } else {
            low = above;
            high = count == rank ? low : high;
        }
        pivot = low + (int32_t)(((uint32_t)high - (uint32_t)low) / 2);
        return low == high;
    }
};

// Calls see(channel, key) for all of the window whose corner is at (left, top).
template <class See>
INLINE void sweep(const source &src, const tdi_rank_args &args, int left, int top, See see)
{
    for (int j = 0; j < args.height; j++) {
        char *row = src.row(tdi_clamp(top + j, 0, src.view.height - 1));
#pragma unroll 4
        for (int k = 0; k < args.width; k++) {
            const inner_pixel found = src.read(row, tdi_clamp(left + k, 0, src.view.width - 1));
            for_each_value([&](int, int c) { see(c, key_of(found.v[c])); });
        }
    }
}

INLINE void find_medians(const source &src, const tdi_rank_args &args, int left, int top,
                         search (&searches)[channels])
{
    for_each_value([&](int, int c) { searches[c].start(); });
    sweep(src, args, left, top, [&](int c, int32_t key) { searches[c].widen(key); });
    for (bool is_done = false; !is_done;) {
        for_each_value([&](int, int c) { searches[c].begin_sweep(); });
        sweep(src, args, left, top, [&](int c, int32_t key) { searches[c].see(key); });
        is_done = true;
        for_each_value(
            [&](int, int c) { is_done &= searches[c].end_sweep(args.width * args.height / 2); });
    }
}

IMAGE_KERNEL(td_median_wide)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const tdi_rank_args &args = job.heavy.rank;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int x = tile.column * TDI_WARP;
    const int count = tdi_min(TDI_WARP, dst.view.width - x);
    const int left = job.x + x + lane_index() - args.anchor_x;
    search searches[channels] = {};
    for (int y = tile.y; y < tile.y + tile.rows; y++) {
        if (lane_index() < count) {
            find_medians(src, args, left, job.y + y - args.anchor_y, searches);
        }
        inner_pixel median;
        for_each_value([&](int, int c) { median.v[c] = value_of(searches[c].pivot); });
        const dst_pixel finished[] = {dst.tail(median)};
        dst.store_spread(x, y, count, finished);
    }
}
