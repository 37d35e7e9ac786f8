// Reduction by area, and by whole boxes of bytes, which are spans whose weights are all 1.
#pragma once

#include "image/gpu/resample_walk.cuh"

INLINE tdi_span find_span(const tdi_axis &axis, bool is_box, int index)
{
    const int size = __double2int_rn(axis.scale);
    return is_box ? tdi_span{index * size, size, 1.0F, 1.0F, 1.0F} : tdi_area_span(&axis, index);
}

// The bits of a byte are a subnormal float, 2^-149 times its value. With weights of 2^126 times
// theirs, row sums need no conversion and round as the true ones do, 2^-23 times as large.
constexpr float weight_scale = is_bytes ? 0x1p126F : 1.0F;
constexpr float sum_scale = is_bytes ? 0x1p23F : 1.0F;

template <class Held>
INLINE float tap_value(Held value)
{
    if constexpr (is_bytes) {
        return __uint_as_float(value);
    } else {
        return widen<float>(value);
    }
}

// The weights of RUN source pixels from column `first`, zero for those outside the span.
template <int RUN>
struct span_part {
    int first;
    float weights[RUN];

    INLINE void prepare(const tdi_span &span, int column)
    {
        first = opaque(column);
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            const int tap = column + k - span.first;
            const bool is_inside = (unsigned)tap < (unsigned)span.count;
            weights[k] = is_inside ? tdi_span_weight(&span, tap) * weight_scale : 0.0F;
        }
    }

    // Of the run, `count` pixels are in the image.
    INLINE void add(const walk &walk, source::row_type row, int count, bool is_first,
                    float (&sums)[channels]) const
    {
        run_request<RUN> request;
        request.load(walk.src, row, first, count);
        inner_pixel taps[RUN];
        request.take(walk.src, taps);
#pragma unroll
        for (int k = 0; k < RUN; k++) {
#pragma unroll
            for (int c = 0; c < channels; c++) {
                // Zero times an infinite pixel is not zero.
                const bool counts = element<inner_pixel::type>::is_integer || weights[k] != 0;
                const float product = counts ? tap_value(taps[k].v[c]) * weights[k] : 0.0F;
                sums[c] = is_first && k == 0 ? product : sums[c] + product;
            }
        }
    }
};

using row_sums = float[lane_pixels][channels];

// Spans of at most RUN pixels, in an image at least that wide: their weights serve every row.
template <int RUN>
struct short_spans {
    span_part<RUN> parts[lane_pixels];

    INLINE short_spans(const walk &walk, const tdi_span (&spans)[lane_pixels])
    {
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            parts[i].prepare(spans[i], tdi_min(spans[i].first, walk.src.view.width - RUN));
        }
    }

    INLINE void along_row(const walk &walk, source::row_type row, row_sums &sums) const
    {
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            parts[i].add(walk, row, RUN, true, sums[i]);
        }
    }
};

struct long_spans {
    const tdi_span (&spans)[lane_pixels];
    int longest;

    INLINE void along_row(const walk &walk, source::row_type row, row_sums &sums) const
    {
        for_each_value([&](int i, int c) { sums[i][c] = 0; });
#pragma unroll 1
        for (int start = 0; start < longest; start += 4) {
#pragma unroll
            for (int i = 0; i < lane_pixels; i++) {
                const int left = walk.src.view.width - (spans[i].first + start);
                span_part<4> part;
                part.prepare(spans[i], spans[i].first + start);
                part.first = tdi_min(part.first, walk.src.view.width - 1);
                part.add(walk, row, tdi_clamp(left, 1, 4), false, sums[i]);
            }
        }
    }
};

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

template <class Spans>
INLINE void walk_spans(const walk &walk, bool is_box, const Spans &spans)
{
    const tdi_span lane_span = find_span(walk.args.y, is_box, walk.lane_row());
    row_sums along = {};
    int summed_row = -1;
    for (int row = 0; row < walk.rows; row++) {
        const tdi_span span = {walk.of_row(lane_span.first, row), walk.of_row(lane_span.count, row),
                               walk.of_row(lane_span.first_weight, row),
                               walk.of_row(lane_span.inner_weight, row),
                               walk.of_row(lane_span.last_weight, row)};
        row_sums totals = {}; // of a box, the bits of an integer
#pragma unroll 1
        for (int tap = 0; tap < span.count; tap++) {
            if (span.first + tap != summed_row) {
                summed_row = span.first + tap;
                walk.prefetch_pair(summed_row + rows_ahead - 1);
                spans.along_row(walk, walk.source_row(summed_row), along);
            }
            const float weight = tdi_span_weight(&span, tap) * sum_scale;
            if (is_box) {
                for_each_value([&](int i, int c) {
                    totals[i][c] = __uint_as_float(__float_as_uint(totals[i][c]) +
                                                   (uint32_t)(along[i][c] * weight));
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
    const bool is_wide = walk.src.view.width >= 3;
    if (__all_sync(all_lanes, is_wide && longest <= 2)) {
        walk_spans(walk, is_box, short_spans<2>(walk, spans));
    } else if (__all_sync(all_lanes, is_wide && longest <= 3)) {
        walk_spans(walk, is_box, short_spans<3>(walk, spans));
    } else {
        walk_spans(walk, is_box, long_spans{spans, longest});
    }
}
