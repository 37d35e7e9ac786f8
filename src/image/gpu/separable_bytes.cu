// A separable filter of small RADIUS on bytes, for any border but WRAP. By METHOD it is instead the
// mean of a box, whose taps are ones, or a threshold against that mean.
//
// A warp walks down its tile. A lane holds each channel of four neighbouring pixels in one word,
// and gets the words beside it from other lanes, so the outer lanes only supply a margin. Along a
// row, one instruction takes four taps. The 16-bit sums of two rows then share a register, so down
// a column one instruction takes two.
#include "image/gpu/byte_group.cuh"
#include "image/gpu/sink.cuh"
#include "image/gpu/window_run.cuh"

constexpr int taps = 2 * RADIUS + 1;
constexpr int groups = lane_pixels / 4;       // of four pixels, in a lane
constexpr int side_groups = (RADIUS + 3) / 4; // that the taps reach on each side
constexpr int margin = (RADIUS + lane_pixels - 1) / lane_pixels * lane_pixels;
constexpr int window_pairs = RADIUS + 1;
constexpr int rows_ahead = 4; // of the loads, that are prefetched
constexpr uint32_t select_zeros = 0x4444;

// Word `word` of the taps, once `delay` zero bytes are put before them.
INLINE uint32_t delayed_taps(const uint32_t (&words)[TDI_BYTE_TAP_WORDS], int word, int delay)
{
    const uint32_t low = word > 0 ? words[max(word - 1, 0)] : 0;
    const uint32_t high = 4 * word < taps ? words[min(word, TDI_BYTE_TAP_WORDS - 1)] : 0;
    return __funnelshift_l(low, high, 8 * delay);
}

struct row_request {
    run_request<4> runs[groups];
    bool is_zero;
};

struct filter {
    const tdi_gpu_job &work;
    const source &src;
    group columns[groups];

    INLINE void request(int y, row_request &row) const
    {
        row.is_zero = y < 0;
#pragma unroll
        for (int g = 0; g < groups; g++) {
            row.runs[g].load(src, src.row(tdi_max(y, 0)), columns[g].first,
                             tdi_min(4, src.view.width));
        }
    }

    INLINE void along_row(const row_request &row, uint32_t (&sums)[lane_pixels][channels]) const
    {
        uint32_t words[channels][groups + 2 * side_groups];
#pragma unroll
        for (int g = 0; g < groups; g++) {
            const auto run = take_bytes(src, row.runs[g]);
#pragma unroll
            for (int c = 0; c < channels; c++) {
                words[c][side_groups + g] =
                    __byte_perm(run.plane(c), 0, row.is_zero ? select_zeros : columns[g].selector);
            }
        }
#pragma unroll
        for (int c = 0; c < channels; c++) {
            uint32_t *own = &words[c][side_groups];
#pragma unroll
            for (int g = 0; g < side_groups; g++) {
                own[-1 - g] =
                    __shfl_up_sync(all_lanes, own[groups - 1 - g % groups], 1 + g / groups);
                own[groups + g] = __shfl_down_sync(all_lanes, own[g % groups], 1 + g / groups);
            }
        }
        for_each_value([&](int i, int c) {
            const int start = 4 * side_groups + i - RADIUS;
            sums[i][c] = 0;
#pragma unroll
            for (int k = 0; k < (taps + 6) / 4; k++) {
                if (4 * k < start % 4 + taps) {
                    sums[i][c] = __dp4a(words[c][start / 4 + k],
                                        delayed_taps(work.byte_taps[0], k, start % 4), sums[i][c]);
                }
            }
        });
    }
};

INLINE int tile_width(const tile &tile)
{
    return tile.team.pixels() - 2 * margin;
}

using pair_window = uint32_t[window_pairs][lane_pixels][channels];

