/* The rows that resample bytes as pixel/antialias.h describes. rows.h has the rules for rows. */
#ifndef TDI_IMAGE_CPU_ROWS_ANTIALIAS_ROWS_H
#define TDI_IMAGE_CPU_ROWS_ANTIALIAS_ROWS_H

#include <stdint.h>

enum {
    TDI_LOW_WEIGHT_BITS = 11,
    TDI_ANTIALIAS_ROWS = 4
};

/* Fixed-point weights in two parts, which 16-bit multiplications can take. */
typedef struct tdi_split_weights {
    int16_t *high;
    int16_t *low;
} tdi_split_weights;

static inline void tdi_set_split_weight(tdi_split_weights weights, int64_t index, int32_t weight)
{
    weights.high[index] = (int16_t)(weight >> TDI_LOW_WEIGHT_BITS);
    weights.low[index] = (int16_t)(weight & ((1 << TDI_LOW_WEIGHT_BITS) - 1));
}

/* How many taps of each channel fill 16 bytes once they are widened. */
static inline int tdi_tap_step(int channels)
{
    return channels == 1 ? 8 : channels == 2 ? 4 : 2;
}

/* Output pixel x is the sum of `taps` pixels from firsts[x], by the weights from x * taps. */
typedef struct tdi_byte_columns {
    int channels;
    int64_t width;
    int64_t taps; /* a multiple of tdi_tap_step */
    const int32_t *firsts;
    tdi_split_weights weights;
} tdi_byte_columns;

/* Resamples TDI_ANTIALIAS_ROWS scratch rows into as many others; an input and its output may be
 * given twice. `next` are the rows to prefetch. */
typedef void tdi_antialias_along_row(const tdi_byte_columns *columns, uint8_t *const *out,
                                     const uint8_t *const *in, const void *const *next);

/* The weighted sum of an even number of scratch rows. */
typedef void tdi_antialias_down_row(uint8_t *out, const uint8_t *const *rows,
                                    tdi_split_weights weights, int64_t taps, int64_t count);

#endif
