#include "image/plan/linear.h"

#include <float.h>

static const tdi_param params[] = {
    {.name = "srcColor",
     .doc = "The guide, with the size, channels and dtype of src.",
     .type = TDI_PARAM_IMAGE,
     .offset = offsetof(td_joint_bilateral_filter_opts, src_color)},
    TDI_INTS(td_joint_bilateral_filter_opts, diameter, 1, INT32_MIN,
             2 * TDI_MAX_BILATERAL_RADIUS + 1,
             "The width of the circular window. 0 or less derives it from sigma_space.",
             .flags = TDI_PER_IMAGE),
    TDI_REALS(td_joint_bilateral_filter_opts, sigma_color, 1, -DBL_MAX, DBL_MAX,
              "The spread in the guide's colour, which is the sum of absolute channel differences.",
              .flags = TDI_PER_IMAGE),
    TDI_REALS(td_joint_bilateral_filter_opts, sigma_space, 1, -DBL_MAX, DBL_MAX,
              "The spread in pixels.", .flags = TDI_PER_IMAGE),
    TDI_BORDER(td_joint_bilateral_filter_opts),
    {0},
};

/* The floor keeps the scales finite in float. */
static double usable(double sigma)
{
    return sigma > 0 ? fmax(sigma, 1e-15) : 1;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_joint_bilateral_filter_opts *opts = options;
    tdi_bilateral_args args = {.window.border = opts->border};
    TDI_TRY(tdi_shape_bilateral(opts->diameter, usable(opts->sigma_color),
                                usable(opts->sigma_space), &args));
    TDI_TRY(
        tdi_bind_matching_image(image, "srcColor", opts->src_color, image->format, &args.guide));
    return tdi_add_bilateral(image, args);
}

const tdi_op tdi_op_joint_bilateral_filter = {
    .name = "joint_bilateral_filter",
    .doc = "Smooths each image and keeps the edges of a second one. A sigma of 0 or less means 1.",
    .promise = "Against the formula in float64: 8-bit and 16-bit are within 1, and int32 (computed "
               "in float32) and float32 are within 1e-5 of the image's range. Guided by itself, an "
               "image gives the bits of bilateral_filter.",
    .params = params,
    .opts_size = sizeof(td_joint_bilateral_filter_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_joint_bilateral_filter(td_stream *stream, td_array **dst, const td_array *src,
                                    const td_joint_bilateral_filter_opts *opts)
{
    return tdi_apply(&tdi_op_joint_bilateral_filter, stream, dst, src, opts);
}
