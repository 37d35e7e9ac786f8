#include "image/plan/linear.h"

#include <float.h>

enum {
    MAX_SIZE = TDI_MAX_FILTER_SIZE
};

static const tdi_param params[] = {
    TDI_UNUSED_BOUND("max_kernel_size", 2),
    TDI_INTS(td_gaussian_opts, kernel_size, 2, 0, MAX_SIZE,
             "The window's (width, height), both odd. 0 derives one from sigma.",
             .flags = TDI_PER_IMAGE),
    TDI_REALS(td_gaussian_opts, sigma, 2, -DBL_MAX, DBL_MAX,
              "The (x, y) spread in pixels. A y of 0 takes x; an x of 0 comes from the size.",
              .flags = TDI_PER_IMAGE),
    TDI_BORDER(td_gaussian_opts),
    {0},
};

/* Rounds to multiples of 1 / unit that still add up to 1: each tap passes its error inward. */
static void quantise(int32_t radius, double unit, double *weights)
{
    double error = 0;
    double side = 0;
    for (int32_t i = 0; i < radius; i++) {
        const double exact = weights[i] * unit + error;
        error = exact - rint(exact);
        weights[i] = rint(exact) / unit;
        side += weights[i];
    }
    weights[radius] = 1 - 2 * side;
}

static td_status make_taps(tdi_lowering *image, int32_t size, double sigma, tdi_taps *taps)
{
    const td_dtype dtype = image->format.dtype;
    if (size == 0 && sigma > 0) {
        const double derived = rint(sigma * (dtype == TD_U8 ? 6 : 8) + 1);
        if (derived > MAX_SIZE) {
            return tdi_fail(TD_INVALID, "sigma %g needs a kernel_size of %g, and the most is %d",
                            sigma, derived, MAX_SIZE);
        }
        size = (int32_t)derived | 1;
    }
    if (size % 2 == 0) {
        return tdi_fail(TD_INVALID, "kernel_size must be odd, or 0 with a positive sigma, got %d",
                        size);
    }
    const int32_t radius = size / 2;
    double weights[MAX_SIZE / 2 + 1];
    tdi_sample_bell(radius, sigma, weights);
    if (dtype == TD_U8 || dtype == TD_U16) {
        quantise(radius, dtype == TD_U8 ? 256 : 65536, weights);
    }
    TDI_TRY(tdi_new_taps(image, radius, taps));
    for (int32_t i = 0; i <= radius; i++) {
        taps->weights[i] = taps->weights[size - 1 - i] = (float)weights[i];
    }
    return TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_gaussian_opts *opts = options;
    tdi_taps x = {0};
    tdi_taps y = {0};
    TDI_TRY(make_taps(image, opts->kernel_size[0], opts->sigma[0], &x));
    TDI_TRY(make_taps(image, opts->kernel_size[1], opts->sigma[opts->sigma[1] > 0 ? 1 : 0], &y));
    return tdi_add_separable(image, x, y, opts->border);
}

const tdi_op tdi_op_gaussian = {
    .name = "gaussian",
    .doc = "Blurs each image with a Gaussian.",
    .promise = "cv2.GaussianBlur: uint8 is exact; 16-bit is within 1; int32 (computed in float32) "
               "and float32 are within 2e-6 of the image's range.",
    .params = params,
    .opts_size = sizeof(td_gaussian_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_gaussian(td_stream *stream, td_array **dst, const td_array *src,
                      const td_gaussian_opts *opts)
{
    return tdi_apply(&tdi_op_gaussian, stream, dst, src, opts);
}
