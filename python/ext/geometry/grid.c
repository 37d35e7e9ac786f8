/* The builder of treadle.HashGrid, which checks the arrays' shapes. */
#include "binding.h"

#include "geometry/grid.h"

static PyObject *build_grid(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *arrays[4];
    float scale = 0;
    if (!PyArg_ParseTuple(args, "O!O!O!O!f", tdpy_array_type, &arrays[0], tdpy_array_type,
                          &arrays[1], tdpy_array_type, &arrays[2], tdpy_array_type, &arrays[3],
                          &scale)) {
        return NULL;
    }
    const tdi_grid grid = {tdpy_array_of(arrays[0]), tdpy_array_of(arrays[1]),
                           tdpy_array_of(arrays[2])};
    td_device *device = td_array_device(grid.order);
    td_stream *stream = NULL;
    if (!tdpy_choose_stream(NULL, device, &stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_grid_build(stream != NULL ? stream : td_default_stream(device),
                                            &grid, tdpy_array_of(arrays[3]), scale));
    PyObject *result = tdpy_none(status);
    td_stream_release(stream);
    return result;
}

PyMethodDef tdpy_grid_functions[] = {{"build_grid", build_grid, METH_VARARGS, NULL}, {0}};
