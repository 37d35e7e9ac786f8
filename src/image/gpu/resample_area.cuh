// Reduction by area, and by whole boxes of bytes, which are spans whose weights are all 1.
#pragma once

#include "image/gpu/resample_walk.cuh"

INLINE tdi_span find_span(const tdi_axis &axis, bool is_box, int index)
{
    const int size = __double2int_rn(axis.scale);
    return is_box ? tdi_span{index * size, size, 1.0F, 1.0F, 1.0F} : tdi_area_span(&axis, index);
}

// Adds up to RUN taps from number `start` of a span, if it has that many.
template <int RUN>
INLINE void add_taps(const walk &walk, char *row, const tdi_span &span, int start,
                     float (&sums)[channels])
{
    const int skipped = tdi_min(start, span.count - 1);
    run_request<RUN> request;
    request.load(walk.src, row, span.first + skipped, tdi_min(RUN, span.count - skipped));
    inner_pixel taps[RUN];
    request.take(walk.src, taps);
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        const bool exists = start + k < span.count;
        const float weight = exists ? tdi_span_weight(&span, start + k) : 0.0F;
#pragma unroll
        for (int c = 0; c < channels; c++) {
            // Zero times an infinite pixel is not zero.
            const float value = is_bytes || exists ? widen<float>(taps[k].v[c]) : 0.0F;
            sums[c] = start + k == 0 ? value * weight : sums[c] + value * weight;
        }
    }
}

template <class Value>
INLINE void finish_box(const walk &walk, uint32_t sum, Value &value)
{
    if constexpr (is_same<Value, uint32_t>) {
        const int width = __double2int_rn(walk.args.x.scale);
        const int height = __double2int_rn(walk.args.y.scale);
        value = tdi_box_halves(width, height, channels)
                    ? (sum + 2) >> 2
                    : narrow<uint8_t>(tdi_box_mean(sum, width * height));
    }
}

// With IS_SHORT no span has more than two taps, so their weights are found once for all rows.
template <bool IS_SHORT>
INLINE void walk_spans(const walk &walk, bool is_box, const tdi_span (&spans)[lane_pixels],
                       int longest)
{
    const tdi_span lane_span = find_span(walk.args.y, is_box, walk.lane_row());
    float along[lane_pixels][channels] = {};
    int summed_row = -1;
    const auto sum_row = [&](int index) {
        char *row = walk.source_row(index);
#pragma unroll 1
        for (int start = 0; start < (IS_SHORT ? 1 : longest); start += 4) {
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                add_taps<IS_SHORT ? 2 : 4>(walk, row, spans[i], IS_SHORT ? 0 : start, along[i]);
            }
        }
        summed_row = index;
    };
    for (int row = 0; row < walk.rows; row++) {
        const tdi_span span = {of_row(lane_span.first, row), of_row(lane_span.count, row),
                               of_row(lane_span.first_weight, row),
                               of_row(lane_span.inner_weight, row),
                               of_row(lane_span.last_weight, row)};
#if TUNE_PREFETCH
        {
            const int ahead = of_row(lane_span.first + lane_span.count,
                                     tdi_min(row + TUNE_PREFETCH, walk.rows - 1));
            const int lo = __shfl_sync(all_lanes, spans[0].first, 0),
                      hi = __shfl_sync(all_lanes, spans[lane_pixels - 1].first, 31);
            prefetch(walk.src.address(walk.source_row(ahead - 1 - lane_index() / 16),
                                      lo + (hi - lo) * (lane_index() % 16) / 15, 0));
        }
#endif
        float totals[lane_pixels][channels] = {}; // of a box, the bits of an integer
#pragma unroll 1
        for (int tap = 0; tap < span.count; tap++) {
            if (span.first + tap != summed_row) {
                sum_row(span.first + tap);
            }
            const float weight = tdi_span_weight(&span, tap);
            if (is_box) {
                for_each_value([&](int i, int c) {
                    totals[i][c] =
                        __uint_as_float(__float_as_uint(totals[i][c]) + (uint32_t)along[i][c]);
                });
            } else {
                for_each_value([&](int i, int c) { totals[i][c] += along[i][c] * weight; });
            }
        }
        inner_pixel pixels[lane_pixels];
        if (is_box) {
            for_each_value([&](int i, int c) {
                finish_box(walk, __float_as_uint(totals[i][c]), pixels[i].v[c]);
            });
        } else {
            for_each_value(
                [&](int i, int c) { pixels[i].v[c] = narrow<inner_pixel::type>(totals[i][c]); });
        }
        walk.store(row, pixels);
    }
}

INLINE void resample_by_area(const walk &walk)
{
    const bool is_box = is_bytes && walk.args.method == TDI_RESAMPLE_BOX;
    tdi_span spans[lane_pixels];
    int longest = 0;
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
        spans[i] = find_span(walk.args.x, is_box, walk.lane_column(i));
        spans[i].first -= walk.args.x.origin;
        longest = tdi_max(longest, spans[i].count);
    }
    if (__all_sync(all_lanes, longest <= 2)) {
        walk_spans<true>(walk, is_box, spans, longest);
    } else {
        walk_spans<false>(walk, is_box, spans, longest);
    }
}
