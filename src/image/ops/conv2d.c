#include "image/plan/linear.h"

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_IMAGE, td_conv2d_opts, kernel,
              "The weights: one channel of float32, at most 1023 a side, on the device of src. One "
              "kernel for all images may also be on the CPU, and there be float64."),
    TDI_INTS(td_conv2d_opts, kernel_anchor, 2, INT32_MIN, TDI_MAX_FILTER_SIZE - 1,
             "The (x, y) of the output pixel within the kernel. A negative one is size // 2.",
             .flags = TDI_PER_IMAGE | TDI_OPTIONAL, .fallback = -1),
    TDI_BORDER(td_conv2d_opts),
    {0},
};

static td_status place_kernel(tdi_bound_image kernel, const int32_t anchor[2], tdi_patch *out)
{
    const tdi_view *view = &kernel.view;
    if (kernel.format.dtype != TD_F32 || kernel.format.channels != 1 ||
        tdi_max(view->width, view->height) > TDI_MAX_FILTER_SIZE) {
        return tdi_fail(TD_INVALID,
                        "kernel must be at most %dx%d with 1 channel of float32, got %dx%d with %d "
                        "of %s",
                        TDI_MAX_FILTER_SIZE, TDI_MAX_FILTER_SIZE, view->width, view->height,
                        kernel.format.channels, td_dtype_name(kernel.format.dtype));
    }
    return tdi_place_anchor(view->width, view->height, anchor, out);
}

/* Whether this is a matrix on the CPU, such as NumPy makes, that the pass cannot read as it is. */
static bool needs_copy(const td_array *kernel, const td_array *src)
{
    return kernel->ndim == 2 && kernel->device == td_cpu() &&
           (kernel->dtype == TD_F64 || (kernel->dtype == TD_F32 && src->device != td_cpu()));
}

static td_status copy_kernel(tdi_lowering *image, const td_conv2d_opts *opts,
                             tdi_stencil_args *args)
{
    const td_array *kernel = opts->kernel;
    tdi_axes axes = {0};
    TDI_TRY(tdi_image_axes("kernel", kernel, kernel->layout, &axes));
    TDI_TRY(td_array_wait(kernel, NULL));
    const tdi_view view = tdi_image_view(kernel, axes, 0);
    TDI_TRY(
        place_kernel((tdi_bound_image){view, {TD_F32, 1}}, opts->kernel_anchor, &args->footprint));
    float *table = NULL;
    TDI_TRY(tdi_new_stencil_table(image, args->footprint, &table));
    args->table = table;
    for (int32_t y = 0; y < view.height; y++) {
        for (int32_t x = 0; x < view.width; x++) {
            union {
                float narrow;
                double wide;
            } weight;
            memcpy(&weight, tdi_view_at(&view, 0, x, y), (size_t)td_dtype_size(kernel->dtype));
            *table++ = kernel->dtype == TD_F32 ? weight.narrow : (float)weight.wide;
        }
    }
    return TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_conv2d_opts *opts = options;
    tdi_stencil_args args = {0};
    if (needs_copy(opts->kernel, image->call->src)) {
        TDI_TRY(copy_kernel(image, opts, &args));
    } else {
        tdi_bound_image kernel = {0};
        TDI_TRY(tdi_bind_image(image, "kernel", opts->kernel, &kernel));
        TDI_TRY(place_kernel(kernel, opts->kernel_anchor, &args.footprint));
        args.kernel = kernel.view;
    }
    return tdi_add_stencil(image, args, opts->border);
}

const tdi_op tdi_op_conv2d = {
    .name = "conv2d",
    .doc =
        "Correlates each image with a kernel, which is not flipped. Weights of zero are skipped.",
    .promise = "cv2.filter2D: uint8 is exact for whole weights up to 9x9, and otherwise within 1. "
               "Before it is rounded to its type, a sum is within (taps + 1) * 6e-8 of the image's "
               "range times the sum of the weights' magnitudes.",
    .params = params,
    .opts_size = sizeof(td_conv2d_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_conv2d(td_stream *stream, td_array **dst, const td_array *src,
                    const td_conv2d_opts *opts)
{
    return tdi_apply(&tdi_op_conv2d, stream, dst, src, opts);
}
