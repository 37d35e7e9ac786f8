#include "image/plan/lower.h"

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_IMAGE, td_composite_opts, background,
              "Has the size and format of the foreground."),
    TDI_PARAM(TDI_PARAM_IMAGE, td_composite_opts, fgmask,
              "One channel of that size: 255 takes the foreground, and 0 the background."),
    TDI_INTS(td_composite_opts, outchannels, 1, 3, 4, "A fourth channel is 255.",
             .flags = TDI_OPTIONAL | TDI_OUTPUT, .fallback = 3),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_composite_opts *opts = options;
    if (image->format.channels != 3) {
        return tdi_fail(TD_INVALID, "foreground must have 3 channels, got %d",
                        image->format.channels);
    }
    tdi_point_args args = {.composite = {.mask = {0}}};
    TDI_TRY(tdi_bind_matching_image(image, "background", opts->background, image->format,
                                    &args.composite.background));
    TDI_TRY(tdi_bind_matching_image(image, "fgmask", opts->fgmask, (tdi_format){TD_U8, 1},
                                    &args.composite.mask));
    TDI_TRY(tdi_add_image_point(image, TDI_POINT_COMPOSITE, 0, image->format, &args));
    const int64_t channels = image->dst != NULL
                                 ? tdi_axis_extent(image->dst, image->call->dst_axes.channel)
                                 : opts->outchannels;
    return channels == 4 ? tdi_add_point(image, TDI_POINT_SHUFFLE, TDI_SHUFFLE_OPAQUE << 12 | 0x210,
                                         (tdi_format){TD_U8, 4}, NULL)
                         : TD_OK;
}

const tdi_op tdi_op_composite = {
    .name = "composite",
    .src_name = "foreground",
    .doc = "Computes background + (foreground - background) * fgmask / 255, on three channels.",
    .promise = "The formula, rounded to nearest: exact.",
    .params = params,
    .opts_size = sizeof(td_composite_opts),
    .dtypes = TDI_DTYPE(TD_U8),
    .lower = lower,
};

td_status td_composite(td_stream *stream, td_array **dst, const td_array *src,
                       const td_composite_opts *opts)
{
    return tdi_apply(&tdi_op_composite, stream, dst, src, opts);
}
