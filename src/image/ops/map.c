#include "image/function.h"
#include "image/plan/lower.h"

static const tdi_param params[] = {{0}};

static td_status lower(tdi_lowering *image, const void *options)
{
    const tdi_map_opts *opts = options;
    tdi_pixel_function *function = opts->function;
    if (image->format.dtype != function->formats[0].dtype ||
        image->format.channels != function->formats[0].channels) {
        return tdi_fail(TD_INVALID, "the function was compiled for other pixels");
    }
    if (!tdi_is_gpu(image->call->src->device)) {
        TDI_TRY(tdi_pixel_function_prepare(function));
    }
    tdi_point_args args = {.function = opts->args};
    for (int k = 1; k < function->source_count; k++) {
        TDI_TRY(tdi_bind_matching_image(image, k == 1 ? "the second image" : "the third image",
                                        opts->others[k - 1], function->formats[k],
                                        &args.function.others[k - 1]));
    }
    return (function->source_count > 1 ? tdi_add_image_point : tdi_add_point)(
        image, TDI_POINT_FUNCTION, function->number, function->formats[function->source_count],
        &args);
}

const tdi_op tdi_op_map = {
    .name = "map",
    .params = params,
    .opts_size = sizeof(tdi_map_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};
