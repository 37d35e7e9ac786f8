#include "image/ops/parts.h"

#include <float.h>

typedef td_resize_crop_convert_reformat_opts opts_type;

enum {
    KEYWORD = TDI_OPTIONAL | TDI_KEYWORD_ONLY
};

static const tdi_enum manips = {
    "ChannelManip", (const tdi_choice[]){
                        {"NO_OP", TD_CHANNELS_KEPT}, {"REVERSE", TD_CHANNELS_REVERSED}, {NULL, 0}}};

static const tdi_param params[] = {
    TDI_INTS(opts_type, resize_dim, 2, 1, TD_MAX_IMAGE_SIDE, "The (width, height) to resize to.",
             .flags = TDI_PER_IMAGE),
    TDI_ENUM(opts_type, interp, tdi_resize_interps, "How pixels are interpolated."),
    TDI_INTS(opts_type, crop_rect, 4, 0, TD_MAX_IMAGE_SIDE,
             "A RectI or (x, y, width, height), inside the resized image.",
             .flags = TDI_OUTPUT | TDI_PER_IMAGE),
    {.name = "cropPos",
     .doc = "The (x, y) of that rectangle, whose size is that of dst.",
     .type = TDI_PARAM_INT,
     .flags = TDI_INTO_FORM | TDI_PER_IMAGE,
     .offset = offsetof(opts_type, crop_rect),
     .length = 2,
     .high = TD_MAX_IMAGE_SIDE},
    TDI_PARAM(TDI_PARAM_LAYOUT, opts_type, layout, "That of the result; by default, that of src.",
              .flags = KEYWORD | TDI_OUTPUT),
    TDI_PARAM(TDI_PARAM_DTYPE, opts_type, data_type, "That of the result; by default, that of src.",
              .flags = KEYWORD | TDI_OUTPUT, .fallback = -1),
    TDI_ENUM(opts_type, manip, manips, "REVERSE reverses the order of the channels.",
             .flags = KEYWORD),
    TDI_REALS(opts_type, scale, 1, -FLT_MAX, FLT_MAX, "Multiplies each value.", .flags = KEYWORD,
              .fallback = 1),
    TDI_REALS(opts_type, offset, 1, -FLT_MAX, FLT_MAX, "Is added after that.", .flags = KEYWORD),
    {.name = "srcCast",
     .doc = "Whether resized pixels are rounded to the type of src; if not, they are float32.",
     .type = TDI_PARAM_INT,
     .flags = KEYWORD,
     .offset = offsetof(opts_type, src_cast),
     .length = 1,
     .high = 1,
     .fallback = 1},
    {0},
};

static td_status convert(tdi_lowering *image, td_dtype dtype, double scale, double offset)
{
    const tdi_point_args args = {.convert = {scale, offset}};
    return tdi_add_point(image, TDI_POINT_CONVERT, 0, (tdi_format){dtype, image->format.channels},
                         &args);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const opts_type *opts = options;
    /* TD_DTYPE_OF_SRC has no size. */
    td_dtype dtype = td_dtype_size(opts->data_type) > 0 ? opts->data_type : image->format.dtype;
    dtype = image->dst != NULL ? image->dst->dtype : dtype;
    const int32_t *rect = opts->crop_rect;
    const td_customcrop_opts crop = {.rect = {rect[0], rect[1], tdi_result_width(image, rect[2]),
                                              tdi_result_height(image, rect[3])}};
    if (!opts->src_cast) {
        TDI_TRY(convert(image, TD_F32, 1, 0));
    }
    TDI_TRY(tdi_add_resample(image, opts->resize_dim[0], opts->resize_dim[1], opts->interp));
    TDI_TRY(tdi_op_customcrop.lower(image, &crop));
    if (opts->manip == TD_CHANNELS_REVERSED) {
        const uint32_t reversed = 0x0123U >> 4 * (TDI_MAX_CHANNELS - image->format.channels);
        TDI_TRY(tdi_add_point(image, TDI_POINT_SHUFFLE, reversed, image->format, NULL));
    }
    TDI_TRY(convert(image, dtype, opts->scale, opts->offset));
    const bool keeps_layout = image->dst != NULL || opts->layout == NULL || opts->layout[0] == '\0';
    return keeps_layout ? TD_OK : tdi_add_layout(image, opts->layout);
}

const tdi_op tdi_op_resize_crop_convert_reformat = {
    .name = "resize_crop_convert_reformat",
    .doc = "Does resize, customcrop, convertto and reformat in one kernel, and gives a tensor.",
    .promise = "The bits of those operators in turn.",
    .params = params,
    .opts_size = sizeof(opts_type),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_resize_crop_convert_reformat(td_stream *stream, td_array **dst, const td_array *src,
                                          const td_resize_crop_convert_reformat_opts *opts)
{
    return tdi_apply(&tdi_op_resize_crop_convert_reformat, stream, dst, src, opts);
}
