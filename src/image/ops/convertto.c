#include "image/plan/lower.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_DTYPE, td_convertto_opts, dtype, "The type of the result.",
              .flags = TDI_OUTPUT),
    TDI_REALS(td_convertto_opts, scale, 1, -DBL_MAX, DBL_MAX, "Multiplies each value.",
              .flags = TDI_OPTIONAL, .fallback = 1),
    TDI_REALS(td_convertto_opts, offset, 1, -DBL_MAX, DBL_MAX, "Is added after that.",
              .flags = TDI_OPTIONAL),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_convertto_opts *opts = options;
    const td_dtype from = image->format.dtype;
    const td_dtype to = image->dst != NULL ? image->dst->dtype : opts->dtype;
    /* A float cannot hold every int32. */
    const bool is_wide = from == TD_I32 || from == TD_F64 || to == TD_F64;
    const tdi_point_args args = {.convert = {opts->scale, opts->offset}};
    return tdi_add_point(image, TDI_POINT_CONVERT, is_wide ? TDI_CONVERT_WIDE : 0,
                         (tdi_format){to, image->format.channels}, &args);
}

const tdi_op tdi_op_convertto = {
    .name = "convertto",
    .doc = "Computes src * scale + offset with one rounding, in float32; in float64 from int32 and "
           "from or to float64. Integer results round to even and saturate, and NaN gives 0.",
    .promise = "cv::Mat::convertTo: exact unscaled, and within 1 scaled. Values past the range of "
               "int32 saturate, where OpenCV on x86 gives the type's minimum.",
    .params = params,
    .opts_size = sizeof(td_convertto_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};

td_status td_convertto(td_stream *stream, td_array **dst, const td_array *src,
                       const td_convertto_opts *opts)
{
    return tdi_apply(&tdi_op_convertto, stream, dst, src, opts);
}
