// Writing pixels. A warp, or each of its teams, writes a stretch of one row together. Where a
// lane's share is not one aligned vector, the stretch goes through shared memory and leaves as
// aligned 16-byte stores, so that neither three channels nor an odd address costs partial sectors.
#pragma once

#include "image/gpu/byte_run.cuh"
#include "image/gpu/tile.cuh"

template <int WORDS>
struct alignas(4 * WORDS) word_vector {
    uint32_t words[WORDS];
};

struct sink : typed_view<dst_pixel, DST_LAYOUT, DST_MIRRORS> {
    static constexpr int planes = DST_LAYOUT == TDI_PACKED ? 1 : dst_pixel::channels;
    static constexpr int plane_channels = dst_pixel::channels / planes;
    static constexpr int step = dst_pixel::bytes / planes; // between pixels of a plane
    static constexpr int warp_pixels = TDI_WARP * lane_pixels;
    static constexpr int stage_chunks =
        warp_pixels * step / 16 + 2 * (HAS_TEAMS ? TDI_MAX_TEAMS : 1);
    static_assert(!HAS_TEAMS || !DST_MIRRORS, "only a whole warp mirrors its stretch");
    lane_team team;
    tail_stages tail;
    uint4 *stage; // this team's; a byte has the same offset within 16 there as in the destination

    INLINE sink(const tdi_gpu_launch &launch, const tile &tile)
        : typed_view{tile.work.job.dst}, team(tile.team), tail(launch, tile.image)
    {
        __shared__ uint4 stages[BLOCK_WARPS][stage_chunks];
        stage = stages[warp_index()] + team.index * (team.pixels() * step / 16 + 2);
    }

