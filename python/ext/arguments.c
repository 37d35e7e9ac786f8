#include "arguments.h"

#include "base/text.h"
#include "numbers.h"
#include "spread.h"

#include <string.h>

typedef struct opts_header {
    TD_OPTS_HEADER;
} opts_header;

void tdpy_options_init(tdpy_options *options, const tdi_op *op, const char *function,
                       const td_array *src)
{
    options->op = op;
    options->function = function;
    options->src = src;
    options->structs = options->shared;
    options->count = 1;
    options->array_count = 0;
    memset((void *)options->given, 0, sizeof options->given);
    const opts_header header = {.struct_size = (uint32_t)op->opts_size};
    memset(options->shared, 0, op->opts_size);
    memcpy(options->shared, &header, sizeof(header));
}

void tdpy_options_free(tdpy_options *options)
{
    if (options->structs != options->shared) {
        PyMem_Free(options->structs);
    }
    for (int i = 0; i < options->array_count; i++) {
        td_array_release(options->arrays[i]);
    }
}

static char *field_of(const tdpy_options *options, const tdi_param *param, int64_t image)
{
    return options->structs + ((size_t)image * options->op->opts_size) + param->offset;
}

static bool store(tdpy_options *options, const tdi_param *param, const void *value, size_t size)
{
    for (int64_t image = 0; image < options->count; image++) {
        memcpy(field_of(options, param, image), value, size);
    }
    return true;
}

/* The number of images in a batch, or 0 for a lone image. */
static int64_t batch_size(const td_array *src)
{
    const char first = td_array_layout(src)[0];
    const bool is_batch =
        td_array_is_ragged(src) || first == 'N' || (first == '\0' && td_array_ndim(src) == 4);
    return is_batch ? td_array_shape(src)[0] : 0;
}

static bool make_per_image(tdpy_options *options, int64_t count)
{
    if (options->structs != options->shared) {
        return true;
    }
    const size_t size = options->op->opts_size;
    char *structs = PyMem_Calloc((size_t)count, size);
    if (structs == NULL) {
        PyErr_NoMemory();
        return false;
    }
    const opts_header header = {.struct_size = (uint32_t)size, .count = (uint32_t)count};
    memcpy(options->shared, &header, sizeof(header));
    for (int64_t image = 0; image < count; image++) {
        memcpy(structs + ((size_t)image * size), options->shared, size);
    }
    options->structs = structs;
    options->count = count;
    return true;
}

/* Gives image i the `width` values from values[i * step]. A width of 1 is repeated, unless
 * rows may be short; what is then missing is the fallback. */
static bool store_numbers(tdpy_options *options, const tdi_param *param, const double *values,
                          int64_t step, int64_t width)
{
    for (int64_t image = 0; image < options->count; image++) {
        char *field = field_of(options, param, image);
        for (int i = 0; i < param->length; i++) {
            const int place = width == 1 && param->spread != TDI_SPREAD_UP_TO ? 0 : i;
            const double value = place < width ? values[(image * step) + place] : param->fallback;
            if (param->type != TDI_PARAM_INT) {
                memcpy(field + (i * sizeof(value)), &value, sizeof(value));
            } else if (value >= INT32_MIN && (value <= INT32_MAX || value <= param->high)) {
                const uint32_t integer = (uint32_t)(int64_t)value;
                memcpy(field + (i * sizeof(integer)), &integer, sizeof(integer));
            } else {
                return tdpy_check(tdi_fail(TD_INVALID, "must be from %.0f to %.0f, got %.0f",
                                           param->low, param->high, value));
            }
        }
    }
    return true;
}

static bool wrong_shape(const tdi_param *param, const tdpy_numbers *numbers)
{
    PyErr_Format(PyExc_TypeError, "takes %d number%s%s, got shape %s", param->length,
                 param->length == 1 ? "" : "s",
                 param->flags & TDI_PER_IMAGE ? ", for all images or for each" : "",
                 tdi_tuple_phrase(numbers->shape, numbers->ndim).text);
    return false;
}

