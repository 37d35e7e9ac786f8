/* The GPU's JPEG decoder, for treadle.io. */
#include "binding.h"

#include "io/jpeg_decoder.h"

typedef struct decoder_object {
    PyObject ob_base;
    tdi_jpeg_decoder *decoder;
} decoder_object;

static PyTypeObject *decoder_type;

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    td_device *gpu = NULL;
    decoder_object *self = PyArg_ParseTuple(args, "O&", tdpy_to_device, &gpu)
                               ? (decoder_object *)PyType_GenericAlloc(type, 0)
                               : NULL;
    if (self == NULL) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_jpeg_decoder_new(gpu, &self->decoder));
    if (!tdpy_check(status)) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void dealloc(PyObject *self)
{
    tdi_jpeg_decoder_free(((decoder_object *)self)->decoder);
    tdpy_free_instance(self);
}

static PyObject *decode(PyObject *self, PyObject *args)
{
    PyObject *names = NULL;
    long long max_pixels = 0;
    if (!PyArg_ParseTuple(args, "O!L", &PyTuple_Type, &names, &max_pixels)) {
        return NULL;
    }
    const int count = (int)PyTuple_Size(names);
    char **paths = (char **)PyMem_Calloc((size_t)count + 1, sizeof *paths + 1);
    if (paths == NULL) {
        return PyErr_NoMemory();
    }
    uint8_t *verdicts = (uint8_t *)(paths + count);
    for (int i = 0; i < count && !PyErr_Occurred(); i++) {
        PyBytes_AsStringAndSize(PyTuple_GetItem(names, i), &paths[i], NULL);
    }
    PyObject *result = NULL;
    if (!PyErr_Occurred()) {
        td_array *batch = NULL;
        td_status status = TD_OK;
        TDPY_WITHOUT_GIL(status, tdi_jpeg_decode(((decoder_object *)self)->decoder,
                                                 (const char *const *)paths, count, max_pixels,
                                                 verdicts, &batch));
        result = tdpy_check(status) ? Py_BuildValue("y#N", verdicts, (Py_ssize_t)count,
                                                    tdpy_wrap_array(tdpy_hooks.Tensor, batch))
                                    : NULL;
    }
    PyMem_Free((void *)paths);
    return result;
}

bool tdpy_add_jpeg_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"decode", decode, METH_VARARGS, NULL}, {0}};
    PyType_Slot slots[] = {{Py_tp_new, (void *)create},
                           {Py_tp_dealloc, (void *)dealloc},
                           {Py_tp_methods, methods},
                           {0}};
    PyType_Spec spec = {"treadle._core.JpegDecoder", sizeof(decoder_object), 0, Py_TPFLAGS_DEFAULT,
                        slots};
    return tdpy_add_type(module, &spec, &decoder_type);
}
