#define TDI_ROW(name) tdi_plain_##name
#include "image/cpu/rows/linear_loops.h"

enum {
    BLOCK = 256
};

void tdi_plain_short_means(uint8_t *out, const tdi_box_row *box, int64_t count)
{
    const tdi_mean_rule rule = box->rule;
    for (int64_t start = 0; start < count; start += BLOCK) {
        const int64_t length = tdi_least(count - start, BLOCK);
        uint16_t totals[BLOCK] = {0};
        for (int64_t k = 0; k < box->width; k++) {
            const uint16_t *sums = (const uint16_t *)box->sums + start + k * box->format.channels;
            for (int64_t i = 0; i < length; i++) {
                totals[i] += sums[i];
            }
        }
        for (int64_t i = 0; i < length; i++) {
            out[start + i] = (uint8_t)tdi_fixed_mean(totals[i], rule);
        }
    }
}

void tdi_plain_running_means(void *restrict out, const tdi_box_row *box, int64_t count)
{
    const int64_t channels = box->format.channels;
    const int64_t apart = box->width * channels;
    const uint32_t *sums = box->sums;
    uint32_t *before = box->prefixes; /* they wrap, and their differences are still right */
    for (int64_t c = 0; c < channels; c++) {
        uint32_t prefix = before[c] = 0;
        for (int64_t i = c; i < count + apart - channels; i += channels) {
            before[i + channels] = prefix += sums[i];
        }
    }
    const uint32_t *after = before + apart;
    const tdi_mean_rule rule = box->rule;
    if (box->format.dtype == TD_U8) {
        TDI_MEANS(uint8_t, tdi_byte_mean(after[i] - before[i], rule))
    } else {
        const double share = 1.0 / rule.area;
        TDI_MEANS(uint16_t, tdi_wide_mean((int32_t)(after[i] - before[i]), share))
    }
}

void tdi_plain_blend_pairs(uint8_t *out, const float *const *centre, const float *weights,
                           int radius, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        float sum = centre[0][i] * weights[0];
        for (int k = 1; k <= radius; k++) {
            sum = fmaf(centre[-k][i] + centre[k][i], weights[k], sum);
        }
        out[i] = (uint8_t)tdi_round_f32(sum, 0, UINT8_MAX);
    }
}
