// Reading pixels, at any alignment and with any strides, through the head stages.
#pragma once

#include "image/gpu/byte_run.cuh"
#include "image/gpu/tile.cuh"
#include "image/gpu/word_request.cuh"

#if SRC_PACKING
#include "image/gpu/subsampled_source.cuh"
#else
struct source : typed_view<src_pixel, SRC_LAYOUT, SRC_MIRRORS> {
    using row_type = char *;
    static constexpr bool has_byte_runs = src_pixel::item_bytes == 1 && SRC_LAYOUT != TDI_STRIDED;
    head_stages head;

    INLINE source(const tdi_gpu_launch &launch, const tile &tile)
        : typed_view{tile.work.job.src}, head(launch, tile.image)
    {
    }

    INLINE src_pixel load(char *row, int x) const
    {
        src_pixel loaded;
#pragma unroll
        for (int c = 0; c < src_pixel::channels; c++) {
            loaded.v[c] = *(const src_pixel::type *)address(row, x, c);
        }
        return loaded;
    }

    INLINE inner_pixel read(char *row, int x) const
    {
        return head(load(row, x));
    }

    // Coordinates from tdi_border_index.
    INLINE inner_pixel read_or_zero(int x, int y) const
    {
        // Loading in any case leaves no branch between one load and the next.
        const inner_pixel loaded = read(row(tdi_max(y, 0)), tdi_max(x, 0));
        return (x | y) < 0 ? inner_pixel{} : loaded;
    }
};
#endif

// N neighbouring pixels on their way from memory. The first `count`, at least one, are real; the
// rest have any value.
template <int N, bool AS_WORDS = source::has_byte_runs>
struct run_request {
    src_pixel loaded[N];

    INLINE void load(const source &src, source::row_type row, int x, int count)
    {
#pragma unroll
        for (int i = 0; i < N; i++) {
            loaded[i] = src.load(row, x + min(i, count - 1));
        }
    }

    INLINE void take(const source &src, inner_pixel (&pixels)[N]) const
    {
#pragma unroll
        for (int i = 0; i < N; i++) {
            pixels[i] = src.head(loaded[i]);
        }
    }
};

#if SRC_PACKING
template <int N>
struct run_request<N, true> : word_run_request<N> {};
#else
template <int N>
struct run_request<N, true> {
    using run = byte_run<src_pixel::channels, N, SRC_LAYOUT == TDI_PLANAR>;
    word_request<run::plane_bytes> requests[run::planes];

    INLINE void load(const source &src, char *row, int x, int count)
    {
        const int bytes = count * (run::plane_bytes / N);
        const bool is_mirrored = src.is_mirrored();
#pragma unroll
        for (int c = 0; c < run::planes; c++) {
            requests[c].load(src.address(row, is_mirrored ? x + N - 1 : x, c),
                             is_mirrored ? run::plane_bytes - bytes : 0,
                             is_mirrored ? run::plane_bytes : bytes);
        }
    }

    INLINE run raw(const source &src) const
    {
        run taken;
#pragma unroll
        for (int word = 0; word < run::planes * run::plane_words; word++) {
            taken.words[word] = requests[word / run::plane_words].take(word % run::plane_words);
        }
        return src.is_mirrored() ? taken.reversed() : taken;
    }

    INLINE void take(const source &src, inner_pixel (&pixels)[N]) const
    {
        const run taken = raw(src);
#pragma unroll
        for (int i = 0; i < N; i++) {
            pixels[i] = src.head(taken.template at<src_pixel>(i));
        }
    }
};
#endif

// The pixels of a request as a byte_run, where the head gives bytes.
template <int N, bool AS_WORDS>
INLINE auto take_bytes(const source &src, const run_request<N, AS_WORDS> &request)
{
    if constexpr (AS_WORDS && !SRC_PACKING && head_stages::is_empty) {
        return request.raw(src);
    } else {
        inner_pixel pixels[N];
        request.take(src, pixels);
        return pack_planes(pixels);
    }
}
