#include "image/plan/lower.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_REALS(td_color_twist_opts, twist, 12, -FLT_MAX, FLT_MAX,
              "A 3x4 matrix. Each row has the weights of the three channels, then an offset.",
              .flags = TDI_PER_IMAGE, .spread = TDI_SPREAD_ROWS_OF_FOUR),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_color_twist_opts *opts = options;
    if (image->format.channels < 3) {
        return tdi_fail(TD_INVALID, "src must have 3 or 4 channels, got %d",
                        image->format.channels);
    }
    const bool is_wide = image->format.dtype == TD_I32;
    tdi_point_args args = {.twist = {.wide = {{0}}}};
    for (int i = 0; i < 12; i++) {
        if (is_wide) {
            args.twist.wide[i / 4][i % 4] = opts->twist[i];
        } else {
            args.twist.narrow[i / 4][i % 4] = (float)opts->twist[i];
        }
    }
    return tdi_add_image_point(image, TDI_POINT_TWIST, is_wide ? TDI_TWIST_WIDE : 0, image->format,
                               &args);
}

const tdi_op tdi_op_color_twist = {
    .name = "color_twist",
    .doc = "Multiplies the first three channels by an affine matrix, in float32; for int32, in "
           "float64. A fourth channel is copied.",
    .promise = "The product in float64: within 1 level, or 1e-6 of the image's range.",
    .params = params,
    .opts_size = sizeof(td_color_twist_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_color_twist(td_stream *stream, td_array **dst, const td_array *src,
                         const td_color_twist_opts *opts)
{
    return tdi_apply(&tdi_op_color_twist, stream, dst, src, opts);
}
