#include "image/plan/linear.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_INTS(td_bilateral_filter_opts, diameter, 1, INT32_MIN, 2 * TDI_MAX_BILATERAL_RADIUS + 1,
             "The width of the circular window. 0 or less derives it from sigma_space.",
             .flags = TDI_PER_IMAGE),
    TDI_REALS(td_bilateral_filter_opts, sigma_color, 1, -DBL_MAX, DBL_MAX,
              "The spread in colour, which is the sum of absolute channel differences.",
              .flags = TDI_PER_IMAGE),
    TDI_REALS(td_bilateral_filter_opts, sigma_space, 1, -DBL_MAX, DBL_MAX, "The spread in pixels.",
              .flags = TDI_PER_IMAGE),
    TDI_BORDER(td_bilateral_filter_opts),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_bilateral_filter_opts *opts = options;
    tdi_bilateral_args args = {.window.border = opts->border};
    if (opts->sigma_color <= 1e-6 || opts->sigma_space <= 1e-6) {
        return tdi_add_bilateral(image, args);
    }
    TDI_TRY(tdi_shape_bilateral(opts->diameter, opts->sigma_color, opts->sigma_space, &args));
    return tdi_add_bilateral(image, args);
}

const tdi_op tdi_op_bilateral_filter = {
    .name = "bilateral_filter",
    .doc = "Smooths each image and keeps its edges. A sigma of at most 1e-6 copies the image.",
    .promise = "cv2.bilateralFilter: uint8 is within 1. Against the formula in float64, 16-bit is "
               "within 1, and int32 (computed in float32) and float32 are within 1e-5 of the "
               "image's range.",
    .params = params,
    .opts_size = sizeof(td_bilateral_filter_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_bilateral_filter(td_stream *stream, td_array **dst, const td_array *src,
                              const td_bilateral_filter_opts *opts)
{
    return tdi_apply(&tdi_op_bilateral_filter, stream, dst, src, opts);
}
