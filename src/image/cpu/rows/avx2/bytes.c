/* Weighted sums of whole rows in the fixed-point arithmetic of bytes. */
#include "image/cpu/rows/avx2/vector.h"

/* One term of tdi_linear_byte for 16 sums. */
TDI_ALWAYS_INLINE __m256i linear_term(const int32_t *sums, __m256i weight)
{
    const __m256i words = _mm256_packs_epi32(_mm256_srai_epi32(tdi_load(sums), 4),
                                             _mm256_srai_epi32(tdi_load(sums + 8), 4));
    return _mm256_mulhi_epi16(words, weight);
}

void tdi_avx2_blend_bytes(uint8_t *out, const int32_t *upper, const int32_t *lower,
                          const int32_t weights[2], int64_t count)
{
    const __m256i upper_weight = _mm256_set1_epi16((int16_t)weights[0]);
    const __m256i lower_weight = _mm256_set1_epi16((int16_t)weights[1]);
    const __m256i quarter = _mm256_set1_epi16(1 << 13);
    for (int64_t i = 0; i < count; i += 32) {
        __m256i words[2];
        for (int half = 0; half < 2; half++) {
            const __m256i sums = _mm256_add_epi16(linear_term(upper + i + 16 * half, upper_weight),
                                                  linear_term(lower + i + 16 * half, lower_weight));
            words[half] = _mm256_mulhrs_epi16(sums, quarter);
        }
        tdi_store_within(out + i, tdi_order_bytes(_mm256_packus_epi16(words[0], words[1])),
                         count - i);
    }
}

void tdi_avx2_box_means(uint8_t *out, const uint32_t *sums, int32_t area, int64_t count)
{
    /* The conversion to float takes signed integers. */
    if (area > INT32_MAX / UINT8_MAX) {
        tdi_plain_box_means(out, sums, area, count);
        return;
    }
    const __m256 share = _mm256_set1_ps(tdi_box_mean(1, area));
    for (int64_t i = 0; i < count; i += 32) {
        __m256i means[4];
        for (int v = 0; v < 4; v++) {
            const __m256i sum = tdi_load(sums + i + 8 * v);
            means[v] = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_cvtepi32_ps(sum), share));
        }
        tdi_store_within(out + i, tdi_pack_bytes(means), count - i);
    }
}

/* The rounded means of the boxes in two lanes, `apart` bytes from each other, as words. */
TDI_ALWAYS_INLINE __m256i halve_lanes(const uint8_t *upper, const uint8_t *lower, int64_t apart,
                                      __m256i pairs)
{
    const __m256i ones = _mm256_set1_epi8(1);
    const __m256i above = _mm256_shuffle_epi8(tdi_load_lanes(upper, upper + apart), pairs);
    const __m256i below = _mm256_shuffle_epi8(tdi_load_lanes(lower, lower + apart), pairs);
    const __m256i sums =
        _mm256_add_epi16(_mm256_maddubs_epi16(above, ones), _mm256_maddubs_epi16(below, ones));
    return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 13));
}

TDI_ALWAYS_INLINE void halve_bytes(uint8_t *out, const uint8_t *upper, const uint8_t *lower,
                                   int64_t pixels, int channels)
{
    /* A lane holds whole boxes: 12 bytes of three channels, and otherwise 16. */
    const int used = channels == 3 ? 12 : TDI_LANE;
    uint8_t pairs[TDI_LANE];
    uint8_t closed_up[TDI_LANE];
    for (int i = 0; i < TDI_LANE; i++) {
        pairs[i] = (uint8_t)((i / (2 * channels) * 2 + i % 2) * channels + i / 2 % channels);
        closed_up[i] = (uint8_t)(i < used / 2 ? i : i + (TDI_LANE - used) / 2);
    }
    const __m256i pair_picks = tdi_load_twice(pairs);
    const __m256i closing_picks = tdi_load_twice(closed_up);
    int64_t i = 0;
    for (; i + used + TDI_LANE <= pixels * channels; i += 2 * used) {
        const __m256i bytes = _mm256_packus_epi16(
            halve_lanes(upper + 2 * i, lower + 2 * i, 2 * used, pair_picks),
            halve_lanes(upper + 2 * i + used, lower + 2 * i + used, 2 * used, pair_picks));
        tdi_store_lanes(out + i, out + i + used, _mm256_shuffle_epi8(bytes, closing_picks));
    }
    tdi_plain_halve_bytes(out + i, upper + 2 * i, lower + 2 * i, pixels - i / channels, channels);
}

