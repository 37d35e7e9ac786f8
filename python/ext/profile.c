/* What treadle.profile and ranges are made of. */
#include "binding.h"

#include "base/clock.h"
#include "profile/nvtx.h"
#include "profile/profile.h"

#include <string.h>

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *limit)
{
    const long long events = PyLong_AsLongLong(limit);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(tdi_profile_start(events));
}

static PyObject *list_rows(const tdi_log *log)
{
#define KIND_NAME(enumerator, name) name,
    static const char *const kinds[] = {TDI_SPAN_KINDS(KIND_NAME)};
    PyObject *rows = PyList_New(log->row_count);
    for (int64_t i = 0; rows != NULL && i < log->row_count; i++) {
        const tdi_log_row *row = log->rows[i];
        /* A long name may have been cut within a character. */
        PyObject *name = PyUnicode_DecodeUTF8(row->name, (Py_ssize_t)strlen(row->name), "replace");
        PyObject *item =
            Py_BuildValue("NssLLL", name, kinds[row->kind], td_device_alias(row->device),
                          (long long)row->calls, (long long)row->time, (long long)row->bytes);
        if (item == NULL || PyList_SetItem(rows, i, item) < 0) {
            Py_CLEAR(rows);
        }
    }
    return rows;
}

static PyObject *stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    tdi_log log;
    TDPY_WITHOUT_GIL(log, tdi_profile_stop());
    PyObject *result =
        Py_BuildValue("Ny#LLLL", list_rows(&log), log.events != NULL ? (char *)log.events : "",
                      (Py_ssize_t)(log.event_count * sizeof *log.events), (long long)log.start,
                      (long long)log.end, (long long)log.dropped, (long long)log.lost);
    tdi_log_free(&log);
    return result;
}

static PyObject *range_begin(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    int uses_nvtx = 0;
    unsigned color = 0;
    if (!PyArg_ParseTuple(args, "ypI", &name, &uses_nvtx, &color)) {
        return NULL;
    }
    if (uses_nvtx) {
        tdi_nvtx_push(name, color);
    }
    return PyLong_FromLongLong(tdi_now());
}

static PyObject *range_end(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    int uses_nvtx = 0;
    long long since = 0;
    if (!PyArg_ParseTuple(args, "ypL", &name, &uses_nvtx, &since)) {
        return NULL;
    }
    tdi_profile_add(TDI_SPAN_RANGE, name, td_cpu(), since);
    if (uses_nvtx) {
        tdi_nvtx_pop();
    }
    Py_RETURN_NONE;
}

static PyObject *note_compiled(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    long long since = 0;
    if (!PyArg_ParseTuple(args, "sL", &name, &since)) {
        return NULL;
    }
    tdi_profile_add(TDI_SPAN_COMPILE, name, td_cpu(), since);
    Py_RETURN_NONE;
}

PyMethodDef tdpy_profile_functions[] = {
    {"profile_start", start, METH_O, NULL},
    {"profile_stop", stop, METH_NOARGS, NULL},
    {"note_compiled", note_compiled, METH_VARARGS, NULL},
    {"range_begin", range_begin, METH_VARARGS, NULL},
    {"range_end", range_end, METH_VARARGS, NULL},
    {0},
};
