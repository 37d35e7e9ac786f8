#include "image/ops/parts.h"

#include <float.h>

enum {
    KEYWORD = TDI_OPTIONAL | TDI_KEYWORD_ONLY
};

const tdi_enum tdi_normalize_flags = {
    "NormalizeFlags", (const tdi_choice[]){{"None", 0},
                                           {"SCALE_IS_STDDEV", TD_NORMALIZE_SCALE_IS_STDDEV},
                                           {NULL, 0}}};

static const tdi_param params[] = {
    TDI_PARAM(
        TDI_PARAM_ARRAY, td_normalize_opts, base,
        "Is subtracted: a value for each channel, or a tensor whose axes of size 1 broadcast."),
    TDI_PARAM(TDI_PARAM_ARRAY, td_normalize_opts, scale, "Gives k, and broadcasts as base does."),
    TDI_ENUM(td_normalize_opts, flags, tdi_normalize_flags,
             "With SCALE_IS_STDDEV, k is 1 / sqrt(scale ** 2 + epsilon); without, scale.",
             .flags = TDI_OPTIONAL),
    TDI_REALS(td_normalize_opts, globalscale, 1, -FLT_MAX, FLT_MAX, "Multiplies every value.",
              .flags = KEYWORD, .fallback = 1),
    TDI_REALS(td_normalize_opts, globalshift, 1, -FLT_MAX, FLT_MAX, "Is added last.",
              .flags = KEYWORD),
    TDI_REALS(td_normalize_opts, epsilon, 1, 0, FLT_MAX, "Keeps k finite.", .flags = KEYWORD),
    {0},
};

td_status tdi_lower_normalize(tdi_lowering *image, const td_normalize_opts *opts, td_dtype dtype)
{
    tdi_point_args args = {.normalize = {.global_scale = (float)opts->globalscale,
                                         .global_shift = (float)opts->globalshift,
                                         .epsilon = (float)opts->epsilon,
                                         .scale_is_stddev = opts->flags != 0}};
    bool is_positional = false;
    TDI_TRY(tdi_bind_operand(image, "base", opts->base, &args.normalize.base, &is_positional));
    TDI_TRY(tdi_bind_operand(image, "scale", opts->scale, &args.normalize.scale, &is_positional));
    const tdi_format to = {dtype, image->format.channels};
    return tdi_add_point(image, TDI_POINT_NORMALIZE, is_positional ? TDI_NORMALIZE_POSITIONAL : 0,
                         to, &args);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    return tdi_lower_normalize(image, options,
                               image->dst != NULL ? image->dst->dtype : image->format.dtype);
}

const tdi_op tdi_op_normalize = {
    .name = "normalize",
    .doc = "Computes (src - base) * k * globalscale + globalshift. The result has the type of src, "
           "or of dst, so convert integer images first. Unrelated to cv2.normalize.",
    .promise = "The formula in NumPy's float32, from left to right: exact.",
    .params = params,
    .opts_size = sizeof(td_normalize_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};

td_status td_normalize(td_stream *stream, td_array **dst, const td_array *src,
                       const td_normalize_opts *opts)
{
    return tdi_apply(&tdi_op_normalize, stream, dst, src, opts);
}
