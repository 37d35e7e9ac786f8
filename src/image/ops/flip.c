#include "image/plan/lower.h"

static const tdi_param params[] = {
    {.name = "flipCode",
     .doc = "0 flips top to bottom, a positive code left to right, a negative one both.",
     .type = TDI_PARAM_INT,
     .flags = TDI_PER_IMAGE,
     .offset = offsetof(td_flip_opts, flip_code),
     .length = 1,
     .low = INT32_MIN,
     .high = INT32_MAX},
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const int32_t code = ((const td_flip_opts *)options)->flip_code;
    /* This is how a batch leaves some of its images as they are. */
    const bool flips = !image->is_per_image || (code >= -1 && code <= 1);
    return tdi_add_flip(image, flips && code != 0, flips && code <= 0);
}

const tdi_op tdi_op_flip = {
    .name = "flip",
    .doc = "Mirrors each image. In a ragged batch, or with a code for each image, only 0, 1 and -1 "
           "flip and any other code copies.",
    .promise = "cv2.flip: exact.",
    .params = params,
    .opts_size = sizeof(td_flip_opts),
    .dtypes = TDI_COPY_DTYPES,
    .lower = lower,
};

td_status td_flip(td_stream *stream, td_array **dst, const td_array *src, const td_flip_opts *opts)
{
    return tdi_apply(&tdi_op_flip, stream, dst, src, opts);
}
