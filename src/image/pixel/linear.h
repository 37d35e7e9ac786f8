/* Filters that are a weighted sum over a rectangle, and thresholds against such a sum. */
#ifndef TDI_IMAGE_PIXEL_LINEAR_H
#define TDI_IMAGE_PIXEL_LINEAR_H

#include "array/view.h"
#include "image/pixel/filter.h"
#include "image/pixel/scalar.h"

/* Output pixel (x, y) reads the rectangle whose corner is (x - anchor_x, y - anchor_y). */
typedef struct tdi_patch {
    int32_t width;
    int32_t height;
    int32_t anchor_x;
    int32_t anchor_y;
} tdi_patch;

/* A correlation. The sum is in float: from minus zero, it takes the weights that are not zero, row
 * by row, by fmaf. Integer results round to even. */
typedef struct tdi_stencil_args {
    tdi_window window;
    tdi_patch footprint;
    const float *table; /* the weights of every image, row by row; or NULL, and they are... */
    tdi_view kernel;    /* ...an image of floats, which is read when the pass runs */
} tdi_stencil_args;

TDI_INLINE float tdi_stencil_weight(const tdi_stencil_args *args, int64_t image, int32_t x,
                                    int32_t y)
{
    return args->table ? args->table[y * args->footprint.width + x]
                       : *(const float *)tdi_view_at(&args->kernel, image, x, y);
}

/* Chooses between two bytes by how far a pixel is above the rounded mean of its neighbourhood. */
typedef struct tdi_local_threshold {
    int32_t limit;
    uint8_t above;
    uint8_t otherwise;
    bool is_on;
} tdi_local_threshold;

TDI_INLINE uint32_t tdi_threshold_locally(tdi_local_threshold threshold, int32_t value,
                                          int32_t mean)
{
    return value - mean > threshold.limit ? threshold.above : threshold.otherwise;
}

enum {
    TDI_MAX_FIXED_AREA = 256,
    TDI_MEAN_SHIFT = 23
};

/* What turns the sum of `area` integers into their mean. */
typedef struct tdi_mean_rule {
    int32_t area;
    uint32_t bias; /* this and the multiplier are for bytes, up to TDI_MAX_FIXED_AREA */
    uint32_t multiplier;
    float share;
} tdi_mean_rule;

/* OpenCV's constants. Where the area is a power of two its means are 1 / area too high. */
TDI_INLINE tdi_mean_rule tdi_mean_rule_of(int32_t area)
{
    const uint32_t rounds_up = 2 * ((1 << TDI_MEAN_SHIFT) % area) >= area;
    const tdi_mean_rule rule = {area, (uint32_t)area / 2 + (area > 1 && !rounds_up),
                                (1U << TDI_MEAN_SHIFT) / (uint32_t)area + rounds_up,
                                (float)(1.0 / area)};
    return rule;
}

TDI_INLINE int32_t tdi_fixed_mean(uint32_t sum, tdi_mean_rule rule)
{
    return tdi_min((int32_t)((sum + rule.bias) * rule.multiplier >> TDI_MEAN_SHIFT), 255);
}

TDI_INLINE int32_t tdi_byte_mean(uint32_t sum, tdi_mean_rule rule)
{
    return rule.area <= TDI_MAX_FIXED_AREA
               ? tdi_fixed_mean(sum, rule)
               : tdi_round_f32((float)(int32_t)sum * rule.share, 0, 255);
}

/* For the other integers. `share` is 1.0 / area; a mean is within its type, so it only rounds. */
TDI_INLINE int32_t tdi_wide_mean(double sum, double share)
{
    return (int32_t)((sum * share + 6755399441055744.0) - 6755399441055744.0);
}

/* The mean of a rectangle of integers. Its sum is exact, so running sums give it in any order. */
typedef struct tdi_mean_args {
    tdi_window window;
    tdi_patch footprint;
    tdi_mean_rule rule;
    tdi_local_threshold threshold; /* for one channel of bytes; on in all jobs or in none */
} tdi_mean_args;

/* A threshold of one channel of bytes against a Gaussian mean, with equal radii. The mean is in
 * float, in OpenCV's order: along rows from the left by fmaf; down columns the centre's product,
 * then each mirrored pair's sum by fmaf, outward. It rounds to even. */
typedef struct tdi_bell_threshold_args {
    tdi_window window;
    tdi_local_threshold threshold;
    const float *taps; /* 2 * radius + 1 */
} tdi_bell_threshold_args;

#endif
