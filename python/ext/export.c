/* An array's memory, lent through the buffer protocol and DLPack. */
#include "protocols.h"

#include "array/array.h"
#include "device/capture.h"

static bool has_order(const Py_buffer *view, int flags)
{
    if ((flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS) {
        return PyBuffer_IsContiguous(view, 'A');
    }
    if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS) {
        return PyBuffer_IsContiguous(view, 'F');
    }
    if ((flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS ||
        (flags & PyBUF_STRIDES) != PyBUF_STRIDES) {
        return PyBuffer_IsContiguous(view, 'C');
    }
    return true;
}

static int refuse(const char *reason)
{
    PyErr_SetString(PyExc_BufferError, reason);
    return -1;
}

int tdpy_array_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    const td_array *array = tdpy_array_of(self);
    *view = (Py_buffer){
        .itemsize = td_dtype_size(td_array_dtype(array)),
        .readonly = td_array_is_read_only(array),
        .format = (char *)tdpy_buffer_format(td_array_dtype(array)),
        .ndim = td_array_ndim(array),
        .shape = (Py_ssize_t *)td_array_shape(array),
        .strides = (Py_ssize_t *)td_array_strides(array),
    };
    view->len = view->itemsize;
    for (int axis = 0; axis < view->ndim; axis++) {
        view->len *= view->shape[axis];
    }
    if (td_array_device(array) != td_cpu()) {
        return refuse("the array is on a GPU; numpy() copies it to the host");
    }
    if (view->format == NULL) {
        return refuse("a buffer cannot describe bfloat16; use DLPack");
    }
    if (view->readonly && (flags & PyBUF_WRITABLE)) {
        return refuse("the array is read-only");
    }
    if (!has_order(view, flags)) {
        return refuse("the array is not contiguous");
    }
    if (!tdpy_check(tdi_refuse_in_capture("reading an array", td_cpu()))) {
        return -1;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_array_data(array, &view->buf));
    if (!tdpy_check(status)) {
        return -1;
    }
    if (!(flags & PyBUF_FORMAT)) {
        view->format = NULL;
    }
    if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) {
        view->strides = NULL;
    }
    if (!(flags & PyBUF_ND)) {
        view->ndim = 1;
        view->shape = NULL;
    }
    view->obj = Py_NewRef(self);
    return 0;
}

static void delete_tensor(void *tensor, bool versioned)
{
    if (versioned) {
        ((struct DLManagedTensorVersioned *)tensor)->deleter(tensor);
    } else {
        ((struct DLManagedTensor *)tensor)->deleter(tensor);
    }
}

/* A consumer renames the capsule, and then owes the call of the deleter itself. */
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, TDPY_CAPSULE)) {
        delete_tensor(PyCapsule_GetPointer(capsule, TDPY_CAPSULE), true);
    } else if (PyCapsule_IsValid(capsule, TDPY_LEGACY_CAPSULE)) {
        delete_tensor(PyCapsule_GetPointer(capsule, TDPY_LEGACY_CAPSULE), false);
    }
}

PyObject *tdpy_array_to_capsule(PyObject *self, PyObject *versioned)
{
    const bool is_versioned = versioned == Py_True;
    struct DLManagedTensorVersioned *current = NULL;
    struct DLManagedTensor *legacy = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, is_versioned
                                 ? td_array_to_dlpack(tdpy_array_of(self), &current)
                                 : tdi_array_to_legacy_dlpack(tdpy_array_of(self), &legacy));
    if (status == TD_INVALID || status == TD_UNSUPPORTED) {
        return PyErr_Format(PyExc_BufferError, "%s", td_last_error());
    }
    if (!tdpy_check(status)) {
        return NULL;
    }
    void *tensor = is_versioned ? (void *)current : (void *)legacy;
    PyObject *capsule =
        PyCapsule_New(tensor, is_versioned ? TDPY_CAPSULE : TDPY_LEGACY_CAPSULE, destroy_capsule);
    if (capsule == NULL) {
        delete_tensor(tensor, is_versioned);
    }
    return capsule;
}
