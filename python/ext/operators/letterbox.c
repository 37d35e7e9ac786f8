/* Where letterbox put each image. It reads only sizes, so it computes nothing that is deferred. */
#include "binding.h"

#include "array/images.h"

static PyObject *placements_of(const td_array *src, const td_array *dst)
{
    tdi_axes from = {0};
    tdi_axes to = {0};
    const bool is_empty = td_array_is_ragged(src) && src->shape[0] == 0;
    if (!is_empty && !(tdpy_check(tdi_image_axes("src", src, src->layout, &from)) &&
                       tdpy_check(tdi_image_axes("dst", dst, dst->layout, &to)))) {
        return NULL;
    }
    const int64_t count = tdi_axis_extent(src, from.image);
    double row[4];
    PyObject *rows = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof row);
    for (int64_t i = 0; rows != NULL && i < count; i++) {
        const tdi_view image = tdi_image_view(src, from, i);
        const td_placement place = td_letterbox_placement(
            image.width, image.height, (int32_t)dst->shape[to.x], (int32_t)dst->shape[to.y]);
        for (int axis = 0; axis < 2; axis++) {
            row[axis] = place.scale[axis];
            row[2 + axis] = place.offset[axis];
        }
        memcpy(PyByteArray_AsString(rows) + (size_t)i * sizeof row, row, sizeof row);
    }
    return rows != NULL ? Py_BuildValue("NO", rows, from.image >= 0 ? Py_True : Py_False) : NULL;
}

PyObject *tdpy_letterbox_placements(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *src_object = NULL;
    PyObject *dst_object = NULL;
    if (!PyArg_ParseTuple(args, "OO", &src_object, &dst_object)) {
        return NULL;
    }
    td_array *src = tdpy_import(src_object);
    td_array *dst = src != NULL ? tdpy_import(dst_object) : NULL;
    PyObject *result = dst != NULL ? placements_of(src, dst) : NULL;
    td_array_release(dst);
    td_array_release(src);
    return result;
}
