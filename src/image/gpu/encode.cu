// From colour to YUV 4:2:0. A tile's three rows of the destination stand for two of the source, and
// a lane takes neighbouring pixels of both.
#include "image/gpu/source.cuh"

// Stores the first `count` of a lane's samples, which lie `stride` apart.
template <int N>
INLINE void store_samples(char *at, int64_t stride, int count, const uint32_t (&samples)[N])
{
    static_assert(N == 4 || N == 8, "a lane stores one word or two");
    if (DST_LAYOUT != TDI_STRIDED && stride == 1 && count == N && (uint64_t)at % N == 0) {
        const uint32_t low = pack_bytes(samples[0], samples[1], samples[2], samples[3]);
        if constexpr (N == 4) {
            *(uint32_t *)at = low;
        } else {
            *(uint2 *)at = {low, pack_bytes(samples[4], samples[5], samples[6], samples[7])};
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (i < count) {
            at[i * stride] = samples[i];
        }
    }
}

INLINE void store_chroma(const tdi_yuv_row &row, int64_t stride, int x, int count,
                         const inner_pixel (&pixels)[2][lane_pixels])
{
    const tdi_yuv_weights weights = tdi_yuv_weights_of(DST_MATRIX, DST_IS_FULL_RANGE);
    const bool is_swapped = tdi_has_v_first(DST_PACKING);
    uint32_t us[lane_pixels / 2];
    uint32_t vs[lane_pixels / 2];
    uint32_t both[lane_pixels];
#pragma unroll
    for (int i = 0; i < lane_pixels / 2; i++) {
        int sums[3];
#pragma unroll
        for (int c = 0; c < 3; c++) {
            const int others =
                pixels[0][2 * i + 1].v[c] + pixels[1][2 * i].v[c] + pixels[1][2 * i + 1].v[c];
            sums[c] = tdi_block_sum(&weights, pixels[0][2 * i].v[c], others);
        }
        both[2 * i + is_swapped] = us[i] =
            tdi_encoded_chroma(weights.u, sums[DST_BLUE], sums[1], sums[2 - DST_BLUE]);
        both[2 * i + !is_swapped] = vs[i] =
            tdi_encoded_chroma(weights.v, sums[DST_BLUE], sums[1], sums[2 - DST_BLUE]);
    }
    if (tdi_has_chroma_planes(DST_PACKING)) {
        store_samples(row.u + x / 2 * stride, stride, count / 2, us);
        store_samples(row.v + x / 2 * stride, stride, count / 2, vs);
    } else {
        store_samples((is_swapped ? row.v : row.u) + x * stride, stride, count, both);
    }
}

IMAGE_KERNEL(td_encode)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows <= 0) {
        return;
    }
    const source src(launch, tile);
    const tdi_view &dst = tile.work.job.dst;
    const int wanted = (tile.column * TDI_WARP + lane_index()) * lane_pixels;
    const int x = tdi_min(wanted, dst.width - 2);
    const int count = tdi_min(dst.width - wanted, lane_pixels);
    const int top = tile.y / 3 * 2;
    run_request<lane_pixels> requests[2];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        requests[i].load(src, src.row(top + i), x, tdi_max(count, 1));
    }
    const tdi_yuv_weights weights = tdi_yuv_weights_of(DST_MATRIX, DST_IS_FULL_RANGE);
    inner_pixel pixels[2][lane_pixels];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        requests[i].take(src, pixels[i]);
        uint32_t lumas[lane_pixels];
#pragma unroll
        for (int k = 0; k < lane_pixels; k++) {
            const auto &colour = pixels[i][k].v;
            lumas[k] =
                tdi_encoded_luma(&weights, colour[DST_BLUE], colour[1], colour[2 - DST_BLUE]);
        }
        const tdi_yuv_row row =
            tdi_yuv_row_at(DST_PACKING, &dst, dst.data, dst.width, src.view.height, top + i);
        store_samples(row.y + x * dst.pixel_stride, dst.pixel_stride, count, lumas);
        if (i == 1) {
            store_chroma(row, dst.pixel_stride, x, count, pixels);
        }
    }
}
