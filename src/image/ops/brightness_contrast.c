#include "image/plan/lower.h"

#include <float.h>

#define SETTING(field, text, usual)                                                                \
    TDI_REALS(td_brightness_contrast_opts, field, 1, -FLT_MAX, FLT_MAX, text,                      \
              .flags = TDI_OPTIONAL | TDI_PER_IMAGE, .fallback = (usual),                          \
              .spread = TDI_SPREAD_ONE_OR_EACH)

static const tdi_param params[] = {
    SETTING(brightness, "Multiplies each value.", 1),
    SETTING(contrast, "Multiplies each value's distance from the centre.", 1),
    SETTING(brightness_shift, "Is added last.", 0),
    SETTING(contrast_center,
            "The value that contrast leaves alone; by default 0.5 for floats, and half the "
            "positive range for integers: 128 for uint8.",
            NAN),
    {0},
};

static double usual_center(td_dtype dtype)
{
    if ((TDI_DTYPE(dtype) & TDI_FLOATS) != 0) {
        return 0.5;
    }
    const bool is_signed = dtype == TD_I16 || dtype == TD_I32;
    return ldexp(1, 8 * td_dtype_size(dtype) - 1 - is_signed);
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_brightness_contrast_opts *opts = options;
    const td_dtype from = image->format.dtype;
    const td_dtype to = image->dst != NULL ? image->dst->dtype : from;
    const double center = isnan(opts->contrast_center) ? usual_center(from) : opts->contrast_center;
    const tdi_point_args args = {
        .convert = {opts->brightness * opts->contrast,
                    opts->brightness_shift + opts->brightness * center * (1 - opts->contrast)}};
    return tdi_add_image_point(image, TDI_POINT_CONVERT,
                               from == TD_I32 || to == TD_I32 ? TDI_CONVERT_WIDE : 0,
                               (tdi_format){to, image->format.channels}, &args);
}

const tdi_op tdi_op_brightness_contrast = {
    .name = "brightness_contrast",
    .doc = "Computes brightness_shift + brightness * (contrast_center + contrast * (src - "
           "contrast_center)), as one multiplication and addition in float32; for int32, in "
           "float64. The result has the type of src, or of dst.",
    .promise = "The formula in float64: within 1 level, or 1e-6 of the image's range.",
    .params = params,
    .opts_size = sizeof(td_brightness_contrast_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_brightness_contrast(td_stream *stream, td_array **dst, const td_array *src,
                                 const td_brightness_contrast_opts *opts)
{
    return tdi_apply(&tdi_op_brightness_contrast, stream, dst, src, opts);
}
