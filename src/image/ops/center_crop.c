#include "image/plan/lower.h"

static const tdi_param params[] = {
    TDI_INTS(td_center_crop_opts, crop_size, 2, 1, TD_MAX_IMAGE_SIDE,
             "The (width, height) to keep.", .flags = TDI_PER_IMAGE),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_center_crop_opts *opts = options;
    const int32_t width = opts->crop_size[0];
    const int32_t height = opts->crop_size[1];
    if (width > image->width || height > image->height) {
        return tdi_fail(TD_INVALID, "crop_size must be at most the image's (%d, %d), got (%d, %d)",
                        image->width, image->height, width, height);
    }
    return tdi_add_crop(image, (image->width - width) / 2, (image->height - height) / 2, width,
                        height);
}

const tdi_op tdi_op_center_crop = {
    .name = "center_crop",
    .doc = "Copies the middle of each image, from (size - crop_size) // 2. A larger dst is filled "
           "at its top left.",
    .promise = "Exact.",
    .params = params,
    .opts_size = sizeof(td_center_crop_opts),
    .dtypes = TDI_COPY_DTYPES,
    .fills_corner = true,
    .lower = lower,
};

td_status td_center_crop(td_stream *stream, td_array **dst, const td_array *src,
                         const td_center_crop_opts *opts)
{
    return tdi_apply(&tdi_op_center_crop, stream, dst, src, opts);
}
