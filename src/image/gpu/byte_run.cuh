// Neighbouring pixels of bytes, four to a register. Every index here is a constant once the loops
// are unrolled, so each access is a permutation or two.
#pragma once

#include "image/gpu/pixel.cuh"

// Byte BYTE of each of four values.
template <int BYTE = 0>
INLINE uint32_t pack_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    constexpr uint32_t pair = 0x40 + 0x11 * BYTE;
    return __byte_perm(__byte_perm(a, b, pair), __byte_perm(c, d, pair), 0x5410);
}

template <int C, int N, bool IS_PLANAR>
struct byte_run {
    static constexpr int planes = IS_PLANAR ? C : 1;
    static constexpr int plane_bytes = N * C / planes;
    static constexpr int plane_words = (plane_bytes + 3) / 4;
    uint32_t words[planes * plane_words];

    static INLINE int position(int i, int c)
    {
        return IS_PLANAR ? 4 * plane_words * c + i : C * i + c;
    }

    template <class Pixel>
    INLINE Pixel at(int i) const
    {
        Pixel result;
#pragma unroll
        for (int c = 0; c < C; c++) {
            const uint32_t byte =
                __byte_perm(words[position(i, c) / 4], 0, 0x4440 + position(i, c) % 4);
            result.v[c] = is_same<typename Pixel::type, int8_t> ? (int8_t)byte : byte;
        }
        return result;
    }

    // One permutation for each word after the first that holds any of the four.
    INLINE uint32_t gather(const int (&from)[4]) const
    {
        const int first = min(min(from[0], from[1]), min(from[2], from[3])) / 4;
        uint32_t gathered = words[first];
        bool is_placed = false;
#pragma unroll
        for (int word = 1; word < planes * plane_words; word++) {
            uint32_t selector = 0;
#pragma unroll
            for (int j = 0; j < 4; j++) {
                const int kept = is_placed ? j : from[j] % 4;
                selector |= (from[j] / 4 == word ? 4 + from[j] % 4 : kept) << 4 * j;
            }
            if (word > first && (selector & 0x4444) != 0) {
                gathered = __byte_perm(gathered, words[word], selector);
                is_placed = true;
            }
        }
        const uint32_t order =
            from[0] % 4 | from[1] % 4 << 4 | from[2] % 4 << 8 | from[3] % 4 << 12;
        return is_placed || order == 0x3210 ? gathered : __byte_perm(gathered, 0, order);
    }

    // Channel c of the four pixels from number i; past the end, of the last.
    INLINE uint32_t plane(int c, int i = 0) const
    {
        return gather({position(i, c), position(min(i + 1, N - 1), c),
                       position(min(i + 2, N - 1), c), position(min(i + 3, N - 1), c)});
    }

    // Pixel i, of four channels.
    INLINE uint32_t whole(int i) const
    {
        return gather({position(i, 0), position(i, 1), position(i, 2), position(i, 3)});
    }

    INLINE byte_run reversed() const
    {
        byte_run result;
#pragma unroll
        for (int word = 0; word < planes * plane_words; word++) {
            int from[4];
#pragma unroll
            for (int j = 0; j < 4; j++) {
                const int byte = min(word % plane_words * 4 + j, plane_bytes - 1);
                from[j] = IS_PLANAR ? position(N - 1 - byte, word / plane_words)
                                    : position(N - 1 - byte / C, byte % C);
            }
            result.words[word] = gather(from);
        }
        return result;
    }
};

template <int N, class Pixel>
INLINE byte_run<Pixel::channels, N, true> pack_planes(const Pixel (&pixels)[N])
{
    byte_run<Pixel::channels, N, true> run;
#pragma unroll
    for (int word = 0; word < run.planes * run.plane_words; word++) {
        const int c = word / run.plane_words;
        const int i = word % run.plane_words * 4;
        run.words[word] =
            pack_bytes(pixels[i].v[c], pixels[min(i + 1, N - 1)].v[c],
                       pixels[min(i + 2, N - 1)].v[c], pixels[min(i + 3, N - 1)].v[c]);
    }
    return run;
}
