#include "image/cpu/rows/avx2/vector.h"

#define TDI_ROW(name) tdi_avx2_##name
#include "image/cpu/rows/linear_loops.h"

/* tdi_fixed_mean of biased totals, in 16 bits: the multiplier is taken as two halves, and the low
 * half of the product is never needed. */
TDI_ALWAYS_INLINE __m256i fixed_means(__m256i totals, uint32_t multiplier)
{
    const __m256i product =
        _mm256_add_epi16(_mm256_mullo_epi16(totals, _mm256_set1_epi16((int16_t)(multiplier >> 16))),
                         _mm256_mulhi_epu16(totals, _mm256_set1_epi16((int16_t)multiplier)));
    return _mm256_srli_epi16(product, TDI_MEAN_SHIFT - 16);
}

TDI_ALWAYS_INLINE __m256i in_order(__m256i packed)
{
    return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

TDI_ALWAYS_INLINE void short_means(uint8_t *restrict out, tdi_box_row box, int64_t count, int width)
{
    for (int64_t i = 0; i < count; i += 64) {
        tdi_prefetch(box.next, i);
        tdi_prefetch(out, i + TDI_PREFETCH_BYTES);
        __m256i totals[4];
        for (int v = 0; v < 4; v++) {
            totals[v] = _mm256_set1_epi16((int16_t)box.rule.bias);
        }
        for (int64_t k = 0; k < width; k++) {
            const uint16_t *sums = (const uint16_t *)box.sums + i + k * box.format.channels;
            for (int v = 0; v < 4; v++) {
                totals[v] = _mm256_add_epi16(totals[v], tdi_load(sums + 16 * v));
            }
        }
        for (int v = 0; v < 4; v += 2) {
            const __m256i bytes =
                _mm256_packus_epi16(fixed_means(totals[v], box.rule.multiplier),
                                    fixed_means(totals[v + 1], box.rule.multiplier));
            tdi_store_within(out + i + 16 * v, in_order(bytes), count - i - 16 * v);
        }
    }
}

void tdi_avx2_short_means(uint8_t *out, const tdi_box_row *box, int64_t count)
{
    if (box->width == 5) {
        short_means(out, *box, count, 5);
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(box->width, short_means, out, *box, count);
    }
}

/* prefixes[i] becomes the sum of its channel before sums[i], modulo 2^32. Each continues from one
 * that is both whole vectors and whole pixels back: the loads between cost less than a scan. */
TDI_ALWAYS_INLINE void sum_prefixes(uint32_t *restrict prefixes, const uint32_t *restrict sums,
                                    int64_t count, int channels)
{
    const int vectors = channels == 3 ? 3 : 1;
    const int stride = 8 * vectors;
    for (int i = 0; i < stride; i++) {
        prefixes[i] = i < channels ? 0 : prefixes[i - channels] + sums[i - channels];
    }
    __m256i running[3];
    for (int v = 0; v < vectors; v++) {
        running[v] = tdi_load(prefixes + 8 * v);
    }
    for (int64_t i = stride; i < count; i += stride) {
        for (int v = 0; v < vectors; v++) {
            __m256i recent = _mm256_setzero_si256();
            for (int back = channels; back <= stride; back += channels) {
                recent = _mm256_add_epi32(recent, tdi_load(sums + i + 8 * v - back));
            }
            running[v] = _mm256_add_epi32(running[v], recent);
            tdi_store(prefixes + i + 8 * v, running[v]);
        }
    }
}

TDI_ALWAYS_INLINE __m256i eight_totals(const uint32_t *before, int64_t apart)
{
    return _mm256_sub_epi32(tdi_load(before + apart), tdi_load(before));
}

static void byte_means(uint8_t *restrict out, tdi_box_row box, int64_t apart, int64_t count)
{
    for (int64_t i = 0; i < count; i += 32) {
        tdi_prefetch(box.next, i);
        tdi_prefetch(out, i + TDI_PREFETCH_BYTES);
        __m256i means[4];
        for (int v = 0; v < 4; v++) {
            const __m256i total = eight_totals((const uint32_t *)box.prefixes + i + 8 * v, apart);
            if (box.rule.area <= TDI_MAX_FIXED_AREA) {
                const __m256i biased =
                    _mm256_add_epi32(total, _mm256_set1_epi32((int32_t)box.rule.bias));
                means[v] = _mm256_srli_epi32(
                    _mm256_mullo_epi32(biased, _mm256_set1_epi32((int32_t)box.rule.multiplier)),
                    TDI_MEAN_SHIFT);
            } else {
                means[v] = _mm256_cvtps_epi32(
                    _mm256_mul_ps(_mm256_cvtepi32_ps(total), _mm256_set1_ps(box.rule.share)));
            }
        }
        tdi_store_within(out + i, tdi_pack_bytes(means), count - i);
    }
}

/* The low 16 bits of tdi_wide_mean, which serve either sign. */
TDI_ALWAYS_INLINE __m256i eight_word_means(__m256i totals, __m256d share)
{
    const __m256d low = _mm256_cvtepi32_pd(_mm256_castsi256_si128(totals));
    const __m256d high = _mm256_cvtepi32_pd(_mm256_extracti128_si256(totals, 1));
    const __m256i means = _mm256_setr_m128i(_mm256_cvtpd_epi32(_mm256_mul_pd(low, share)),
                                            _mm256_cvtpd_epi32(_mm256_mul_pd(high, share)));
    return _mm256_and_si256(means, _mm256_set1_epi32(UINT16_MAX));
}

static void word_means(uint16_t *restrict out, tdi_box_row box, int64_t apart, int64_t count)
{
    const __m256d share = _mm256_set1_pd(1.0 / box.rule.area);
    for (int64_t i = 0; i < count; i += 16) {
        tdi_prefetch(box.next, 2 * i);
        tdi_prefetch(out, 2 * i + TDI_PREFETCH_BYTES);
        const uint32_t *before = (const uint32_t *)box.prefixes + i;
        const __m256i words =
            _mm256_packus_epi32(eight_word_means(eight_totals(before, apart), share),
                                eight_word_means(eight_totals(before + 8, apart), share));
        tdi_store_within(out + i, in_order(words), 2 * (count - i));
    }
}

void tdi_avx2_running_means(void *out, const tdi_box_row *box, int64_t count)
{
    const int channels = box->format.channels;
    const int64_t apart = (int64_t)box->width * channels;
    TDI_WITH_CONSTANT_1_TO_4(channels, sum_prefixes, box->prefixes, box->sums, count + apart);
    if (box->format.dtype == TD_U8) {
        byte_means(out, *box, apart, count);
    } else {
        word_means(out, *box, apart, count);
    }
}

void tdi_avx2_blend_pairs(uint8_t *out, const float *const *centre, const float *weights,
                          int radius, int64_t count)
{
    for (int64_t i = 0; i < count; i += 32) {
        __m256 sums[4];
        for (int v = 0; v < 4; v++) {
            sums[v] =
                _mm256_mul_ps(_mm256_loadu_ps(centre[0] + i + 8 * v), _mm256_set1_ps(weights[0]));
        }
        for (int k = 1; k <= radius; k++) {
            for (int v = 0; v < 4; v++) {
                const __m256 pair = _mm256_add_ps(_mm256_loadu_ps(centre[-k] + i + 8 * v),
                                                  _mm256_loadu_ps(centre[k] + i + 8 * v));
                sums[v] = _mm256_fmadd_ps(pair, _mm256_set1_ps(weights[k]), sums[v]);
            }
        }
        __m256i means[4];
        for (int v = 0; v < 4; v++) {
            means[v] = _mm256_cvtps_epi32(sums[v]);
        }
        tdi_store_within(out + i, tdi_pack_bytes(means), count - i);
    }
}
