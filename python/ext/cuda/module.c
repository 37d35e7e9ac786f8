/* The bases of SourceModule and Function. */
#include "cuda.h"

#include "raw/module.h"

typedef struct module_object {
    PyObject ob_base;
    td_module *module;
} module_object;

static PyTypeObject *module_type;
static PyTypeObject *function_type;

/* The last reference waits for the device. */
static void release(td_module *module)
{
    PyThreadState *const saved = PyEval_SaveThread();
    td_module_release(module);
    PyEval_RestoreThread(saved);
}

static void dealloc_module(PyObject *self)
{
    release(((module_object *)self)->module);
    tdpy_free_instance(self);
}

/* The array borrows from the tuple. The caller frees it. */
static const char **read_flags(PyObject *tuple)
{
    const char **flags =
        (const char **)PyMem_Calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *flags);
    if (flags == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &flags[i])) {
            PyMem_Free((void *)flags);
            return NULL;
        }
    }
    return flags;
}

static PyObject *decode(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *compile(PyObject *self, PyObject *args)
{
    td_module **slot = &((module_object *)self)->module;
    td_device *device = NULL;
    const char *source = NULL;
    PyObject *tuple = NULL;
    int extern_c = 0;
    int skip_cache = 0;
    if (!PyArg_ParseTuple(args, "O&sO!pp:SourceModule", tdpy_to_device, &device, &source,
                          &PyTuple_Type, &tuple, &extern_c, &skip_cache)) {
        return NULL;
    }
    if (*slot != NULL) {
        return PyErr_Format(PyExc_TypeError, "a module is compiled only once");
    }
    const char **flags = read_flags(tuple);
    if (flags == NULL) {
        return NULL;
    }
    char *log = NULL;
    const td_compile_options options = {.struct_size = sizeof options,
                                        .flags = flags,
                                        .flag_count = (int)PyTuple_Size(tuple),
                                        .extern_c = extern_c,
                                        .skip_cache = skip_cache,
                                        .log = &log};
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_module_compile(device, source, &options, slot));
    PyObject *result = NULL;
    if (status == TD_COMPILE_FAILED || status == TD_UNSUPPORTED || tdpy_cuda_check(status)) {
        const char *text = log != NULL ? log : status != TD_OK ? td_last_error() : "";
        result = Py_BuildValue("NN", PyBool_FromLong(status == TD_OK), decode(text));
    }
    td_text_free(log);
    PyMem_Free((void *)flags);
    return result;
}

static PyObject *find_global(PyObject *self, PyObject *object)
{
    const char *name = NULL;
    td_array *array = NULL;
    if (!PyArg_Parse(object, "s", &name) ||
        !tdpy_cuda_check(td_module_global(((module_object *)self)->module, name, &array))) {
        return NULL;
    }
    return tdpy_wrap_array((PyObject *)tdpy_array_type, array);
}

static void dealloc_function(PyObject *self)
{
    release(((tdpy_function *)self)->module);
    tdpy_free_instance(self);
}

static PyObject *find_function(PyObject *type, PyObject *args)
{
    module_object *owner = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "O!s:get_function", module_type, &owner, &name)) {
        return NULL;
    }
    td_kernel *kernel = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_module_kernel(owner->module, name, &kernel));
    PyObject *self = tdpy_cuda_check(status) ? PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (self != NULL) {
        ((tdpy_function *)self)->module = td_module_retain(owner->module);
        ((tdpy_function *)self)->kernel = kernel;
    }
    return self;
}

static PyObject *get_attribute(PyObject *self, PyObject *number)
{
    int attribute = 0;
    int value = 0;
    if (!PyArg_Parse(number, "i", &attribute) ||
        !tdpy_cuda_check(td_kernel_get_attribute(tdpy_kernel_of(self), attribute, &value))) {
        return NULL;
    }
    return PyLong_FromLong(value);
}

static PyObject *set_attribute(PyObject *self, PyObject *args)
{
    int attribute = 0;
    int value = 0;
    if (!PyArg_ParseTuple(args, "ii:set_attribute", &attribute, &value)) {
        return NULL;
    }
    return tdpy_cuda_none(td_kernel_set_attribute(tdpy_kernel_of(self), attribute, value));
}

static PyObject *set_cache_config(PyObject *self, PyObject *number)
{
    int config = 0;
    if (!PyArg_Parse(number, "i", &config)) {
        return NULL;
    }
    return tdpy_cuda_none(tdi_kernel_set_cache_config(tdpy_kernel_of(self), config));
}

static PyObject *get_parameters(PyObject *self, void *Py_UNUSED(closure))
{
    const td_kernel *kernel = tdpy_kernel_of(self);
    PyObject *tuple = PyTuple_New(kernel->parameter_count);
    for (int i = 0; tuple != NULL && i < kernel->parameter_count; i++) {
        const td_parameter *parameter = &kernel->parameters[i];
        PyObject *row = Py_BuildValue("NNii", decode(parameter->name), decode(parameter->type),
                                      parameter->size, parameter->alignment);
        if (row == NULL || PyTuple_SetItem(tuple, i, row) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure))
{
    return decode(tdpy_kernel_of(self)->name);
}

static PyObject *get_ordinal(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(td_device_ordinal(tdpy_kernel_of(self)->device));
}

static PyMethodDef module_methods[] = {
    {"_compile", compile, METH_VARARGS, NULL},
    {"_global", find_global, METH_O, NULL},
    {0},
};

#define WITH_KEYWORDS(function)                                                                    \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

static PyMethodDef function_methods[] = {
    {"_find", find_function, METH_VARARGS | METH_CLASS, NULL},
    {"get_attribute", get_attribute, METH_O, "The value of a `function_attribute`."},
    {"set_attribute", set_attribute, METH_VARARGS, "Changes a `function_attribute`."},
    {"set_cache_config", set_cache_config, METH_O, "States a `func_cache` preference."},
    {"prepared_call", WITH_KEYWORDS(tdpy_prepared_call),
     "prepared_call($self, grid, block, /, *args, shared_size=0)\n--\n\nLaunches the kernel."},
    {"prepared_async_call", WITH_KEYWORDS(tdpy_prepared_async_call),
     "prepared_async_call($self, grid, block, stream, /, *args, shared_size=0)\n--\n\n"
     "Launches the kernel on a stream."},
    {0},
};

static PyGetSetDef function_properties[] = {
    {"name", get_name, NULL, "The kernel's name in the source.", NULL},
    {"_parameters", get_parameters, NULL, NULL, NULL},
    {"_ordinal", get_ordinal, NULL, NULL, NULL},
    {0},
};

bool tdpy_add_module_types(PyObject *module)
{
    PyType_Slot module_slots[] = {
        {Py_tp_new, (void *)PyType_GenericNew},
        {Py_tp_dealloc, (void *)dealloc_module},
        {Py_tp_methods, module_methods},
        {0},
    };
    PyType_Spec module_spec = {
        .name = "treadle._core.Module",
        .basicsize = sizeof(module_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
        .slots = module_slots,
    };
    PyType_Slot function_slots[] = {
        {Py_tp_dealloc, (void *)dealloc_function},
        {Py_tp_call, (void *)tdpy_function_call},
        {Py_tp_methods, function_methods},
        {Py_tp_getset, function_properties},
        {0},
    };
    PyType_Spec function_spec = {
        .name = "treadle._core.Function",
        .basicsize = sizeof(tdpy_function),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = function_slots,
    };
    return tdpy_add_type(module, &module_spec, &module_type) &&
           tdpy_add_type(module, &function_spec, &function_type);
}
