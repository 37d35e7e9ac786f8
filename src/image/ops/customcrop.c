#include "image/plan/lower.h"

static const tdi_param params[] = {
    TDI_INTS(td_customcrop_opts, rect, 4, 0, TD_MAX_IMAGE_SIDE,
             "A RectI or (x, y, width, height), inside the image.", .flags = TDI_PER_IMAGE),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const int32_t *rect = ((const td_customcrop_opts *)options)->rect;
    if (rect[2] < 1 || rect[3] < 1 || rect[0] + rect[2] > image->width ||
        rect[1] + rect[3] > image->height) {
        return tdi_fail(TD_INVALID,
                        "rect must hold a pixel and lie inside the %dx%d image, got x=%d, y=%d, "
                        "width=%d, height=%d",
                        image->width, image->height, rect[0], rect[1], rect[2], rect[3]);
    }
    return tdi_add_crop(image, rect[0], rect[1], rect[2], rect[3]);
}

const tdi_op tdi_op_customcrop = {
    .name = "customcrop",
    .doc = "Copies a rectangle of each image. A larger dst is filled at its top left.",
    .promise = "Exact.",
    .params = params,
    .opts_size = sizeof(td_customcrop_opts),
    .dtypes = TDI_COPY_DTYPES,
    .fills_corner = true,
    .lower = lower,
};

td_status td_customcrop(td_stream *stream, td_array **dst, const td_array *src,
                        const td_customcrop_opts *opts)
{
    return tdi_apply(&tdi_op_customcrop, stream, dst, src, opts);
}
