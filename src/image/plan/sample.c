#include "image/plan/sample.h"

#include "base/text.h"
#include "image/cpu/rows/rows.h"

#include <inttypes.h>

#define INTERPS                                                                                    \
    {"NEAREST", TD_INTERP_NEAREST}, {"LINEAR", TD_INTERP_LINEAR},                                  \
    {                                                                                              \
        "CUBIC", TD_INTERP_CUBIC                                                                   \
    }

const tdi_enum tdi_sample_interps = {"Interp", (const tdi_choice[]){INTERPS, {NULL, 0}}};

const tdi_enum tdi_warp_flags = {
    "Interp",
    (const tdi_choice[]){INTERPS,
                         {"NEAREST + WARP_INVERSE_MAP", TD_INTERP_NEAREST | TD_WARP_INVERSE_MAP},
                         {"LINEAR + WARP_INVERSE_MAP", TD_INTERP_LINEAR | TD_WARP_INVERSE_MAP},
                         {"CUBIC + WARP_INVERSE_MAP", TD_INTERP_CUBIC | TD_WARP_INVERSE_MAP},
                         {NULL, 0}}};

tdi_sample_args tdi_sampler(const tdi_lowering *image, tdi_mapping mapping, td_interp interp,
                            td_border border, const double border_value[TDI_MAX_CHANNELS])
{
    tdi_sample_args args;
    memset(&args, 0, sizeof args);
    args.mapping = mapping;
    args.taps = tdi_sample_taps(interp);
    args.border = border;
    double stored[TDI_MAX_CHANNELS];
    tdi_plain_store_doubles(stored, image->format.dtype, border_value, TDI_MAX_CHANNELS);
    tdi_plain_load_floats(args.border_value, stored, image->format.dtype, TDI_MAX_CHANNELS, NULL);
    return args;
}

static td_status view_matrices(const tdi_call *call, const td_array *array, int length,
                               tdi_matrix_view *view)
{
    TDI_TRY(tdi_array_require_strided("xform", array));
    const int axes = tdi_matrix_axes(array->shape, array->ndim, length);
    const int64_t count = array->ndim > axes ? array->shape[0] : 1;
    const int64_t images = tdi_axis_extent(call->src, call->src_axes.image);
    if ((array->dtype != TD_F32 && array->dtype != TD_F64) || axes == 0 ||
        (count != 1 && count != images)) {
        return tdi_fail(TD_INVALID,
                        "xform must be a %dx3 matrix of float32 or float64, or one for each of "
                        "%" PRId64 " images, got shape %s of %s",
                        length / 3, images, tdi_tuple_phrase(array->shape, array->ndim).text,
                        td_dtype_name(array->dtype));
    }
    view->data = array->data;
    view->image_stride = count > 1 ? array->strides[0] : 0;
    view->column_stride = array->strides[array->ndim - 1];
    view->row_stride = axes == 2 ? array->strides[array->ndim - 2] : 3 * view->column_stride;
    view->is_double = array->dtype == TD_F64;
    const int size = td_dtype_size(array->dtype);
    const int64_t strides = view->image_stride | view->row_stride | view->column_stride;
    if (((uintptr_t)view->data | (uint64_t)strides) % (uint64_t)size != 0) {
        return tdi_fail(TD_INVALID, "the address and strides of xform must be multiples of %d",
                        size);
    }
    return TD_OK;
}

td_status tdi_bind_matrix(tdi_lowering *image, const td_matrix *xform, bool is_forward,
                          tdi_sample_args *args)
{
    tdi_call *call = image->call;
    const td_array *first = call->operand_count > 0 ? call->operands[0] : NULL;
    if (image->index > 0 && xform->array != first) {
        return tdi_fail(TD_INVALID, "xform.array must be the same for every image");
    }
    if (xform->array == NULL) {
        tdi_backward_matrix(xform->values, args->mapping, is_forward, args->matrix);
        return TD_OK;
    }
    if (image->index == 0) {
        TDI_TRY(tdi_add_operand(call, "xform", xform->array));
    }
    args->from.matrices.is_forward = is_forward;
    return view_matrices(call, xform->array, args->mapping == TDI_MAPPING_PERSPECTIVE ? 9 : 6,
                         &args->from.matrices);
}

td_status tdi_add_sample(tdi_lowering *image, const int32_t size[2], const tdi_sample_args *args)
{
    const bool has_dst = image->dst != NULL;
    const int32_t width = has_dst ? image->dst_width : size[0] > 0 ? size[0] : image->width;
    const int32_t height = has_dst ? image->dst_height : size[1] > 0 ? size[1] : image->height;
    const tdi_stage_args stage_args = {.region = {{.length = width}, {.length = height}},
                                       .heavy.sample = *args};
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_HEAVY, .heavy = TDI_HEAVY_SAMPLE},
                         &stage_args);
}
