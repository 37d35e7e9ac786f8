/* Pictures of bytes in YUV 4:2:0 and 4:2:2: where their samples lie. */
#ifndef TDI_IMAGE_PIXEL_SUBSAMPLED_H
#define TDI_IMAGE_PIXEL_SUBSAMPLED_H

#include "image/pixel/yuv_weights.h"

typedef enum tdi_packing {
    TDI_NOT_SUBSAMPLED,
    /* 4:2:0 is one channel: the rows of Y, then half as many of chroma. */
    TDI_NV12,
    TDI_NV21,
    TDI_I420,
    TDI_YV12,
    /* 4:2:2 is two channels, of which one is Y and the other U and V by turns. */
    TDI_UYVY,
    TDI_YUY2,
    TDI_YVYU,
} tdi_packing;

/* A subsampled picture, and the colour pixels that it is made from or into. */
typedef struct tdi_coding {
    int32_t packing; /* a tdi_packing */
    int32_t blue;    /* its index: 0 or 2 */
    int32_t matrix;  /* a tdi_yuv_matrix */
    int32_t is_full_range;
} tdi_coding;

/* Chroma cannot be cropped or flipped by strides, so a subsampled view starts at the picture's own
 * corner. Pixel (i, j) of the view is pixel (x + i * step_x, y + j * step_y) of the picture. */
typedef struct tdi_picture {
    int32_t width;
    int32_t height;
    int32_t x;
    int32_t y;
    int32_t step_x; /* 1 or -1 */
    int32_t step_y;
} tdi_picture;

/* The samples of a row's first pixel. */
typedef struct tdi_yuv_row {
    char *y;
    char *u;
    char *v;
} tdi_yuv_row;

TDI_INLINE bool tdi_is_422(int32_t packing)
{
    return packing >= TDI_UYVY;
}

TDI_INLINE bool tdi_has_chroma_planes(int32_t packing)
{
    return packing == TDI_I420 || packing == TDI_YV12;
}

TDI_INLINE bool tdi_has_v_first(int32_t packing)
{
    return packing == TDI_NV21 || packing == TDI_YV12 || packing == TDI_YVYU;
}

/* From the U or V of one pair of pixels to that of the next, in the view's pixel strides. */
TDI_INLINE int32_t tdi_chroma_step(int32_t packing)
{
    return tdi_has_chroma_planes(packing) ? 1 : 2;
}

/* Whether the samples of each row have no gaps between them. */
TDI_INLINE bool tdi_yuv_is_dense(int32_t packing, const tdi_view *view)
{
    return tdi_is_422(packing) ? view->pixel_stride == 2 && view->channel_stride == 1
                               : view->pixel_stride == 1;
}

/* Rows of the chroma planes go two to a row of the view. */
TDI_INLINE int64_t tdi_half_row_offset(const tdi_view *view, int32_t width, int32_t half_row)
{
    return (half_row >> 1) * view->row_stride + (half_row & 1) * (width >> 1) * view->pixel_stride;
}

/* Row `y` of the picture of `width` x `height` that starts at `corner`, with the view's strides. */
TDI_INLINE tdi_yuv_row tdi_yuv_row_at(int32_t packing, const tdi_view *view, char *corner,
                                      int32_t width, int32_t height, int32_t y)
{
    char *luma = corner + y * view->row_stride;
    char *first = corner + (height + (y >> 1)) * view->row_stride;
    int64_t to_second = view->pixel_stride;
    if (tdi_is_422(packing)) {
        first = luma + (packing == TDI_UYVY ? 0 : view->channel_stride);
        luma += packing == TDI_UYVY ? view->channel_stride : 0;
    } else if (tdi_has_chroma_planes(packing)) {
        const int64_t offset = tdi_half_row_offset(view, width, 2 * height + (y >> 1));
        first = corner + offset;
        to_second = tdi_half_row_offset(view, width, 5 * (height >> 1) + (y >> 1)) - offset;
    }
    const bool is_swapped = tdi_has_v_first(packing);
    const tdi_yuv_row row = {luma, first + (is_swapped ? to_second : 0),
                             first + (is_swapped ? 0 : to_second)};
    return row;
}

#endif
