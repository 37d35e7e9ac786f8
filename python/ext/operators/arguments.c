#include "arguments.h"

#include "base/text.h"
#include "numbers.h"

#include <string.h>

static bool set_array(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (PyList_Check(value) || PyTuple_Check(value) || PyFloat_Check(value) ||
        PyLong_Check(value)) {
        return tdpy_set_from_numbers(options, param, value);
    }
    td_array *array = tdpy_import(value);
    if (array == NULL) {
        return false;
    }
    /* NumPy makes float64 unless told otherwise, so host values convert as a list's would. */
    if (param->type == TDI_PARAM_ARRAY && td_array_device(array) == td_cpu() &&
        (td_array_dtype(array) != TD_F32 || td_array_ndim(array) == 0)) {
        td_array_release(array);
        return tdpy_set_from_numbers(options, param, value);
    }
    return tdpy_store_array(options, param, array);
}

static bool set_image(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    td_array *array = tdpy_import(value);
    return array != NULL && tdpy_store_array(options, param, array);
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
        return tdpy_set_from_numbers(options, param, value);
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
        return is_read ? tdpy_store(options, param, &matrix, sizeof matrix)
                       : tdpy_set_from_numbers(options, param, value);
    }
    options->arrays[options->array_count++] = array;
    return tdpy_store(options, param, &(td_matrix){.array = array}, sizeof(td_matrix));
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
    const int64_t batch = tdpy_batch_size(options->src);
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
           tdpy_store(options, param, &(tdi_records){data, count}, sizeof(tdi_records));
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
        return tdpy_store(options, param, &(int32_t){(int32_t)number}, sizeof(int32_t));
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
    return tdpy_store(options, param, &dtype, sizeof(dtype));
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
    return tdpy_store(options, param, &count, sizeof(count));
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
        return tdpy_set_from_numbers(options, param, value);
    }
    return tdpy_store_array(options, &(tdi_param){.offset = param->array_offset}, array);
}

static bool set_layout(tdpy_options *options, const tdi_param *param, PyObject *value)
{
    if (!PyUnicode_Check(value)) {
        PyErr_Format(PyExc_TypeError, "takes a TensorLayout or a str, got %R", value);
        return false;
    }
    /* The caller's reference to the argument keeps the text alive. */
    const char *layout = PyUnicode_AsUTF8AndSize(value, NULL);
    return layout && tdpy_store(options, param, (const void *)&layout, sizeof(layout));
}

static bool set_default(tdpy_options *options, const tdi_param *param)
{
    if (param->type == TDI_PARAM_INT || param->type == TDI_PARAM_REAL) {
        return tdpy_store_numbers(options, param, &param->fallback, 0, 1);
    }
    if (param->type == TDI_PARAM_ENUM || param->type == TDI_PARAM_DTYPE) {
        const int32_t value = (int32_t)param->fallback;
        return tdpy_store(options, param, &value, sizeof(value));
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
                                        : tdpy_set_from_numbers(options, param, value);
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
