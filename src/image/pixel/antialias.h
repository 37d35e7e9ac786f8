/* Pillow's resampling, whose filters widen with the reduction.
 *
 * Rows are filtered first and rounded to the image's type, then columns. Bytes follow Pillow's
 * fixed-point arithmetic. Other types multiply and then add, in float and in index order, and skip
 * weights of zero; float16 is rounded only at the end. */
#ifndef TDI_IMAGE_PIXEL_ANTIALIAS_H
#define TDI_IMAGE_PIXEL_ANTIALIAS_H

#include "image/pixel/resample.h"

typedef enum tdi_antialias_filter {
    TDI_FILTER_BOX,
    TDI_FILTER_TRIANGLE,
    TDI_FILTER_HAMMING,
    TDI_FILTER_CUBIC,
    TDI_FILTER_LANCZOS,
} tdi_antialias_filter;

/* Here an axis's scale is source / target. */
typedef struct tdi_antialias_args {
    tdi_axis x;
    tdi_axis y;
    int32_t filter;     /* a tdi_antialias_filter */
    bool premultiplies; /* the source's colours by its alpha; only for four bytes */
    bool divides;       /* the result's colours by its alpha */
} tdi_antialias_args;

/* The filter's radius, in source pixels. */
TDI_INLINE double tdi_antialias_support(const tdi_axis *axis, int32_t filter)
{
    const double wide = filter == TDI_FILTER_CUBIC ? 2 : 3;
    const double narrow = filter == TDI_FILTER_BOX ? 0.5 : 1;
    return (filter >= TDI_FILTER_CUBIC ? wide : narrow) * (axis->scale > 1 ? axis->scale : 1);
}

/* No target pixel reads more. */
TDI_INLINE int32_t tdi_antialias_most_taps(const tdi_axis *axis, int32_t filter)
{
    const int32_t taps = (int32_t)(2 * tdi_antialias_support(axis, filter) + 1e-6) + 1;
    return axis->source == axis->target ? 1 : tdi_min(taps, axis->source);
}

/* The source pixels of one target pixel, as indices in the whole source. Neither end ever moves
 * back from one target pixel to the next. */
typedef struct tdi_footprint {
    int32_t first;
    int32_t count;
    double centre;
    double narrowing; /* from source pixels to the filter's own units */
} tdi_footprint;

TDI_INLINE tdi_footprint tdi_footprint_of(const tdi_axis *axis, int32_t filter, int32_t index)
{
    const double support = axis->source == axis->target ? 0.5 : tdi_antialias_support(axis, filter);
    tdi_footprint footprint;
    footprint.centre = (index + 0.5) * axis->scale;
    footprint.narrowing = axis->scale > 1 ? 1 / axis->scale : 1;
    footprint.first = tdi_max((int32_t)(footprint.centre - support + 0.5), 0);
    footprint.count =
        tdi_min((int32_t)(footprint.centre + support + 0.5), axis->source) - footprint.first;
    return footprint;
}

/* sin(pi x) by its series, as the C library's sine and the GPU's differ in the last place. */
TDI_INLINE double tdi_sin_pi(double x)
{
    const double whole = rint(x);
    const double angle = (x - whole) * 3.141592653589793;
    const double square = angle * angle;
    double sum = 1 - square * (1.0 / (20 * 21));
    sum = 1 - square * (1.0 / (18 * 19)) * sum;
    sum = 1 - square * (1.0 / (16 * 17)) * sum;
    sum = 1 - square * (1.0 / (14 * 15)) * sum;
    sum = 1 - square * (1.0 / (12 * 13)) * sum;
    sum = 1 - square * (1.0 / (10 * 11)) * sum;
    sum = 1 - square * (1.0 / (8 * 9)) * sum;
    sum = 1 - square * (1.0 / (6 * 7)) * sum;
    sum = 1 - square * (1.0 / (4 * 5)) * sum;
    sum = 1 - square * (1.0 / (2 * 3)) * sum;
    return ((int32_t)whole & 1) != 0 ? -angle * sum : angle * sum;
}

TDI_INLINE double tdi_sinc(double x)
{
    return x == 0 ? 1 : tdi_sin_pi(x) / (x * 3.141592653589793);
}

/* The weight of a tap, before it is divided by the footprint's total. */
TDI_INLINE double tdi_footprint_height(const tdi_footprint *footprint, int32_t filter, int32_t tap)
{
    const double offset = (footprint->first + tap - footprint->centre + 0.5) * footprint->narrowing;
    const double x = fabs(offset);
    if (filter == TDI_FILTER_TRIANGLE) {
        return x < 1 ? 1 - x : 0;
    }
    if (filter == TDI_FILTER_BOX) {
        return offset > -0.5 && offset <= 0.5;
    }
    if (filter == TDI_FILTER_CUBIC) {
        const double outer = x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : outer;
    }
    if (filter == TDI_FILTER_HAMMING) {
        const double window = x == 0 ? 1 : (double)0.54F + (double)0.46F * tdi_sin_pi(0.5 - x);
        return x < 1 ? tdi_sinc(x) * window : 0;
    }
    return x < 3 ? tdi_sinc(x) * tdi_sinc(x / 3) : 0;
}

/* What the heights are divided by. */
TDI_INLINE double tdi_footprint_total(const tdi_footprint *footprint, int32_t filter)
{
    double total = 0;
    for (int32_t tap = 0; tap < footprint->count; tap++) {
        total += tdi_footprint_height(footprint, filter, tap);
    }
    return total != 0 ? total : 1;
}

enum {
    TDI_ANTIALIAS_BITS = 22, /* of the fraction of a weight for bytes, which is less than 2 */
};

TDI_INLINE int32_t tdi_antialias_fixed(double weight)
{
    return (int32_t)(weight * (1 << TDI_ANTIALIAS_BITS) + (weight < 0 ? -0.5 : 0.5));
}

TDI_INLINE int32_t tdi_antialias_byte(int32_t sum)
{
    return tdi_clamp((sum + (1 << (TDI_ANTIALIAS_BITS - 1))) >> TDI_ANTIALIAS_BITS, 0, 255);
}

/* For 16-bit integers: halves round away from zero. */
TDI_INLINE float tdi_antialias_round(float sum, float low, float high)
{
    const float raised = sum > low ? sum : low;
    return (float)(int32_t)((raised < high ? raised : high) + (sum < 0 ? -0.5F : 0.5F));
}

TDI_INLINE uint32_t tdi_premultiply(uint32_t colour, uint32_t alpha)
{
    const uint32_t product = colour * alpha + 128;
    return (product + (product >> 8)) >> 8;
}

TDI_INLINE uint32_t tdi_unpremultiply(uint32_t colour, uint32_t alpha)
{
    return alpha == 0 ? colour : (uint32_t)tdi_min((int32_t)(255 * colour / alpha), 255);
}

#endif
