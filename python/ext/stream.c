/* The base of treadle.Stream, and each thread's current stream. */
#include "binding.h"

#include "device/device.h"

typedef struct stream_object {
    PyObject ob_base;
    td_stream *stream;
} stream_object;

/* Also the key of the current stream in a thread's own dictionary, which ends with the thread. */
static PyTypeObject *stream_type;

static td_stream *stream_of(PyObject *self)
{
    return ((stream_object *)self)->stream;
}

int tdpy_to_stream(PyObject *object, void *stream)
{
    if (!PyObject_TypeCheck(object, stream_type)) {
        tdpy_wrong_type("stream", "a Stream (cv.cuda.as_stream wraps another library's)", object);
        return 0;
    }
    *(td_stream **)stream = stream_of(object);
    return 1;
}

/* Borrowed, or NULL if this thread has chosen none. */
static PyObject *current_stream(void)
{
    PyObject *locals = PyThreadState_GetDict();
    PyObject *current = locals ? PyDict_GetItem(locals, (PyObject *)stream_type) : NULL;
    return current == Py_None ? NULL : current;
}

bool tdpy_choose_stream(PyObject *given, td_device *device, td_stream **out)
{
    td_stream *stream = NULL;
    if (given != NULL && given != Py_None && !tdpy_to_stream(given, (void *)&stream)) {
        return false;
    }
    if (device == td_cpu()) {
        stream = NULL;
    } else if (stream == NULL) {
        PyObject *current = current_stream();
        if (current != NULL && td_stream_device(stream_of(current)) == device) {
            stream = stream_of(current);
        }
    }
    *out = stream ? td_stream_retain(stream) : NULL;
    return true;
}

static PyObject *wrap(PyObject *type, td_stream *stream)
{
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self == NULL) {
        td_stream_release(stream);
        return NULL;
    }
    ((stream_object *)self)->stream = stream;
    return self;
}

static void dealloc(PyObject *self)
{
    td_stream_release(stream_of(self));
    tdpy_free_instance(self);
}

static PyObject *create_as(PyObject *type, PyObject *args, bool blocking)
{
    td_device *device = NULL;
    int priority = 0;
    td_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O&|i:Stream", tdpy_to_device, &device, &priority) ||
        !tdpy_check(tdi_stream_new(device, blocking, priority, &stream))) {
        return NULL;
    }
    return wrap(type, stream);
}

static PyObject *create(PyObject *type, PyObject *args)
{
    return create_as(type, args, false);
}

static PyObject *create_blocking(PyObject *type, PyObject *args)
{
    return create_as(type, args, true);
}

static PyObject *default_of(PyObject *type, PyObject *ordinal)
{
    td_device *device = NULL;
    return tdpy_to_device(ordinal, (void *)&device) ? wrap(type, td_default_stream(device)) : NULL;
}

static PyObject *borrow(PyObject *type, PyObject *args)
{
    td_device *device = NULL;
    PyObject *address = NULL;
    PyObject *owner = NULL;
    if (!PyArg_ParseTuple(args, "O&OO", tdpy_to_device, &device, &address, &owner)) {
        return NULL;
    }
    void *handle = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) {
        return NULL;
    }
    td_stream *stream = NULL;
    Py_INCREF(owner);
    if (!tdpy_check(td_stream_wrap(device, handle, tdpy_release_object, owner, &stream))) {
        Py_DECREF(owner);
        return NULL;
    }
    return wrap(type, stream);
}

static PyObject *get_current(PyObject *Py_UNUSED(type), PyObject *Py_UNUSED(args))
{
    PyObject *current = current_stream();
    return Py_NewRef(current ? current : Py_None);
}

static PyObject *set_current(PyObject *Py_UNUSED(type), PyObject *object)
{
    td_stream *stream = NULL;
    if (object != Py_None && !tdpy_to_stream(object, (void *)&stream)) {
        return NULL;
    }
    PyObject *locals = PyThreadState_GetDict();
    if (locals == NULL) {
        return PyErr_NoMemory();
    }
    return PyDict_SetItem(locals, (PyObject *)stream_type, object) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *synchronize(PyObject *self, PyObject *Py_UNUSED(args))
{
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_stream_synchronize(stream_of(self)));
    return tdpy_none(status);
}

static PyObject *is_done(PyObject *self, PyObject *Py_UNUSED(args))
{
    bool done = false;
    return tdpy_check(tdi_stream_query(stream_of(self), &done)) ? PyBool_FromLong(done) : NULL;
}

static PyObject *wait_stream(PyObject *self, PyObject *object)
{
    td_stream *other = NULL;
    if (!tdpy_to_stream(object, (void *)&other)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_stream_wait_stream(stream_of(self), other));
    return tdpy_none(status);
}

static PyObject *get_handle(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(td_stream_handle(stream_of(self)));
}

static PyObject *get_ordinal(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(td_device_ordinal(td_stream_device(stream_of(self))));
}

static PyMethodDef methods[] = {
    {"_create", create, METH_VARARGS | METH_CLASS, NULL},
    {"_create_blocking", create_blocking, METH_VARARGS | METH_CLASS, NULL},
    {"_is_done", is_done, METH_NOARGS, NULL},
    {"_default_of", default_of, METH_O | METH_CLASS, NULL},
    {"_borrow", borrow, METH_VARARGS | METH_CLASS, NULL},
    {"_get_current", get_current, METH_NOARGS | METH_CLASS, NULL},
    {"_set_current", set_current, METH_O | METH_CLASS, NULL},
    {"_wait_stream", wait_stream, METH_O, NULL},
    {"sync", synchronize, METH_NOARGS, "sync($self, /)\n--\n\nWaits for the work queued so far."},
    {0},
};

static PyGetSetDef properties[] = {
    {"handle", get_handle, NULL, "The CUstream, or 0 for a default or CPU stream.", NULL},
    {"_ordinal", get_ordinal, NULL, NULL, NULL},
    {0},
};

bool tdpy_add_stream_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)dealloc},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Stream",
        .basicsize = sizeof(stream_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &stream_type);
}
