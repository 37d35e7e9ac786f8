/* The base of DeviceAllocation. */
#include "cuda.h"

#include "device/memory.h"

PyTypeObject *tdpy_allocation_type;

static PyObject *create(PyObject *type, PyObject *args)
{
    td_device *device = NULL;
    long long bytes = 0;
    if (!PyArg_ParseTuple(args, "O&L:mem_alloc", tdpy_to_device, &device, &bytes)) {
        return NULL;
    }
    if (bytes < 0) {
        return PyErr_Format(tdpy_hooks.ArgumentError, "a size must not be negative, got %lld",
                            bytes);
    }
    tdpy_allocation *self = (tdpy_allocation *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self == NULL) {
        return NULL;
    }
    void *data = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_unpooled_alloc(device, bytes, &data));
    if (!tdpy_cuda_check(status)) {
        Py_DECREF((PyObject *)self);
        return NULL;
    }
    self->device = device;
    self->data = data;
    self->bytes = bytes;
    return (PyObject *)self;
}

static void release(tdpy_allocation *self)
{
    void *data = self->data;
    self->data = NULL;
    if (data != NULL) {
        PyThreadState *const saved = PyEval_SaveThread();
        tdi_unpooled_free(self->device, data);
        PyEval_RestoreThread(saved);
    }
}

static void dealloc(PyObject *self)
{
    release((tdpy_allocation *)self);
    tdpy_free_instance(self);
}

static PyObject *free_early(PyObject *self, PyObject *Py_UNUSED(args))
{
    release((tdpy_allocation *)self);
    Py_RETURN_NONE;
}

static PyObject *address_of(PyObject *self)
{
    void *data = ((tdpy_allocation *)self)->data;
    return data != NULL ? PyLong_FromVoidPtr(data)
                        : PyErr_Format(tdpy_hooks.ArgumentError, "the allocation has been freed");
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(((tdpy_allocation *)self)->bytes);
}

static PyObject *get_ordinal(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(td_device_ordinal(((tdpy_allocation *)self)->device));
}

static PyMethodDef methods[] = {
    {"_create", create, METH_VARARGS | METH_CLASS, NULL},
    {"free", free_early, METH_NOARGS, "Releases the memory, after waiting for the device."},
    {0},
};

static PyGetSetDef properties[] = {
    {"size", get_size, NULL, "The number of bytes.", NULL},
    {"_ordinal", get_ordinal, NULL, NULL, NULL},
    {0},
};

bool tdpy_add_allocation_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)dealloc},  {Py_tp_methods, methods},
        {Py_tp_getset, properties},        {Py_nb_int, (void *)address_of},
        {Py_nb_index, (void *)address_of}, {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Allocation",
        .basicsize = sizeof(tdpy_allocation),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &tdpy_allocation_type);
}
