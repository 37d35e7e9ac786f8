// The median of bytes in any window. Each lane keeps a histogram in shared memory while its window
// slides down a column, so a pixel costs two of the window's rows. Channels take turns with it.
#include "image/gpu/keys.cuh"

static_assert(BLOCK_WARPS == 1 && lane_pixels == 1, "the histograms fill a block's share");

// A word has the counts of two neighbouring values, and each lane has a bank to itself.
using histograms = uint32_t[128][TDI_WARP];

struct histogram {
    static constexpr int band_words = 4;
    static constexpr int band_values = 2 * band_words;
    histograms &words;
    int band = 0;  // of values, that held the last median
    int below = 0; // the count of all lower bands

    INLINE void clear()
    {
#pragma unroll 16
        for (int k = 0; k < 128; k++) {
            words[k][lane_index()] = 0;
        }
    }

    // The atomic addition only spares the lane a wait for the old count.
    INLINE void add(int value, int sign)
    {
        atomicAdd(&words[value / 2][lane_index()], (uint32_t)sign << 16 * (value & 1));
        below += value < band * band_values ? sign : 0;
    }

    INLINE int band_count() const
    {
        uint32_t halves = 0;
#pragma unroll
        for (int k = 0; k < band_words; k++) {
            halves += words[band * band_words + k][lane_index()];
        }
        return (halves & 0xffff) + (halves >> 16);
    }

    // The value that has `rank` others before it.
    INLINE int find(int rank)
    {
        while (below > rank) {
            band--;
            below -= band_count();
        }
        for (int count = band_count(); below + count <= rank; count = band_count()) {
            below += count;
            band++;
        }
        int value = band * band_values;
        int passed = below;
#pragma unroll
        for (int k = 0; k < band_values - 1; k++) {
            passed += words[band * band_words + k / 2][lane_index()] >> 16 * (k % 2) & 0xffff;
            value += passed <= rank;
        }
        return value;
    }
};

template <int CHANNEL>
INLINE void filter_channels(const source &src, const tile &tile, histograms &words,
                            uint8_t (&medians)[TDI_MAX_RANK_ROWS][channels][TDI_WARP])
{
    const tdi_job &job = tile.work.job;
    const tdi_rank_args &args = job.heavy.rank;
    const int left = job.x + tile.column * TDI_WARP + lane_index() - args.anchor_x;
    const auto row_of = [&](int k) {
        return src.row(tdi_clamp(job.y + tile.y - args.anchor_y + k, 0, job.src.height - 1));
    };
    const auto value_at = [&](char *row, int k) {
        return (int)src.read(row, tdi_clamp(left + k, 0, job.src.width - 1)).v[CHANNEL];
    };
    histogram counts = {words};
    counts.clear();
    for (int y = 0; y < args.height; y++) {
        char *row = row_of(y);
#pragma unroll 4
        for (int k = 0; k < args.width; k++) {
            counts.add(value_at(row, k), 1);
        }
    }
    for (int y = 0;; y++) {
        medians[y][CHANNEL][lane_index()] = counts.find(args.width * args.height / 2);
        if (y + 1 == tile.rows) {
            break;
        }
        char *entering = row_of(y + args.height);
        char *leaving = row_of(y);
        prefetch(
            src.address(row_of(y + args.height + 4), tdi_clamp(left, 0, job.src.width - 1), 0));
#pragma unroll 4
        for (int k = 0; k < args.width; k++) {
            counts.add(value_at(entering, k), 1);
            counts.add(value_at(leaving, k), -1);
        }
    }
    if constexpr (CHANNEL + 1 < channels) {
        filter_channels<CHANNEL + 1>(src, tile, words, medians);
    }
}

IMAGE_KERNEL(td_median_bytes)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const source src(launch, tile);
    const sink dst(launch, tile);
    __shared__ histograms words;
    __shared__ uint8_t medians[TDI_MAX_RANK_ROWS][channels][TDI_WARP];
    filter_channels<0>(src, tile, words, medians);
    const int x = tile.column * TDI_WARP;
    for (int y = 0; y < tile.rows; y++) {
        inner_pixel median;
        for_each_value([&](int, int c) { median.v[c] = medians[y][c][lane_index()]; });
        const dst_pixel finished[] = {dst.tail(median)};
        dst.store_spread(x, tile.y + y, tdi_min(TDI_WARP, dst.view.width - x), finished);
    }
}
