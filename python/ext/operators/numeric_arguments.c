/* Arguments that are given as numbers, and the shapes that each kind of parameter takes. */
#include "arguments.h"

#include "base/text.h"
#include "spread.h"

#include <string.h>

static bool wrong_shape(const tdi_param *param, const tdpy_numbers *numbers)
{
    PyErr_Format(PyExc_TypeError, "takes %d number%s%s, got shape %s", param->length,
                 param->length == 1 ? "" : "s",
                 param->flags & TDI_PER_IMAGE ? ", for all images or for each" : "",
                 tdi_tuple_phrase(numbers->shape, numbers->ndim).text);
    return false;
}

static bool set_spread(tdpy_options *options, const tdi_param *param, tdpy_numbers *numbers)
{
    if (numbers->count == 0 && td_array_ndim(options->src) > 0 &&
        td_array_shape(options->src)[0] == 0) {
        const double zeros[TDI_MAX_CHANNELS] = {0};
        return tdpy_store_numbers(options, param, zeros, 0, TDI_MAX_CHANNELS);
    }
    if (!tdpy_spread_numbers(param, options->src, numbers)) {
        return false;
    }
    const int64_t width = numbers->shape[1];
    return numbers->shape[0] == 1
               ? tdpy_store_numbers(options, param, numbers->values, 0, width)
               : tdpy_store_rows(options, param, numbers->values, numbers->shape[0], width);
}

static bool set_numbers(tdpy_options *options, const tdi_param *param, const tdpy_numbers *numbers)
{
    if (numbers->ndim == 0 && param->length <= 2) {
        return tdpy_store_numbers(options, param, numbers->values, 0, 1);
    }
    if (numbers->ndim == 1 && param->length > 1 && numbers->count == param->length) {
        return tdpy_store_numbers(options, param, numbers->values, 0, param->length);
    }
    if (numbers->ndim == 0 || !(param->flags & TDI_PER_IMAGE)) {
        return wrong_shape(param, numbers);
    }
    /* CV-CUDA's offsets have the shape (1, 1, N, 1). */
    const bool is_one_row =
        param->length == 1 && numbers->ndim == 4 && numbers->shape[2] == numbers->count;
    const int64_t rows = numbers->shape[is_one_row ? 2 : 0];
    const int64_t width = rows > 0 ? numbers->count / rows : 0;
    /* Otherwise the shape (4, H, W, C) would pass for the sizes of four square images. */
    const bool may_repeat = param->length == 2 && !(param->flags & TDI_OUTPUT);
    if (width != param->length && !(width == 1 && may_repeat)) {
        return wrong_shape(param, numbers);
    }
    return tdpy_store_rows(options, param, numbers->values, rows, width);
}

static bool set_shape(tdpy_options *options, const tdi_param *param, const tdpy_numbers *numbers)
{
    if (numbers->ndim != 1 || numbers->count > TD_MAX_NDIM) {
        PyErr_SetString(PyExc_TypeError, "takes one integer for each axis of src");
        return false;
    }
    int64_t shape[TD_MAX_NDIM] = {0};
    for (int64_t axis = 0; axis < numbers->count; axis++) {
        const double extent = numbers->values[axis];
        if (extent < INT32_MIN || extent > INT32_MAX) {
            return tdpy_check(tdi_fail(TD_INVALID, "the extent %.0f is out of range", extent));
        }
        shape[axis] = (int64_t)extent;
    }
    int32_t size[2] = {0};
    if (tdi_size_from_shape(options->op, options->src, shape, (int)numbers->count, size) != TD_OK) {
        /* The message already names the operator and the argument. */
        options->function = NULL;
        return tdpy_check(TD_INVALID);
    }
    return tdpy_store(options, param, size, sizeof(size));
}

static bool set_color(tdpy_options *options, const tdi_param *param, const tdpy_numbers *numbers)
{
    double color[TDI_MAX_CHANNELS] = {0};
    if (numbers->ndim > 1 || numbers->count > TDI_MAX_CHANNELS) {
        PyErr_Format(PyExc_TypeError, "takes one number or a list of up to 4, got shape %s",
                     tdi_tuple_phrase(numbers->shape, numbers->ndim).text);
        return false;
    }
    memcpy(color, numbers->values, (size_t)numbers->count * sizeof *color);
    return tdpy_store_numbers(options, param, color, 0, numbers->ndim == 0 ? 1 : TDI_MAX_CHANNELS);
}

static bool set_matrix_values(tdpy_options *options, const tdi_param *param, tdpy_numbers *numbers)
{
    const int axes = tdi_matrix_axes(numbers->shape, numbers->ndim, param->length);
    if (axes == 0) {
        PyErr_Format(PyExc_TypeError,
                     "takes a %dx3 matrix, for all images or for each, got shape %s",
                     param->length / 3, tdi_tuple_phrase(numbers->shape, numbers->ndim).text);
        return false;
    }
    if (numbers->count == 0 && td_array_shape(options->src)[0] == 0) {
        return true;
    }
    numbers->ndim = numbers->count == param->length ? 1 : numbers->ndim;
    return set_numbers(options, param, numbers);
}

static bool set_host_array(tdpy_options *options, const tdi_param *param,
                           const tdpy_numbers *numbers)
{
    const int64_t one = 1;
    const bool is_wide = param->type == TDI_PARAM_NUMBERS;
    td_array *array = NULL;
    void *data = NULL;
    if (!tdpy_check(td_array_new(td_cpu(), is_wide ? TD_F64 : TD_F32,
                                 numbers->ndim > 0 ? numbers->ndim : 1,
                                 numbers->ndim > 0 ? numbers->shape : &one, &array)) ||
        !tdpy_store_array(options, param, array) || !tdpy_check(td_array_data(array, &data))) {
        return false;
    }
    for (int64_t i = 0; i < numbers->count; i++) {
        if (is_wide) {
            ((double *)data)[i] = numbers->values[i];
        } else {
            ((float *)data)[i] = (float)numbers->values[i];
        }
    }
    return true;
}

bool tdpy_set_from_numbers(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    tdpy_numbers numbers;
    bool ok = tdpy_read_numbers(value, &numbers);
    if (ok && (param->type == TDI_PARAM_ARRAY || param->type == TDI_PARAM_NUMBERS)) {
        ok = set_host_array(options, param, &numbers);
    } else if (ok && param->type == TDI_PARAM_COLOR) {
        ok = set_color(options, param, &numbers);
    } else if (ok && param->type == TDI_PARAM_MATRIX) {
        ok = set_matrix_values(options, param, &numbers);
    } else if (ok && param->type != TDI_PARAM_REAL && !numbers.integral) {
        PyErr_SetString(PyExc_TypeError, "takes integers, got a float");
        ok = false;
    } else if (ok && param->spread != TDI_SPREAD_EXACT) {
        ok = set_spread(options, param, &numbers);
    } else if (ok && param->type == TDI_PARAM_SHAPE) {
        ok = set_shape(options, param, &numbers);
    } else if (ok && !(param->flags & TDI_UNUSED)) {
        ok = set_numbers(options, param, &numbers);
    }
    tdpy_free_numbers(&numbers);
    return ok;
}
