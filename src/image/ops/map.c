#include "image/function.h"
#include "image/plan/lower.h"

static const tdi_param params[] = {{0}};

static td_status lower(tdi_lowering *image, const void *options)
{
    const tdi_map_opts *opts = options;
    tdi_pixel_function *function = opts->function;
    if (image->format.dtype != function->from.dtype ||
        image->format.channels != function->from.channels) {
        return tdi_fail(TD_INVALID, "the function was compiled for other pixels");
    }
    if (!tdi_is_gpu(image->call->src->device)) {
        TDI_TRY(tdi_pixel_function_prepare(function));
    }
    const tdi_point_args args = {.function = opts->args};
    return tdi_add_point(image, TDI_POINT_FUNCTION, function->number, function->to, &args);
}

const tdi_op tdi_op_map = {
    .name = "map",
    .params = params,
    .opts_size = sizeof(tdi_map_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};
