/* Weights are computed, as that is faster than gathering them from a table. */
#include "image/cpu/avx2/vector.h"
#include "image/cpu/exp2.h"

#include <stdlib.h>

TDI_ALWAYS_INLINE __m256 exp2_of(__m256 power, bool coarse)
{
    const float *terms = coarse ? tdi_exp2_coarse : tdi_exp2_fine;
    const __m256 rounder = _mm256_set1_ps(TDI_EXP2_ROUNDER);
    const __m256 raised = _mm256_max_ps(power, _mm256_set1_ps(TDI_EXP2_LOWEST));
    const __m256 whole = _mm256_add_ps(raised, rounder);
    const __m256 fraction = _mm256_sub_ps(raised, _mm256_sub_ps(whole, rounder));
    __m256 value = _mm256_set1_ps(terms[0]);
    for (int i = 1; i < (coarse ? TDI_EXP2_COARSE_TERMS : TDI_EXP2_FINE_TERMS); i++) {
        value = _mm256_fmadd_ps(value, fraction, _mm256_set1_ps(terms[i]));
    }
    const __m256i exponent = _mm256_slli_epi32(_mm256_castps_si256(whole), 23);
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(value), exponent));
}

TDI_ALWAYS_INLINE void filter_eight(const tdi_disc *disc, float *out, const float *const *centre,
                                    int64_t x, int channels, bool coarse)
{
    const int64_t plane = disc->plane;
    const __m256 scale = _mm256_set1_ps(disc->color_scale);
    const __m256 sign = _mm256_set1_ps(-0.0F);
    __m256 middle[TDI_MAX_CHANNELS];
    __m256 sums[TDI_MAX_CHANNELS];
    __m256 total = _mm256_setzero_ps();
    for (int c = 0; c < channels; c++) {
        middle[c] = _mm256_loadu_ps(centre[0] + c * plane + x);
        sums[c] = _mm256_setzero_ps();
    }
    for (int dy = -disc->radius; dy <= disc->radius; dy++) {
        const float *falloffs = disc->falloffs + (int64_t)abs(dy) * (2 * disc->radius + 1);
        const float *row = centre[dy] + x;
        const int64_t reach = disc->reaches[abs(dy)];
        for (int64_t dx = -reach; dx <= reach; dx++) {
            __m256 differences[TDI_MAX_CHANNELS];
            __m256 distance;
            for (int c = 0; c < channels; c++) {
                differences[c] = _mm256_sub_ps(_mm256_loadu_ps(row + c * plane + dx), middle[c]);
                const __m256 size = _mm256_andnot_ps(sign, differences[c]);
                distance = c == 0 ? size : _mm256_add_ps(distance, size);
            }
            distance = _mm256_mul_ps(distance, scale);
            const __m256 weight =
                exp2_of(_mm256_fnmadd_ps(distance, distance, _mm256_set1_ps(falloffs[dx])), coarse);
            total = _mm256_add_ps(total, weight);
            for (int c = 0; c < channels; c++) {
                sums[c] = _mm256_fmadd_ps(differences[c], weight, sums[c]);
            }
        }
    }
    for (int c = 0; c < channels; c++) {
        _mm256_storeu_ps(out + c * plane + x,
                         _mm256_add_ps(middle[c], _mm256_div_ps(sums[c], total)));
    }
}

TDI_ALWAYS_INLINE void filter(const tdi_disc *disc, float *out, const float *const *centre,
                              int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x += 8) {
        if (disc->coarse) {
            filter_eight(disc, out, centre, x, channels, true);
        } else {
            filter_eight(disc, out, centre, x, channels, false);
        }
    }
}

void tdi_avx2_bilateral(const tdi_disc *disc, float *out, const float *const *centre,
                        int64_t pixels)
{
    switch (disc->channels) {
    case 1:
        filter(disc, out, centre, pixels, 1);
        break;
    case 2:
        filter(disc, out, centre, pixels, 2);
        break;
    case 3:
        filter(disc, out, centre, pixels, 3);
        break;
    default:
        filter(disc, out, centre, pixels, 4);
    }
}
