/* Resampling along a row without gathers. A lane computes a group of up to four neighbouring
 * elements whose first taps lie within 16 bytes: one load and one shuffle bring those into place,
 * and the same shuffle serves every later tap, loaded a pixel further on. */
#include "image/cpu/avx2/vector.h"

enum {
    LANE = 16
};

typedef struct column_plan {
    int group;     /* elements in a lane */
    int64_t steps; /* taps, or pairs of them where the weights are fixed */
    int64_t vectors;
    int32_t *offsets; /* the byte at which each lane loads */
    /* For each vector, its shuffle and then each step's weights. */
    _Alignas(64) tdi_weight tables[][8];
} column_plan;

static int element_size(tdi_sum_kind kind)
{
    return tdi_sum_is_fixed(kind) || kind == TDI_SUM_BYTE_AREA ? 1 : (int)sizeof(float);
}

static int64_t step_stride(const tdi_columns *columns, tdi_sum_kind kind)
{
    return columns->channels * (tdi_sum_is_fixed(kind) ? 2 : element_size(kind));
}

/* Walks the elements of the output row, and stays on the last pixel at its end. */
typedef struct cursor {
    int64_t x;
    int channel;
} cursor;

typedef struct lane_group {
    int64_t pixels[4];
    int32_t starts[4]; /* of each element's first tap, in bytes */
    int32_t lowest;
    int32_t highest;
} lane_group;

TDI_ALWAYS_INLINE lane_group next_group(const tdi_columns *columns, cursor *at, int group)
{
    lane_group lane = {.lowest = INT32_MAX};
    for (int i = 0; i < group; i++) {
        lane.pixels[i] = tdi_least(at->x, columns->width - 1);
        lane.starts[i] = (columns->firsts[lane.pixels[i]] * columns->channels + at->channel) *
                         element_size(columns->kind);
        lane.lowest = tdi_min(lane.lowest, lane.starts[i]);
        lane.highest = tdi_max(lane.highest, lane.starts[i]);
        at->channel = at->channel + 1 < columns->channels ? at->channel + 1 : 0;
        at->x += at->channel == 0;
    }
    return lane;
}

static bool groups_fit(const tdi_columns *columns, int group)
{
    const int step_bytes =
        tdi_sum_is_fixed(columns->kind) ? columns->channels + 1 : element_size(columns->kind);
    for (cursor at = {0}; at.x < columns->width;) {
        const lane_group lane = next_group(columns, &at, group);
        if (lane.highest - lane.lowest + step_bytes > LANE) {
            return false;
        }
    }
    return true;
}

static int64_t count_steps(const tdi_columns *columns)
{
    if (tdi_sum_is_fixed(columns->kind)) {
        return columns->taps / 2;
    }
    int64_t steps = columns->kind == TDI_SUM_FUSED ? columns->taps : 1;
    for (int64_t x = 0; x < columns->width; x++) {
        for (int64_t k = steps; k < columns->taps; k++) {
            steps = columns->weights[x * columns->taps + k].real != 0 ? k + 1 : steps;
        }
    }
    return steps;
}

/* The four shuffle indices that widen a step's taps, given the first one's. */
static int32_t picks_from(const tdi_columns *columns, uint32_t first)
{
    if (tdi_sum_is_fixed(columns->kind)) {
        return (int32_t)(0x80008000U | first | (first + (uint32_t)columns->channels) << 16);
    }
    return (int32_t)(columns->kind == TDI_SUM_BYTE_AREA ? 0x80808000U | first
                                                        : 0x03020100U + first * 0x01010101U);
}

static tdi_weight step_weight(const tdi_columns *columns, int64_t x, int64_t step)
{
    const tdi_weight *weights = columns->weights + x * columns->taps;
    if (!tdi_sum_is_fixed(columns->kind)) {
        return weights[step];
    }
    const uint32_t pair = (uint16_t)weights[2 * step].fixed | (uint32_t)weights[2 * step + 1].fixed
                                                                  << 16;
    return (tdi_weight){.fixed = (int32_t)pair};
}

void tdi_avx2_plan_columns(const tdi_columns *columns)
{
    column_plan *plan = columns->plan;
    int group = 4;
    while (group > columns->channels && !groups_fit(columns, group)) {
        group--;
    }
    const int64_t steps = count_steps(columns);
    plan->group = group;
    plan->steps = steps;
    plan->vectors = tdi_ceil_div(columns->width * columns->channels, 2 * group);
    plan->offsets = (int32_t *)(plan->tables + plan->vectors * (1 + steps));

    /* Lanes near the end load from further back, so as to stay within the row. */
    const int64_t row_bytes = columns->length * columns->channels * element_size(columns->kind);
    const int64_t last_load = row_bytes - LANE - (steps - 1) * step_stride(columns, columns->kind);
    cursor at = {0};
    for (int64_t index = 0; index < 2 * plan->vectors; index++) {
        const lane_group lane = next_group(columns, &at, group);
        tdi_weight(*tables)[8] = plan->tables + index / 2 * (1 + steps);
        const int32_t offset = (int32_t)tdi_least(lane.lowest, tdi_most(last_load, 0));
        plan->offsets[index] = offset;
        for (int i = 0; i < 4; i++) {
            const int member = i < group ? i : 0;
            const int64_t slot = index % 2 * 4 + i;
            tables[0][slot].fixed = picks_from(columns, (uint32_t)(lane.starts[member] - offset));
            for (int64_t step = 0; step < steps; step++) {
                tables[1 + step][slot] = step_weight(columns, lane.pixels[member], step);
            }
        }
    }
}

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
    const column_plan *plan = columns->plan;
    const int64_t stride = step_stride(columns, kind);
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
    const int64_t steps = ((const column_plan *)columns->plan)->steps;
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