// Output row `parity` of the two that a window of 2 RADIUS + 2 source rows makes.
INLINE void store_row(const tile &tile, const source &src, const sink &dst,
                      const pair_window &window, int oldest, int row, int parity)
{
    // Bytes that go straight to memory are packed from where the sums leave them.
    constexpr bool is_mean = METHOD != TDI_FILTER_PLAIN;
    constexpr bool thresholds = METHOD == TDI_FILTER_THRESHOLDS;
    constexpr int own_byte = is_mean ? 3 : 2;
    constexpr int byte =
        tail_stages::is_empty && DST_LAYOUT != TDI_STRIDED && !thresholds ? own_byte : 0;
    const tdi_job &job = tile.work.job;
    inner_pixel pixels[lane_pixels];
    for_each_value([&](int i, int c) {
        uint32_t sum = is_mean ? job.heavy.mean.rule.bias : 1 << 15;
#pragma unroll
        for (int k = 0; k < window_pairs; k++) {
            const uint32_t rows = window[(oldest + k) % window_pairs][i][c];
            const uint32_t weights = delayed_taps(tile.work.byte_taps[1], k / 2, parity);
            sum = k % 2 == 0 ? __dp2a_lo(rows, weights, sum) : __dp2a_hi(rows, weights, sum);
        }
        sum *= is_mean ? job.heavy.mean.rule.multiplier << (24 - TDI_MEAN_SHIFT) : 1;
        pixels[i].v[c] = sum >> 8 * (own_byte - byte);
    });
    const int x = tile.column * tile_width(tile);
    const int y = tile.y + tile.skipped_rows() + row + parity;
    if constexpr (thresholds) {
        threshold_run(src, job.heavy.mean.threshold,
                      job.x + x - margin + lane_pixels * tile.team.lane, job.y + y, pixels);
    }
    dst_pixel results[lane_pixels];
    dst.finish(pixels, results);
    dst.store_adjacent<byte>(x - margin, y, margin,
                             margin + tdi_min(tile_width(tile), dst.view.width - x), results);
}

IMAGE_KERNEL(td_separable_bytes)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const tdi_job &job = tile.work.job;
    const source src(launch, tile);
    const sink dst(launch, tile);
    const int border = job.heavy.window.border;
    filter filter = {tile.work, src};
#pragma unroll
    for (int g = 0; g < groups; g++) {
        const int x =
            tile.column * tile_width(tile) - margin + lane_pixels * tile.team.lane + 4 * g;
        filter.columns[g].prepare(job.x + x, job.src.width, border);
    }

    // The rows that are asked for ahead of the last are only repeats of it.
    __shared__ int all_rows[BLOCK_WARPS][TDI_MAX_BYTE_FILTER_ROWS + 2 * RADIUS + 4 + rows_ahead];
    int *source_rows = all_rows[warp_index()];
    const int last = tile.rows + 2 * RADIUS - 1;
    for (int i = lane_index(); i < last + 4 + rows_ahead; i += TDI_WARP) {
        source_rows[i] =
            tdi_border_index(job.y + tile.y - RADIUS + tdi_min(i, last), job.src.height, border);
    }
    __syncwarp();
    source_rows += tile.skipped_rows();

    const auto prefetch_pair = [&](int first) {
        char *row = src.row(tdi_max(source_rows[first + lane_index() % 2], 0));
        prefetch(src.address(row, filter.columns[0].first, 0));
    };
    row_request upper;
    row_request lower;
    filter.request(source_rows[0], upper);
    filter.request(source_rows[1], lower);
#pragma unroll
    for (int first = 2; first < 2 + rows_ahead; first += 2) {
        prefetch_pair(first);
    }
    pair_window window = {};
    for (int start = 0;; start += 2 * window_pairs) {
        // Unrolled so that the window turns without moving registers.
#pragma unroll
        for (int slot = 0; slot < window_pairs; slot++) {
            const int next = start + 2 * slot + 2;
            const row_request arrived[2] = {upper, lower};
            filter.request(source_rows[next], upper);
            filter.request(source_rows[next + 1], lower);
            prefetch_pair(next + rows_ahead);
            uint32_t sums[2][lane_pixels][channels];
            filter.along_row(arrived[0], sums[0]);
            filter.along_row(arrived[1], sums[1]);
            for_each_value([&](int i, int c) {
                window[slot][i][c] = __byte_perm(sums[0][i][c], sums[1][i][c], 0x5410);
            });
            const int row = next - 2 * window_pairs;
            if (row >= 0) {
                store_row(tile, src, dst, window, slot + 1, row, 0);
                if (row + 1 < tile.team_rows()) {
                    store_row(tile, src, dst, window, slot + 1, row, 1);
                }
                if (row + 2 >= tile.team_rows()) {
                    return;
                }
            }
        }
    }
}
