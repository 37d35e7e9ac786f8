#include "image/ops/parts.h"

static const tdi_param params[] = {
    TDI_INTS(td_letterbox_opts, size, 2, 1, TD_MAX_IMAGE_SIDE, "The (width, height) of the result.",
             .flags = TDI_OUTPUT),
    TDI_PARAM(TDI_PARAM_COLOR, td_letterbox_opts, value, "What fills the bars.",
              .flags = TDI_OPTIONAL, .length = TDI_MAX_CHANNELS),
    TDI_ENUM(td_letterbox_opts, interp, tdi_resize_interps, "How pixels are interpolated.",
             .flags = TDI_OPTIONAL, .fallback = TD_INTERP_LINEAR),
    {0},
};

td_placement td_letterbox_placement(int32_t width, int32_t height, int32_t to_width,
                                    int32_t to_height)
{
    td_placement placement = {0};
    if (width < 1 || height < 1 || to_width < 1 || to_height < 1) {
        return placement;
    }
    const double ratio = fmin((double)to_width / width, (double)to_height / height);
    const int32_t from[] = {width, height};
    const int32_t to[] = {to_width, to_height};
    for (int axis = 0; axis < 2; axis++) {
        placement.size[axis] = tdi_clamp((int32_t)rint(from[axis] * ratio), 1, to[axis]);
        placement.offset[axis] = (to[axis] - placement.size[axis]) / 2;
        placement.scale[axis] = (double)placement.size[axis] / from[axis];
    }
    return placement;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_letterbox_opts *opts = options;
    const int32_t width = tdi_result_width(image, opts->size[0]);
    const int32_t height = tdi_result_height(image, opts->size[1]);
    const td_placement place = td_letterbox_placement(image->width, image->height, width, height);
    TDI_TRY(tdi_add_resample(image, place.size[0], place.size[1], opts->interp));
    return tdi_add_padded_crop(image, -place.offset[0], -place.offset[1], width, height,
                               TD_BORDER_CONSTANT, opts->value);
}

const tdi_op tdi_op_letterbox = {
    .name = "letterbox",
    .doc =
        "Resizes each image to the largest size that fits with its shape kept, and centres it in "
        "a tensor. The allocating form returns (images, scale, offset). The last two are float64 "
        "NumPy arrays with an (x, y) for each image, and a box's corner in the result is "
        "(corner - offset) / scale in the source.",
    .promise = "cv2.resize, as for resize, then cv2.copyMakeBorder.",
    .params = params,
    .opts_size = sizeof(td_letterbox_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_letterbox(td_stream *stream, td_array **dst, const td_array *src,
                       const td_letterbox_opts *opts)
{
    return tdi_apply(&tdi_op_letterbox, stream, dst, src, opts);
}
