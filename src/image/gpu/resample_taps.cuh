// Linear (K = 2) and cubic (K = 4) resampling. The sums along the last K source rows stay in
// registers, so a row that two outputs share is filtered once.
#pragma once

#include "image/gpu/resample_walk.cuh"

template <int K>
INLINE void tap_weights(float fraction, float (&weights)[K])
{
    if constexpr (K == 2) {
        tdi_linear_weights(fraction, weights);
    } else {
        tdi_cubic_weights(fraction, weights);
    }
}

template <int K, bool IS_BYTES = is_bytes>
struct tap_filter {
    using number = float;
    int first;
    float weights[K];

    INLINE void prepare(const walk &, int first_index, const float (&exact)[K])
    {
        first = first_index;
#pragma unroll
        for (int k = 0; k < K; k++) {
            weights[k] = exact[k];
        }
    }

    INLINE void along_row(const walk &walk, source::row_type row, int,
                          float (&sums)[channels]) const
    {
#pragma unroll
        for (int k = 0; k < K; k++) {
            const inner_pixel tap = walk.src.read(row, walk.source_column(first + k));
#pragma unroll
            for (int c = 0; c < channels; c++) {
                const float value = widen<float>(tap.v[c]);
                sums[c] = k == 0 ? value * weights[0] : fmaf(value, weights[k], sums[c]);
            }
        }
    }

    static INLINE float row_weight(float exact)
    {
        return exact;
    }

    static INLINE auto down_column(const float (&sums)[K], const float (&row_weights)[K])
    {
        float sum = sums[0] * row_weights[0];
#pragma unroll
        for (int k = 1; k < K; k++) {
            sum = fmaf(sums[k], row_weights[k], sum);
        }
        return narrow<inner_pixel::type>(sum);
    }
};

template <int K>
struct byte_sum {
    using type = int32_t;
};

template <>
struct byte_sum<4> {
    using type = float;
};

// Integer weights add exactly, so taps beyond an edge are folded into it, and the rest are one run.
template <int K>
struct tap_filter<K, true> {
    using number = typename byte_sum<K>::type;
    int first;
    uint32_t weight_pairs[K / 2];

    INLINE void prepare(const walk &walk, int first_index, const float (&exact)[K])
    {
        first =
            opaque(tdi_min(walk.source_column(first_index), tdi_max(walk.src.view.width - K, 0)));
        int32_t folded[K] = {};
#pragma unroll
        for (int k = 0; k < K; k++) {
            const int place = walk.source_column(first_index + k) - first;
#pragma unroll
            for (int j = 0; j < K; j++) {
                folded[j] += place == j ? tdi_fixed_weight(exact[k]) : 0;
            }
        }
#pragma unroll
        for (int k = 0; k < K; k += 2) {
            weight_pairs[k / 2] = __byte_perm(folded[k], folded[k + 1], 0x5410);
        }
    }

    INLINE void along_row(const walk &walk, source::row_type row, int count,
                          number (&sums)[channels]) const
    {
        run_request<K> request;
        request.load(walk.src, row, first, count);
        const auto run = take_bytes(walk.src, request);
#pragma unroll
        for (int c = 0; c < channels; c++) {
            const uint32_t taps = run.plane(c);
            const int32_t sum = dot_bytes<false>(weight_pairs[0], taps, 0);
            sums[c] = K == 2 ? sum : dot_bytes<true>(weight_pairs[K / 2 - 1], taps, sum);
        }
    }

    static INLINE number row_weight(float exact)
    {
        return K == 2 ? (number)tdi_fixed_weight(exact) : (number)tdi_cubic_byte_weight(exact);
    }

    static INLINE uint32_t down_column(const number (&sums)[K], const number (&row_weights)[K])
    {
        if constexpr (K == 2) {
            return tdi_linear_byte(sums[0], sums[1], row_weights[0], row_weights[1]);
        } else {
            return narrow<uint8_t>(tdi_cubic_byte(sums, row_weights));
        }
    }
};

template <int K>
INLINE void resample_by_taps(const walk &walk, int method)
{
    using filter = tap_filter<K>;
    using number = typename filter::number;
    constexpr int before = K / 2 - 1;
    float exact[K];
    filter filters[lane_pixels];
#pragma unroll
    for (int i = 0; i < lane_pixels; i++) {
        const tdi_position at =
            K == 2 ? tdi_linear_column(&walk.args.x, method, walk.lane_column(i))
                   : tdi_resample_position(&walk.args.x, method, walk.lane_column(i));
        tap_weights(at.fraction, exact);
        filters[i].prepare(walk, at.index - before, exact);
    }
    const tdi_position lane_position = tdi_resample_position(&walk.args.y, method, walk.lane_row());
    tap_weights(lane_position.fraction, exact);
    number lane_weights[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        lane_weights[k] = filter::row_weight(exact[k]);
    }

    number window[lane_pixels][channels][K] = {};
    const auto push_row = [&](int index, int count) {
        source::row_type row = walk.source_row(index);
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
            number sums[channels];
            filters[i].along_row(walk, row, count, sums);
#pragma unroll
            for (int c = 0; c < channels; c++) {
#pragma unroll
                for (int k = 0; k < K; k++) {
                    window[i][c][k] = k + 1 < K ? window[i][c][min(k + 1, K - 1)] : sums[c];
                }
            }
        }
    };
    int next = -K; // the source row after those in the window
    for (int row = 0; row < walk.rows; row++) {
        const int first = walk.of_row(lane_position.index, row) - before;
        walk.prefetch_pair(first + K - 2 + rows_ahead);
        // Rows go in pairs where they can, which has twice the loads in flight.
        next = tdi_max(next, first);
#pragma unroll 1
        for (; next + 2 <= first + K && walk.src.view.width >= K; next += 2) {
            push_row(next, K);
            push_row(next + 1, K);
        }
#pragma unroll 1
        for (; next < first + K; next++) {
            push_row(next, tdi_min(K, walk.src.view.width));
        }
        number weights[K];
#pragma unroll
        for (int k = 0; k < K; k++) {
            weights[k] = walk.of_row(lane_weights[k], row);
        }
        inner_pixel pixels[lane_pixels];
#pragma unroll
        for (int i = 0; i < lane_pixels; i++) {
#pragma unroll
            for (int c = 0; c < channels; c++) {
                pixels[i].v[c] = filter::down_column(window[i][c], weights);
            }
        }
        walk.store(row, pixels);
    }
}
