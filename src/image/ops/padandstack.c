#include "image/ops/parts.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_INTS(td_padandstack_opts, top, 1, -TD_MAX_IMAGE_SIDE, TD_MAX_IMAGE_SIDE,
             "Rows above the image.", .flags = TDI_PER_IMAGE),
    TDI_INTS(td_padandstack_opts, left, 1, -TD_MAX_IMAGE_SIDE, TD_MAX_IMAGE_SIDE,
             "Columns to its left.", .flags = TDI_PER_IMAGE),
    TDI_BORDER(td_padandstack_opts),
    TDI_REALS(td_padandstack_opts, bvalue, 1, -DBL_MAX, DBL_MAX,
              "A constant border's value, in every channel.", .flags = TDI_OPTIONAL),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_padandstack_opts *opts = options;
    const tdi_call *call = image->call;
    /* The shape of a ragged batch holds its largest width and height. */
    const int32_t width = tdi_result_width(image, (int32_t)call->src->shape[call->src_axes.x]);
    const int32_t height = tdi_result_height(image, (int32_t)call->src->shape[call->src_axes.y]);
    const double value[] = {opts->bvalue, opts->bvalue, opts->bvalue, opts->bvalue};
    return tdi_add_padded_crop(image, -opts->left, -opts->top, width, height, opts->border, value);
}

const tdi_op tdi_op_padandstack = {
    .name = "padandstack",
    .doc =
        "Gives a tensor with out[n, y, x] = src[n][y - top, x - left], under the border rule. It "
        "has the largest width and height in src, or those of dst, so offsets can cut images.",
    .promise = "numpy.pad: exact.",
    .params = params,
    .opts_size = sizeof(td_padandstack_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_padandstack(td_stream *stream, td_array **dst, const td_array *src,
                         const td_padandstack_opts *opts)
{
    return tdi_apply(&tdi_op_padandstack, stream, dst, src, opts);
}
