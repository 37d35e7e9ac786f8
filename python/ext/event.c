/* The base of treadle.Event. */
#include "binding.h"

typedef struct event_object {
    PyObject ob_base;
    td_event *event;
} event_object;

static PyTypeObject *event_type;

static td_event *event_of(PyObject *self)
{
    return ((event_object *)self)->event;
}

static void dealloc(PyObject *self)
{
    td_event_free(event_of(self));
    tdpy_free_instance(self);
}

static PyObject *create(PyObject *type, PyObject *args)
{
    td_device *device = NULL;
    int timed = 0;
    if (!PyArg_ParseTuple(args, "O&p", tdpy_to_device, &device, &timed)) {
        return NULL;
    }
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self != NULL && !tdpy_check(td_event_new(device, timed, &((event_object *)self)->event))) {
        Py_CLEAR(self);
    }
    return self;
}

static PyObject *record(PyObject *self, PyObject *object)
{
    td_stream *stream = NULL;
    if (!tdpy_to_stream(object, (void *)&stream)) {
        return NULL;
    }
    return tdpy_none(td_event_record(event_of(self), stream));
}

static PyObject *hold_back(PyObject *self, PyObject *object)
{
    td_stream *stream = NULL;
    if (!tdpy_to_stream(object, (void *)&stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_stream_wait_event(stream, event_of(self)));
    return tdpy_none(status);
}

static PyObject *synchronize(PyObject *self, PyObject *Py_UNUSED(args))
{
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_event_synchronize(event_of(self)));
    return tdpy_none(status);
}

static PyObject *is_done(PyObject *self, PyObject *Py_UNUSED(args))
{
    bool done = false;
    return tdpy_check(td_event_query(event_of(self), &done)) ? PyBool_FromLong(done) : NULL;
}

static PyObject *elapsed_until(PyObject *self, PyObject *end)
{
    if (!PyObject_TypeCheck(end, event_type)) {
        tdpy_wrong_type("end", "an Event", end);
        return NULL;
    }
    double milliseconds = 0;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_event_elapsed(event_of(self), event_of(end), &milliseconds));
    return tdpy_check(status) ? PyFloat_FromDouble(milliseconds) : NULL;
}

static PyMethodDef methods[] = {
    {"_create", create, METH_VARARGS | METH_CLASS, NULL},
    {"_record", record, METH_O, NULL},
    {"_hold_back", hold_back, METH_O, NULL},
    {"_synchronize", synchronize, METH_NOARGS, NULL},
    {"_is_done", is_done, METH_NOARGS, NULL},
    {"_elapsed_until", elapsed_until, METH_O, NULL},
    {0},
};

bool tdpy_add_event_type(PyObject *module)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, (void *)dealloc}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {
        .name = "treadle._core.Event",
        .basicsize = sizeof(event_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &event_type);
}
