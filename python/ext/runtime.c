/* Devices, pools, threads and fusion. */
#include "binding.h"

#include "device/device.h"
#include "device/wheels.h"
#include "jit/compiler.h"

int tdpy_to_device(PyObject *ordinal, void *device)
{
    int number = 0;
    if (!PyArg_Parse(ordinal, "i", &number)) {
        return 0;
    }
    if (number < 0) {
        *(td_device **)device = td_cpu();
        return 1;
    }
    return tdpy_check(td_gpu(number, (td_device **)device));
}

static PyObject *ordinal_result(td_status status, const td_device *device)
{
    return tdpy_check(status) ? PyLong_FromLong(td_device_ordinal(device)) : NULL;
}

static PyObject *text_result(td_status status, char *text)
{
    PyObject *result = tdpy_check(status) ? PyUnicode_DecodeFSDefault(text) : NULL;
    td_text_free(text);
    return result;
}

static PyObject *gpu_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    int count = 0;
    TDPY_WITHOUT_GIL(count, td_gpu_count());
    return PyLong_FromLong(count);
}

static PyObject *find_device(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *alias = NULL;
    if (!PyArg_ParseTuple(args, "z", &alias)) {
        return NULL;
    }
    td_device *device = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, alias ? td_device_find(alias, &device) : td_get_device(&device));
    return ordinal_result(status, device);
}

static PyObject *device_of_pointer(PyObject *Py_UNUSED(module), PyObject *address)
{
    void *pointer = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) {
        return NULL;
    }
    td_device *device = NULL;
    const td_status status = tdi_device_of_pointer(pointer, &device);
    return ordinal_result(status, device);
}

static PyObject *set_device(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    if (ordinal != Py_None && !tdpy_to_device(ordinal, (void *)&device)) {
        return NULL;
    }
    td_set_device(device);
    Py_RETURN_NONE;
}

static PyObject *device_info(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    if (!tdpy_to_device(ordinal, (void *)&device)) {
        return NULL;
    }
    return Py_BuildValue("ssi", td_device_alias(device), td_device_name(device),
                         td_device_arch(device));
}

static PyObject *call_on_device(td_status (*function)(td_device *), PyObject *ordinal)
{
    td_device *device = NULL;
    if (!tdpy_to_device(ordinal, (void *)&device)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, function(device));
    return tdpy_none(status);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    return call_on_device(td_device_synchronize, ordinal);
}

static PyObject *pool_trim(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    return call_on_device(td_pool_trim, ordinal);
}

static PyObject *pool_usage(PyObject *Py_UNUSED(module), PyObject *ordinal)
{
    td_device *device = NULL;
    int64_t used = 0;
    int64_t cached = 0;
    if (!tdpy_to_device(ordinal, (void *)&device) ||
        !tdpy_check(td_pool_usage(device, &used, &cached))) {
        return NULL;
    }
    return Py_BuildValue("LLL", (long long)used, (long long)cached,
                         (long long)td_pool_limit(device));
}

static PyObject *pool_set_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    td_device *device = NULL;
    long long bytes = 0;
    if (!PyArg_ParseTuple(args, "O&L", tdpy_to_device, &device, &bytes)) {
        return NULL;
    }
    return tdpy_none(td_pool_set_limit(device, bytes));
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    char *text = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_describe(&text));
    return text_result(status, text);
}

static PyObject *add_wheel_folder(PyObject *Py_UNUSED(module), PyObject *folder)
{
    const char *path = PyBytes_AsString(folder);
    return path ? tdpy_none(tdi_add_wheel_folder(path)) : NULL;
}

static PyObject *set_spare_compiler(PyObject *Py_UNUSED(module), PyObject *program)
{
    const char *path = PyBytes_AsString(program);
    return path ? tdpy_none(tdi_compiler_set_spare(path)) : NULL;
}

static PyObject *cache_folder(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyUnicode_DecodeFSDefault(tdi_cache_folder());
}

static PyObject *move_cache(PyObject *Py_UNUSED(module), PyObject *folder)
{
    const char *path = folder != Py_None ? PyBytes_AsString(folder) : NULL;
    return path || folder == Py_None ? tdpy_none(tdi_cache_move(path)) : NULL;
}

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyLong_FromLong(td_get_num_threads());
}

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    int count = 0;
    if (!PyArg_ParseTuple(args, "i:set_num_threads", &count)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_set_num_threads(count));
    return tdpy_none(status);
}

static PyObject *fuse_begin(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    td_fuse_begin();
    Py_RETURN_NONE;
}

static PyObject *fuse_end(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_fuse_end());
    return tdpy_none(status);
}

static PyObject *explain_begin(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return tdpy_none(td_explain_begin());
}

static PyObject *explain_end(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    char *text = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_explain_end(&text));
    return text_result(status, text);
}

PyMethodDef tdpy_runtime_functions[] = {
    {"gpu_count", gpu_count, METH_NOARGS, NULL},
    {"find_device", find_device, METH_VARARGS, NULL},
    {"device_of_pointer", device_of_pointer, METH_O, NULL},
    {"set_device", set_device, METH_O, NULL},
    {"device_info", device_info, METH_O, NULL},
    {"synchronize", synchronize, METH_O, NULL},
    {"pool_trim", pool_trim, METH_O, NULL},
    {"pool_usage", pool_usage, METH_O, NULL},
    {"pool_set_limit", pool_set_limit, METH_VARARGS, NULL},
    {"describe", describe, METH_NOARGS, NULL},
    {"add_wheel_folder", add_wheel_folder, METH_O, NULL},
    {"set_spare_compiler", set_spare_compiler, METH_O, NULL},
    {"cache_folder", cache_folder, METH_NOARGS, NULL},
    {"move_cache", move_cache, METH_O, NULL},
    {"get_num_threads", get_num_threads, METH_NOARGS, NULL},
    {"set_num_threads", set_num_threads, METH_VARARGS, NULL},
    {"fuse_begin", fuse_begin, METH_NOARGS, NULL},
    {"fuse_end", fuse_end, METH_NOARGS, NULL},
    {"explain_begin", explain_begin, METH_NOARGS, NULL},
    {"explain_end", explain_end, METH_NOARGS, NULL},
    {0},
};
