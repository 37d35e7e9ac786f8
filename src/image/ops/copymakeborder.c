#include "image/ops/parts.h"

enum {
    OFFSET = TDI_OPTIONAL | TDI_KEYWORD_ONLY | TDI_PER_IMAGE,
    EXTENT = OFFSET | TDI_OUTPUT
};

#define SIDE(field, text, how)                                                                     \
    TDI_INTS(td_copymakeborder_opts, field, 1, 0, TD_MAX_IMAGE_SIDE, text, .flags = (how))

static const tdi_param params[] = {
    TDI_BORDER_MODE(td_copymakeborder_opts),
    TDI_BORDER_VALUE(td_copymakeborder_opts),
    SIDE(top, "Rows above the image.", OFFSET),
    SIDE(bottom, "Rows below it.", EXTENT),
    SIDE(left, "Columns to its left.", OFFSET),
    SIDE(right, "Columns to its right.", EXTENT),
    SIDE(out_heights, "If not 0, the height of the result, in place of bottom.", EXTENT),
    SIDE(out_widths, "If not 0, its width, in place of right.", EXTENT),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_copymakeborder_opts *opts = options;
    const int32_t least_width = opts->left + image->width;
    const int32_t least_height = opts->top + image->height;
    int32_t width = image->dst_width;
    int32_t height = image->dst_height;
    if (image->dst == NULL) {
        if ((opts->out_widths != 0 && opts->right != 0) ||
            (opts->out_heights != 0 && opts->bottom != 0)) {
            return tdi_fail(TD_INVALID,
                            "give bottom or out_heights, and right or out_widths, not both");
        }
        width = opts->out_widths != 0 ? opts->out_widths : least_width + opts->right;
        height = opts->out_heights != 0 ? opts->out_heights : least_height + opts->bottom;
    }
    if (width < least_width || height < least_height ||
        tdi_max(width, height) > TD_MAX_IMAGE_SIDE) {
        return tdi_fail(TD_INVALID,
                        "the result must be at least %dx%d (width x height) to hold the image, and "
                        "at most %d on a side, got %dx%d",
                        least_width, least_height, TD_MAX_IMAGE_SIDE, width, height);
    }
    return tdi_add_padded_crop(image, -opts->left, -opts->top, width, height, opts->border_mode,
                               opts->border_value);
}

const tdi_op tdi_op_copymakeborder = {
    .name = "copymakeborder",
    .doc = "Puts a border around each image. The value is rounded and saturated to the type.",
    .promise = "cv2.copyMakeBorder: exact.",
    .params = params,
    .opts_size = sizeof(td_copymakeborder_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};

td_status td_copymakeborder(td_stream *stream, td_array **dst, const td_array *src,
                            const td_copymakeborder_opts *opts)
{
    return tdi_apply(&tdi_op_copymakeborder, stream, dst, src, opts);
}
