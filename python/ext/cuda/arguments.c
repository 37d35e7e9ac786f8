/* Python objects as kernel arguments. The library judges whether they suit their parameters. */
#include "cuda.h"
#include "protocols.h"

#include "raw/arguments.h"

static bool is_instance(PyObject *object, PyObject *type)
{
    return PyObject_TypeCheck(object, (PyTypeObject *)type);
}

static bool read_integer(PyObject *object, td_argument *out)
{
    int overflow = 0;
    out->kind = TD_ARGUMENT_INTEGER;
    out->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) {
        return true;
    }
    out->kind = TD_ARGUMENT_UNSIGNED;
    out->unsigned_integer = PyLong_AsUnsignedLongLong(object);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        out->kind = TD_ARGUMENT_REAL;
        out->real = PyLong_AsDouble(object);
    }
    return !PyErr_Occurred();
}

static bool dtype_of_code(const char *code, size_t length, td_dtype *out)
{
    code = *code == 'q' ? "l" : *code == 'Q' ? "L" : code;
    for (td_dtype dtype = TD_U8; dtype <= TD_BOOL; dtype++) {
        const char *known = tdpy_buffer_format(dtype);
        if (known != NULL && known[0] == code[0] && strlen(known) == length &&
            (length == 1 || known[1] == code[1])) {
            *out = dtype;
            return true;
        }
    }
    return false;
}

/* The type of a number, or of the first member of a struct such as "T{f:x:f:y:}". */
static bool dtype_of_format(const char *format, td_dtype *out)
{
    format += format[0] == 'T' ? 2 : 0;
    format += *format == '@' || *format == '=' || *format == '<';
    return dtype_of_code(format, strcspn(format, ":"), out);
}

static bool read_value(const td_parameter *parameter, PyObject *object, td_argument *out,
                       Py_buffer *view)
{
    if (PyObject_GetBuffer(object, view, PyBUF_ANY_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        return false;
    }
    const char *format = view->format != NULL ? view->format : "B";
    if (strchr(format, '>') != NULL) {
        PyErr_SetString(PyExc_TypeError, "numbers must be in native byte order");
        return false;
    }
    const bool is_vector = parameter->kind == TD_PARAMETER_STRUCT && parameter->lanes > 0;
    const bool is_typed = !PyBytes_Check(object) && (format[0] != 'T' || is_vector) &&
                          dtype_of_format(format, &out->dtype);
    out->kind = is_typed ? TD_ARGUMENT_TYPED : TD_ARGUMENT_BYTES;
    out->data = view->buf;
    out->size = view->len;
    return true;
}

static bool read_allocation(const td_kernel *kernel, const tdpy_allocation *allocation,
                            td_argument *out)
{
    if (allocation->data == NULL) {
        PyErr_SetString(tdpy_hooks.ArgumentError, "the allocation has been freed");
        return false;
    }
    if (allocation->device != kernel->device) {
        PyErr_Format(tdpy_hooks.ArgumentError, "the kernel is on %s, but the allocation is on %s",
                     td_device_alias(kernel->device), td_device_alias(allocation->device));
        return false;
    }
    out->kind = TD_ARGUMENT_ADDRESS;
    out->address = allocation->data;
    return true;
}

static bool read_array(PyObject *object, td_argument *out, tdpy_held *held)
{
    held->array = tdpy_import(object);
    out->kind = TD_ARGUMENT_ARRAY;
    out->array = held->array;
    return held->array != NULL;
}

static bool read_host_array(const td_kernel *kernel, const td_parameter *parameter,
                            PyObject *object, td_argument *out, tdpy_held *held)
{
    if (parameter->kind != TD_PARAMETER_POINTER) {
        return read_value(parameter, object, out, &held->view);
    }
    if (kernel->device != td_cpu()) {
        PyErr_Format(
            PyExc_TypeError,
            "the kernel is on %s, but a NumPy array is on cpu; wrap it in In, Out or InOut",
            td_device_alias(kernel->device));
        return false;
    }
    return read_array(object, out, held);
}

static bool read_other(PyObject *object, td_argument *out, tdpy_held *held)
{
    static PyObject *protocol;
    protocol = protocol != NULL ? protocol : PyUnicode_InternFromString("__dlpack__");
    if (protocol == NULL) {
        return false;
    }
    if (PyObject_HasAttr(object, protocol)) {
        return read_array(object, out, held);
    }
    PyObject *memory = PyObject_CallFunctionObjArgs(tdpy_hooks.kernel_memory, object, NULL);
    const bool is_read = memory != NULL && (PyLong_Check(memory) ? read_integer(memory, out)
                                                                 : read_array(memory, out, held));
    Py_XDECREF(memory);
    return is_read;
}

static bool read_object(const td_kernel *kernel, const td_parameter *parameter, PyObject *object,
                        td_argument *out, tdpy_held *held)
{
    if (PyLong_Check(object)) {
        return read_integer(object, out);
    }
    if (PyObject_TypeCheck(object, tdpy_array_type)) {
        *out = (td_argument){.kind = TD_ARGUMENT_ARRAY, .array = tdpy_array_of(object)};
        return tdpy_warn_if_untaped(kernel->name, object);
    }
    if (is_instance(object, tdpy_hooks.generic) || PyBytes_Check(object)) {
        return read_value(parameter, object, out, &held->view);
    }
    if (PyFloat_Check(object)) {
        *out = (td_argument){.kind = TD_ARGUMENT_REAL, .real = PyFloat_AsDouble(object)};
        return true;
    }
    if (PyObject_TypeCheck(object, tdpy_allocation_type)) {
        return read_allocation(kernel, (tdpy_allocation *)object, out);
    }
    if (is_instance(object, tdpy_hooks.ndarray)) {
        return read_host_array(kernel, parameter, object, out, held);
    }
    if (PyComplex_Check(object)) {
        held->parts[0] = PyComplex_RealAsDouble(object);
        held->parts[1] = PyComplex_ImagAsDouble(object);
        *out = (td_argument){TD_ARGUMENT_TYPED, TD_C128, sizeof held->parts, .data = held->parts};
        return true;
    }
    if (object == Py_None) {
        *out = (td_argument){.kind = TD_ARGUMENT_ADDRESS};
        return true;
    }
    return read_other(object, out, held);
}

static void name_parameter(const td_kernel *kernel, int index)
{
    PyObject *kind = PyErr_Occurred();
    if (kind != PyExc_TypeError && kind != PyExc_ValueError && kind != PyExc_OverflowError &&
        kind != tdpy_hooks.ArgumentError) {
        return;
    }
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &value, &traceback);
    PyErr_NormalizeException(&kind, &value, &traceback);
    tdi_set_message("cannot be used");
    tdi_name_parameter(kernel, index);
    PyErr_Format(kind, "%s: %S", td_last_error(), value);
    Py_DECREF(kind);
    Py_DECREF(value);
    Py_XDECREF(traceback);
}

bool tdpy_read_argument(const td_kernel *kernel, int index, PyObject *object, td_argument *out,
                        tdpy_held *held)
{
    held->array = NULL;
    held->view.obj = NULL;
    const bool is_read = read_object(kernel, &kernel->parameters[index], object, out, held);
    if (!is_read) {
        name_parameter(kernel, index);
    }
    return is_read;
}

void tdpy_release_held(tdpy_held *held)
{
    td_array_release(held->array);
    if (held->view.obj != NULL) {
        PyBuffer_Release(&held->view);
    }
}
