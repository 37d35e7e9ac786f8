/* The base of every Python array class: one reference to a td_array. Views keep the class. */
#include "binding.h"

#include "array/array.h"

PyTypeObject *tdpy_array_type;

/* A shape or strides. */
typedef struct axes {
    int count;
    int64_t values[TD_MAX_NDIM];
} axes;

static int to_axes(PyObject *tuple, void *out)
{
    axes *result = out;
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count > TD_MAX_NDIM) {
        PyErr_Format(tdpy_hooks.InvalidError, "an array has at most %d axes, got %zd", TD_MAX_NDIM,
                     count);
    }
    for (int i = 0; i < count && !PyErr_Occurred(); i++) {
        int overflows = 0;
        result->values[i] = PyLong_AsLongLongAndOverflow(PyTuple_GetItem(tuple, i), &overflows);
        if (overflows != 0) {
            PyErr_Format(tdpy_hooks.InvalidError, "a shape or strides must fit 64 bits, got %R",
                         tuple);
        }
    }
    result->count = (int)count;
    return !PyErr_Occurred();
}

static bool same_rank(const axes *shape, const axes *strides)
{
    if (shape->count != strides->count) {
        PyErr_Format(tdpy_hooks.InvalidError, "strides must have %d entries, as shape has, got %d",
                     shape->count, strides->count);
    }
    return shape->count == strides->count;
}

static PyObject *tuple_of(const int64_t *values, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple != NULL && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (value == NULL || PyTuple_SetItem(tuple, i, value) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *tdpy_wrap_array(PyObject *type, td_array *array)
{
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self == NULL) {
        td_array_release(array);
        return NULL;
    }
    ((tdpy_array *)self)->array = array;
    return self;
}

static PyObject *result_of(void *type, td_status status, td_array *array)
{
    return tdpy_check(status) ? tdpy_wrap_array(type, array) : NULL;
}

static void dealloc(PyObject *self)
{
    Py_XDECREF(((tdpy_array *)self)->element);
    Py_XDECREF(((tdpy_array *)self)->grad);
    td_array_release(tdpy_array_of(self));
    tdpy_free_instance(self);
}

static PyObject *of(PyObject *type, PyObject *object)
{
    td_array *array = tdpy_import(object);
    return array ? tdpy_wrap_array(type, array) : NULL;
}

static PyObject *allocate(PyObject *type, PyObject *args)
{
    td_device *device = NULL;
    int dtype = 0;
    axes shape = {0};
    int pinned = 0;
    if (!PyArg_ParseTuple(args, "O&iO&p", tdpy_to_device, &device, &dtype, to_axes, &shape,
                          &pinned)) {
        return NULL;
    }
    td_array *array = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, pinned
                                 ? td_array_new_pinned(dtype, shape.count, shape.values, &array)
                                 : td_array_new(device, dtype, shape.count, shape.values, &array));
    return result_of(type, status, array);
}

static PyObject *from_address(PyObject *type, PyObject *args)
{
    td_buffer buffer = {.struct_size = sizeof(td_buffer), .release = tdpy_release_object};
    PyObject *address = NULL;
    PyObject *owner = NULL;
    int dtype = 0;
    int read_only = 0;
    axes shape = {0};
    axes strides = {0};
    if (!PyArg_ParseTuple(args, "O&OiO&O&pO", tdpy_to_device, &buffer.device, &address, &dtype,
                          to_axes, &shape, to_axes, &strides, &read_only, &owner)) {
        return NULL;
    }
    buffer.data = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred() || !same_rank(&shape, &strides)) {
        return NULL;
    }
    buffer.dtype = dtype;
    buffer.ndim = shape.count;
    buffer.shape = shape.values;
    buffer.strides = strides.values;
    buffer.read_only = read_only;
    buffer.owner = Py_NewRef(owner);
    td_array *array = NULL;
    const td_status status = td_array_wrap(&buffer, &array);
    if (status != TD_OK) {
        Py_DECREF(owner);
    }
    return result_of(type, status, array);
}

static PyObject *view(PyObject *self, PyObject *args)
{
    int dtype = 0;
    axes shape = {0};
    axes strides = {0};
    long long offset = 0;
    if (!PyArg_ParseTuple(args, "iO&O&L", &dtype, to_axes, &shape, to_axes, &strides, &offset) ||
        !same_rank(&shape, &strides)) {
        return NULL;
    }
    td_array *array = NULL;
    const td_status status = td_array_view(tdpy_array_of(self), dtype, shape.count, shape.values,
                                           strides.values, offset, &array);
    return result_of(Py_TYPE(self), status, array);
}

static PyObject *reshape(PyObject *self, PyObject *tuple)
{
    axes shape = {0};
    if (!to_axes(tuple, &shape)) {
        return NULL;
    }
    td_array *array = NULL;
    const td_status status =
        td_array_reshape(tdpy_array_of(self), shape.count, shape.values, &array);
    return result_of(Py_TYPE(self), status, array);
}

