#include "numbers.h"

#include <math.h>
#include <string.h>

bool tdpy_is_enum_member(PyObject *object)
{
    return PyObject_TypeCheck(object, (PyTypeObject *)tdpy_hooks.Enum);
}

void tdpy_free_numbers(tdpy_numbers *numbers)
{
    if (numbers->values != numbers->local) {
        PyMem_Free(numbers->values);
    }
}

static bool uneven(void)
{
    PyErr_SetString(PyExc_TypeError, "the entries of a list must all have one shape");
    return false;
}

static bool append(tdpy_numbers *numbers, int depth, double value)
{
    if (depth != numbers->ndim) {
        return uneven();
    }
    if (numbers->count == numbers->capacity) {
        double *larger = PyMem_Calloc((size_t)numbers->capacity * 4, sizeof(double));
        if (larger == NULL) {
            PyErr_NoMemory();
            return false;
        }
        memcpy(larger, numbers->values, (size_t)numbers->count * sizeof(double));
        tdpy_free_numbers(numbers);
        numbers->values = larger;
        numbers->capacity *= 4;
    }
    numbers->values[numbers->count++] = value;
    return true;
}

static double integer_value(PyObject *integer)
{
    const double value = PyLong_AsDouble(integer);
    if (value == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return INFINITY; /* outside every parameter's range */
    }
    return value;
}

static bool read_entry(PyObject *object, int depth, tdpy_numbers *out);

static bool read_sequence(PyObject *sequence, int depth, tdpy_numbers *out)
{
    const Py_ssize_t length = PySequence_Size(sequence);
    if (depth == out->ndim && out->count == 0 && depth < TD_MAX_NDIM) {
        out->shape[out->ndim++] = length;
    }
    if (depth >= out->ndim || out->shape[depth] != length) {
        return uneven();
    }
    bool ok = length >= 0;
    for (Py_ssize_t i = 0; ok && i < length; i++) {
        PyObject *entry = PySequence_GetItem(sequence, i);
        ok = entry != NULL && read_entry(entry, depth + 1, out);
        Py_XDECREF(entry);
    }
    return ok;
}

static bool read_entry(PyObject *object, int depth, tdpy_numbers *out)
{
    if (PyLong_CheckExact(object) || (PyLong_Check(object) && !tdpy_is_enum_member(object))) {
        return append(out, depth, integer_value(object));
    }
    if (PyTuple_Check(object) || PyList_Check(object)) {
        return read_sequence(object, depth, out);
    }
    if (PyFloat_Check(object)) {
        out->integral = false;
        return append(out, depth, PyFloat_AsDouble(object));
    }
    PyObject *plain = PyObject_CallFunctionObjArgs(tdpy_hooks.to_list, object, NULL);
    const bool ok = plain != NULL && read_entry(plain, depth, out);
    Py_XDECREF(plain);
    return ok;
}

bool tdpy_read_numbers(PyObject *object, tdpy_numbers *out)
{
    out->ndim = 0;
    out->count = 0;
    out->integral = true;
    out->values = out->local;
    out->capacity = TDPY_LOCAL_NUMBERS;
    return read_entry(object, 0, out);
}
