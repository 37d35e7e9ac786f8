// A pass with no heavy stage. A warp loads POINT_STRETCHES stretches before it uses any: one under
// another, or end to end in an image of one row, which is how the host presents a dense one.
#include "image/gpu/frame.cuh"
#include "image/gpu/sink.cuh"
#include "image/gpu/source.cuh"

struct stretch {
    int x;
    int y;
    int count; // of its pixels that are inside the image
};

INLINE stretch find_stretch(const tile &tile, int number)
{
    const tdi_view &dst = tile.work.job.dst;
    const bool is_one_row = dst.height == 1;
    const int column = is_one_row ? tile.column * POINT_STRETCHES + number : tile.column;
    const int x = column * sink::warp_pixels;
    const int y = is_one_row ? 0 : tile.y + number;
    return {x, tdi_min(y, dst.height - 1),
            y < dst.height ? tdi_min(dst.width - x, sink::warp_pixels) : 0};
}

// Bytes are loaded as words, so a lane takes neighbouring pixels. Wider types are loaded one by
// one, so the lanes take turns. A lane beyond the edge repeats the last pixel, and stores nothing.
template <bool IS_ADJACENT>
INLINE void run_points(const tile &tile, const source &src, const sink &dst)
{
    constexpr int run = IS_ADJACENT ? lane_pixels : 1;
    const int last = dst.view.width - 1;
    const auto column_of = [&](const stretch &at, int i) {
        return tdi_min(at.x + run * lane_index() + (IS_ADJACENT ? i : TDI_WARP * i), last);
    };
    run_request<run> requests[POINT_STRETCHES][lane_pixels / run];
#pragma unroll
    for (int number = 0; number < POINT_STRETCHES; number++) {
        const stretch at = find_stretch(tile, number);
#pragma unroll
        for (int i = 0; i < lane_pixels / run; i++) {
            const int x = column_of(at, i);
            requests[number][i].load(src, src.row(at.y), x, tdi_min(run, last + 1 - x));
        }
    }
#pragma unroll
    for (int number = 0; number < POINT_STRETCHES; number++) {
        const stretch at = find_stretch(tile, number);
        if (at.count <= 0) {
            break;
        }
        inner_pixel loaded[lane_pixels / run][run];
        dst_pixel results[lane_pixels];
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            if (i % run == 0) {
                requests[number][i / run].take(src, loaded[i / run]);
            }
            results[i] = dst.tail(loaded[i / run][i % run], column_of(at, i), at.y);
        }
        if constexpr (IS_ADJACENT) {
            dst.store_adjacent(at.x, at.y, 0, at.count, results);
        } else {
            dst.store_spread(at.x, at.y, at.count, results);
        }
    }
}

FRAMED_IMAGE_KERNEL(td_point)
{
    const tile tile = find_warp_tile(launch);
    if (tile.rows > 0) {
        run_points<source::has_byte_runs>(tile, source(launch, tile), sink(launch, tile));
    }
}