void tdi_avx2_halve_bytes(uint8_t *out, const uint8_t *upper, const uint8_t *lower, int64_t pixels,
                          int channels)
{
    TDI_WITH_CONSTANT_1_TO_4(channels, halve_bytes, out, upper, lower, pixels);
}

/* A mirrored pair of taps is one multiplication of signed bytes by unsigned weights. Pixels are
 * made signed by taking 128 away, which over all the taps is the 32768 that the sums are to lack.
 */
TDI_ALWAYS_INLINE void filter_down(int16_t *restrict out, const uint8_t *const *restrict centre,
                                   const int16_t *restrict weights, int64_t count, int radius)
{
    const __m256i sign = _mm256_set1_epi8(INT8_MIN);
    /* The centre's weight may be 256, so it is paired with itself and shared out. */
    const __m256i centre_weight =
        _mm256_set1_epi16((int16_t)(weights[0] / 2 << 8 | (weights[0] + 1) / 2));
    for (int64_t start = 0; start < count; start += 32) {
        const int64_t i =
            tdi_least(start, count - 32); /* the last vector overlaps the one before */
        __m256i low = _mm256_setzero_si256();
        __m256i high = low;
        for (int k = 0; k <= radius; k++) {
            const __m256i weight = k == 0 ? centre_weight : _mm256_set1_epi8((char)weights[k]);
            const __m256i above = _mm256_xor_si256(tdi_load(centre[-k] + i), sign);
            const __m256i below = _mm256_xor_si256(tdi_load(centre[k] + i), sign);
            low = _mm256_add_epi16(
                low, _mm256_maddubs_epi16(weight, _mm256_unpacklo_epi8(above, below)));
            high = _mm256_add_epi16(
                high, _mm256_maddubs_epi16(weight, _mm256_unpackhi_epi8(above, below)));
        }
        tdi_store(out + i, _mm256_permute2x128_si256(low, high, 0x20));
        tdi_store(out + i + 16, _mm256_permute2x128_si256(low, high, 0x31));
    }
}

void tdi_avx2_filter_down(int16_t *out, const uint8_t *const *centre, tdi_byte_taps taps,
                          int64_t count)
{
    if (count < 32) {
        tdi_plain_filter_down(out, centre, taps, count);
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(taps.radius, filter_down, out, centre, taps.weights, count);
    }
}

/* Sixteen results, as words. The centre is paired with a constant that makes up the bias. */
TDI_ALWAYS_INLINE __m256i filter_sixteen(int radius, const int16_t *restrict centre, int64_t step,
                                         const int16_t *restrict weights)
{
    const __m256i bias = _mm256_set1_epi16(TDI_FILTER_BIAS / 512);
    const __m256i centre_weight = _mm256_set1_epi32(512 << 16 | weights[0]);
    const __m256i middle = tdi_load(centre);
    __m256i low = _mm256_madd_epi16(_mm256_unpacklo_epi16(middle, bias), centre_weight);
    __m256i high = _mm256_madd_epi16(_mm256_unpackhi_epi16(middle, bias), centre_weight);
    for (int k = 1; k <= radius; k++) {
        const __m256i weight = _mm256_set1_epi16(weights[k]);
        const __m256i left = tdi_load(centre - k * step);
        const __m256i right = tdi_load(centre + k * step);
        low = _mm256_add_epi32(low, _mm256_madd_epi16(_mm256_unpacklo_epi16(left, right), weight));
        high =
            _mm256_add_epi32(high, _mm256_madd_epi16(_mm256_unpackhi_epi16(left, right), weight));
    }
    return _mm256_packs_epi32(_mm256_srli_epi32(low, 16), _mm256_srli_epi32(high, 16));
}

TDI_ALWAYS_INLINE void filter_along(uint8_t *restrict out, const int16_t *restrict centre,
                                    int64_t step, const int16_t *restrict weights, int64_t count,
                                    const void *next, int radius)
{
    for (int64_t i = 0; i < count; i += 32) {
        tdi_prefetch(next, i);
        const __m256i bytes =
            _mm256_packus_epi16(filter_sixteen(radius, centre + i, step, weights),
                                filter_sixteen(radius, centre + i + 16, step, weights));
        tdi_store_within(out + i, _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0)),
                         count - i);
    }
}

void tdi_avx2_filter_along(uint8_t *out, const int16_t *centre, int64_t step, tdi_byte_taps taps,
                           int64_t count, const void *next)
{
    TDI_WITH_CONSTANT_IF_SMALL(taps.radius, filter_along, out, centre, step, taps.weights, count,
                               next);
}
