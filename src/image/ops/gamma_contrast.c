#include "image/plan/lower.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_REALS(td_gamma_contrast_opts, gamma, TDI_MAX_CHANNELS, 0, FLT_MAX,
              "The exponent: one number, or of shape (N,), (N * C,), (C,) or (N, C), tried in that "
              "order.",
              .flags = TDI_PER_IMAGE, .spread = TDI_SPREAD_CHANNELS),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_gamma_contrast_opts *opts = options;
    tdi_point_args args = {.gamma = {{0}}};
    for (int c = 0; c < image->format.channels; c++) {
        args.gamma.exponents[c] = (float)opts->gamma[c];
    }
    return tdi_add_image_point(image, TDI_POINT_GAMMA, 0, image->format, &args);
}

const tdi_op tdi_op_gamma_contrast = {
    .name = "gamma_contrast",
    .doc = "Computes 255 * (src / 255) ** gamma for uint8, and src ** gamma for floats, which are "
           "first cut to the range 0 to 1. NaN counts as 0.",
    .promise = "The formula in float64: within 1 level, or 1e-6.",
    .params = params,
    .opts_size = sizeof(td_gamma_contrast_opts),
    .dtypes = TDI_DTYPE(TD_U8) | TDI_FLOATS,
    .lower = lower,
};

td_status td_gamma_contrast(td_stream *stream, td_array **dst, const td_array *src,
                            const td_gamma_contrast_opts *opts)
{
    return tdi_apply(&tdi_op_gamma_contrast, stream, dst, src, opts);
}
