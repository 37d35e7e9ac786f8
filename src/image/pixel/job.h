/* What one pass does to one image, as CPU rows and GPU kernels both read it. */
#ifndef TDI_IMAGE_PIXEL_JOB_H
#define TDI_IMAGE_PIXEL_JOB_H

#include "array/view.h"
#include "image/pixel/antialias.h"
#include "image/pixel/filter.h"
#include "image/pixel/linear.h"
#include "image/pixel/rank.h"
#include "image/pixel/resample.h"
#include "image/pixel/sample.h"
#include "image/pixel/subsampled.h"

typedef union tdi_heavy_args {
    tdi_resample_args resample;
    tdi_sample_args sample;
    tdi_antialias_args antialias;
    tdi_coding encode; /* the same in every job */
    tdi_window window; /* the start of every filter's arguments */
    tdi_separable_args separable;
    tdi_mean_args mean;
    tdi_stencil_args stencil;
    tdi_bell_threshold_args bell_threshold;
    tdi_bilateral_args bilateral;
    tdi_rank_args rank;
} tdi_heavy_args;

/* Crops, flips and layouts are already folded into the two views. Pixel (i, j) of `dst` is pixel
 * (x + i, y + j) of the heavy stage's result. With no heavy stage, x and y are 0 and the views have
 * one size. */
typedef struct tdi_job {
    tdi_view src;
    tdi_view dst;
    int32_t x;
    int32_t y;
    tdi_picture picture; /* of a subsampled source */
    tdi_heavy_args heavy;
} tdi_job;

#endif
