/* Pillow's resampling of bytes. */
#include "image/cpu/rows/rows.h"

static int32_t weight_at(tdi_split_weights weights, int64_t index)
{
    return weights.high[index] * (1 << TDI_LOW_WEIGHT_BITS) + weights.low[index];
}

TDI_ALWAYS_INLINE void along(const tdi_byte_columns *columns, uint8_t *out, const uint8_t *in,
                             int channels)
{
    for (int64_t x = 0; x < columns->width; x++) {
        const uint8_t *first = in + (int64_t)columns->firsts[x] * channels;
        int32_t sums[TDI_MAX_CHANNELS] = {0};
        for (int64_t k = 0; k < columns->taps; k++) {
            const int32_t weight = weight_at(columns->weights, x * columns->taps + k);
            for (int c = 0; c < channels; c++) {
                sums[c] += first[k * channels + c] * weight;
            }
        }
        for (int c = 0; c < channels; c++) {
            out[x * channels + c] = (uint8_t)tdi_antialias_byte(sums[c]);
        }
    }
}

void tdi_plain_antialias_along(const tdi_byte_columns *columns, uint8_t *const *out,
                               const uint8_t *const *in, const void *const *next)
{
    (void)next;
    for (int r = 0; r < TDI_ANTIALIAS_ROWS; r++) {
        TDI_WITH_CONSTANT_1_TO_4(columns->channels, along, columns, out[r], in[r]);
    }
}

void tdi_plain_antialias_down(uint8_t *out, const uint8_t *const *rows, tdi_split_weights weights,
                              int64_t taps, int64_t count)
{
    enum {
        BLOCK = 64
    };
    for (int64_t start = 0; start < count; start += BLOCK) {
        int32_t sums[BLOCK] = {0};
        for (int64_t k = 0; k < taps; k++) {
            const int32_t weight = weight_at(weights, k);
            for (int i = 0; i < BLOCK; i++) {
                sums[i] += rows[k][start + i] * weight;
            }
        }
        for (int64_t i = 0; i < tdi_least(BLOCK, count - start); i++) {
            out[start + i] = (uint8_t)tdi_antialias_byte(sums[i]);
        }
    }
}
