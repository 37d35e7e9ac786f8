/* The base of treadle.Graph, and this thread's capture. */
#include "binding.h"

typedef struct graph_object {
    PyObject ob_base;
    td_graph *graph;
} graph_object;

static PyTypeObject *graph_type;

static td_graph *graph_of(PyObject *self)
{
    return ((graph_object *)self)->graph;
}

static void dealloc(PyObject *self)
{
    td_graph_free(graph_of(self));
    tdpy_free_instance(self);
}

static PyObject *begin(PyObject *Py_UNUSED(type), PyObject *ordinal)
{
    td_device *device = NULL;
    return tdpy_to_device(ordinal, (void *)&device) ? tdpy_none(td_capture_begin(device)) : NULL;
}

static PyObject *end(PyObject *type, PyObject *Py_UNUSED(args))
{
    td_graph *graph = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_capture_end(&graph));
    PyObject *self = tdpy_check(status) ? PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (self == NULL) {
        td_graph_free(graph);
        return NULL;
    }
    ((graph_object *)self)->graph = graph;
    return self;
}

static PyObject *cancel(PyObject *Py_UNUSED(type), PyObject *Py_UNUSED(args))
{
    td_capture_cancel();
    Py_RETURN_NONE;
}

static PyObject *capturing_on(PyObject *Py_UNUSED(type), PyObject *Py_UNUSED(args))
{
    const td_device *device = td_capture_device();
    return device != NULL ? PyLong_FromLong(td_device_ordinal(device)) : Py_NewRef(Py_None);
}

static PyObject *launch(PyObject *self, PyObject *given)
{
    const td_graph *graph = graph_of(self);
    td_stream *stream = NULL;
    if (!tdpy_choose_stream(given, td_graph_device(graph), &stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_graph_launch(graph, stream));
    PyObject *result = tdpy_none(status);
    td_stream_release(stream);
    return result;
}

static PyObject *get_ordinal(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(td_device_ordinal(td_graph_device(graph_of(self))));
}

static PyMethodDef methods[] = {
    {"_begin", begin, METH_O | METH_CLASS, NULL},
    {"_end", end, METH_NOARGS | METH_CLASS, NULL},
    {"_cancel", cancel, METH_NOARGS | METH_CLASS, NULL},
    {"_capturing_on", capturing_on, METH_NOARGS | METH_CLASS, NULL},
    {"_launch", launch, METH_O, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"_ordinal", get_ordinal, NULL, NULL, NULL},
    {0},
};

bool tdpy_add_graph_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)dealloc},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Graph",
        .basicsize = sizeof(graph_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &graph_type);
}
