/* Broadcasting an array of parameters against the images of a call. */
#include "base/text.h"
#include "image/plan/lower.h"

#include <assert.h>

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
    if (array->device != call->src->device) {
        return tdi_fail(TD_INVALID, "%s is on %s but src is on %s", name, array->device->alias,
                        call->src->device->alias);
    }
    if (!tdi_view_is_aligned(&view, sizeof(float))) {
        return tdi_fail(TD_INVALID, "the address and strides of %s must be multiples of 4", name);
    }
    assert(call->operand_count < TDI_MAX_OPERANDS);
    call->operands[call->operand_count++] = array;
    out->view = view;
    *is_positional |= varies;
    return TD_OK;
}