    INLINE void finish(const inner_pixel (&pixels)[lane_pixels],
                       dst_pixel (&results)[lane_pixels]) const
    {
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            results[i] = tail(pixels[i]);
        }
    }

    // Copies bytes `begin` up to `end` of the stage to the same offsets from `aligned`.
    INLINE void flush(char *aligned, int begin, int end) const
    {
        __syncwarp();
        aligned = opaque(aligned);
        const int body_begin = (begin + 15) & ~15;
        const int body_end = end & ~15;
#pragma unroll
        for (int round = 0; round < (warp_pixels * step + 511) / 512; round++) {
            const int offset = body_begin + 16 * (team.lane + team.lanes * round);
            if (offset < body_end) {
                *(uint4 *)(aligned + offset) = *(const uint4 *)((const char *)stage + offset);
            }
        }
        if (((begin | end) & 15) != 0) {
            // Up to 16 bytes before the body, and 16 after it.
            int k = team.lane;
            do {
                const int offset = k < 16 ? begin + k : max(body_begin, body_end) + k - 16;
                if (offset < (k < 16 ? min(body_begin, end) : end)) {
                    aligned[offset] = ((const char *)stage)[offset];
                }
                k += team.lanes;
            } while (HAS_TEAMS && k < 32);
        }
        __syncwarp();
    }

    INLINE void store(char *row, int x, const dst_pixel &value) const
    {
#pragma unroll
        for (int c = 0; c < dst_pixel::channels; c++) {
            *(dst_pixel::type *)address(row, x, c) = value.v[c];
        }
    }

    INLINE int spread_number(int i) const
    {
        return team.lane + team.lanes * i;
    }

    // A lane's pixel i is spread_number(i) of the stretch from `x`, of which `count` exist.
    INLINE void store_spread(int x, int y, int count, const dst_pixel (&pixels)[lane_pixels]) const
    {
        if constexpr (DST_LAYOUT == TDI_STRIDED || plane_channels == 1) {
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                if (spread_number(i) < count) {
                    store(row(y), x + spread_number(i), pixels[i]);
                }
            }
        } else {
            char *lowest = address(row(y), is_mirrored() ? x + warp_pixels - 1 : x, 0);
            const int misalignment = (uint64_t)lowest & 15;
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                const int number = spread_number(i);
                const int place = is_mirrored() ? warp_pixels - 1 - number : number;
                auto *staged = (dst_pixel::type *)((char *)stage + misalignment + place * step);
#pragma unroll
                for (int c = 0; c < dst_pixel::channels; c++) {
                    staged[c] = pixels[i].v[c];
                }
            }
            const int begin = misalignment + (is_mirrored() ? warp_pixels - count : 0) * step;
            flush(lowest - misalignment, begin, begin + count * step);
        }
    }

    // The lanes' words follow one another from `lowest`. Bytes `begin` up to `end` are written.
    template <int WORDS>
    INLINE void store_words(char *lowest, int begin, int end, const uint32_t (&words)[WORDS]) const
    {
        constexpr int width = WORDS % 4 == 0 ? 4 : WORDS % 2 == 0 ? 2 : 1;
        using vector = word_vector<width>;
        const int offset = 4 * WORDS * team.lane;
        const int misalignment = (uint64_t)lowest & 15;
        vector vectors[WORDS / width];
#pragma unroll
        for (int k = 0; k < WORDS; k++) {
            vectors[k / width].words[k % width] = words[k];
        }
        if (WORDS == width && in_all_teams((misalignment | begin | end) % sizeof(vector) == 0)) {
            if (offset >= begin && offset < end) {
                *(vector *)(lowest + offset) = vectors[0];
            }
            return;
        }
        uint32_t *staged = (uint32_t *)((char *)stage + (misalignment & ~3) + offset);
        if (in_all_teams(misalignment % sizeof(vector) == 0)) {
#pragma unroll
            for (int k = 0; k < WORDS / width; k++) {
                ((vector *)staged)[k] = vectors[k];
            }
        } else {
            uint32_t before = __shfl_up_sync(all_lanes, words[WORDS - 1], 1);
#pragma unroll
            for (int k = 0; k < WORDS; k++) {
                staged[k] = __funnelshift_l(before, words[k], 8 * misalignment);
                before = words[k];
            }
            if (team.lane == team.lanes - 1) {
                staged[WORDS] = __funnelshift_l(before, 0, 8 * misalignment);
            }
        }
        flush(lowest - misalignment, misalignment + begin, misalignment + end);
    }

    // Word `word` of one plane of a lane's pixels. Bytes are taken from byte BYTE of their values.
    template <int BYTE, class Pixel, int N>
    static INLINE uint32_t pack_word(const Pixel (&pixels)[N], int plane, int word)
    {
        const auto bits = [&](int index, int half = 0) {
            const auto value = pixels[index / plane_channels].v[plane + index % plane_channels];
            uint32_t halves[2] = {};
            memcpy(halves, &value, sizeof value);
            return halves[half];
        };
        if constexpr (Pixel::item_bytes == 1) {
            return pack_bytes<BYTE>(bits(4 * word), bits(4 * word + 1), bits(4 * word + 2),
                                    bits(4 * word + 3));
        } else if constexpr (Pixel::item_bytes == 2) {
            return __byte_perm(bits(2 * word), bits(2 * word + 1), 0x5410);
        } else {
            return Pixel::item_bytes == 4 ? bits(word) : bits(word / 2, word % 2);
        }
    }

    // A lane's pixel i is number N lane + i of the stretch from `x`, of which those from `first` up
    // to `last` are written. N is a multiple of 4.
    template <int BYTE = 0, int N>
    INLINE void store_adjacent(int x, int y, int first, int last,
                               const dst_pixel (&pixels)[N]) const
    {
        if constexpr (DST_LAYOUT == TDI_STRIDED) {
            static_assert(BYTE == 0 || N < 0, "only words are packed from a higher byte");
#pragma unroll
            for (int i = 0; i < N; i++) {
                const int number = N * team.lane + i;
                if (number >= first && number < last) {
                    store(row(y), x + number, pixels[i]);
                }
            }
        } else {
            const bool mirrored = is_mirrored();
            dst_pixel ordered[N];
#pragma unroll
            for (int i = 0; i < N; i++) {
                ordered[i] = mirrored ? pixels[N - 1 - i] : pixels[i];
            }
            const int begin = (mirrored ? warp_pixels - last : first) * step;
#pragma unroll
            for (int plane = 0; plane < planes; plane++) {
                uint32_t words[N * step / 4];
#pragma unroll
                for (int k = 0; k < N * step / 4; k++) {
                    words[k] = pack_word<BYTE>(ordered, plane, k);
                    if (mirrored) {
                        words[k] = __shfl_xor_sync(all_lanes, words[k], TDI_WARP - 1);
                    }
                }
                store_words(address(row(y), mirrored ? x + warp_pixels - 1 : x, plane), begin,
                            begin + (last - first) * step, words);
            }
        }
    }
};
