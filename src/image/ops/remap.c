#include "image/plan/sample.h"

static const tdi_enum map_types = {
    "Remap", (const tdi_choice[]){{"ABSOLUTE", TD_REMAP_ABSOLUTE},
                                  {"ABSOLUTE_NORMALIZED", TD_REMAP_ABSOLUTE_NORMALIZED},
                                  {"RELATIVE_NORMALIZED", TD_REMAP_RELATIVE_NORMALIZED},
                                  {NULL, 0}}};

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_IMAGE, td_remap_opts, map,
              "Pairs (x, y) of float32. If its size is not the result's, it is stretched."),
    TDI_ENUM(td_remap_opts, src_interp, tdi_sample_interps, "How pixels are interpolated.",
             .flags = TDI_OPTIONAL),
    TDI_ENUM(td_remap_opts, map_interp, tdi_sample_interps, "How the map is interpolated.",
             .flags = TDI_OPTIONAL),
    TDI_ENUM(td_remap_opts, map_type, map_types,
             "What a pair is: a point in pixels; a point from -1 to 1 across src; or an offset, "
             "where 1 is the distance between the first and last pixels.",
             .flags = TDI_OPTIONAL),
    TDI_INTS(td_remap_opts, align_corners, 1, 0, 1,
             "Whether normalised maps span the centres of the corner pixels, not their edges.",
             .flags = TDI_OPTIONAL),
    TDI_BORDER(td_remap_opts),
    TDI_BORDER_VALUE(td_remap_opts),
    {0},
};

/* CV-CUDA also spells a map as one channel of pairs, whose components are an axis V after C. */
static td_status bind_map(tdi_lowering *image, const td_array *map, tdi_bound_image *out)
{
    const char *axes = strstr(map->layout, "CV");
    if (axes == NULL || axes[2] != '\0' || map->shape[map->ndim - 2] != 1) {
        return tdi_bind_image(image, "map", map, out);
    }
    TDI_TRY(tdi_array_require_strided("map", map));
    td_array pairs = *map;
    pairs.ndim--;
    pairs.shape[pairs.ndim - 1] = map->shape[pairs.ndim];
    pairs.strides[pairs.ndim - 1] = map->strides[pairs.ndim];
    pairs.layout[pairs.ndim] = '\0';
    const td_status status = tdi_bind_image(image, "map", &pairs, out);
    /* The call must hold the array itself, not this view of it. */
    image->call->operands[0] = map;
    return status;
}

/* From the lengths of the source, the map and the result along axis 0 (x) or 1 (y). */
static void set_axis(tdi_sample_args *args, const td_remap_opts *opts, int64_t axis, double source,
                     double map_length, double result)
{
    tdi_map *map = &args->from.map;
    float *row = &args->matrix[3 * axis];
    map->scale[axis] = (float)(map_length / result);
    map->gain[axis] = 1;
    if (opts->map_type == TD_REMAP_ABSOLUTE_NORMALIZED) {
        map->gain[axis] = (float)((opts->align_corners ? source - 1 : source) / 2);
        row[2] = (float)((source - 1) / 2);
    } else if (opts->map_type == TD_REMAP_RELATIVE_NORMALIZED) {
        map->shift = opts->align_corners ? 0.0F : 0.5F;
        map->scale[axis] = (float)((map_length - 1) / result);
        map->gain[axis] = (float)(source - 1);
        row[axis] = (float)(source / result);
        row[2] = (float)(map->shift * (source / result - 1));
    }
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_remap_opts *opts = options;
    tdi_bound_image bound = {0};
    TDI_TRY(bind_map(image, opts->map, &bound));
    if (bound.format.dtype != TD_F32 || bound.format.channels != 2) {
        return tdi_fail(TD_INVALID, "map must have 2 channels of float32, got %d of %s",
                        bound.format.channels, td_dtype_name(bound.format.dtype));
    }
    const bool is_relative = opts->map_type == TD_REMAP_RELATIVE_NORMALIZED;
    int32_t size[2] = {is_relative ? image->width : bound.view.width,
                       is_relative ? image->height : bound.view.height};
    if (image->dst != NULL) {
        size[0] = image->dst_width;
        size[1] = image->dst_height;
    }
    tdi_sample_args args =
        tdi_sampler(image, TDI_MAPPING_MAP, opts->src_interp, opts->border, opts->border_value);
    set_axis(&args, opts, 0, image->width, bound.view.width, size[0]);
    set_axis(&args, opts, 1, image->height, bound.view.height, size[1]);
    tdi_map *map = &args.from.map;
    map->view = bound.view;
    /* Read at its own pixels, a map needs no neighbours, whose NaNs would spread. */
    map->taps = tdi_map_is_aligned(map) ? 1 : tdi_sample_taps(opts->map_interp);
    image->sets_size = !is_relative && td_array_is_ragged(opts->map);
    return tdi_add_sample(image, size, &args);
}

const tdi_op tdi_op_remap = {
    .name = "remap",
    .doc = "Takes each pixel from where a map says. The result has the size of the map, or that of "
           "src if the map is relative. A coordinate that is NaN is outside the image.",
    .promise = "cv2.remap: uint8 is within 1. " TDI_SAMPLE_PROMISE TDI_WARP_PROMISE,
    .params = params,
    .opts_size = sizeof(td_remap_opts),
    .dtypes = TDI_GEOMETRY_DTYPES,
    .lower = lower,
};

td_status td_remap(td_stream *stream, td_array **dst, const td_array *src,
                   const td_remap_opts *opts)
{
    return tdi_apply(&tdi_op_remap, stream, dst, src, opts);
}
