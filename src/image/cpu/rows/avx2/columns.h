/* Resampling along a row without gathers. A lane computes a group of up to four neighbouring
 * elements whose first taps lie within 16 bytes: one load and one shuffle bring those into place,
 * and the same shuffle serves every later tap, loaded a pixel further on.
 *
 * Grey pixels that lie too far apart to fill a lane are instead loaded singly, two taps at a time.
 */
#ifndef TDI_IMAGE_CPU_ROWS_AVX2_COLUMNS_H
#define TDI_IMAGE_CPU_ROWS_AVX2_COLUMNS_H

#include "image/cpu/rows/avx2/vector.h"

typedef struct tdi_column_plan {
    int group;      /* elements in a lane */
    bool is_sparse; /* a vector has the bytes at which its pixels load, in place of a shuffle */
    int64_t steps;  /* taps, or pairs of them where the weights are fixed */
    int64_t vectors;
    int32_t *offsets; /* the byte at which each lane loads */
    /* For each vector, its shuffle and then each step's weights. */
    _Alignas(64) tdi_weight tables[][8];
} tdi_column_plan;

static inline int64_t tdi_step_stride(const tdi_columns *columns, tdi_sum_kind kind)
{
    return columns->channels * (tdi_sum_is_fixed(kind) ? 2 : tdi_element_size(kind));
}

#endif
