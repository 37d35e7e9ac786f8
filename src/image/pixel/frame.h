/* Padding. A job makes the pixels that come straight from its image, as if nothing were padded, and
 * its frame makes the ones around them. */
#ifndef TDI_IMAGE_PIXEL_FRAME_H
#define TDI_IMAGE_PIXEL_FRAME_H

#include "image/pixel/border.h"
#include "image/pixel/point.h"

/* What all the frames of a pass are made of. */
typedef struct tdi_fill {
    int32_t border;
    uint64_t pixel[TDI_MAX_CHANNELS]; /* of a constant border: its elements, side by side */
} tdi_fill;

/* Pixel (i, j) of `dst` stands for pixel (x + i, y + j) of the image that is padded. */
typedef struct tdi_frame {
    tdi_view dst; /* all of the destination */
    tdi_view src; /* the image that is padded, unless the border is constant */
    int32_t x;
    int32_t y;
    /* The job's part of `dst` is from left up to right, and from top up to bottom. */
    int32_t left;
    int32_t right;
    int32_t top;
    int32_t bottom;
} tdi_frame;

/* Whether none of the image shows. The job is then a stand-in of one pixel, and must not run. */
TDI_INLINE bool tdi_frame_hides_job(const tdi_frame *frame)
{
    return frame->left == frame->right;
}

/* How many pixels of row `y`, from `left` on, are the job's. */
TDI_INLINE int32_t tdi_frame_gap(const tdi_frame *frame, int32_t y)
{
    return y >= frame->top && y < frame->bottom ? frame->right - frame->left : 0;
}

#endif
