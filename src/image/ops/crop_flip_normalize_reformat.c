#include "image/ops/parts.h"

#include <float.h>

typedef td_crop_flip_normalize_reformat_opts opts_type;

#define NUMBER(field, least, text, ...)                                                            \
    TDI_REALS(opts_type, field, 1, least, FLT_MAX, text, .flags = TDI_OPTIONAL, __VA_ARGS__)

static const tdi_param params[] = {
    TDI_INTS(opts_type, out_shape, 4, 0, INT32_MAX, "The shape of the result, in out_layout.",
             .flags = TDI_OUTPUT),
    TDI_PARAM(TDI_PARAM_DTYPE, opts_type, out_dtype, "Its type.", .flags = TDI_OUTPUT),
    TDI_PARAM(TDI_PARAM_LAYOUT, opts_type, out_layout, "NHWC or NCHW.", .flags = TDI_OUTPUT),
    TDI_INTS(opts_type, rect, 4, -TD_MAX_IMAGE_SIDE, TD_MAX_IMAGE_SIDE,
             "(x, y, width, height); it may reach beyond the image.", .flags = TDI_PER_IMAGE),
    TDI_INTS(opts_type, flip_code, 1, INT32_MIN, INT32_MAX,
             "0 flips top to bottom, 1 left to right, -1 both, and any other code nothing.",
             .flags = TDI_PER_IMAGE),
    TDI_PARAM(TDI_PARAM_ARRAY, opts_type, base, "As for normalize."),
    TDI_PARAM(TDI_PARAM_ARRAY, opts_type, scale, "As for normalize."),
    NUMBER(globalscale, -FLT_MAX, "As for normalize.", .fallback = 1),
    NUMBER(globalshift, -FLT_MAX, "As for normalize.", .fallback = 0),
    NUMBER(epsilon, 0, "As for normalize.", .fallback = 0),
    TDI_ENUM(opts_type, flags, tdi_normalize_flags, "As for normalize.", .flags = TDI_OPTIONAL),
    TDI_BORDER(opts_type),
    NUMBER(bvalue, -FLT_MAX, "A constant border's value, as a pixel of src.", .fallback = 0),
    {0},
};

/* Gives a new result its layout, and reads its size from out_shape. */
static td_status add_layout(tdi_lowering *image, const opts_type *opts, int32_t size[2])
{
    TDI_TRY(tdi_add_layout(image, opts->out_layout));
    const tdi_call *call = image->call;
    const tdi_axes axes = call->dst_axes;
    const int32_t *shape = opts->out_shape;
    size[0] = shape[axes.x];
    size[1] = shape[axes.y];
    if (axes.image < 0 || shape[axes.image] != tdi_axis_extent(call->src, call->src_axes.image) ||
        shape[axes.channel] != image->format.channels || tdi_min(size[0], size[1]) < 1 ||
        tdi_max(size[0], size[1]) > TD_MAX_IMAGE_SIDE) {
        return tdi_fail(TD_INVALID,
                        "out_shape must have the N and C of src, a batch, and an H and W from 1 to "
                        "%d; got (%d, %d, %d, %d) read as %s",
                        TD_MAX_IMAGE_SIDE, shape[0], shape[1], shape[2], shape[3],
                        opts->out_layout);
    }
    return TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const opts_type *opts = options;
    const int32_t *rect = opts->rect;
    if (rect[2] < 1 || rect[3] < 1) {
        return tdi_fail(TD_INVALID, "rect must hold a pixel, got width=%d, height=%d", rect[2],
                        rect[3]);
    }
    int32_t size[] = {image->dst_width, image->dst_height};
    if (image->dst == NULL) {
        TDI_TRY(add_layout(image, opts, size));
    }
    const double value[] = {opts->bvalue, opts->bvalue, opts->bvalue, opts->bvalue};
    TDI_TRY(tdi_add_padded_crop(image, rect[0], rect[1], rect[2], rect[3], opts->border, value));
    const int32_t code = opts->flip_code;
    TDI_TRY(tdi_add_flip(image, code == 1 || code == -1, code == 0 || code == -1));
    const td_normalize_opts normalize = {.base = opts->base,
                                         .scale = opts->scale,
                                         .flags = opts->flags,
                                         .globalscale = opts->globalscale,
                                         .globalshift = opts->globalshift,
                                         .epsilon = opts->epsilon};
    TDI_TRY(tdi_lower_normalize(image, &normalize,
                                image->dst != NULL ? image->dst->dtype : opts->out_dtype));
    const double zeros[TDI_MAX_CHANNELS] = {0};
    return tdi_add_padded_crop(image, 0, 0, size[0], size[1], TD_BORDER_CONSTANT, zeros);
}

const tdi_op tdi_op_crop_flip_normalize_reformat = {
    .name = "crop_flip_normalize_reformat",
    .doc =
        "Takes a rectangle of each image, flips it, normalizes it and puts it at the top left of "
        "a tensor. A smaller rectangle leaves zeros around it, and a larger one is cut.",
    .promise = "numpy.pad, then the formula of normalize: exact.",
    .params = params,
    .opts_size = sizeof(opts_type),
    .dtypes = TDI_NUMBER_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_crop_flip_normalize_reformat(td_stream *stream, td_array **dst, const td_array *src,
                                          const td_crop_flip_normalize_reformat_opts *opts)
{
    return tdi_apply(&tdi_op_crop_flip_normalize_reformat, stream, dst, src, opts);
}
