#include "image/ops/parts.h"

const tdi_enum tdi_resize_interps = {
    "Interp", (const tdi_choice[]){{"NEAREST", TD_INTERP_NEAREST},
                                   {"LINEAR", TD_INTERP_LINEAR},
                                   {"CUBIC", TD_INTERP_CUBIC},
                                   {"AREA", TD_INTERP_AREA},
                                   {"NEAREST_FLOOR", TD_INTERP_NEAREST_FLOOR},
                                   {NULL, 0}}};

static const tdi_param params[] = {
    TDI_SHAPE_AND_SIZES(td_resize_opts),
    TDI_ENUM(td_resize_opts, interp, tdi_resize_interps, "How pixels are interpolated.",
             .flags = TDI_OPTIONAL, .fallback = TD_INTERP_LINEAR),
    TDI_SIZE(td_resize_opts),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_resize_opts *opts = options;
    if (image->dst != NULL) {
        return tdi_add_resample(image, image->dst_width, image->dst_height, opts->interp);
    }
    return tdi_add_resample(image, opts->size[0], opts->size[1], opts->interp);
}

const tdi_op tdi_op_resize = {
    .name = "resize",
    .doc = "Resizes each image. NEAREST is OpenCV's INTER_NEAREST_EXACT, and NEAREST_FLOOR its "
           "INTER_NEAREST.",
    .promise = "cv2.resize: nearest is exact. Otherwise uint8 is exact, but cubic within 1; 16-bit "
               "is within 1; float32 is within 1e-5 of the image's range. That holds for "
               "reductions of up to "
               "65,536 times along a row and 16,777,216 times in area.",
    .params = params,
    .opts_size = sizeof(td_resize_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .lower = lower,
};

td_status td_resize(td_stream *stream, td_array **dst, const td_array *src,
                    const td_resize_opts *opts)
{
    return tdi_apply(&tdi_op_resize, stream, dst, src, opts);
}
