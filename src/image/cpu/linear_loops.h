/* The linear filters' rows that compilers vectorise well enough; compiled as loops.h is. */
#include "image/cpu/rows.h"

#define TDI_SLIDE(type, sum_type)                                                                  \
    for (int64_t i = 0; i < count; i++) {                                                          \
        sums[i] += (sum_type)((const type *)entering)[i] - (sum_type)((const type *)leaving)[i];   \
    }

void TDI_ROW(slide_short_sums)(uint16_t *restrict sums, const uint8_t *entering,
                               const uint8_t *leaving, int64_t count)
{
    TDI_SLIDE(uint8_t, uint16_t)
}

void TDI_ROW(slide_sums)(uint32_t *restrict sums, const void *entering, const void *leaving,
                         td_dtype dtype, int64_t count)
{
    if (dtype == TD_U8) {
        TDI_SLIDE(uint8_t, int32_t)
    } else if (dtype == TD_U16) {
        TDI_SLIDE(uint16_t, int32_t)
    } else {
        TDI_SLIDE(int16_t, int32_t)
    }
}

void TDI_ROW(slide_long_sums)(double *restrict sums, const void *entering, const void *leaving,
                              td_dtype dtype, int64_t count)
{
    if (dtype == TD_I32) {
        TDI_SLIDE(int32_t, double)
    } else if (dtype == TD_U16) {
        TDI_SLIDE(uint16_t, double)
    } else {
        TDI_SLIDE(int16_t, double)
    }
}

/* prefixes[i] becomes the sum of its channel before sums[i], modulo 2^32. Each continues from the
 * one eight pixels back, which is whole vectors away. */
TDI_ALWAYS_INLINE void sum_prefixes(uint32_t *restrict prefixes, const uint32_t *restrict sums,
                                    int64_t count, int channels)
{
    const int64_t stride = 8 * (int64_t)channels;
    for (int64_t i = 0; i < tdi_least(stride, count); i++) {
        prefixes[i] = i < channels ? 0 : prefixes[i - channels] + sums[i - channels];
    }
    for (int64_t i = stride; i < count; i++) {
        uint32_t recent = 0;
        for (int64_t k = 1; k <= 8; k++) {
            recent += sums[i - k * channels];
        }
        prefixes[i] = prefixes[i - stride] + recent;
    }
}

#define TDI_MEANS(type, mean)                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
        ((type *)out)[i] = (type)(mean);                                                           \
    }

void TDI_ROW(running_means)(void *restrict out, const tdi_box_row *box, int64_t count)
{
    const int64_t apart = (int64_t)box->width * box->format.channels;
    TDI_WITH_CONSTANT_1_TO_4(box->format.channels, sum_prefixes, box->prefixes, box->sums,
                             count + apart);
    const uint32_t *before = box->prefixes;
    const uint32_t *after = before + apart;
    const tdi_mean_rule rule = box->rule;
    if (box->format.dtype == TD_U8) {
        TDI_MEANS(uint8_t, tdi_byte_mean(after[i] - before[i], rule))
    } else {
        const double share = 1.0 / rule.area;
        TDI_MEANS(uint16_t, tdi_wide_mean((int32_t)(after[i] - before[i]), share))
    }
}

void TDI_ROW(long_means)(void *restrict out, const tdi_box_row *box, int64_t count)
{
    const int64_t channels = box->format.channels;
    const double *sums = box->sums;
    double *totals = box->prefixes;
    for (int64_t c = 0; c < channels; c++) {
        double total = 0;
        for (int64_t k = 0; k < box->width - 1; k++) {
            total += sums[c + k * channels];
        }
        const double *last = sums + (box->width - 1) * channels;
        for (int64_t i = c; i < count; i += channels) {
            totals[i] = total + last[i];
            total += last[i] - sums[i];
        }
    }
    const double share = 1.0 / box->rule.area;
    if (box->format.dtype == TD_I32) {
        TDI_MEANS(int32_t, tdi_wide_mean(totals[i], share))
    } else {
        TDI_MEANS(uint16_t, tdi_wide_mean(totals[i], share))
    }
}

void TDI_ROW(threshold_locally)(uint8_t *restrict means, const uint8_t *pixels,
                                tdi_local_threshold threshold, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        means[i] = (uint8_t)tdi_threshold_locally(threshold, pixels[i], means[i]);
    }
}
