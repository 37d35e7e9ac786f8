/* Arrays that share the memory of another. */
#include "array/array.h"
#include "array/ragged.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

/* The view is not checked against the span of `base`, which is resolved and strided. */
static td_status make_view(const td_array *base, td_dtype dtype, int ndim, const int64_t *shape,
                           const int64_t *strides, int64_t offset, td_array **out)
{
    td_array *view = NULL;
    TDI_TRY(tdi_array_declare(base->device, dtype, ndim, shape, &view));
    if (strides != NULL) {
        memcpy(view->strides, strides, (size_t)ndim * sizeof *strides);
    }
    view->data = tdi_array_count(view) > 0 && base->data != NULL ? base->data + offset : base->data;
    view->read_only = base->read_only;
    view->storage = tdi_storage_retain(base->storage);
    *out = view;
    return TD_OK;
}

td_status td_array_view(const td_array *base, td_dtype dtype, int ndim, const int64_t *shape,
                        const int64_t *strides, int64_t offset, td_array **out)
{
    TDI_REQUIRE(base);
    TDI_REQUIRE(out);
    TDI_TRY(tdi_array_require_strided("view", base));
    TDI_TRY(tdi_check_shape(dtype, ndim, shape));
    if (strides != NULL) {
        TDI_TRY(tdi_check_strides(ndim, shape, strides));
    }
    td_array *view = NULL;
    TDI_TRY(make_view(base, dtype, ndim, shape, strides, 0, &view));
    if (tdi_array_count(view) > 0) {
        const tdi_extent allowed = tdi_array_extent(base);
        const tdi_extent unmoved = tdi_array_extent(view);
        if (offset < (int64_t)(allowed.low - unmoved.low) ||
            offset > (int64_t)(allowed.high - unmoved.high)) {
            tdi_set_message("view: shape %s with strides %s at offset %" PRId64
                            " reaches outside the array",
                            tdi_tuple_phrase(view->shape, ndim).text,
                            tdi_tuple_phrase(view->strides, ndim).text, offset);
            td_array_release(view);
            return TD_INVALID;
        }
        view->data += offset;
    }
    *out = view;
    return TD_OK;
}

static td_status complete_shape(const td_array *base, int ndim, const int64_t *asked,
                                int64_t *shape)
{
    int unknown = -1;
    for (int axis = 0; axis < ndim; axis++) {
        const bool is_unknown = asked[axis] == -1 && unknown < 0;
        unknown = is_unknown ? axis : unknown;
        shape[axis] = is_unknown ? 1 : asked[axis];
    }
    TDI_TRY(tdi_check_shape(base->dtype, ndim, shape));
    int64_t known = 1;
    for (int axis = 0; axis < ndim; axis++) {
        known *= shape[axis];
    }
    const int64_t count = tdi_array_count(base);
    if (unknown >= 0 && known > 0) {
        shape[unknown] = count / known;
        known *= shape[unknown];
    }
    if (known != count) {
        return tdi_fail(TD_INVALID, "reshape: the %" PRId64 " elements of shape %s do not fit %s",
                        count, tdi_tuple_phrase(base->shape, base->ndim).text,
                        tdi_tuple_phrase(asked, ndim).text);
    }
    return TD_OK;
}

/* From the last axis, each new one takes its elements from a run of old axes that steps evenly. */
static bool reshape_strides(const td_array *base, int ndim, const int64_t *shape, int64_t *strides)
{
    int old = base->ndim;
    int64_t run = 1;
    int64_t step = td_dtype_size(base->dtype);
    for (int axis = ndim - 1; axis >= 0; axis--) {
        while (run % shape[axis] != 0) {
            old--;
            if (base->shape[old] == 1) {
                continue;
            }
            if (run == 1) {
                step = base->strides[old];
            } else if (base->strides[old] != step * run) {
                return false;
            }
            run *= base->shape[old];
        }
        strides[axis] = step;
        step *= shape[axis];
        run /= shape[axis];
    }
    return true;
}

td_status td_array_reshape(const td_array *base, int ndim, const int64_t *shape, td_array **out)
{
    TDI_REQUIRE(base);
    TDI_REQUIRE(out);
    if (ndim < 0 || ndim > TD_MAX_NDIM || (ndim > 0 && shape == NULL)) {
        return tdi_check_shape(base->dtype, ndim, shape);
    }
    TDI_TRY(tdi_array_require_strided("reshape", base));
    int64_t whole_shape[TD_MAX_NDIM] = {0};
    int64_t strides[TD_MAX_NDIM] = {0};
    TDI_TRY(complete_shape(base, ndim, shape, whole_shape));
    const bool is_empty = tdi_array_count(base) == 0;
    if (!is_empty && !reshape_strides(base, ndim, whole_shape, strides)) {
        return tdi_fail(TD_INVALID,
                        "reshape: shape %s with strides %s cannot become %s without a copy",
                        tdi_tuple_phrase(base->shape, base->ndim).text,
                        tdi_tuple_phrase(base->strides, base->ndim).text,
                        tdi_tuple_phrase(whole_shape, ndim).text);
    }
    return make_view(base, base->dtype, ndim, whole_shape, is_empty ? NULL : strides, 0, out);
}

td_status td_array_with_layout(const td_array *base, const char *layout, td_array **out)
{
    TDI_REQUIRE(base);
    TDI_REQUIRE(layout);
    TDI_REQUIRE(out);
    const size_t length = strlen(layout);
    bool is_valid = length == 0 || length == (size_t)base->ndim;
    for (size_t i = 0; is_valid && i < length; i++) {
        is_valid = isalpha((unsigned char)layout[i]);
    }
    if (!is_valid) {
        return tdi_fail(TD_INVALID,
                        "layout must have one letter for each axis of shape %s, got '%s'",
                        tdi_tuple_phrase(base->shape, base->ndim).text, layout);
    }
    if (strcmp(layout, base->layout) == 0) {
        *out = td_array_retain(base);
        return TD_OK;
    }
    TDI_TRY(tdi_array_require_strided("layout", base));
    TDI_TRY(make_view(base, base->dtype, base->ndim, base->shape, base->strides, 0, out));
    memcpy((*out)->layout, layout, length + 1);
    return TD_OK;
}

td_status td_array_item(const td_array *array, int64_t index, td_array **out)
{
    TDI_REQUIRE(array);
    TDI_REQUIRE(out);
    if (array->ndim == 0 || index < 0 || index >= array->shape[0]) {
        return tdi_fail(TD_INVALID, "index %" PRId64 " is outside the first axis of shape %s",
                        index, tdi_tuple_phrase(array->shape, array->ndim).text);
    }
    TDI_TRY(tdi_array_resolve(array));
    if (array->images != NULL) {
        return tdi_ragged_item(array, index, out);
    }
    TDI_TRY(make_view(array, array->dtype, array->ndim - 1, array->shape + 1, array->strides + 1,
                      index * array->strides[0], out));
    if (array->layout[0] != '\0') {
        memcpy((*out)->layout, array->layout + 1, (size_t)array->ndim);
    }
    return TD_OK;
}
