/* What gives a mesh, a box tree or a hash grid its id. */
#include "kernels/launch.h"

#include "launch/objects.h"

enum {
    MAX_ARRAYS = 16
};

typedef struct handle {
    PyObject ob_base;
    tdi_object *object;
    td_device *device;
} handle;

static PyTypeObject *handle_type;

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    td_device *device = NULL;
    uint8_t kind = 0;
    handle *self = PyArg_ParseTuple(args, "O&b", tdpy_to_device, &device, &kind)
                       ? (handle *)PyType_GenericAlloc(type, 0)
                       : NULL;
    if (self == NULL || !tdpy_check(tdi_object_new(device, kind, &self->object))) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    self->device = device;
    return (PyObject *)self;
}

static void dealloc(PyObject *self)
{
    tdi_object_release(((handle *)self)->object);
    tdpy_free_instance(self);
}

static PyObject *describe(PyObject *self, PyObject *args)
{
    const char *descriptor = NULL;
    Py_ssize_t size = 0;
    PyObject *list = NULL;
    if (!PyArg_ParseTuple(args, "y#O!", &descriptor, &size, &PyList_Type, &list)) {
        return NULL;
    }
    td_array *arrays[MAX_ARRAYS];
    const Py_ssize_t count = PyList_Size(list);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (i == MAX_ARRAYS || !PyObject_TypeCheck(PyList_GetItem(list, i), tdpy_array_type)) {
            return PyErr_Format(PyExc_TypeError, "an object has at most %d arrays", MAX_ARRAYS);
        }
        arrays[i] = tdpy_array_of(PyList_GetItem(list, i));
    }
    td_device *device = ((handle *)self)->device;
    td_stream *stream = NULL;
    if (!tdpy_choose_stream(NULL, device, &stream)) {
        return NULL;
    }
    PyObject *result = tdpy_none(tdi_object_describe(
        ((handle *)self)->object, stream != NULL ? stream : td_default_stream(device), descriptor,
        (size_t)size, arrays, (int)count));
    td_stream_release(stream);
    return result;
}

static PyObject *get_id(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLongLong(tdi_object_id(((handle *)self)->object));
}

bool tdpy_note_objects(const tdi_kernel_call *call)
{
    tdi_reach reach = {0};
    bool is_noted = tdpy_check(tdi_reach_find(call, &reach));
    for (size_t i = 0; is_noted && i < reach.objects.count; i++) {
        const unsigned long long id = tdi_object_id(reach.objects.members[i]);
        PyObject *result = PyObject_CallFunction(tdpy_hooks.note_object, "K", id);
        is_noted = result != NULL;
        Py_XDECREF(result);
    }
    tdi_reach_free(&reach);
    return is_noted;
}

bool tdpy_add_handle_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"describe", describe, METH_VARARGS, NULL}, {0}};
    static PyGetSetDef properties[] = {{"id", get_id, NULL, NULL, NULL}, {0}};
    PyType_Slot slots[] = {{Py_tp_new, (void *)create},
                           {Py_tp_dealloc, (void *)dealloc},
                           {Py_tp_methods, methods},
                           {Py_tp_getset, properties},
                           {0}};
    PyType_Spec spec = {"treadle._core.Handle", sizeof(handle), 0, Py_TPFLAGS_DEFAULT, slots};
    return tdpy_add_type(module, &spec, &handle_type);
}
