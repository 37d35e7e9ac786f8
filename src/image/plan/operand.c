/* The arrays that a call reads beside its source: broadcast parameters, and further images. */
#include "base/text.h"
#include "image/plan/lower.h"

#include <assert.h>
#include <inttypes.h>

td_status tdi_add_operand(tdi_call *call, const char *name, const td_array *array)
{
    if (array->device != call->src->device) {
        return tdi_fail(TD_INVALID, "%s is on %s but src is on %s", name, array->device->alias,
                        call->src->device->alias);
    }
    assert(call->operand_count < TDI_MAX_OPERANDS);
    call->operands[call->operand_count++] = array;
    return TD_OK;
}

td_status tdi_check_alignment(const char *name, const tdi_view *view, td_dtype dtype)
{
    const int size = td_dtype_size(dtype);
    return tdi_view_is_aligned(view, (uint64_t)size)
               ? TD_OK
               : tdi_fail(TD_INVALID, "the address and strides of %s must be multiples of %d", name,
                          size);
}

/* The letters of the operand's axes: its own, or as NumPy would line them up with the source's. A
 * number or a list is always one for each channel. */
static const char *letters_of(const td_array *array, tdi_axes src_axes)
{
    if (array->ndim <= 1) {
        return "C";
    }
    if (array->layout[0] != '\0') {
        return array->layout;
    }
    const char *letters = tdi_axes_layout(src_axes);
    if (array->ndim > (int)strlen(letters)) {
        letters = tdi_axes_are_planar(src_axes) ? "NCHW" : "NHWC";
    }
    const int length = (int)strlen(letters);
    return array->ndim <= length ? letters + length - array->ndim : "";
}

/* Axes of one element keep a stride of zero. */
static td_status broadcast(const tdi_lowering *image, const char *name, const td_array *array,
                           tdi_view *view)
{
    const tdi_call *call = image->call;
    const bool is_ragged = td_array_is_ragged(call->src);
    const int64_t allowed[] = {tdi_axis_extent(call->src, call->src_axes.image),
                               is_ragged ? 1 : image->height, is_ragged ? 1 : image->width,
                               image->format.channels};
    int64_t *const strides[] = {&view->image_stride, &view->row_stride, &view->pixel_stride,
                                &view->channel_stride};
    static const char order[] = "NHWC";
    const char *letters = letters_of(array, call->src_axes);
    bool fits = letters[0] != '\0';
    for (int axis = 0; fits && axis < array->ndim; axis++) {
        if (array->shape[axis] != 1) {
            const char *found = strchr(order, letters[axis]);
            fits = found != NULL && array->shape[axis] == allowed[found - order];
            if (fits) {
                *strides[found - order] = array->strides[axis];
            }
        }
    }
    if (!fits) {
        return tdi_fail(TD_INVALID,
                        "%s must broadcast to (N, H, W, C) = %s, got shape %s read as '%s'", name,
                        tdi_tuple_phrase(allowed, 4).text,
                        tdi_tuple_phrase(array->shape, array->ndim).text, letters);
    }
    return TD_OK;
}

td_status tdi_bind_operand(tdi_lowering *image, const char *name, const td_array *array,
                           tdi_operand *out, bool *is_positional)
{
    tdi_call *call = image->call;
    *out = (tdi_operand){0};
    if (image->index > 0) {
        return TD_OK;
    }
    TDI_TRY(tdi_array_require_strided(name, array));
    tdi_view view = {.data = array->data};
    TDI_TRY(broadcast(image, name, array, &view));
    const bool varies = view.row_stride != 0 || view.pixel_stride != 0;
    if (!tdi_is_gpu(array->device) && !varies && view.image_stride == 0) {
        TDI_TRY(td_array_wait(array, NULL));
        for (int c = 0; tdi_array_count(array) > 0 && c < image->format.channels; c++) {
            memcpy(&out->constants[c], view.data + c * view.channel_stride, sizeof(float));
        }
        return TD_OK;
    }
    TDI_TRY(tdi_add_operand(call, name, array));
    TDI_TRY(tdi_check_alignment(name, &view, TD_F32));
    out->view = view;
    *is_positional |= varies;
    return TD_OK;
}

td_status tdi_bind_image(tdi_lowering *image, const char *name, const td_array *array,
                         tdi_bound_image *out)
{
    tdi_call *call = image->call;
    tdi_axes axes = {0};
    TDI_TRY(tdi_image_axes(name, array, array->layout, &axes));
    const int64_t count = tdi_axis_extent(array, axes.image);
    const int64_t wanted = tdi_axis_extent(call->src, call->src_axes.image);
    if (count != 1 && count != wanted) {
        return tdi_fail(TD_INVALID,
                        "%s must hold %" PRId64 " images, as src does, or one; got shape %s", name,
                        wanted, tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    if (image->index == 0) {
        TDI_TRY(tdi_add_operand(call, name, array));
        TDI_TRY(tdi_array_resolve(array));
    }
    out->view = count == 1 || td_array_is_ragged(array)
                    ? tdi_image_view(array, axes, count == 1 ? 0 : image->index)
                    : tdi_batch_view(array, axes);
    out->format = (tdi_format){array->dtype, (int32_t)tdi_axis_extent(array, axes.channel)};
    return tdi_check_alignment(name, &out->view, array->dtype);
}

td_status tdi_bind_matching_image(tdi_lowering *image, const char *name, const td_array *array,
                                  tdi_format format, tdi_view *out)
{
    tdi_bound_image bound = {0};
    TDI_TRY(tdi_bind_image(image, name, array, &bound));
    if (bound.view.width != image->width || bound.view.height != image->height ||
        bound.format.channels != format.channels || bound.format.dtype != format.dtype) {
        return tdi_fail(
            TD_INVALID,
            "%s must be %dx%d (width x height) with %d channels of %s, got %dx%d with %d of %s",
            name, image->width, image->height, format.channels, td_dtype_name(format.dtype),
            bound.view.width, bound.view.height, bound.format.channels,
            td_dtype_name(bound.format.dtype));
    }
    *out = bound.view;
    return TD_OK;
}
