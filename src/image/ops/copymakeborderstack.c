#include "image/ops/parts.h"

enum {
    OFFSET = TDI_OPTIONAL | TDI_KEYWORD_ONLY | TDI_PER_IMAGE,
    EXTENT = TDI_KEYWORD_ONLY | TDI_OUTPUT
};

#define SIDE(field, least, text, how)                                                              \
    TDI_INTS(td_copymakeborderstack_opts, field, 1, least, TD_MAX_IMAGE_SIDE, text, .flags = (how))

static const tdi_param params[] = {
    TDI_BORDER_MODE(td_copymakeborderstack_opts),
    TDI_BORDER_VALUE(td_copymakeborderstack_opts),
    SIDE(top, -TD_MAX_IMAGE_SIDE, "Rows above the image.", OFFSET),
    SIDE(left, -TD_MAX_IMAGE_SIDE, "Columns to its left.", OFFSET),
    SIDE(out_height, 1, "The height of the result.", EXTENT),
    SIDE(out_width, 1, "Its width.", EXTENT),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_copymakeborderstack_opts *opts = options;
    return tdi_add_padded_crop(
        image, -opts->left, -opts->top, tdi_result_width(image, opts->out_width),
        tdi_result_height(image, opts->out_height), opts->border_mode, opts->border_value);
}

const tdi_op tdi_op_copymakeborderstack = {
    .name = "copymakeborderstack",
    .doc = "Pads each image to one size, and gives a tensor. What does not fit is cut off.",
    .promise = "cv2.copyMakeBorder: exact.",
    .params = params,
    .opts_size = sizeof(td_copymakeborderstack_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_copymakeborderstack(td_stream *stream, td_array **dst, const td_array *src,
                                 const td_copymakeborderstack_opts *opts)
{
    return tdi_apply(&tdi_op_copymakeborderstack, stream, dst, src, opts);
}
