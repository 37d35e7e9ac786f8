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
        tdi_element_size(kind) < 4 ? _mm256_cvtepi32_ps(taps) : _mm256_castsi256_ps(taps);
    if (kind == TDI_SUM_FLOAT_AREA) {
        values = _mm256_and_ps(values, _mm256_cmp_ps(factors, _mm256_setzero_ps(), _CMP_NEQ_OQ));
    } else if (is_first) {
        return _mm256_castps_si256(_mm256_mul_ps(values, factors));
    }
    return _mm256_castps_si256(tdi_sum_is_fused(kind)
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
        if (tdi_element_size(kind) > 1) {
            tdi_prefetch(next, offsets[1]);
        }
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

/* The eight bytes at each of four places. */
TDI_ALWAYS_INLINE __m256 gather_four(const char *in, const tdi_weight *starts)
{
    __m256i parts[4];
    for (int i = 0; i < 4; i++) {
        parts[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(in + starts[i / 2 * 4 + i % 2].fixed));
    }
    return _mm256_castsi256_ps(_mm256_blend_epi32(_mm256_blend_epi32(parts[0], parts[1], 0x0c),
                                                  _mm256_blend_epi32(parts[2], parts[3], 0xc0),
                                                  0xf0));
}

/* Two neighbouring taps of each of eight grey pixels. */
TDI_ALWAYS_INLINE void gather_taps(__m256i taps[2], const char *in, const tdi_weight *starts,
                                   int size)
{
    if (size == sizeof(float)) {
        const __m256 early = gather_four(in, starts);
        const __m256 late = gather_four(in, starts + 2);
        taps[0] = _mm256_castps_si256(_mm256_shuffle_ps(early, late, _MM_SHUFFLE(2, 0, 2, 0)));
        taps[1] = _mm256_castps_si256(_mm256_shuffle_ps(early, late, _MM_SHUFFLE(3, 1, 3, 1)));
        return;
    }
    __m256i twos[4];
    for (int i = 0; i < 4; i++) {
        twos[i] = _mm256_blend_epi32(
            _mm256_broadcastd_epi32(_mm_loadu_si32(in + starts[2 * i].fixed)),
            _mm256_broadcastd_epi32(_mm_loadu_si32(in + starts[2 * i + 1].fixed)), 0xaa);
    }
    const __m256i pairs = _mm256_blend_epi32(_mm256_blend_epi32(twos[0], twos[1], 0x0c),
                                             _mm256_blend_epi32(twos[2], twos[3], 0xc0), 0xf0);
    taps[0] = _mm256_and_si256(pairs, _mm256_set1_epi32(UINT16_MAX));
    taps[1] = _mm256_srli_epi32(pairs, 16);
}

TDI_ALWAYS_INLINE void sum_sparse(const tdi_column_plan *plan, int32_t *out, const char *in,
                                  const void *next, tdi_sum_kind kind, int64_t steps)
{
    const int size = tdi_element_size(kind);
    const __m256i *table = (const __m256i *)plan->tables;
    for (const int32_t *end = out + 8 * plan->vectors; out < end; table += 1 + steps, out += 8) {
        const tdi_weight *starts = (const tdi_weight *)table;
        for (int i = 0; i < 8; i += 8 / size) {
            tdi_prefetch(next, starts[i].fixed);
        }
        __m256i sums = _mm256_setzero_si256();
        __m256i taps[2];
        for (int64_t step = 0; step + 1 < steps; step += 2) {
            gather_taps(taps, in + step * size, starts, size);
            sums = add_step(sums, taps[0], table[1 + step], kind, step == 0);
            sums = add_step(sums, taps[1], table[2 + step], kind, false);
        }
        if (steps % 2 != 0) {
            gather_taps(taps, in + (steps - 2) * size, starts, size);
            sums = add_step(sums, taps[1], table[steps], kind, false);
        }
        tdi_store(out, sums);
    }
}

TDI_ALWAYS_INLINE void sum_kind(const tdi_columns *columns, void *out, const void *in,
                                const void *next, tdi_sum_kind kind)
{
    const tdi_column_plan *plan = columns->plan;
    if (tdi_element_size(kind) > 1 && plan->is_sparse) {
        TDI_WITH_CONSTANT_IF_SMALL(plan->steps, sum_sparse, plan, out, in, next, kind);
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(plan->steps, sum_steps, columns, out, in, next, kind);
    }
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
    case TDI_SUM_WORD_AREA:
        sum_kind(columns, out, in, next, TDI_SUM_WORD_AREA);
        break;
    case TDI_SUM_WORD_FUSED:
        sum_kind(columns, out, in, next, TDI_SUM_WORD_FUSED);
        break;
    case TDI_SUM_FLOAT_AREA:
        sum_kind(columns, out, in, next, TDI_SUM_FLOAT_AREA);
        break;
    case TDI_SUM_FUSED:
        sum_kind(columns, out, in, next, TDI_SUM_FUSED);
        break;
    }
}
