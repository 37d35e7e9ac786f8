/* The rows of the sample stage, which works on blocks of the result. Part of rows.h. */
#ifndef TDI_IMAGE_CPU_ROWS_SAMPLE_ROWS_H
#define TDI_IMAGE_CPU_ROWS_SAMPLE_ROWS_H

#include "image/pass.h"

enum {
    TDI_BLOCK_COLUMNS = 64,
    TDI_BLOCK_ROWS = 16,
    TDI_TAP_OVERREAD = 7, /* the bytes that may be read after a row of taps */
};

/* The footprints of one row of a block, on both axes. Those past its width repeat the last. */
typedef struct tdi_footprints {
    int32_t first[2][TDI_BLOCK_COLUMNS];
    float fraction[2][TDI_BLOCK_COLUMNS];
} tdi_footprints;

/* A rectangle of one image's whole result. */
typedef struct tdi_block {
    const tdi_sample_args *args;
    int64_t image;
    float matrix[9];
    tdi_bounds bounds[2];
    int32_t x;
    int32_t y;
    int32_t width;
    int32_t height;
} tdi_block;

/* The least and the greatest first tap on each axis. */
typedef struct tdi_tap_extent {
    int32_t low[2];
    int32_t high[2];
} tdi_tap_extent;

/* Fills in the footprints of each of the block's rows. */
typedef tdi_tap_extent tdi_locate_row(tdi_footprints *rows, const tdi_block *block);

/* Dense pixels, from `corner` on, that hold every tap within 2^31 bytes. */
typedef struct tdi_tap_source {
    const char *data;
    int32_t row_stride;
    int32_t corner[2];
    int32_t taps;
    tdi_format format;
} tdi_tap_source;

/* `out` is scratch. */
typedef void tdi_sample_row(void *out, const tdi_tap_source *patch,
                            const tdi_footprints *footprints, int32_t pixels);

#endif
