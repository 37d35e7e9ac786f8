/* Stages that pick one value of a rectangular window, for each channel: the least, the greatest or
 * the middle one. They only compare, so every method and device gives the same bits. */
#ifndef TDI_IMAGE_PIXEL_RANK_H
#define TDI_IMAGE_PIXEL_RANK_H

#include "image/pixel/filter.h"

enum {
    TDI_MAX_MEDIAN_SIZE = 255, /* so that a count of the window's pixels fits 16 bits */
    TDI_MAX_EXTREME_SIZE = 4095,
};

/* The window of output (x, y) starts at source (x - anchor_x, y - anchor_y). The radii of `window`
 * are those of its longer sides, and its border is never the constant one. */
typedef struct tdi_rank_args {
    tdi_window window;
    int32_t width;
    int32_t height;
    int32_t anchor_x;
    int32_t anchor_y;
} tdi_rank_args;

/* Whether median_network.h has the window. */
TDI_INLINE bool tdi_has_median_network(const tdi_rank_args *args)
{
    return args->width == args->height && (args->width == 3 || args->width == 5);
}

/* Values wider than a byte are compared as keys: signed integers of their own size, in the same
 * order. For floats that is IEEE 754's total order, in which -0 is below 0 and a NaN is beyond the
 * infinity of its sign. Each function is its own inverse. */
TDI_INLINE int16_t tdi_unsigned_key(int16_t bits)
{
    return (int16_t)(bits ^ -0x8000);
}

TDI_INLINE int16_t tdi_half_key(int16_t bits)
{
    return (int16_t)(bits ^ (bits >> 15 & 0x7fff));
}

TDI_INLINE int32_t tdi_float_key(int32_t bits)
{
    return bits ^ (bits >> 31 & 0x7fffffff);
}

#endif
