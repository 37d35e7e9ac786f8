/* A block of the sample stage reads a patch of dense pixels: the source itself; or a copy of the
 * rectangle around its taps, with the border and the head applied; or, where the taps are too
 * scattered for that, a copy of each pixel's own. */
#ifndef TDI_IMAGE_CPU_SAMPLER_H
#define TDI_IMAGE_CPU_SAMPLER_H

#include "image/cpu/tile.h"

/* Columns of a patch that come from source columns `step` apart: 1, 0 or -1. */
typedef struct tdi_column_run {
    int32_t first; /* -1 for the border value */
    int32_t count;
    int32_t step;
} tdi_column_run;

typedef struct tdi_sampler {
    const tdi_tile *tile;
    const tdi_sample_args *args;
    int64_t bytes;        /* of a pixel */
    bool is_border_exact; /* it is constant, and interpolating it changes no bit */
    int64_t patch_pixels;
    int64_t band_stride;
    char *band; /* the results of one row of blocks */
    char *patch;
    char *spare;  /* a row of a patch */
    char *border; /* a row of a patch, all of the border value */
    tdi_column_run *runs;
    tdi_footprints *footprints;
} tdi_sampler;

tdi_sampler tdi_take_sampler(const tdi_tile *tile, tdi_scratch *scratch);

/* Fills in `border`, which the other two need. */
void tdi_fill_border(const tdi_sampler *self);

/* Leaves `data` NULL if the taps are too scattered. */
tdi_tap_source tdi_find_patch(const tdi_sampler *self, tdi_tap_extent extent);

/* Copies each pixel's taps, side by side, and points its footprint at them. */
void tdi_gather_taps(const tdi_sampler *self, tdi_tap_source *patch, tdi_footprints *row,
                     int32_t pixels);

#endif
