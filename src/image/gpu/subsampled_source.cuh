// What source.cuh offers, for a source in YUV 4:2:0 or 4:2:2: pixels are decoded as they are read.
#pragma once

#include "image/gpu/tile.cuh"
#include "image/gpu/word_request.cuh"

struct source {
    using row_type = tdi_yuv_row;
    static constexpr bool is_dense = SRC_LAYOUT == TDI_PACKED;
    static constexpr bool has_byte_runs = is_dense && !SRC_MIRRORS;
    static constexpr int dense_step = SRC_PACKING >= TDI_UYVY ? 2 : 1;
    tdi_view view;
    const tdi_picture picture;
    head_stages head;

    INLINE source(const tdi_gpu_launch &launch, const tile &tile)
        : view(tile.work.job.src), picture(tile.work.job.picture), head(launch, tile.image)
    {
        if constexpr (is_dense) {
            view.pixel_stride = dense_step;
            view.channel_stride = 1;
        }
    }

    INLINE row_type row(int y) const
    {
        return tdi_yuv_row_at(SRC_PACKING, &view, view.data, picture.width, picture.height,
                              picture.y + y * picture.step_y);
    }

    INLINE int column(int x) const
    {
        return picture.x + (SRC_MIRRORS ? x * picture.step_x : x);
    }

    // Of the pixel's luma.
    INLINE char *address(const row_type &row, int x, int) const
    {
        return row.y + column(x) * view.pixel_stride;
    }

    INLINE int64_t chroma_offset(int x) const
    {
        return (column(x) >> 1) * tdi_chroma_step(SRC_PACKING) * view.pixel_stride;
    }

    static INLINE src_pixel decode(int y, int u, int v)
    {
        const tdi_yuv_weights weights = tdi_yuv_weights_of(SRC_MATRIX, SRC_IS_FULL_RANGE);
        src_pixel decoded;
#pragma unroll
        for (int c = 0; c < src_pixel::channels; c++) {
            decoded.v[c] = tdi_decoded_channel(&weights, y, u, v, c, src_pixel::channels, SRC_BLUE);
        }
        return decoded;
    }

    INLINE src_pixel load(const row_type &row, int x) const
    {
        const auto byte_at = [](const char *at) { return __ldg((const uint8_t *)at); };
        return decode(byte_at(address(row, x, 0)), byte_at(row.u + chroma_offset(x)),
                      byte_at(row.v + chroma_offset(x)));
    }

    INLINE inner_pixel read(const row_type &row, int x) const
    {
        return head(load(row, x));
    }
};

// N pixels of a dense row. They touch N / 2 + 1 pairs if the first is the second of its own.
template <int N>
struct word_run_request {
    static constexpr bool has_planes = SRC_PACKING == TDI_I420 || SRC_PACKING == TDI_YV12;
    static constexpr int luma_step = source::dense_step;
    static constexpr int chroma_step = has_planes ? 1 : 2 * luma_step;
    static constexpr int to_second = has_planes ? 0 : luma_step; // within a request for chroma
    static constexpr int pairs = N / 2 + 1;
    word_request<(N - 1) * luma_step + 1> luma;
    word_request<(pairs - 1) * chroma_step + to_second + 1> chroma[has_planes ? 2 : 1];
    bool starts_odd;

    INLINE void load(const source &src, const tdi_yuv_row &row, int x, int count)
    {
        starts_odd = src.column(x) & 1;
        luma.load(src.address(row, x, 0), 0, (count - 1) * luma_step + 1);
        const int end = ((count - 1 + starts_odd) >> 1) * chroma_step + to_second + 1;
        const bool is_swapped = tdi_has_v_first(SRC_PACKING);
        chroma[0].load((is_swapped ? row.v : row.u) + src.chroma_offset(x), 0, end);
        if constexpr (has_planes) {
            chroma[1].load((is_swapped ? row.u : row.v) + src.chroma_offset(x), 0, end);
        }
    }

    template <class Request>
    static INLINE int byte_of(const Request &request, int index)
    {
        return __byte_perm(request.take(index / 4), 0, 0x4440 + index % 4);
    }

    INLINE int chroma_of(int i, bool is_second) const
    {
        const auto &request = chroma[has_planes && is_second];
        const int place = i / 2 * chroma_step + (is_second ? to_second : 0);
        return i % 2 == 1 && starts_odd ? byte_of(request, place + chroma_step)
                                        : byte_of(request, place);
    }

    INLINE void take(const source &src, inner_pixel (&pixels)[N]) const
    {
        const bool is_swapped = tdi_has_v_first(SRC_PACKING);
#pragma unroll
        for (int i = 0; i < N; i++) {
            pixels[i] = src.head(source::decode(
                byte_of(luma, i * luma_step), chroma_of(i, is_swapped), chroma_of(i, !is_swapped)));
        }
    }
};
