#include "image/cpu/rows/avx2/columns.h"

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

TDI_ALWAYS_INLINE void sum_steps(const tdi_columns *columns, const tdi_row_sum *given, int count,
                                 tdi_sum_kind kind, bool is_full, int64_t steps)
{
    const tdi_row_sum rows[TDI_ROWS_AT_ONCE] = {given[0], given[count - 1]};
    const tdi_column_plan *plan = columns->plan;
    const int64_t stride = tdi_step_stride(columns, kind);
    const int group = is_full ? 4 : plan->group;
    const __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i in_high_lane = _mm256_cmpgt_epi32(places, _mm256_set1_epi32(group - 1));
    const __m256i closed_up =
        _mm256_add_epi32(places, _mm256_and_si256(in_high_lane, _mm256_set1_epi32(4 - group)));
    const int32_t *offsets = plan->offsets;
    const int32_t *end = offsets + 2 * plan->vectors;
    const __m256i *table = (const __m256i *)plan->tables;
    for (int64_t at = 0; offsets < end; offsets += 2, table += 1 + steps, at += 2 * group) {
        const int64_t low = offsets[0];
        const int64_t high = offsets[1];
        __m256i sums[TDI_ROWS_AT_ONCE] = {0};
        for (int64_t step = 0; step < steps; step++) {
            const __m256i weights = table[1 + step];
            for (int r = 0; r < count; r++) {
                const char *in = (const char *)rows[r].in + step * stride;
                const __m256i taps =
                    _mm256_shuffle_epi8(tdi_load_lanes(in + low, in + high), table[0]);
                sums[r] = add_step(sums[r], taps, weights, kind, step == 0);
            }
        }
        for (int r = 0; r < count; r++) {
            tdi_prefetch(rows[r].next, low);
            if (tdi_element_size(kind) == sizeof(float)) {
                tdi_prefetch(rows[r].next, high);
            }
            if (kind == TDI_SUM_FIXED_TO_FLOAT) {
                sums[r] = _mm256_castps_si256(_mm256_cvtepi32_ps(sums[r]));
            }
            tdi_store((int32_t *)rows[r].out + at,
                      is_full ? sums[r] : _mm256_permutevar8x32_epi32(sums[r], closed_up));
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

TDI_ALWAYS_INLINE __m256i sum_gathered(const char *in, const __m256i *table, tdi_sum_kind kind,
                                       int64_t steps)
{
    const int size = tdi_element_size(kind);
    const tdi_weight *starts = (const tdi_weight *)table;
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
    return sums;
}

TDI_ALWAYS_INLINE void sum_sparse(const tdi_column_plan *plan, const tdi_row_sum *given, int count,
                                  tdi_sum_kind kind, int64_t steps)
{
    const tdi_row_sum rows[TDI_ROWS_AT_ONCE] = {given[0], given[count - 1]};
    const __m256i *table = (const __m256i *)plan->tables;
    const int64_t end = 8 * plan->vectors;
    for (int64_t at = 0; at < end; at += 8, table += 1 + steps) {
        const tdi_weight *starts = (const tdi_weight *)table;
        __m256i sums[TDI_ROWS_AT_ONCE];
#pragma GCC unroll 2
        for (int r = 0; r < count; r++) {
            for (int i = 0; i < 8; i += 16 / tdi_element_size(kind)) {
                tdi_prefetch(rows[r].next, starts[i].fixed);
            }
            sums[r] = sum_gathered(rows[r].in, table, kind, steps);
        }
        for (int r = 0; r < count; r++) {
            tdi_store((int32_t *)rows[r].out + at, sums[r]);
        }
    }
}

TDI_ALWAYS_INLINE void sum_rows(const tdi_columns *columns, const tdi_row_sum *rows, int count,
                                tdi_sum_kind kind)
{
    const tdi_column_plan *plan = columns->plan;
    if (tdi_element_size(kind) > 1 && plan->is_sparse) {
        TDI_WITH_CONSTANT_IF_SMALL(plan->steps, sum_sparse, plan, rows, count, kind);
    } else if (plan->group == 4) {
        TDI_WITH_CONSTANT_IF_SMALL(plan->steps, sum_steps, columns, rows, count, kind, true);
    } else {
        TDI_WITH_CONSTANT_IF_SMALL(plan->steps, sum_steps, columns, rows, count, kind, false);
    }
}

TDI_ALWAYS_INLINE void sum_kind(const tdi_columns *columns, const tdi_row_sum *rows, int count,
                                tdi_sum_kind kind)
{
    if (count == 1) {
        sum_rows(columns, rows, 1, kind);
    } else {
        sum_rows(columns, rows, TDI_ROWS_AT_ONCE, kind);
    }
}

/* A function for each kind: all in one, they take far longer to compile. */
#define KINDS(X)                                                                                   \
    X(FIXED) X(FIXED_TO_FLOAT) X(BYTE_AREA) X(WORD_AREA) X(FLOAT_AREA) X(WORD_FUSED) X(FUSED)
#define DEFINE_SUM(kind)                                                                           \
    static void sum_##kind(const tdi_columns *columns, const tdi_row_sum *rows, int count)         \
    {                                                                                              \
        sum_kind(columns, rows, count, TDI_SUM_##kind);                                            \
    }
KINDS(DEFINE_SUM)

void tdi_avx2_sum_columns(const tdi_columns *columns, const tdi_row_sum *rows, int count)
{
#define LIST_SUM(kind) [TDI_SUM_##kind] = sum_##kind,
    static tdi_sum_columns_row *const sums[] = {KINDS(LIST_SUM)};
    sums[columns->kind](columns, rows, count);
}
