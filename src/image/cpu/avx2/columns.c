#include "image/cpu/avx2/columns.h"

TDI_ALWAYS_INLINE __m256i add_step(__m256i sums, __m256i taps, __m256i weights, tdi_sum_kind kind,
                                   bool is_first)
{
    if (tdi_sum_is_fixed(kind)) {
        return _mm256_add_epi32(sums, _mm256_madd_epi16(taps, weights));
    }
    const __m256 total = _mm256_castsi256_ps(sums);
    const __m256 factors = _mm256_castsi256_ps(weights);
    __m256 values =
        kind == TDI_SUM_BYTE_AREA ? _mm256_cvtepi32_ps(taps) : _mm256_castsi256_ps(taps);
    if (kind == TDI_SUM_FLOAT_AREA) {
        values = _mm256_and_ps(values, _mm256_cmp_ps(factors, _mm256_setzero_ps(), _CMP_NEQ_OQ));
    } else if (is_first) {
        return _mm256_castps_si256(_mm256_mul_ps(values, factors));
    }
    return _mm256_castps_si256(kind == TDI_SUM_FUSED
                                   ? _mm256_fmadd_ps(values, factors, total)
                                   : _mm256_add_ps(total, _mm256_mul_ps(values, factors)));
}

TDI_ALWAYS_INLINE void sum_steps(const tdi_columns *columns, int32_t *out, const char *in,
                                 const void *next, tdi_sum_kind kind, int64_t steps)
{
    const tdi_column_plan *plan = columns->plan;
    const int64_t stride = tdi_step_stride(columns, kind);
    const int64_t group = plan->group;
    const int32_t *offsets = plan->offsets;
    const int32_t *end = offsets + 2 * plan->vectors;
    const __m256i *table = (const __m256i *)plan->tables;
    for (; offsets < end; offsets += 2, table += 1 + steps, out += 2 * group) {
        const char *low = in + offsets[0];
        const char *high = in + offsets[1];
        tdi_prefetch(next, offsets[0]);
        __m256i sums = _mm256_setzero_si256();
        for (int64_t step = 0; step < steps; step++) {
            const __m256i bytes = tdi_load_lanes(low + step * stride, high + step * stride);
            sums = add_step(sums, _mm256_shuffle_epi8(bytes, table[0]), table[1 + step], kind,
                            step == 0);
        }
        if (kind == TDI_SUM_FIXED_TO_FLOAT) {
            sums = _mm256_castps_si256(_mm256_cvtepi32_ps(sums));
        }
        if (group == 4) {
            tdi_store(out, sums);
        } else {
            tdi_store_lanes(out, out + group, sums);
        }
    }
}

TDI_ALWAYS_INLINE void sum_kind(const tdi_columns *columns, void *out, const void *in,
                                const void *next, tdi_sum_kind kind)
{
    const int64_t steps = ((const tdi_column_plan *)columns->plan)->steps;
    TDI_WITH_CONSTANT_IF_SMALL(steps, sum_steps, columns, out, in, next, kind);
}

void tdi_avx2_sum_columns(const tdi_columns *columns, void *out, const void *in, const void *next)
{
    switch (columns->kind) {
    case TDI_SUM_FIXED:
        sum_kind(columns, out, in, next, TDI_SUM_FIXED);
        break;
    case TDI_SUM_FIXED_TO_FLOAT:
        sum_kind(columns, out, in, next, TDI_SUM_FIXED_TO_FLOAT);
        break;
    case TDI_SUM_BYTE_AREA:
        sum_kind(columns, out, in, next, TDI_SUM_BYTE_AREA);
        break;
    case TDI_SUM_FLOAT_AREA:
        sum_kind(columns, out, in, next, TDI_SUM_FLOAT_AREA);
        break;
    case TDI_SUM_FUSED:
        sum_kind(columns, out, in, next, TDI_SUM_FUSED);
        break;
    }
}
