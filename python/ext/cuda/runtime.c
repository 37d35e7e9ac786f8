/* The contexts, device facts and raw copies of treadle.cuda.driver. */
#include "cuda.h"

#include "device/capture.h"
#include "device/device.h"
#include "device/driver.h"
#include "device/memory.h"
#include "device/nvrtc.h"
#include "profile/span.h"

bool tdpy_cuda_check(td_status status)
{
    if (tdpy_check(status)) {
        return true;
    }
    PyObject *kind = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &value, &traceback);
    PyErr_NormalizeException(&kind, &value, &traceback);
    PyObject *error = PyObject_CallFunctionObjArgs(tdpy_hooks.cuda_error, value, NULL);
    if (error != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    }
    Py_XDECREF(error);
    Py_DECREF(kind);
    Py_DECREF(value);
    Py_XDECREF(traceback);
    return false;
}

PyObject *tdpy_cuda_none(td_status status)
{
    return tdpy_cuda_check(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *context_push(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    return tdpy_to_device(ordinal, (void *)&device) ? tdpy_cuda_none(tdi_context_push(device))
                                                    : NULL;
}

static PyObject *context_pop(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    return tdpy_to_device(ordinal, (void *)&device) ? tdpy_cuda_none(tdi_context_pop(device))
                                                    : NULL;
}

static PyObject *context_handle(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    void *handle = NULL;
    if (!tdpy_to_device(ordinal, (void *)&device) ||
        !tdpy_cuda_check(tdi_context_handle(device, &handle))) {
        return NULL;
    }
    return PyLong_FromVoidPtr(handle);
}

static PyObject *set_default_device(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    if (!tdpy_to_device(ordinal, (void *)&device)) {
        return NULL;
    }
    tdi_set_default_device(device);
    Py_RETURN_NONE;
}

static PyObject *gpu_attribute(PyObject *Py_UNUSED(module), PyObject *args)
{
    int ordinal = 0;
    int attribute = 0;
    int value = 0;
    td_device *gpu = NULL;
    if (!PyArg_ParseTuple(args, "ii:get_attribute", &ordinal, &attribute) ||
        !tdpy_cuda_check(td_gpu(ordinal, &gpu))) {
        return NULL;
    }
    const int result = tdi_driver.cuDeviceGetAttribute(&value, attribute, gpu->handle);
    return tdpy_cuda_check(tdi_driver_status(result, "cuDeviceGetAttribute"))
               ? PyLong_FromLong(value)
               : NULL;
}

static PyObject *total_memory(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    return tdpy_to_device(ordinal, (void *)&device) ? PyLong_FromLongLong(td_device_memory(device))
                                                    : NULL;
}

static PyObject *free_memory(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    int64_t bytes = 0;
    if (!tdpy_to_device(ordinal, (void *)&device) ||
        !tdpy_cuda_check(tdi_free_memory(device, &bytes))) {
        return NULL;
    }
    return PyLong_FromLongLong(bytes);
}

static PyObject *cuda_versions(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("iii", tdi_driver.version, tdi_nvrtc.major, tdi_nvrtc.minor);
}

static int to_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *copy_bytes(PyObject *Py_UNUSED(module), PyObject *args)
{
    td_stream *stream = NULL;
    void *dst = NULL;
    void *src = NULL;
    long long bytes = 0;
    if (!PyArg_ParseTuple(args, "O&O&O&L", tdpy_to_stream, &stream, to_address, &dst, to_address,
                          &src, &bytes)) {
        return NULL;
    }
    /* A graph could not keep the memory behind bare addresses. */
    td_status status = tdi_refuse_in_capture("a copy between addresses", stream->device);
    if (status == TD_OK && bytes > 0) {
        TDPY_WITHOUT_GIL(status, TDI_SPAN(TDI_SPAN_MEMORY, "memcpy", stream, bytes,
                                          tdi_copy_bytes(stream, dst, src, bytes)));
    }
    return tdpy_cuda_none(status);
}

static PyObject *host_span(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *object = NULL;
    int is_written = 0;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "Op", &object, &is_written) ||
        PyObject_GetBuffer(object, &view,
                           PyBUF_ANY_CONTIGUOUS | (is_written ? PyBUF_WRITABLE : 0)) < 0) {
        return NULL;
    }
    PyObject *span = Py_BuildValue("Nn", PyLong_FromVoidPtr(view.buf), view.len);
    PyBuffer_Release(&view);
    return span;
}

static PyMethodDef functions[] = {
    {"context_push", context_push, METH_O, NULL},
    {"context_pop", context_pop, METH_O, NULL},
    {"context_handle", context_handle, METH_O, NULL},
    {"set_default_device", set_default_device, METH_O, NULL},
    {"gpu_attribute", gpu_attribute, METH_VARARGS, NULL},
    {"total_memory", total_memory, METH_O, NULL},
    {"free_memory", free_memory, METH_O, NULL},
    {"cuda_versions", cuda_versions, METH_NOARGS, NULL},
    {"copy_bytes", copy_bytes, METH_VARARGS, NULL},
    {"host_span", host_span, METH_VARARGS, NULL},
    {0},
};

bool tdpy_add_cuda(PyObject *module)
{
    return PyModule_AddFunctions(module, functions) == 0 && tdpy_add_allocation_type(module) &&
           tdpy_add_module_types(module);
}
