#include "image/plan/lower.h"

static const tdi_param params[] = {{0}};

static td_status lower(tdi_lowering *image, const void *options)
{
    (void)options;
    return tdi_add_copy(image);
}

const tdi_op tdi_op_stack = {
    .name = "stack",
    .doc =
        "Joins images of one size into a tensor of rank 4. A list may hold batches too. In a fused "
        "function it is how a ragged batch becomes a tensor, at no cost.",
    .promise = "Exact.",
    .params = params,
    .opts_size = sizeof(td_stack_opts),
    .dtypes = TDI_COPY_DTYPES,
    .stacks = true,
    .lower = lower,
};

td_status td_stack(td_stream *stream, td_array **dst, const td_array *src,
                   const td_stack_opts *opts)
{
    return tdi_apply(&tdi_op_stack, stream, dst, src, opts);
}
