#include "image/plan/sample.h"

#include <float.h>

static const tdi_param params[] = {
    TDI_REALS(td_rotate_opts, angle_deg, 1, -DBL_MAX, DBL_MAX,
              "Degrees, counter-clockwise on a screen.", .flags = TDI_PER_IMAGE),
    TDI_REALS(td_rotate_opts, shift, 2, -DBL_MAX, DBL_MAX, "Pixels, added after the rotation.",
              .flags = TDI_PER_IMAGE | TDI_OPTIONAL),
    TDI_ENUM(td_rotate_opts, interpolation, tdi_sample_interps, "How pixels are interpolated.",
             .flags = TDI_OPTIONAL, .fallback = TD_INTERP_LINEAR),
    {0},
};

/* A pixel that is to be left alone is read and written back, which is still right when the result
 * has to be made elsewhere because dst overlaps src. */
static td_status keep_destination(const tdi_lowering *image, tdi_view *backdrop)
{
    const td_array *dst = image->dst;
    const int size = td_dtype_size(dst->dtype);
    TDI_TRY(tdi_array_resolve(dst));
    *backdrop = td_array_is_ragged(dst) ? tdi_image_view(dst, image->call->dst_axes, image->index)
                                        : tdi_batch_view(dst, image->call->dst_axes);
    if (tdi_is_gpu(dst->device) && !tdi_view_is_aligned(backdrop, (uint64_t)size)) {
        return tdi_fail(TD_INVALID, "the address and strides of dst must be multiples of %d", size);
    }
    return TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_rotate_opts *opts = options;
    const double radians = fmod(opts->angle_deg, 360) * (M_PI / 180);
    const bool is_square = fmod(opts->angle_deg, 90) == 0;
    const double cosine = is_square ? rint(cos(radians)) : cos(radians);
    const double sine = is_square ? rint(sin(radians)) : sin(radians);
    const double forward[9] = {cosine, sine, opts->shift[0], -sine, cosine, opts->shift[1]};
    tdi_sample_args args = tdi_sampler(image, TDI_MAPPING_CLIPPED, opts->interpolation,
                                       TD_BORDER_REPLICATE, (const double[TDI_MAX_CHANNELS]){0});
    tdi_backward_matrix(forward, args.mapping, true, args.matrix);
    if (image->dst != NULL) {
        TDI_TRY(keep_destination(image, &args.from.backdrop));
    }
    return tdi_add_sample(image, (const int32_t[2]){0}, &args);
}

const tdi_op tdi_op_rotate = {
    .name = "rotate",
    .doc = "Turns each image about its top left pixel, and then shifts it. A pixel is written if "
           "its source has -0.5 < x < width and -0.5 < y < height, with the edges replicated. The "
           "others are 0 in a new result, and keep their values in dst.",
    .promise = "cv2.warpAffine with that matrix: uint8 is within 1. " TDI_SAMPLE_PROMISE,
    .params = params,
    .opts_size = sizeof(td_rotate_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .lower = lower,
};

td_status td_rotate(td_stream *stream, td_array **dst, const td_array *src,
                    const td_rotate_opts *opts)
{
    return tdi_apply(&tdi_op_rotate, stream, dst, src, opts);
}