static PyObject *read_only_view(PyObject *self, PyObject *Py_UNUSED(args))
{
    const td_array *base = tdpy_array_of(self);
    td_array *array = NULL;
    const td_status status =
        td_array_view(base, base->dtype, base->ndim, base->shape, base->strides, 0, &array);
    if (status == TD_OK) {
        array->read_only = true;
    }
    return result_of(Py_TYPE(self), status, array);
}

static PyObject *with_layout(PyObject *self, PyObject *letters)
{
    const char *layout = NULL;
    if (!PyArg_Parse(letters, "s", &layout)) {
        return NULL;
    }
    td_array *array = NULL;
    const td_status status = td_array_with_layout(tdpy_array_of(self), layout, &array);
    return result_of(Py_TYPE(self), status, array);
}

static PyObject *item(PyObject *self, PyObject *position)
{
    long long index = 0;
    if (!PyArg_Parse(position, "L", &index)) {
        return NULL;
    }
    td_array *array = NULL;
    const td_status status = td_array_item(tdpy_array_of(self), index, &array);
    return result_of(Py_TYPE(self), status, array);
}

/* A copy runs on the GPU that it involves, the destination's first. */
static bool choose_copy_stream(PyObject *given, td_device *to, const td_array *src, td_stream **out)
{
    return tdpy_choose_stream(given, to == td_cpu() ? td_array_device(src) : to, out);
}

static PyObject *clone_to(PyObject *self, PyObject *ordinal)
{
    td_device *device = NULL;
    td_stream *stream = NULL;
    if (!tdpy_to_device(ordinal, (void *)&device) ||
        !choose_copy_stream(NULL, device, tdpy_array_of(self), &stream)) {
        return NULL;
    }
    td_array *array = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_array_clone(stream, device, tdpy_array_of(self), &array));
    PyObject *result = result_of(Py_TYPE(self), status, array);
    td_stream_release(stream);
    return result;
}

static PyObject *copy_from(PyObject *self, PyObject *args)
{
    td_array *dst = tdpy_array_of(self);
    PyObject *src = NULL;
    PyObject *given = NULL;
    td_stream *stream = NULL;
    if (!PyArg_ParseTuple(args, "O!|O", tdpy_array_type, &src, &given) ||
        !choose_copy_stream(given, td_array_device(dst), tdpy_array_of(src), &stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_array_copy(stream, dst, tdpy_array_of(src)));
    PyObject *result = tdpy_none(status);
    td_stream_release(stream);
    return result;
}

static PyObject *fill(PyObject *self, PyObject *element)
{
    td_array *dst = tdpy_array_of(self);
    if (PyBytes_Size(element) != td_dtype_size(td_array_dtype(dst))) {
        return PyErr_Format(PyExc_TypeError, "a fill takes the bytes of one element");
    }
    td_stream *stream = NULL;
    if (!tdpy_choose_stream(NULL, td_array_device(dst), &stream)) {
        return NULL;
    }
    const char *value = PyBytes_AsString(element);
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_array_fill(stream, dst, value));
    PyObject *result = tdpy_none(status);
    td_stream_release(stream);
    return result;
}

static PyObject *order(td_status (*function)(const td_array *, td_stream *), PyObject *self,
                       PyObject *object)
{
    td_stream *stream = NULL;
    if (!tdpy_to_stream(object, (void *)&stream)) {
        return NULL;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, function(tdpy_array_of(self), stream));
    return tdpy_none(status);
}

static PyObject *share(PyObject *self, PyObject *stream)
{
    return order(td_array_share, self, stream);
}

static PyObject *hold_back(PyObject *self, PyObject *stream)
{
    return order(td_array_wait, self, stream);
}

static td_status begin_use(const td_array *array, td_stream *stream)
{
    TDI_TRY(tdi_array_resolve(array));
    return tdi_array_begin(array, stream);
}

static PyObject *begin_on(PyObject *self, PyObject *stream)
{
    return order(begin_use, self, stream);
}

static PyObject *end_on(PyObject *self, PyObject *stream)
{
    return order(tdi_array_end, self, stream);
}

static PyObject *prepare_write(PyObject *self, PyObject *Py_UNUSED(args))
{
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_array_prepare_write("copy", tdpy_array_of(self)));
    return tdpy_none(status);
}

static PyObject *address_of(PyObject *self, PyObject *Py_UNUSED(args))
{
    void *data = NULL;
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_array_address(tdpy_array_of(self), &data));
    return tdpy_check(status) ? PyLong_FromVoidPtr(data) : NULL;
}

/* Defines get_NAME, which evaluates `value` with `array` in scope. None of them touches the data.
 */
#define GETTER(name, value)                                                                        \
    static PyObject *get_##name(PyObject *self, void *Py_UNUSED(closure))                          \
    {                                                                                              \
        const td_array *array = tdpy_array_of(self);                                               \
        return (value);                                                                            \
    }

