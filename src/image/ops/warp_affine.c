#include "image/plan/sample.h"

static const tdi_param params[] = {
    TDI_WARP_PARAMS(td_warp_affine_opts, 6),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_warp_affine_opts *opts = options;
    const td_interp interp = opts->flags & ~(uint32_t)TD_WARP_INVERSE_MAP;
    tdi_sample_args args =
        tdi_sampler(image, TDI_MAPPING_AFFINE, interp, opts->border_mode, opts->border_value);
    TDI_TRY(tdi_bind_matrix(image, &opts->xform, (opts->flags & TD_WARP_INVERSE_MAP) == 0, &args));
    return tdi_add_sample(image, opts->size, &args);
}

const tdi_op tdi_op_warp_affine = {
    .name = "warp_affine",
    .doc =
        "Moves each image by a 2x3 matrix. Whole coordinates are pixel centres. As in OpenCV, a "
        "singular matrix has an inverse of zeros. A coordinate that is NaN is outside the image.",
    .promise = "cv2.warpAffine: uint8 is within 1. " TDI_SAMPLE_PROMISE TDI_WARP_PROMISE,
    .params = params,
    .opts_size = sizeof(td_warp_affine_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .lower = lower,
};

td_status td_warp_affine(td_stream *stream, td_array **dst, const td_array *src,
                         const td_warp_affine_opts *opts)
{
    return tdi_apply(&tdi_op_warp_affine, stream, dst, src, opts);
}
