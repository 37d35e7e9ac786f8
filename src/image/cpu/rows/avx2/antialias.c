/* Pillow's resampling of bytes. Each weight takes two 16-bit multiplications. */
#include "image/cpu/rows/avx2/vector.h"

typedef struct split_sum {
    __m256i high;
    __m256i low;
} split_sum;

TDI_ALWAYS_INLINE void add_pairs(split_sum *sum, __m256i pairs, __m256i high, __m256i low)
{
    sum->high = _mm256_add_epi32(sum->high, _mm256_madd_epi16(pairs, high));
    sum->low = _mm256_add_epi32(sum->low, _mm256_madd_epi16(pairs, low));
}

TDI_ALWAYS_INLINE __m256i joined(split_sum sum)
{
    return _mm256_add_epi32(_mm256_slli_epi32(sum.high, TDI_LOW_WEIGHT_BITS), sum.low);
}

TDI_ALWAYS_INLINE __m256i rounded(__m256i sum)
{
    const __m256i half = _mm256_set1_epi32(1 << (TDI_ANTIALIAS_BITS - 1));
    return _mm256_srai_epi32(_mm256_add_epi32(sum, half), TDI_ANTIALIAS_BITS);
}

/* Repeats `count` weights across the vector. */
TDI_ALWAYS_INLINE __m256i repeat(const int16_t *weights, int count)
{
    if (count == 8) {
        return tdi_load_twice(weights);
    }
    return count == 4 ? _mm256_broadcastq_epi64(_mm_loadu_si64(weights))
                      : _mm256_broadcastd_epi32(_mm_loadu_si32(weights));
}

/* For each number of channels, the bytes of one step: channel by channel, as 16-bit numbers. */
static const uint16_t picks[TDI_MAX_CHANNELS][8] = {{0, 1, 2, 3, 4, 5, 6, 7},
                                                    {0, 2, 4, 6, 1, 3, 5, 7},
                                                    {0, 3, 1, 4, 2, 5, 2, 5},
                                                    {0, 4, 1, 5, 2, 6, 3, 7}};

/* A lane holds one pixel of one row, so the four rows share each load of weights. */
TDI_ALWAYS_INLINE void along(tdi_byte_columns columns, uint8_t *const *outs,
                             const uint8_t *const *ins, const void *const *nexts, int channels)
{
    const int step = tdi_tap_step(channels);
    const __m256i pick =
        _mm256_or_si256(tdi_load_twice(picks[channels - 1]), _mm256_set1_epi16(INT16_MIN));
    uint8_t *const out[] = {outs[0], outs[1], outs[2], outs[3]};
    const uint8_t *const in[] = {ins[0], ins[1], ins[2], ins[3]};
    for (int64_t x = 0; x < columns.width; x++) {
        const int16_t *highs = columns.weights.high + x * columns.taps;
        const int16_t *lows = columns.weights.low + x * columns.taps;
        int64_t at = (int64_t)columns.firsts[x] * channels;
        tdi_prefetch(nexts[2 * (x & 1)], at);
        tdi_prefetch(nexts[2 * (x & 1) + 1], at);
        split_sum even = {0};
        split_sum odd = {0};
        for (int64_t k = 0; k < columns.taps; k += step, at += (int64_t)step * channels) {
            const __m256i high = repeat(highs + k, step);
            const __m256i low = repeat(lows + k, step);
            add_pairs(&even, _mm256_shuffle_epi8(tdi_load_lanes(in[0] + at, in[2] + at), pick),
                      high, low);
            add_pairs(&odd, _mm256_shuffle_epi8(tdi_load_lanes(in[1] + at, in[3] + at), pick), high,
                      low);
        }
        __m256i sums[] = {joined(even), joined(odd)};
        for (int i = 0; i < 2; i++) {
            for (int parts = step / 2; parts > 1; parts /= 2) {
                sums[i] = _mm256_hadd_epi32(sums[i], sums[i]);
            }
        }
        const __m256i words = _mm256_packs_epi32(rounded(sums[0]), rounded(sums[1]));
        const __m256i bytes = _mm256_packus_epi16(words, words);
        const int32_t pixels[] = {_mm256_extract_epi32(bytes, 0), _mm256_extract_epi32(bytes, 1),
                                  _mm256_extract_epi32(bytes, 4), _mm256_extract_epi32(bytes, 5)};
        for (int r = 0; r < TDI_ANTIALIAS_ROWS; r++) {
            memcpy(out[r] + x * channels, &pixels[r], sizeof *pixels);
        }
    }
}

void tdi_avx2_antialias_along(const tdi_byte_columns *columns, uint8_t *const *out,
                              const uint8_t *const *in, const void *const *next)
{
    TDI_WITH_CONSTANT_1_TO_4(columns->channels, along, *columns, out, in, next);
}

void tdi_avx2_antialias_down(uint8_t *out, const uint8_t *const *rows, tdi_split_weights weights,
                             int64_t taps, int64_t count)
{
    const __m256i zero = _mm256_setzero_si256();
    for (int64_t i = 0; i < count; i += 32) {
        split_sum sums[4] = {0};
        for (int64_t k = 0; k < taps; k += 2) {
            const __m256i high = repeat(weights.high + k, 2);
            const __m256i low = repeat(weights.low + k, 2);
            const __m256i upper = tdi_load(rows[k] + i);
            const __m256i lower = tdi_load(rows[k + 1] + i);
            const __m256i front = _mm256_unpacklo_epi8(upper, lower);
            const __m256i back = _mm256_unpackhi_epi8(upper, lower);
            add_pairs(&sums[0], _mm256_unpacklo_epi8(front, zero), high, low);
            add_pairs(&sums[1], _mm256_unpackhi_epi8(front, zero), high, low);
            add_pairs(&sums[2], _mm256_unpacklo_epi8(back, zero), high, low);
            add_pairs(&sums[3], _mm256_unpackhi_epi8(back, zero), high, low);
        }
        const __m256i bytes = _mm256_packus_epi16(
            _mm256_packs_epi32(rounded(joined(sums[0])), rounded(joined(sums[1]))),
            _mm256_packs_epi32(rounded(joined(sums[2])), rounded(joined(sums[3]))));
        tdi_store_within(out + i, bytes, count - i);
    }
}
