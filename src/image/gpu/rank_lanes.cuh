// How a lane of rank_small.cu gets the keys under its windows, and stores its results.
#pragma once

#include "image/gpu/byte_group.cuh"
#include "image/gpu/keys.cuh"

// What one row gives to one of a lane's packs of results.
struct row_taps {
    tdi_pack v[WINDOW_WIDTH];
};

#if LANE_PIXELS > 1

// A lane holds each channel of four neighbouring bytes in one word, and gets the words to its right
// from other lanes, so the last lanes only supply a margin. Pixels i and i + 2 share a pack, in the
// high bytes of its halves. The low bytes can then hold anything, as they only break ties.
struct lane_window {
    static constexpr int groups = lane_pixels / 4;
    static constexpr int side_groups = (WINDOW_WIDTH + 2) / 4;
    static constexpr int packs = 2 * groups * channels;
    using request = run_request<4>[groups];
    group columns[groups];

    static INLINE int tile_width(const sink &dst)
    {
        return dst.team.pixels() - (side_groups + groups - 1) / groups * lane_pixels;
    }

    INLINE lane_window(int x, int width, int border)
    {
#pragma unroll
        for (int g = 0; g < groups; g++) {
            columns[g].prepare(x + 4 * g, width, border);
        }
    }

    INLINE int first_column() const
    {
        return columns[0].first;
    }

    INLINE void load(const source &src, int y, request &row) const
    {
#pragma unroll
        for (int g = 0; g < groups; g++) {
            row[g].load(src, src.row(y), columns[g].first, tdi_min(4, src.view.width));
        }
    }

    INLINE void take(const source &src, const request &row, row_taps (&taps)[packs]) const
    {
        uint32_t words[channels][groups + side_groups + 1] = {};
#pragma unroll
        for (int g = 0; g < groups; g++) {
            const auto run = take_bytes(src, row[g]);
#pragma unroll
            for (int c = 0; c < channels; c++) {
                words[c][g] = __byte_perm(run.plane(c), 0, columns[g].selector);
            }
        }
#pragma unroll
        for (int c = 0; c < channels; c++) {
#pragma unroll
            for (int g = groups; g < groups + side_groups; g++) {
                words[c][g] = __shfl_down_sync(all_lanes, words[c][g % groups], g / groups);
            }
        }
#pragma unroll
        for (int pack = 0; pack < packs; pack++) {
#pragma unroll
            for (int k = 0; k < WINDOW_WIDTH; k++) {
                const int i = pack / channels / 2 * 4 + pack / channels % 2 + k;
                const uint32_t *word = &words[pack % channels][i / 4];
                taps[pack].v[k] = i % 4 == 0   ? word[0] << 8
                                  : i % 4 == 1 ? word[0]
                                               : __funnelshift_r(word[0], word[1], 8 * (i % 4 - 1));
            }
        }
    }

    static INLINE void store(const sink &dst, int x, int y, const tdi_pack (&results)[packs])
    {
        const int count = tdi_min(tile_width(dst), dst.view.width - x);
        if constexpr (tail_stages::is_empty && DST_LAYOUT != TDI_STRIDED && !DST_MIRRORS) {
            store_packs(dst, x, y, count, results);
        } else {
            inner_pixel pixels[lane_pixels];
            for_each_value([&](int i, int c) {
                const tdi_pack pack = results[(i / 4 * 2 + i % 2) * channels + c];
                pixels[i].v[c] = __byte_perm(pack, 0, i % 4 < 2 ? 0x4441 : 0x4443);
            });
            dst_pixel finished[lane_pixels];
            dst.finish(pixels, finished);
            dst.store_adjacent(x, y, 0, count, finished);
        }
    }

    // Bytes that go straight to memory are packed from where they are.
    static INLINE void store_packs(const sink &dst, int x, int y, int count,
                                   const tdi_pack (&results)[packs])
    {
        constexpr int plane_words = lane_pixels * sink::plane_channels / 4;
#pragma unroll
        for (int plane = 0; plane < sink::planes; plane++) {
            // Two bytes that lie side by side in memory, twice over: for pixels i and i + 2.
            const auto two_bytes = [&](int group, int pair) {
                const auto pack = [&](int byte) {
                    return results[(2 * group + byte / sink::plane_channels) * channels + plane +
                                   byte % sink::plane_channels];
                };
                return __byte_perm(pack(2 * pair), pack(2 * pair + 1), 0x7351);
            };
            uint32_t words[plane_words];
#pragma unroll
            for (int k = 0; k < plane_words; k++) {
                constexpr int pairs = sink::plane_channels;
                const int low = 2 * (k % pairs);
                const int high = low + 1;
                words[k] = __byte_perm(
                    two_bytes(k / pairs, low % pairs), two_bytes(k / pairs, high % pairs),
                    (low < pairs ? 0x10 : 0x32) | (high < pairs ? 0x5400 : 0x7600));
            }
            dst.store_words(dst.address(dst.row(y), x, plane), 0, count * sink::step, words);
        }
    }
};

#else

// A lane has one pixel of wider values, and loads all of its window's columns itself.
struct lane_window {
    static constexpr int packs = packed_pixel::count;
    using request = src_pixel[WINDOW_WIDTH];
    int columns[WINDOW_WIDTH];

    static INLINE int tile_width(const sink &dst)
    {
        return dst.team.pixels();
    }

    INLINE lane_window(int x, int width, int border)
    {
#pragma unroll
        for (int k = 0; k < WINDOW_WIDTH; k++) {
            columns[k] = opaque(tdi_border_index(x + k, width, border));
        }
    }

    INLINE int first_column() const
    {
        return columns[0];
    }

    INLINE void load(const source &src, int y, request &row) const
    {
#pragma unroll
        for (int k = 0; k < WINDOW_WIDTH; k++) {
            row[k] = src.load(src.row(y), columns[k]);
        }
    }

    INLINE void take(const source &src, const request &row, row_taps (&taps)[packs]) const
    {
#pragma unroll
        for (int k = 0; k < WINDOW_WIDTH; k++) {
            const packed_pixel keys = packed_pixel::of(src.head(row[k]));
#pragma unroll
            for (int pack = 0; pack < packs; pack++) {
                taps[pack].v[k] = keys.packs[pack];
            }
        }
    }

    static INLINE void store(const sink &dst, int x, int y, const tdi_pack (&results)[packs])
    {
        packed_pixel keys;
#pragma unroll
        for (int pack = 0; pack < packs; pack++) {
            keys.packs[pack] = results[pack];
        }
        const dst_pixel finished[] = {dst.tail(keys.values())};
        dst.store_spread(x, y, tdi_min(tile_width(dst), dst.view.width - x), finished);
    }
};

#endif
