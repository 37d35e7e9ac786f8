/* Arguments that are numbers, vectors and the like. The usual forms are read here; the package's
 * `value_bytes` converts the others, and words the errors. */
#include "launch.h"

#include <string.h>

static bool store_integer(PyObject *value, tdi_scalar scalar, char *out)
{
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (number == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    const int size = tdi_scalar_size(scalar);
    const int value_bits = 8 * size - tdi_is_signed(scalar);
    const long long excess = number >> (value_bits < 63 ? value_bits : 63);
    /* Little-endian, as every GPU is. */
    memcpy(out, &number, (size_t)size);
    return overflow == 0 && (excess == 0 || (excess == -1 && tdi_is_signed(scalar)));
}

static bool store_float(PyObject *value, tdi_scalar scalar, char *out)
{
    const double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    const float single = (float)number;
    memcpy(out, scalar == TD_F32 ? (const void *)&single : &number, scalar == TD_F32 ? 4 : 8);
    return true;
}

/* These give false, with no exception, for what they leave to the package. */
static bool store_number(PyObject *value, tdi_scalar scalar, PyObject *scalar_type, char *out)
{
    const bool is_exact = (PyObject *)Py_TYPE(value) == scalar_type;
    if (scalar == TD_F32 || scalar == TD_F64) {
        return (is_exact || PyLong_Check(value) || PyFloat_Check(value)) &&
               store_float(value, scalar, out);
    }
    if (scalar == TD_BOOL) {
        *out = (char)(value == Py_True);
        return PyBool_Check(value);
    }
    return tdi_is_integer(scalar) && (is_exact || PyLong_Check(value)) &&
           store_integer(value, scalar, out);
}

static bool store_sequence(PyObject *value, const tdi_type *type, char *out)
{
    const bool is_tuple = PyTuple_CheckExact(value);
    if ((!is_tuple && !PyList_CheckExact(value)) || Py_SIZE(value) != type->leaf_count) {
        return false;
    }
    for (int i = 0; i < type->leaf_count; i++) {
        PyObject *item = is_tuple ? PyTuple_GetItem(value, i) : PyList_GetItem(value, i);
        /* Exact types run no Python code, which could change the list. */
        if (!(PyFloat_CheckExact(item) || PyLong_CheckExact(item)) ||
            !store_number(item, type->scalar, NULL, out + type->leaves[i].offset)) {
            return false;
        }
    }
    return true;
}

/* Takes the reference to `source`, which may be NULL after a failure. */
static bool store_buffer(PyObject *source, const tdi_type *type, char *out)
{
    Py_buffer view;
    bool is_stored = source != NULL && PyObject_GetBuffer(source, &view, PyBUF_SIMPLE) == 0;
    if (is_stored) {
        is_stored = view.len == type->size;
        if (is_stored) {
            memcpy(out, view.buf, (size_t)type->size);
        } else {
            PyErr_Format(PyExc_ValueError, "a %s has %d bytes", type->name, type->size);
        }
        PyBuffer_Release(&view);
    }
    Py_XDECREF(source);
    return is_stored;
}

static bool store_instance(PyObject *value, const tdi_type *type, char *out)
{
    static PyObject *name;
    if (name == NULL) {
        name = PyUnicode_InternFromString("_data");
    }
    if (name != NULL && store_buffer(PyObject_GetAttr(value, name), type, out)) {
        return true;
    }
    PyErr_Clear();
    return false;
}

bool tdpy_pack_value(PyObject *value, const tdi_type *type, PyObject *type_object, char *out)
{
    const bool is_stored =
        type->kind == TDI_KIND_SCALAR ? store_number(value, type->scalar, type_object, out)
        : (PyObject *)Py_TYPE(value) == type_object ? store_instance(value, type, out)
                                                    : store_sequence(value, type, out);
    return is_stored || store_buffer(PyObject_CallFunctionObjArgs(tdpy_hooks.value_bytes, value,
                                                                  type_object, NULL),
                                     type, out);
}