static bool store_rows(tdpy_options *options, const tdi_param *param, const double *values,
                       int64_t rows, int64_t width)
{
    const int64_t batch = batch_size(options->src);
    const int64_t images = batch > 0 ? batch : 1;
    if (rows != images) {
        return tdpy_check(tdi_fail(TD_INVALID,
                                   "must have one entry for each of %lld images, got %lld",
                                   (long long)images, (long long)rows));
    }
    return (batch == 0 || make_per_image(options, batch)) &&
           store_numbers(options, param, values, width, width);
}

static bool set_spread(tdpy_options *options, const tdi_param *param, tdpy_numbers *numbers)
{
    if (numbers->count == 0 && td_array_ndim(options->src) > 0 &&
        td_array_shape(options->src)[0] == 0) {
        const double zeros[TDI_MAX_CHANNELS] = {0};
        return store_numbers(options, param, zeros, 0, TDI_MAX_CHANNELS);
    }
    if (!tdpy_spread_numbers(param, options->src, numbers)) {
        return false;
    }
    const int64_t width = numbers->shape[1];
    return numbers->shape[0] == 1
               ? store_numbers(options, param, numbers->values, 0, width)
               : store_rows(options, param, numbers->values, numbers->shape[0], width);
}

static bool set_numbers(tdpy_options *options, const tdi_param *param, const tdpy_numbers *numbers)
{
    if (numbers->ndim == 0 && param->length <= 2) {
        return store_numbers(options, param, numbers->values, 0, 1);
    }
    if (numbers->ndim == 1 && param->length > 1 && numbers->count == param->length) {
        return store_numbers(options, param, numbers->values, 0, param->length);
    }
    if (numbers->ndim == 0 || numbers->count == 0 || !(param->flags & TDI_PER_IMAGE)) {
        return wrong_shape(param, numbers);
    }
    /* CV-CUDA's offsets have the shape (1, 1, N, 1). */
    const bool is_one_row =
        param->length == 1 && numbers->ndim == 4 && numbers->shape[2] == numbers->count;
    const int64_t rows = numbers->shape[is_one_row ? 2 : 0];
    const int64_t width = numbers->count / rows;
    /* Otherwise the shape (4, H, W, C) would pass for the sizes of four square images. */
    const bool may_repeat = param->length == 2 && !(param->flags & TDI_OUTPUT);
    if (width != param->length && !(width == 1 && may_repeat)) {
        return wrong_shape(param, numbers);
    }
    return store_rows(options, param, numbers->values, rows, width);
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
    return store(options, param, size, sizeof(size));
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
    return store_numbers(options, param, color, 0, numbers->ndim == 0 ? 1 : TDI_MAX_CHANNELS);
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

static bool keep_array(tdpy_options *options, const tdi_param *param, td_array *array)
{
    options->arrays[options->array_count++] = array;
    return store(options, param, (const void *)&array, sizeof(td_array *));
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
        !keep_array(options, param, array) || !tdpy_check(td_array_data(array, &data))) {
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

static bool set_from_numbers(tdpy_options *options, const tdi_param *param, PyObject *value)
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

static bool set_array(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (PyList_Check(value) || PyTuple_Check(value) || PyFloat_Check(value) ||
        PyLong_Check(value)) {
        return set_from_numbers(options, param, value);
    }
    td_array *array = tdpy_import(value);
    if (array == NULL) {
        return false;
    }
    /* NumPy makes float64 unless told otherwise, so host values convert as a list's would. */
    if (param->type == TDI_PARAM_ARRAY && td_array_device(array) == td_cpu() &&
        (td_array_dtype(array) != TD_F32 || td_array_ndim(array) == 0)) {
        td_array_release(array);
        return set_from_numbers(options, param, value);
    }
    return keep_array(options, param, array);
}

static bool set_image(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    td_array *array = tdpy_import(value);
    return array != NULL && keep_array(options, param, array);
}

/* Reads what OpenCV's functions return several times faster than by way of a list. */
static bool read_plain_matrix(const td_array *array, int length, td_matrix *out)
{
    const int64_t *strides = td_array_strides(array);
    void *data = NULL;
    if (td_array_device(array) != td_cpu() || td_array_dtype(array) != TD_F64 ||
        td_array_ndim(array) != 2 || td_array_is_ragged(array) ||
        tdi_matrix_axes(td_array_shape(array), 2, length) != 2 ||
        td_array_data(array, &data) != TD_OK) {
        return false;
    }
    for (int k = 0; k < length; k++) {
        memcpy(&out->values[k], (char *)data + (k / 3 * strides[0] + k % 3 * strides[1]),
               sizeof(double));
    }
    return true;
}

/* A matrix stays an array if it is Treadle's, and so may have a gradient or change between a
 * graph's replays, or if reading it here would wait for the GPU. */
static bool set_matrix(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (PyList_Check(value) || PyTuple_Check(value)) {
        return set_from_numbers(options, param, value);
    }
    td_array *array = tdpy_import(value);
    if (array == NULL) {
        return false;
    }
    const td_device *device = td_array_device(array);
    const bool is_real = td_array_dtype(array) == TD_F32 || td_array_dtype(array) == TD_F64;
    if (!is_real || device != td_array_device(options->src) ||
        (device == td_cpu() && !PyObject_TypeCheck(value, tdpy_array_type))) {
        td_matrix matrix = {0};
        const bool is_read = read_plain_matrix(array, param->length, &matrix);
        td_array_release(array);
        return is_read ? store(options, param, &matrix, sizeof matrix)
                       : set_from_numbers(options, param, value);
    }
    options->arrays[options->array_count++] = array;
    return store(options, param, &(td_matrix){.array = array}, sizeof(td_matrix));
}

static bool is_member_of(PyObject *member, const tdi_enum *enumeration)
{
    PyObject *name = PyType_GetName(Py_TYPE(member));
    const bool same = name && PyUnicode_CompareWithASCIIString(name, enumeration->name) == 0;
    Py_XDECREF(name);
    return same;
}

static bool set_records(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (!is_member_of(value, param->choices) || !PyObject_HasAttrString(value, "_records")) {
        PyErr_Format(PyExc_TypeError, "takes a %s, got %R", param->choices->name, Py_TYPE(value));
        return false;
    }
    const int64_t batch = batch_size(options->src);
    const int64_t images = batch > 0 ? batch : td_array_shape(options->src)[0] > 0;
    const Py_ssize_t lists = PyObject_Length(value);
    if (lists != images) {
        return lists >= 0 && tdpy_check(tdi_fail(
                                 TD_INVALID, "must have one list for each of %lld images, got %zd",
                                 (long long)images, lists));
    }
    PyObject *words = PyObject_GetAttrString(value, "_records");
    td_array *array = words != NULL ? tdpy_import(words) : NULL;
    Py_XDECREF(words);
    if (array == NULL) {
        return false;
    }
    options->arrays[options->array_count++] = array;
    void *data = NULL;
    const int64_t count = td_array_shape(array)[0] * (int64_t)sizeof(int32_t) / param->length;
    return tdpy_check(td_array_data(array, &data)) &&
           store(options, param, &(tdi_records){data, count}, sizeof(tdi_records));
}

static tdi_phrase choices_phrase(const tdi_choice *choices)
{
    int count = 0;
    while (choices[count].name != NULL) {
        count++;
    }
    tdi_phrase phrase = {{0}};
    for (int i = 0; i < count; i++) {
        tdi_phrase_add_choice(&phrase, choices[i].name, i, count);
    }
    return phrase;
}

static bool set_enum(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    const tdi_enum *enumeration = param->choices;
    const bool is_member = tdpy_is_enum_member(value);
    if ((param->flags & TDI_UNUSED) && is_member && is_member_of(value, enumeration)) {
        return true;
    }
    if (!PyLong_Check(value) || (param->flags & TDI_UNUSED) ||
        (is_member && !is_member_of(value, enumeration))) {
        PyErr_Format(PyExc_TypeError, "takes a member of %s, got %R", enumeration->name, value);
        return false;
    }
    int overflow = 0;
    const long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (!overflow && tdi_is_choice(param, number)) {
        return store(options, param, &(int32_t){(int32_t)number}, sizeof(int32_t));
    }
    PyErr_Format(is_member ? PyExc_NotImplementedError : tdpy_hooks.InvalidError,
                 is_member ? "%S is not implemented; use %s" : "%S is not one of %s", value,
                 choices_phrase(enumeration->choices).text);
    return false;
}

static bool set_dtype(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    PyObject *code = PyObject_GetItem(tdpy_hooks.dtype_codes, value);
    if (code == NULL) {
        return false;
    }
    const td_dtype dtype = (td_dtype)PyLong_AsLong(code);
    Py_DECREF(code);
    return store(options, param, &dtype, sizeof(dtype));
}

static bool set_format(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    PyObject *channels = PyObject_CallFunction(tdpy_hooks.format_channels, "Os", value,
                                               td_dtype_name(td_array_dtype(options->src)));
    if (channels == NULL) {
        return false;
    }
    const int32_t count = (int32_t)PyLong_AsLong(channels);
    Py_DECREF(channels);
    return store(options, param, &count, sizeof(count));
}

/* An array of floats goes to the field that stands in for the numbers, and stays on its device. */
static bool set_numbers_or_array(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    const bool is_plain =
        PyList_Check(value) || PyTuple_Check(value) || PyFloat_Check(value) || PyLong_Check(value);
    td_array *array = is_plain ? NULL : tdpy_import(value);
    if (array == NULL || (td_array_dtype(array) != TD_F64 && td_array_dtype(array) != TD_F32)) {
        PyErr_Clear();
        td_array_release(array);
        return set_from_numbers(options, param, value);
    }
    return keep_array(options, &(tdi_param){.offset = param->array_offset}, array);
}

static bool set_layout(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (!PyUnicode_Check(value)) {
        PyErr_Format(PyExc_TypeError, "takes a TensorLayout or a str, got %R", value);
        return false;
    }
    /* The caller's reference to the argument keeps the text alive. */
    const char *layout = PyUnicode_AsUTF8AndSize(value, NULL);
    return layout && store(options, param, (const void *)&layout, sizeof(layout));
}

static bool set_default(tdpy_options *options, const tdi_param *param)
{
    if (param->type == TDI_PARAM_INT || param->type == TDI_PARAM_REAL) {
        return store_numbers(options, param, &param->fallback, 0, 1);
    }
    if (param->type == TDI_PARAM_ENUM || param->type == TDI_PARAM_DTYPE) {
        const int32_t value = (int32_t)param->fallback;
        return store(options, param, &value, sizeof(value));
    }
    return true;
}

static bool set_given(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    switch (param->type) {
    case TDI_PARAM_ENUM:
        return set_enum(options, param, value);
    case TDI_PARAM_DTYPE:
        return set_dtype(options, param, value);
    case TDI_PARAM_LAYOUT:
        return set_layout(options, param, value);
    case TDI_PARAM_RECORDS:
        return set_records(options, param, value);
    case TDI_PARAM_NUMBERS:
    case TDI_PARAM_ARRAY:
        return set_array(options, param, value);
    case TDI_PARAM_MATRIX:
        return set_matrix(options, param, value);
    case TDI_PARAM_IMAGE:
        return (param->flags & TDI_UNUSED) || set_image(options, param, value);
    case TDI_PARAM_FORMAT:
        return set_format(options, param, value);
    default:
        return param->array_offset != 0 ? set_numbers_or_array(options, param, value)
                                        : set_from_numbers(options, param, value);
    }
}

bool tdpy_options_set(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (value == NULL) {
        return (param->flags & TDI_UNUSED) || set_default(options, param);
    }
    options->given[param - options->op->params] = value;
    const bool ok = set_given(options, param, value);
    if (!ok && options->function != NULL) {
        tdpy_name_culprit(options->function, param->name);
    }
    return ok;
}
