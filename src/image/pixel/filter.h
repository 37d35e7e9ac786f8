/* Stages whose output pixel is a function of a window around the same place in the source. */
#ifndef TDI_IMAGE_PIXEL_FILTER_H
#define TDI_IMAGE_PIXEL_FILTER_H

#include "array/view.h"
#include "image/pixel/border.h"

/* How far a filter reads, and what it finds beyond the edge of the job's source view. */
typedef struct tdi_window {
    int32_t radius_x;
    int32_t radius_y;
    int32_t border;
} tdi_window;

/* A filter along rows and then down columns, with 2 * radius + 1 taps on each axis. They are
 * symmetric, unless the axis has a gap: zeros at one end, which no sum takes. Only floats have
 * gaps.
 *
 * Each sum is in float: the first tap's product, then the rest in order by fmaf. For bytes the taps
 * are multiples of 1/256, none negative, that add up to 1. Every sum is then exact, so integers in
 * any order give the same, and ties round up. Other types round to even. Of an image of floats, the
 * CPU sums a large box of equal taps in groups. */
typedef struct tdi_separable_args {
    tdi_window window;
    const float *taps_x;
    const float *taps_y;
    int32_t gap_x; /* so many of the first taps; if negative, of the last */
    int32_t gap_y;
} tdi_separable_args;

/* The taps of one axis that count. */
typedef struct tdi_tap_range {
    int32_t first;
    int32_t count;
} tdi_tap_range;

TDI_INLINE tdi_tap_range tdi_taps_in_use(int32_t radius, int32_t gap)
{
    const tdi_tap_range range = {tdi_max(gap, 0), 2 * radius + 1 - tdi_max(gap, -gap)};
    return range;
}

/* A mean over the offsets with dx^2 + dy^2 <= radius^2, where both radii are equal; 0 copies. With
 * c the sum of absolute channel differences from the centre, a pixel's weight is
 * exp2(-(c * color_scale)^2 - (dx^2 + dy^2) * space_scale). The order of the sums is a device's
 * own, but never depends on where the pixel is. */
typedef struct tdi_bilateral_args {
    tdi_window window;
    float color_scale;
    float space_scale;
    tdi_view
        guide; /* if it has data, in all jobs, c is taken there. It is like the stage's input. */
} tdi_bilateral_args;

#endif
