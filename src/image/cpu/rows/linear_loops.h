/* The linear filters' rows that compilers vectorise well enough; compiled as loops.h is. */
#include "image/cpu/rows/rows.h"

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

#define TDI_MEANS(type, mean)                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
        ((type *)out)[i] = (type)(mean);                                                           \
    }

TDI_ALWAYS_INLINE void run_along(double *restrict totals, const double *restrict sums,
                                 int64_t width, int64_t count, int channels)
{
    const double *last = sums + (width - 1) * channels;
    double running[TDI_MAX_CHANNELS] = {0};
    for (const double *column = sums; column < last; column += channels) {
        for (int c = 0; c < channels; c++) {
            running[c] += column[c];
        }
    }
    for (int64_t i = 0; i < count; i += channels) {
        for (int c = 0; c < channels; c++) {
            totals[i + c] = running[c] + last[i + c];
            running[c] += last[i + c] - sums[i + c];
        }
    }
}

void TDI_ROW(long_means)(void *restrict out, const tdi_box_row *box, int64_t count)
{
    TDI_WITH_CONSTANT_1_TO_4(box->format.channels, run_along, box->prefixes, box->sums, box->width,
                             count);
    const double *totals = box->prefixes;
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
