/* Drawing operators. Each lists its marks; `dst` gets a copy of `src`, unless it is `src`, and then
 * only the marks' pixels are touched. */
#ifndef TDI_IMAGE_PLAN_DRAW_H
#define TDI_IMAGE_PLAN_DRAW_H

#include "array/images.h"
#include "image/op.h"
#include "image/pixel/marks.h"

typedef struct tdi_sketch {
    tdi_format format;
    td_stream *stream;

    /* For the functions below. */
    const td_array *src;
    tdi_axes axes;
    tdi_mark *marks;
    int64_t count;
    int64_t capacity;
} tdi_sketch;

/* All the pixels of an image. Fails, naming the argument `name`, if the batch has no such image. */
td_status tdi_sketch_extent(const tdi_sketch *sketch, const char *name, double image,
                            tdi_rect *out);

/* CV-CUDA's reading of x, y, width and height: the corner moves into the image, and the box is then
 * cut to it. The result's `right` and `bottom` are the box's last column and row. */
tdi_rect tdi_box_edges(const int32_t box[4], tdi_rect extent);

/* The mark lies over those added before it. One with empty bounds is dropped. A call's marks are
 * all blurs, or none is. */
td_status tdi_add_mark(tdi_sketch *sketch, tdi_mark mark);

/* Given checked options. Its messages get the operator's name put before them. */
typedef td_status tdi_sketcher(tdi_sketch *sketch, const void *options);

td_status tdi_draw(const tdi_op *op, tdi_sketcher *sketcher, td_stream *stream, td_array **dst,
                   const td_array *src, const void *options);

#endif
