/* Weighted sums of whole rows. Each works on a block of sums at a time, so that the loop over the
 * block is the inner one and vectorises. */
#include "image/cpu/rows/rows.h"

enum {
    BLOCK = 256
};

void tdi_plain_blend(void *out, td_dtype dtype, const float *const *rows, const float *weights,
                     int taps, int64_t count, const void *next)
{
    (void)next;
    const int size = td_dtype_size(dtype);
    for (int64_t start = 0; start < count; start += BLOCK) {
        const int64_t length = tdi_least(count - start, BLOCK);
        float sums[BLOCK];
        for (int64_t i = 0; i < length; i++) {
            sums[i] = rows[0][start + i] * weights[0];
        }
        for (int k = 1; k < taps; k++) {
            for (int64_t i = 0; i < length; i++) {
                sums[i] = fmaf(rows[k][start + i], weights[k], sums[i]);
            }
        }
        tdi_plain_store_floats((char *)out + start * size, dtype, sums, length);
    }
}

void tdi_plain_blend_bytes(uint8_t *out, const int32_t *upper, const int32_t *lower,
                           const int32_t weights[2], int64_t count)
{
    const int32_t upper_weight = weights[0];
    const int32_t lower_weight = weights[1];
    for (int64_t i = 0; i < count; i++) {
        out[i] = (uint8_t)tdi_linear_byte(upper[i], lower[i], upper_weight, lower_weight);
    }
}

void tdi_plain_box_means(uint8_t *out, const uint32_t *sums, int32_t area, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        out[i] = (uint8_t)tdi_round_f32(tdi_box_mean(sums[i], area), 0, UINT8_MAX);
    }
}

TDI_ALWAYS_INLINE void halve_bytes(uint8_t *restrict out, const uint8_t *upper,
                                   const uint8_t *lower, int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x++) {
        for (int c = 0; c < channels; c++) {
            const int64_t left = 2 * x * channels + c;
            const int sum =
                upper[left] + upper[left + channels] + lower[left] + lower[left + channels];
            out[x * channels + c] = (uint8_t)((sum + 2) >> 2);
        }
    }
}

void tdi_plain_halve_bytes(uint8_t *out, const uint8_t *upper, const uint8_t *lower, int64_t pixels,
                           int channels)
{
    TDI_WITH_CONSTANT_1_TO_4(channels, halve_bytes, out, upper, lower, pixels);
}

TDI_ALWAYS_INLINE float mean_of_two(float first, float second)
{
    return (0.0F + first * 0.5F) + second * 0.5F;
}

TDI_ALWAYS_INLINE float mean_along(const void *row, td_dtype dtype, int64_t left, int64_t right)
{
    const uint16_t *words = row;
    const float *floats = row;
    return dtype == TD_U16 ? mean_of_two(words[left], words[right])
                           : mean_of_two(floats[left], floats[right]);
}

TDI_ALWAYS_INLINE void halve_floats(float *restrict out, const void *upper, const void *lower,
                                    td_dtype dtype, int64_t pixels, int channels)
{
    for (int64_t x = 0; x < pixels; x++) {
        for (int c = 0; c < channels; c++) {
            const int64_t left = 2 * x * channels + c;
            out[x * channels + c] = mean_of_two(mean_along(upper, dtype, left, left + channels),
                                                mean_along(lower, dtype, left, left + channels));
        }
    }
}

void tdi_plain_halve_floats(float *out, const void *upper, const void *lower, td_dtype dtype,
                            int64_t pixels, int channels)
{
    if (dtype == TD_U16) {
        TDI_WITH_CONSTANT_1_TO_4(channels, halve_floats, out, upper, lower, TD_U16, pixels);
    } else {
        TDI_WITH_CONSTANT_1_TO_4(channels, halve_floats, out, upper, lower, TD_F32, pixels);
    }
}

void tdi_plain_filter_down(int16_t *out, const uint8_t *const *centre, tdi_byte_taps taps,
                           int64_t count)
{
    const uint8_t *middle = centre[0];
    const int16_t middle_weight = taps.weights[0];
    for (int64_t i = 0; i < count; i++) {
        out[i] = (int16_t)(middle[i] * middle_weight + INT16_MIN);
    }
    for (int k = 1; k <= taps.radius; k++) {
        const uint8_t *above = centre[-k];
        const uint8_t *below = centre[k];
        const int16_t weight = taps.weights[k];
        for (int64_t i = 0; i < count; i++) {
            out[i] = (int16_t)(out[i] + (above[i] + below[i]) * weight);
        }
    }
}

void tdi_plain_filter_along(uint8_t *out, const int16_t *centre, int64_t step, tdi_byte_taps taps,
                            int64_t count, const void *next)
{
    (void)next;
    for (int64_t start = 0; start < count; start += BLOCK) {
        const int64_t length = tdi_least(count - start, BLOCK);
        const int16_t *in = centre + start;
        int32_t sums[BLOCK];
        for (int64_t i = 0; i < length; i++) {
            sums[i] = in[i] * taps.weights[0] + TDI_FILTER_BIAS;
        }
        for (int k = 1; k <= taps.radius; k++) {
            for (int64_t i = 0; i < length; i++) {
                sums[i] += (in[i - k * step] + in[i + k * step]) * taps.weights[k];
            }
        }
        for (int64_t i = 0; i < length; i++) {
            out[start + i] = (uint8_t)(sums[i] >> 16);
        }
    }
}
