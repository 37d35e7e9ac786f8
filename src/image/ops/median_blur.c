#include "image/plan/lower.h"

static const tdi_param params[] = {
    TDI_INTS(td_median_blur_opts, ksize, 2, 1, TDI_MAX_MEDIAN_SIZE,
             "The window's (width, height), both odd.", .flags = TDI_PER_IMAGE),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const int32_t *size = ((const td_median_blur_opts *)options)->ksize;
    if (size[0] % 2 == 0 || size[1] % 2 == 0) {
        return tdi_fail(TD_INVALID, "ksize must be odd, got (%d, %d)", size[0], size[1]);
    }
    const int32_t centre[] = {size[0] / 2, size[1] / 2};
    return tdi_add_rank(image, TDI_HEAVY_MEDIAN, size, centre, TD_BORDER_REPLICATE);
}

const tdi_op tdi_op_median_blur = {
    .name = "median_blur",
    .doc = "Gives each channel the median of a window around its pixel. The border is replicated.",
    .promise = "cv2.medianBlur: exact. So are the types and windows that it lacks, against a sort. "
               "-0 ranks below 0, and a NaN beyond the infinity of its sign.",
    .params = params,
    .opts_size = sizeof(td_median_blur_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_median_blur(td_stream *stream, td_array **dst, const td_array *src,
                         const td_median_blur_opts *opts)
{
    return tdi_apply(&tdi_op_median_blur, stream, dst, src, opts);
}
