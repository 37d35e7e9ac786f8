/* Arrays over other libraries' memory. NumPy's and torch's are read here, for speed; the rest go
 * through the package's `adopt`. */
#include "protocols.h"

#include "array/array.h"

#include <string.h>

static bool dtype_of_buffer(const Py_buffer *view, td_dtype *out)
{
    const char *format = view->format ? view->format : "B";
    format += *format == '@' || *format == '=' || *format == '<';
    if (strcmp(format, "q") == 0 || strcmp(format, "Q") == 0) {
        format = *format == 'q' ? "l" : "L";
    }
    for (td_dtype dtype = TD_U8; dtype <= TD_BOOL; dtype++) {
        const char *known = tdpy_buffer_format(dtype);
        if (known && strcmp(known, format) == 0 && td_dtype_size(dtype) == view->itemsize) {
            *out = dtype;
            return true;
        }
    }
    PyErr_Format(PyExc_TypeError, "elements must be numbers in native byte order, got format '%s'",
                 format);
    return false;
}

static void release_buffer(void *view)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        PyBuffer_Release(view);
        PyMem_Free(view);
        PyGILState_Release(state);
    }
}

static td_array *import_buffer(PyObject *object)
{
    Py_buffer *view = PyMem_Malloc(sizeof(*view));
    if (view == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0) {
        PyMem_Free(view);
        return NULL;
    }
    td_buffer buffer = {
        .struct_size = sizeof(td_buffer),
        .data = view->buf,
        .ndim = view->ndim,
        .shape = (const int64_t *)view->shape,
        .strides = (const int64_t *)view->strides,
        .read_only = view->readonly,
        .release = release_buffer,
        .owner = view,
    };
    td_array *array = NULL;
    if (!dtype_of_buffer(view, &buffer.dtype) || !tdpy_check(td_array_wrap(&buffer, &array))) {
        release_buffer(view);
    }
    return array;
}

PyObject *tdpy_array_from_buffer(PyObject *type, PyObject *object)
{
    td_array *array = import_buffer(object);
    return array ? tdpy_wrap_array(type, array) : NULL;
}

PyObject *tdpy_array_from_capsule(PyObject *type, PyObject *capsule)
{
    td_array *array = NULL;
    td_status status = TD_OK;
    const char *used = NULL;
    if (PyCapsule_IsValid(capsule, TDPY_CAPSULE)) {
        status = td_array_from_dlpack(PyCapsule_GetPointer(capsule, TDPY_CAPSULE), &array);
        used = "used_" TDPY_CAPSULE;
    } else if (PyCapsule_IsValid(capsule, TDPY_LEGACY_CAPSULE)) {
        status = tdi_array_from_legacy_dlpack(PyCapsule_GetPointer(capsule, TDPY_LEGACY_CAPSULE),
                                              &array);
        used = "used_" TDPY_LEGACY_CAPSULE;
    } else {
        tdpy_wrong_type("the source", "an array, or a DLPack capsule not yet used", capsule);
        return NULL;
    }
    if (!tdpy_check(status)) {
        return NULL;
    }
    PyCapsule_SetName(capsule, used);
    return tdpy_wrap_array(type, array);
}

/* The C functions of the type of `object`, or NULL. The latest type that had them is remembered. */
static const tdpy_exchange_api *exchange_api_of(PyObject *object)
{
    static PyObject *known_type;
    static const tdpy_exchange_api *known_api;

    PyObject *type = (PyObject *)Py_TYPE(object);
    if (type == known_type) {
        return known_api;
    }
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    const tdpy_exchange_api *api =
        capsule ? PyCapsule_GetPointer(capsule, TDPY_EXCHANGE_CAPSULE) : NULL;
    Py_XDECREF(capsule);
    if (api == NULL || api->major != 1) {
        PyErr_Clear();
        return NULL;
    }
    PyObject *previous = known_type;
    known_type = Py_NewRef(type);
    known_api = api;
    Py_XDECREF(previous);
    return api;
}

