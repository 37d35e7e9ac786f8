/* Resampling along a row. */
#include "image/cpu/rows.h"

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

static float byte_area_sum(const uint8_t *in, int64_t step, const tdi_weight *weights, int64_t taps)
{
    float sum = 0;
    for (int64_t k = 0; k < taps; k++) {
        sum += (float)in[k * step] * weights[k].real;
    }
    return sum;
}

static float float_area_sum(const float *in, int64_t step, const tdi_weight *weights, int64_t taps)
{
    float sum = 0;
    for (int64_t k = 0; k < taps; k++) {
        sum += weights[k].real != 0 ? in[k * step] * weights[k].real : 0.0F;
    }
    return sum;
}

static float fused_sum(const float *in, int64_t step, const tdi_weight *weights, int64_t taps)
{
    float sum = in[0] * weights[0].real;
    for (int64_t k = 1; k < taps; k++) {
        sum = fmaf(in[k * step], weights[k].real, sum);
    }
    return sum;
}

void tdi_plain_sum_columns(const tdi_columns *columns, void *out, const void *in, const void *next)
{
    (void)next;
    const int64_t step = columns->channels;
    const int64_t taps = columns->taps;
    const uint8_t *bytes = in;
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
                reals[to] = byte_area_sum(bytes + from, step, weights, taps);
                break;
            case TDI_SUM_FLOAT_AREA:
                reals[to] = float_area_sum(floats + from, step, weights, taps);
                break;
            case TDI_SUM_FUSED:
                reals[to] = fused_sum(floats + from, step, weights, taps);
                break;
            }
        }
    }
}
