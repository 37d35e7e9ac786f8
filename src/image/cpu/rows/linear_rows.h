/* The rows of the stages in pixel/linear.h. rows.h has the rules that they follow. */
#ifndef TDI_IMAGE_CPU_ROWS_LINEAR_ROWS_H
#define TDI_IMAGE_CPU_ROWS_LINEAR_ROWS_H

#include "image/pass.h"

/* Adds one row of integers to the sums of their columns, and takes another away. Short sums are of
 * bytes, and the middle ones of bytes or 16-bit integers. */
typedef void tdi_slide_short_sums_row(uint16_t *sums, const uint8_t *entering,
                                      const uint8_t *leaving, int64_t count);
typedef void tdi_slide_sums_row(uint32_t *sums, const void *entering, const void *leaving,
                                td_dtype dtype, int64_t count);
typedef void tdi_slide_long_sums_row(double *sums, const void *entering, const void *leaving,
                                     td_dtype dtype, int64_t count);

enum {
    /* Up to this width, adding a box's columns one by one beats a running sum. */
    TDI_MAX_SHORT_BOX = 16
};

/* Mean i is of the `width` column sums from sums[i] on, one pixel apart. */
typedef struct tdi_box_row {
    const void *sums; /* scratch */
    void *prefixes;   /* scratch, with room for one pixel more than `sums` */
    tdi_format format;
    int32_t width;
    tdi_mean_rule rule;
    const void *next; /* the source row to prefetch */
} tdi_box_row;

/* One for each kind of sum. Short means have at most TDI_MAX_FIXED_AREA taps. */
typedef void tdi_short_means_row(uint8_t *out, const tdi_box_row *box, int64_t count);
typedef void tdi_running_means_row(void *out, const tdi_box_row *box, int64_t count);
typedef void tdi_long_means_row(void *out, const tdi_box_row *box, int64_t count);

/* The sum down columns of tdi_bell_threshold_args, over scratch rows from centre[-radius] to
 * centre[radius]. `weights` go outward from the centre. */
typedef void tdi_blend_pairs_row(uint8_t *out, const float *const *centre, const float *weights,
                                 int radius, int64_t count);

/* Replaces each mean by its pixel's result. */
typedef void tdi_threshold_locally_row(uint8_t *means, const uint8_t *pixels,
                                       tdi_local_threshold threshold, int64_t count);

#define TDI_LINEAR_ROWS(X)                                                                         \
    X(slide_short_sums)                                                                            \
    X(slide_sums)                                                                                  \
    X(slide_long_sums)                                                                             \
    X(short_means)                                                                                 \
    X(running_means)                                                                               \
    X(long_means)                                                                                  \
    X(blend_pairs)                                                                                 \
    X(threshold_locally)

#endif
