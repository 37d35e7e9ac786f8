#include "image/cpu/avx2/vector.h"

#define TDI_ROW(name) tdi_avx2_##name
#include "image/cpu/linear_loops.h"

/* tdi_fixed_mean in 16 bits: the multiplier is taken as two halves, and the low half of the
 * product is never needed. */
TDI_ALWAYS_INLINE __m256i sixteen_means(const uint16_t *sums, int64_t step, tdi_mean_rule rule,
                                        int width)
{
    __m256i total = _mm256_set1_epi16((int16_t)rule.bias);
    for (int k = 0; k < width; k++) {
        total = _mm256_add_epi16(total, tdi_load(sums + k * step));
    }
    const __m256i product = _mm256_add_epi16(
        _mm256_mullo_epi16(total, _mm256_set1_epi16((int16_t)(rule.multiplier >> 16))),
        _mm256_mulhi_epu16(total, _mm256_set1_epi16((int16_t)rule.multiplier)));
    return _mm256_srli_epi16(product, TDI_MEAN_SHIFT - 16);
}

TDI_ALWAYS_INLINE void short_means(uint8_t *restrict out, tdi_box_row box, int64_t count, int width)
{
    const uint16_t *sums = box.sums;
    for (int64_t i = 0; i < count; i += 32) {
        tdi_prefetch(box.next, i);
        tdi_prefetch(out, i + TDI_PREFETCH_BYTES);
        const __m256i bytes =
            _mm256_packus_epi16(sixteen_means(sums + i, box.format.channels, box.rule, width),
                                sixteen_means(sums + i + 16, box.format.channels, box.rule, width));
        tdi_store_within(out + i, _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0)),
                         count - i);
    }
}

void tdi_avx2_short_means(uint8_t *out, const tdi_box_row *box, int64_t count)
{
    if (box->width == 5) {
        short_means(out, *box, count, 5);
    } else if (box->width == 7) {
        short_means(out, *box, count, 7);
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(box->width, short_means, out, *box, count);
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
