/* Resampling along a row. */
#include "image/cpu/rows/rows.h"

void tdi_plain_plan_columns(const tdi_columns *columns)
{
    (void)columns;
}

static int32_t fixed_sum(const uint8_t *in, int64_t step, const tdi_weight *weights, int64_t taps)
{
    uint32_t sum = 0;
    for (int64_t k = 0; k < taps; k++) {
        sum += (uint32_t)(in[k * step] * weights[k].fixed);
    }
    return (int32_t)sum;
}

TDI_ALWAYS_INLINE float element_at(const void *in, int64_t index, tdi_sum_kind kind)
{
    switch (tdi_element_size(kind)) {
    case sizeof(uint8_t):
        return ((const uint8_t *)in)[index];
    case sizeof(uint16_t):
        return ((const uint16_t *)in)[index];
    default:
        return ((const float *)in)[index];
    }
}

TDI_ALWAYS_INLINE float real_sum(const void *in, int64_t step, const tdi_weight *weights,
                                 int64_t taps, tdi_sum_kind kind)
{
    float sum = 0;
    for (int64_t k = 0; k < taps; k++) {
        const float value = element_at(in, k * step, kind);
        const float weight = weights[k].real;
        if (tdi_sum_is_fused(kind)) {
            sum = k == 0 ? value * weight : fmaf(value, weight, sum);
        } else {
            sum += kind != TDI_SUM_FLOAT_AREA || weight != 0 ? value * weight : 0.0F;
        }
    }
    return sum;
}

static void sum_row(const tdi_columns *columns, void *out, const void *in)
{
    const int64_t step = columns->channels;
    const int64_t taps = columns->taps;
    const uint8_t *bytes = in;
    const uint16_t *words = in;
    const float *floats = in;
    int32_t *integers = out;
    float *reals = out;
    for (int64_t x = 0; x < columns->width; x++) {
        const tdi_weight *weights = columns->weights + x * taps;
        for (int64_t c = 0; c < step; c++) {
            const int64_t from = columns->firsts[x] * step + c;
            const int64_t to = x * step + c;
            switch (columns->kind) {
            case TDI_SUM_FIXED:
                integers[to] = fixed_sum(bytes + from, step, weights, taps);
                break;
            case TDI_SUM_FIXED_TO_FLOAT:
                reals[to] = (float)fixed_sum(bytes + from, step, weights, taps);
                break;
            case TDI_SUM_BYTE_AREA:
                reals[to] = real_sum(bytes + from, step, weights, taps, TDI_SUM_BYTE_AREA);
                break;
            case TDI_SUM_WORD_AREA:
                reals[to] = real_sum(words + from, step, weights, taps, TDI_SUM_WORD_AREA);
                break;
            case TDI_SUM_WORD_FUSED:
                reals[to] = real_sum(words + from, step, weights, taps, TDI_SUM_WORD_FUSED);
                break;
            case TDI_SUM_FLOAT_AREA:
                reals[to] = real_sum(floats + from, step, weights, taps, TDI_SUM_FLOAT_AREA);
                break;
            case TDI_SUM_FUSED:
                reals[to] = real_sum(floats + from, step, weights, taps, TDI_SUM_FUSED);
                break;
            }
        }
    }
}

void tdi_plain_sum_columns(const tdi_columns *columns, const tdi_row_sum *rows, int count)
{
    for (int r = 0; r < count; r++) {
        sum_row(columns, rows[r].out, rows[r].in);
    }
}