GETTER(shape, tuple_of(td_array_shape(array), td_array_ndim(array)))
GETTER(strides, tuple_of(td_array_strides(array), td_array_ndim(array)))
GETTER(ndim, PyLong_FromLong(td_array_ndim(array)))
GETTER(code, PyLong_FromLong(td_array_dtype(array)))
GETTER(itemsize, PyLong_FromLong(td_dtype_size(td_array_dtype(array))))
GETTER(ordinal, PyLong_FromLong(td_device_ordinal(td_array_device(array))))
GETTER(layout, PyUnicode_FromString(td_array_layout(array)))
GETTER(ragged, PyBool_FromLong(td_array_is_ragged(array)))
GETTER(read_only, PyBool_FromLong(td_array_is_read_only(array)))
GETTER(pinned, PyBool_FromLong(td_array_is_pinned(array)))

/* Defines get_NAME and set_NAME for a field that holds an instance of `type`, or NULL for None. */
#define OPTIONAL_FIELD(name, type)                                                                 \
    static PyObject *get_##name(PyObject *self, void *Py_UNUSED(closure))                          \
    {                                                                                              \
        PyObject *value = ((tdpy_array *)self)->name;                                              \
        return Py_NewRef(value ? value : Py_None);                                                 \
    }                                                                                              \
    static int set_##name(PyObject *self, PyObject *value, void *Py_UNUSED(closure))               \
    {                                                                                              \
        return replace(&((tdpy_array *)self)->name, value, type);                                  \
    }

static int replace(PyObject **field, PyObject *value, PyTypeObject *type)
{
    PyObject *next = value == Py_None ? NULL : value;
    if (next != NULL && !PyObject_TypeCheck(next, type)) {
        PyErr_Format(PyExc_TypeError, "an instance of %R or None is needed, got %R", type, next);
        return -1;
    }
    PyObject *previous = *field;
    *field = Py_XNewRef(next);
    Py_XDECREF(previous);
    return 0;
}

OPTIONAL_FIELD(element, &PyType_Type)
OPTIONAL_FIELD(grad, tdpy_array_type)

static PyObject *get_retains_grad(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(((tdpy_array *)self)->retains_grad);
}

static int set_retains_grad(PyObject *self, PyObject *value, void *Py_UNUSED(closure))
{
    ((tdpy_array *)self)->retains_grad = value == Py_True;
    return 0;
}

static PyGetSetDef properties[] = {
    {"shape", get_shape, NULL, "The extent of each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    /* Subclasses whose elements are vectors override `shape`, but never these. */
    {"_shape", get_shape, NULL, NULL, NULL},
    {"_strides", get_strides, NULL, NULL, NULL},
    {"_code", get_code, NULL, NULL, NULL},
    {"_itemsize", get_itemsize, NULL, NULL, NULL},
    {"_ordinal", get_ordinal, NULL, NULL, NULL},
    {"_layout", get_layout, NULL, NULL, NULL},
    {"_ragged", get_ragged, NULL, NULL, NULL},
    {"_read_only", get_read_only, NULL, NULL, NULL},
    {"_pinned", get_pinned, NULL, NULL, NULL},
    {"_element", get_element, set_element, NULL, NULL},
    {"_grad", get_grad, set_grad, NULL, NULL},
    {"_retains_grad", get_retains_grad, set_retains_grad, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"_of", of, METH_O | METH_CLASS, NULL},
    {"_allocate", allocate, METH_VARARGS | METH_CLASS, NULL},
    {"_from_address", from_address, METH_VARARGS | METH_CLASS, NULL},
    {"_from_buffer", tdpy_array_from_buffer, METH_O | METH_CLASS, NULL},
    {"_from_capsule", tdpy_array_from_capsule, METH_O | METH_CLASS, NULL},
    {"_to_capsule", tdpy_array_to_capsule, METH_O, NULL},
    {"_view", view, METH_VARARGS, NULL},
    {"_reshape", reshape, METH_O, NULL},
    {"_read_only_view", read_only_view, METH_NOARGS, NULL},
    {"_with_layout", with_layout, METH_O, NULL},
    {"_item", item, METH_O, NULL},
    {"_clone", clone_to, METH_O, NULL},
    {"_copy_from", copy_from, METH_VARARGS, NULL},
    {"_fill", fill, METH_O, NULL},
    {"_share", share, METH_O, NULL},
    {"_hold_back", hold_back, METH_O, NULL},
    {"_begin_on", begin_on, METH_O, NULL},
    {"_end_on", end_on, METH_O, NULL},
    {"_prepare_write", prepare_write, METH_NOARGS, NULL},
    {"_address", address_of, METH_NOARGS, NULL},
    {0},
};

bool tdpy_add_array_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)dealloc},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {Py_bf_getbuffer, (void *)tdpy_array_get_buffer},
        {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Array",
        .basicsize = sizeof(tdpy_array),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &tdpy_array_type);
}
