/* The descriptor of one image, or of a batch of images of one size. GPU kernels read it too. */
#ifndef TDI_ARRAY_VIEW_H
#define TDI_ARRAY_VIEW_H

#include "base/portable.h"

/* Strides are in bytes and may be negative or zero. */
typedef struct tdi_view {
    char *data;
    int64_t image_stride;
    int64_t row_stride;
    int64_t pixel_stride;
    int64_t channel_stride;
    int32_t width;
    int32_t height;
} tdi_view;

TDI_INLINE char *tdi_view_at(const tdi_view *view, int64_t image, int64_t x, int64_t y)
{
    return view->data +
           (image * view->image_stride + y * view->row_stride + x * view->pixel_stride);
}

/* Whether every element's address is a multiple of `bytes`, a power of two. */
TDI_INLINE bool tdi_view_is_aligned(const tdi_view *view, uint64_t bytes)
{
    const int64_t strides =
        view->image_stride | view->row_stride | view->pixel_stride | view->channel_stride;
    return (((uint64_t)view->data | (uint64_t)strides) & (bytes - 1)) == 0;
}

#endif
