#include "image/plan/linear.h"

static const tdi_param params[] = {
    TDI_UNUSED_BOUND("max_kernel_size", 2),
    TDI_INTS(td_averageblur_opts, kernel_size, 2, 1, TDI_MAX_FILTER_SIZE,
             "The box's (width, height), odd or even.", .flags = TDI_PER_IMAGE),
    TDI_INTS(td_averageblur_opts, kernel_anchor, 2, -1, TDI_MAX_FILTER_SIZE - 1,
             "The (x, y) of the output pixel within the box. -1 is size // 2.",
             .flags = TDI_PER_IMAGE | TDI_OPTIONAL | TDI_RAGGED_NEEDS, .fallback = -1),
    TDI_BORDER(td_averageblur_opts),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_averageblur_opts *opts = options;
    tdi_patch box = {0};
    TDI_TRY(
        tdi_place_anchor(opts->kernel_size[0], opts->kernel_size[1], opts->kernel_anchor, &box));
    return tdi_add_mean(image, box, opts->border, (tdi_local_threshold){0});
}

const tdi_op tdi_op_averageblur = {
    .name = "averageblur",
    .doc = "Replaces each pixel by the mean of a box around it.",
    .promise = "cv2.blur: uint8 is exact up to 256 taps, and within 1 beyond. Other integers are "
               "the exact mean, rounded to a nearest integer. float32 is within "
               "(width + height + 2) * 6e-8 of the image's range.",
    .params = params,
    .opts_size = sizeof(td_averageblur_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_averageblur(td_stream *stream, td_array **dst, const td_array *src,
                         const td_averageblur_opts *opts)
{
    return tdi_apply(&tdi_op_averageblur, stream, dst, src, opts);
}