/* The C functions skip the check by which __dlpack__ refuses to cut a gradient silently. */
static bool needs_gradient(PyObject *object)
{
    static PyObject *name;
    if (name == NULL) {
        name = PyUnicode_InternFromString("requires_grad");
    }
    PyObject *flag = name ? PyObject_GetAttr(object, name) : NULL;
    const bool needed = flag == Py_True;
    PyErr_Clear();
    Py_XDECREF(flag);
    return needed;
}

static bool share_with_producer(const tdpy_exchange_api *api, PyObject *object, td_array *array)
{
    td_device *device = td_array_device(array);
    if (device == td_cpu()) {
        return true;
    }
    void *handle = NULL;
    if (api->current_stream(kDLCUDA, td_device_ordinal(device), &handle) != 0) {
        return false;
    }
    if (handle == NULL) {
        return tdpy_check(td_array_share(array, td_default_stream(device)));
    }
    PyObject *wrapper =
        PyObject_CallFunction(tdpy_hooks.producer_stream, "OiN", object, td_device_ordinal(device),
                              PyLong_FromVoidPtr(handle));
    td_stream *stream = NULL;
    const bool shared = wrapper && tdpy_to_stream(wrapper, (void *)&stream) &&
                        tdpy_check(td_array_share(array, stream));
    Py_XDECREF(wrapper);
    return shared;
}

static td_array *import_adopted(PyObject *object)
{
    PyObject *adopted = PyObject_CallFunctionObjArgs(tdpy_hooks.adopt, object, NULL);
    td_array *array = adopted ? td_array_retain(tdpy_array_of(adopted)) : NULL;
    Py_XDECREF(adopted);
    return array;
}

static td_array *import_exchanged(const tdpy_exchange_api *api, PyObject *object)
{
    struct DLManagedTensorVersioned *tensor = NULL;
    if (api->export_tensor(object, &tensor) != 0) {
        return NULL;
    }
    td_array *array = NULL;
    const td_status status = td_array_from_dlpack(tensor, &array);
    if (status != TD_OK) {
        if (tensor->deleter != NULL) {
            tensor->deleter(tensor);
        }
        tdpy_check(status);
        return NULL;
    }
    /* A complex tensor may be conjugated lazily, which only __dlpack__ notices. */
    if (td_array_dtype(array) == TD_C64 || td_array_dtype(array) == TD_C128) {
        td_array_release(array);
        return import_adopted(object);
    }
    if (!share_with_producer(api, object, array)) {
        td_array_release(array);
        return NULL;
    }
    return array;
}

static td_array *import_one(PyObject *object)
{
    if (PyObject_TypeCheck(object, tdpy_array_type)) {
        return td_array_retain(tdpy_array_of(object));
    }
    if (PyObject_TypeCheck(object, (PyTypeObject *)tdpy_hooks.ndarray)) {
        return import_buffer(object);
    }
    const tdpy_exchange_api *api = exchange_api_of(object);
    return api && !needs_gradient(object) ? import_exchanged(api, object) : import_adopted(object);
}

static td_array *import_ragged(PyObject *tuple)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    td_array **images = (td_array **)PyMem_Calloc((size_t)count, sizeof(td_array *));
    if (images == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    Py_ssize_t imported = 0;
    for (; imported < count; imported++) {
        images[imported] = import_one(PyTuple_GetItem(tuple, imported));
        if (images[imported] == NULL) {
            break;
        }
    }
    td_array *batch = NULL;
    if (imported == count) {
        tdpy_check(td_array_ragged(images, count, &batch));
    }
    for (Py_ssize_t i = 0; i < imported; i++) {
        td_array_release(images[i]);
    }
    PyMem_Free((void *)images);
    return batch;
}

td_array *tdpy_import(PyObject *object)
{
    if (!PyList_Check(object) && !PyTuple_Check(object)) {
        return import_one(object);
    }
    /* Importing runs Python code, which could change a list. */
    PyObject *tuple = PySequence_Tuple(object);
    td_array *batch = tuple ? import_ragged(tuple) : NULL;
    Py_XDECREF(tuple);
    return batch;
}
