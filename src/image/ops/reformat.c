#include "image/plan/lower.h"

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_LAYOUT, td_reformat_opts, layout,
              "NHWC or NCHW for a batch; HWC or CHW for one image.", .flags = TDI_OUTPUT),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_reformat_opts *opts = options;
    return image->dst != NULL ? tdi_add_copy(image) : tdi_add_layout(image, opts->layout);
}

const tdi_op tdi_op_reformat = {
    .name = "reformat",
    .doc = "Copies between interleaved and planar layouts. A dst with no layout is taken to have "
           "the one that src has not.",
    .promise = "Exact.",
    .params = params,
    .opts_size = sizeof(td_reformat_opts),
    .dtypes = TDI_COPY_DTYPES,
    .changes_layout = true,
    .lower = lower,
};

td_status td_reformat(td_stream *stream, td_array **dst, const td_array *src,
                      const td_reformat_opts *opts)
{
    return tdi_apply(&tdi_op_reformat, stream, dst, src, opts);
}
