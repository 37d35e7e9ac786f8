#include "image/plan/lower.h"

static const tdi_enum interps = {"Interp", (const tdi_choice[]){{"LINEAR", TD_INTERP_LINEAR},
                                                                {"CUBIC", TD_INTERP_CUBIC},
                                                                {"LANCZOS", TD_INTERP_LANCZOS},
                                                                {"HAMMING", TD_INTERP_HAMMING},
                                                                {"BOX", TD_INTERP_BOX},
                                                                {NULL, 0}}};

static const tdi_enum formats = {"Format", (const tdi_choice[]){{NULL, 0}}};

static const tdi_param params[] = {
    {.name = "shape",
     .doc = "The whole shape of the result, in the layout of src.",
     .type = TDI_PARAM_SHAPE,
     .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_TENSOR_FORM,
     .offset = offsetof(td_pillowresize_opts, size)},
    {.name = "sizes",
     .doc = "A (width, height) for each image.",
     .type = TDI_PARAM_INT,
     .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_RAGGED_FORM | TDI_PER_IMAGE,
     .offset = offsetof(td_pillowresize_opts, size),
     .length = 2,
     .low = 1,
     .high = TD_MAX_IMAGE_SIDE},
    {.name = "format",
     .doc = "Accepted for CV-CUDA's sake, and not needed.",
     .type = TDI_PARAM_ENUM,
     .flags = TDI_UNUSED | TDI_OPTIONAL | TDI_TENSOR_FORM,
     .choices = &formats},
    TDI_ENUM(td_pillowresize_opts, interp, interps, "The filter.", .flags = TDI_OPTIONAL,
             .fallback = TD_INTERP_LINEAR),
    TDI_INTS(td_pillowresize_opts, size, 2, 1, TD_MAX_IMAGE_SIDE,
             "The (width, height) of the result.",
             .flags = TDI_OUTPUT | TDI_SYNONYM | TDI_KEYWORD_ONLY | TDI_PER_IMAGE),
    TDI_INTS(td_pillowresize_opts, premultiply, 1, 0, 1,
             "If true, the last of four uint8 channels weights the others, as in Pillow's RGBA "
             "mode. Otherwise it is a channel like them, as in CV-CUDA.",
             .flags = TDI_OPTIONAL | TDI_KEYWORD_ONLY),
    {0},
};

static const tdi_antialias_filter filters[] = {[TD_INTERP_LINEAR] = TDI_FILTER_TRIANGLE,
                                               [TD_INTERP_CUBIC] = TDI_FILTER_CUBIC,
                                               [TD_INTERP_LANCZOS] = TDI_FILTER_LANCZOS,
                                               [TD_INTERP_HAMMING] = TDI_FILTER_HAMMING,
                                               [TD_INTERP_BOX] = TDI_FILTER_BOX};

/* Pillow shortens such an image before it changes the width, and that rounds differently. */
static bool is_tall(int32_t width, int32_t height)
{
    return height > 100 * (int64_t)width;
}

/* Every image of a batch takes the same stages, so one tall image gives two to them all. */
static bool takes_two_stages(const tdi_lowering *image)
{
    const tdi_call *call = image->call;
    bool found = call->stage_count == 2;
    for (int64_t i = 0; image->index == 0 && i < image->count; i++) {
        const tdi_view view = tdi_image_view(call->src, call->src_axes, i);
        found = found || is_tall(view.width, view.height);
    }
    return found;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_pillowresize_opts *opts = options;
    const int32_t width = image->dst != NULL ? image->dst_width : opts->size[0];
    const int32_t height = image->dst != NULL ? image->dst_height : opts->size[1];
    if (opts->premultiply && (image->format.dtype != TD_U8 || image->format.channels != 4)) {
        return tdi_fail(TD_INVALID, "premultiply needs 4 channels of uint8, got %d of %s",
                        image->format.channels, td_dtype_name(image->format.dtype));
    }
    const bool has_alpha = opts->premultiply && (width != image->width || height != image->height);
    tdi_antialias_args args = {.filter = filters[opts->interp], .premultiplies = has_alpha};
    if (takes_two_stages(image)) {
        const bool shortens = is_tall(image->width, image->height) && height < image->height;
        TDI_TRY(tdi_add_antialias(image, image->width, shortens ? height : image->height, args));
        args.premultiplies = false;
    }
    args.divides = has_alpha;
    return tdi_add_antialias(image, width, height, args);
}

const tdi_op tdi_op_pillowresize = {
    .name = "pillowresize",
    .doc = "Resizes each image as Pillow does, with a filter that widens with the reduction and so "
           "does not alias.",
    .promise = "Pillow 12's Image.resize: uint8 is exact. (Pillow 13 differs for some sizes.) For "
               "reductions of up to 1,000 times, 16-bit is within 1 (and saturates), and float32 "
               "is within 1e-5 of the image's range.",
    .params = params,
    .opts_size = sizeof(td_pillowresize_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .lower = lower,
};

td_status td_pillowresize(td_stream *stream, td_array **dst, const td_array *src,
                          const td_pillowresize_opts *opts)
{
    return tdi_apply(&tdi_op_pillowresize, stream, dst, src, opts);
}
