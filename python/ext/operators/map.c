/* The fused form of cv.map. */
#include "kernels/kernel.h"

#include "image/function.h"

static const char capsule_name[] = "treadle.pixel_function";

static PyObject *pixel_function(PyObject *Py_UNUSED(module), PyObject *object)
{
    tdi_program *program = NULL;
    tdi_pixel_function *function = NULL;
    if (!tdpy_to_program(object, (void *)&program) ||
        !tdpy_check(tdi_pixel_function_of(program, &function))) {
        return NULL;
    }
    return function != NULL ? PyCapsule_New(function, capsule_name, NULL) : Py_NewRef(Py_None);
}

static PyObject *map_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule = NULL;
    PyObject *source = NULL;
    PyObject *given_stream = NULL;
    const char *values = NULL;
    Py_ssize_t size = 0;
    PyObject *others[TDI_MAX_OTHER_IMAGES] = {0};
    if (!PyArg_ParseTuple(args, "Oy#OO!|O!O!", &capsule, &values, &size, &given_stream,
                          tdpy_array_type, &source, tdpy_array_type, &others[0], tdpy_array_type,
                          &others[1])) {
        return NULL;
    }
    tdi_map_opts opts = {.struct_size = sizeof opts,
                         .function = PyCapsule_GetPointer(capsule, capsule_name)};
    const td_array *src = tdpy_array_of(source);
    td_stream *stream = NULL;
    if (opts.function == NULL || !tdpy_choose_stream(given_stream, td_array_device(src), &stream)) {
        return NULL;
    }
    const size_t room = sizeof opts.args.words;
    memcpy(opts.args.words, values, (size_t)size < room ? (size_t)size : room);
    for (int k = 0; k < TDI_MAX_OTHER_IMAGES; k++) {
        opts.others[k] = others[k] != NULL ? tdpy_array_of(others[k]) : NULL;
    }
    td_array *dst = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_apply(&tdi_op_map, stream, &dst, src, &opts));
    td_stream_release(stream);
    return tdpy_check(status) ? tdpy_wrap_array(tdpy_hooks.Tensor, dst) : NULL;
}

PyMethodDef tdpy_map_functions[] = {
    {"pixel_function", pixel_function, METH_O, NULL},
    {"map_pixels", map_pixels, METH_VARARGS, NULL},
    {0},
};
