/* The trees of treadle.Mesh and treadle.Bvh. */
#include "binding.h"

#include "geometry/hierarchy.h"

static int to_array(PyObject *object, void *out)
{
    if (!PyObject_TypeCheck(object, tdpy_array_type)) {
        tdpy_wrong_type("an operand", "an array", object);
        return 0;
    }
    *(td_array **)out = tdpy_array_of(object);
    return 1;
}

static PyObject *new_tree(PyObject *Py_UNUSED(module), PyObject *args)
{
    tdi_tree_source source = {0};
    int has_dipoles = 0;
    td_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O&O&p", to_array, &source.points, to_array, &source.others,
                          &has_dipoles) ||
        !tdpy_choose_stream(NULL, td_array_device(source.points), &stream)) {
        return NULL;
    }
    td_array *tree = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_tree_new(stream, source, has_dipoles, &tree));
    td_stream_release(stream);
    return tdpy_check(status) ? tdpy_wrap_array((PyObject *)tdpy_array_type, tree) : NULL;
}

static PyObject *update(PyObject *args, td_status (*run)(td_stream *, tdi_tree_source, td_array *))
{
    tdi_tree_source source = {0};
    td_array *tree = NULL;
    td_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_array, &source.points, to_array, &source.others,
                          to_array, &tree) ||
        !tdpy_choose_stream(NULL, td_array_device(tree), &stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, run(stream, source, tree));
    td_stream_release(stream);
    return tdpy_none(status);
}

static PyObject *refit_tree(PyObject *Py_UNUSED(module), PyObject *args)
{
    return update(args, tdi_tree_refit);
}

static PyObject *rebuild_tree(PyObject *Py_UNUSED(module), PyObject *args)
{
    return update(args, tdi_tree_rebuild);
}

PyMethodDef tdpy_hierarchy_functions[] = {
    {"new_tree", new_tree, METH_VARARGS, NULL},
    {"refit_tree", refit_tree, METH_VARARGS, NULL},
    {"rebuild_tree", rebuild_tree, METH_VARARGS, NULL},
    {0},
};
