/* The base of treadle.Tape. */
#include "binding.h"

#include "tape/tape.h"

typedef struct tape_object {
    PyObject ob_base;
    tdi_tape *tape;
    PyObject *arrays; /* maps each array that a step used to the gradient it had then, or None */
} tape_object;

static PyTypeObject *tape_type;

/* A reference to the owner of tdi_tape_current(). */
static _Thread_local tape_object *recording;

static tdi_tape *tape_of(PyObject *self)
{
    return ((tape_object *)self)->tape;
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(names))
{
    tape_object *self = (tape_object *)PyType_GenericAlloc(type, 0);
    if (self == NULL) {
        return NULL;
    }
    self->arrays = PyDict_New();
    if (self->arrays == NULL || !tdpy_check(tdi_tape_new(&self->tape))) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void dealloc(PyObject *self)
{
    tdi_tape_free(tape_of(self));
    Py_XDECREF(((tape_object *)self)->arrays);
    tdpy_free_instance(self);
}

static bool note(tape_object *self, PyObject *array)
{
    PyObject *grad = ((tdpy_array *)array)->grad;
    PyObject *known = PyDict_GetItemWithError(self->arrays, array);
    if (known == NULL || (known == Py_None && grad != NULL)) {
        return !PyErr_Occurred() &&
               PyDict_SetItem(self->arrays, array, grad != NULL ? grad : Py_None) == 0;
    }
    if (grad != NULL && grad != known) {
        PyErr_Format(tdpy_hooks.InvalidError,
                     "Tape: the gradient of %R was replaced between two steps that use it; replace "
                     "it before or after recording, or reset the tape",
                     array);
        return false;
    }
    return true;
}

bool tdpy_tape_note(PyObject *object)
{
    return recording == NULL || !PyObject_TypeCheck(object, tdpy_array_type) ||
           ((tdpy_array *)object)->element == NULL || note(recording, object);
}

bool tdpy_warn_if_untaped(const char *function, PyObject *object)
{
    if (recording == NULL || !PyObject_TypeCheck(object, tdpy_array_type) ||
        ((tdpy_array *)object)->grad == NULL) {
        return true;
    }
    return PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                            "the gradient is cut: %s is given an array with a gradient, but a tape "
                            "records only Python kernels, image operators, copies and fills",
                            function) == 0;
}

static PyObject *current(PyObject *Py_UNUSED(type), PyObject *Py_UNUSED(args))
{
    return Py_NewRef(recording != NULL ? (PyObject *)recording : Py_None);
}

static PyObject *begin(PyObject *self, PyObject *Py_UNUSED(args))
{
    if (!tdpy_check(tdi_tape_begin(tape_of(self)))) {
        return NULL;
    }
    recording = (tape_object *)Py_NewRef(self);
    Py_RETURN_NONE;
}

static PyObject *end(PyObject *self, PyObject *Py_UNUSED(args))
{
    if (!tdpy_check(tdi_tape_end(tape_of(self)))) {
        return NULL;
    }
    recording = NULL;
    Py_DECREF(self);
    Py_RETURN_NONE;
}

static PyObject *reset(PyObject *self, PyObject *Py_UNUSED(args))
{
    return tdpy_none(tdi_tape_reset(tape_of(self)));
}

static PyObject *note_array(PyObject *self, PyObject *args)
{
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!", tdpy_array_type, &array)) {
        return NULL;
    }
    return note((tape_object *)self, array) ? Py_NewRef(Py_None) : NULL;
}

static int to_optional_array(PyObject *object, void *out)
{
    if (object != Py_None && !PyObject_TypeCheck(object, tdpy_array_type)) {
        tdpy_wrong_type("an operand", "an array or None", object);
        return 0;
    }
    *(td_array **)out = object != Py_None ? tdpy_array_of(object) : NULL;
    return 1;
}

static PyObject *add_write(PyObject *self, PyObject *args)
{
    PyObject *written = NULL;
    tdi_bound_array dst = {0};
    tdi_bound_array src = {0};
    if (!PyArg_ParseTuple(args, "O!O&O&O&", tdpy_array_type, &written, to_optional_array, &dst.grad,
                          to_optional_array, &src.data, to_optional_array, &src.grad)) {
        return NULL;
    }
    dst.data = tdpy_array_of(written);
    dst.retains_grad = ((tdpy_array *)written)->retains_grad;
    return tdpy_none(tdi_tape_write(tape_of(self), &dst, src.data != NULL ? &src : NULL));
}

static PyObject *add_callback(PyObject *self, PyObject *index)
{
    const long long number = PyLong_AsLongLong(index);
    return PyErr_Occurred() ? NULL : tdpy_none(tdi_tape_callback(tape_of(self), number));
}

/* An exception stays pending in this thread until the sweep has returned. */
static td_status call_back(void *callbacks, int64_t number)
{
    if (!Py_IsInitialized()) { /* a daemon thread has outlived Python */
        return TD_INVALID;
    }
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *function = PySequence_GetItem(callbacks, (Py_ssize_t)number);
    PyObject *result = function != NULL ? PyObject_CallNoArgs(function) : NULL;
    const td_status status = result != NULL ? TD_OK : TD_INVALID;
    Py_XDECREF(result);
    Py_XDECREF(function);
    PyGILState_Release(state);
    return status;
}

static PyObject *sweep(PyObject *self, PyObject *args)
{
    PyObject *stream = NULL;
    tdi_sweep_options options = {.callback = call_back};
    if (!PyArg_ParseTuple(args, "OO", &stream, &options.context) ||
        (stream != Py_None && !tdpy_to_stream(stream, (void *)&options.stream))) {
        return NULL;
    }
    tape_object *suspended = recording;
    recording = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_tape_backward(tape_of(self), &options));
    recording = suspended;
    return PyErr_Occurred() ? NULL : tdpy_none(status);
}

static PyObject *next_warning(PyObject *self, PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("z", tdi_tape_next_warning(tape_of(self)));
}

static PyObject *get_arrays(PyObject *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(((tape_object *)self)->arrays);
}

static PyMethodDef methods[] = {
    {"_current", current, METH_NOARGS | METH_CLASS, NULL},
    {"_begin", begin, METH_NOARGS, NULL},
    {"_end", end, METH_NOARGS, NULL},
    {"_forget", reset, METH_NOARGS, NULL},
    {"_note", note_array, METH_VARARGS, NULL},
    {"_add_write", add_write, METH_VARARGS, NULL},
    {"_add_callback", add_callback, METH_O, NULL},
    {"_sweep", sweep, METH_VARARGS, NULL},
    {"_next_warning", next_warning, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {{"_arrays", get_arrays, NULL, NULL, NULL}, {0}};

bool tdpy_add_tape_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_new, (void *)create},
        {Py_tp_dealloc, (void *)dealloc},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Tape",
        .basicsize = sizeof(tape_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &tape_type);
}
