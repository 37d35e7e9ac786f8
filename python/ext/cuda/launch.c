/* Calling a Function. What takes more than one launch is left to its Python class. */
#include "cuda.h"

#include "device/capture.h"
#include "raw/module.h"

enum {
    LOCAL_ARGUMENTS = 16
};

typedef enum keyword {
    BLOCK,
    GRID,
    STREAM,
    SHARED,
    TIME_KERNEL,
    TEXREFS,
    SHARED_SIZE,
    KEYWORD_COUNT
} keyword;

/* Each keyword's value, borrowed, or NULL. */
typedef struct call {
    PyObject *values[KEYWORD_COUNT];
} call;

static keyword find_keyword(PyObject *key)
{
    static const char *const texts[] = {"block",       "grid",    "stream",     "shared",
                                        "time_kernel", "texrefs", "shared_size"};
    /* The names that a call spells out are interned, so their addresses are enough. */
    static PyObject *seen[KEYWORD_COUNT];
    for (keyword found = BLOCK; found < KEYWORD_COUNT; found++) {
        if (key == seen[found]) {
            return found;
        }
    }
    for (keyword found = BLOCK; found < KEYWORD_COUNT; found++) {
        if (PyUnicode_CheckExact(key) && PyUnicode_CompareWithASCIIString(key, texts[found]) == 0) {
            Py_XDECREF(seen[found]);
            seen[found] = Py_NewRef(key);
            return found;
        }
    }
    return KEYWORD_COUNT;
}

static bool read_keywords(const td_kernel *kernel, PyObject *keywords, keyword first, keyword last,
                          call *out)
{
    PyObject *key = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t at = 0; keywords != NULL && PyDict_Next(keywords, &at, &key, &value);) {
        const keyword found = find_keyword(key);
        if (found < first || found > last) {
            PyErr_Format(PyExc_ValueError, "%s: this call has no keyword %R", kernel->name, key);
            return false;
        }
        out->values[found == SHARED_SIZE ? SHARED : found] = value == Py_None ? NULL : value;
    }
    return true;
}

/* A number that does not fit becomes one that the library refuses. */
static bool read_count(PyObject *object, int64_t *out)
{
    int overflow = 0;
    *out = PyLong_AsLongLongAndOverflow(object, &overflow);
    *out = overflow == 0 ? *out : overflow * INT64_MAX;
    return *out != -1 || !PyErr_Occurred();
}

static bool read_extents(const td_kernel *kernel, const char *what, PyObject *object, int64_t *out)
{
    out[0] = out[1] = out[2] = 1;
    if (object == NULL) {
        return true;
    }
    PyObject *tuple = PyTuple_Check(object)      ? Py_NewRef(object)
                      : PySequence_Check(object) ? PySequence_Tuple(object)
                                                 : PyTuple_Pack(1, object);
    const Py_ssize_t count = tuple != NULL ? PyTuple_Size(tuple) : 0;
    bool is_read = count >= 1 && count <= 3;
    for (Py_ssize_t axis = 0; is_read && axis < count; axis++) {
        is_read = read_count(PyTuple_GetItem(tuple, axis), &out[axis]);
    }
    Py_XDECREF(tuple);
    if (!is_read) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s: %s must be one to three integers, got %R", kernel->name,
                     what, object);
    }
    return is_read;
}

static bool read_options(const td_kernel *kernel, const call *given, td_launch_options *out)
{
    PyObject *shared = given->values[SHARED];
    if (shared != NULL && !read_count(shared, &out->shared_bytes)) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s: shared must be an integer, got %R", kernel->name,
                     shared);
        return false;
    }
    return read_extents(kernel, "grid", given->values[GRID], out->grid) &&
           read_extents(kernel, "block", given->values[BLOCK], out->block);
}

static bool run(const td_kernel *kernel, const call *given, const td_argument *arguments, int count)
{
    td_launch_options options = {.struct_size = sizeof options};
    td_stream *stream = NULL;
    if (!read_options(kernel, given, &options) ||
        !tdpy_choose_stream(given->values[STREAM], kernel->device, &stream)) {
        return false;
    }
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, td_kernel_launch(kernel, stream, &options, arguments, count));
    const bool has_run = tdpy_cuda_check(status);
    td_stream_release(stream);
    return has_run;
}

/* An allocation reaches the library as a bare address, so a graph keeps the objects themselves. */
static bool keep_in_graph(const td_kernel *kernel, PyObject *args)
{
    td_stream *stream = td_default_stream(kernel->device);
    return !tdi_is_capturing(stream) ||
           tdpy_cuda_check(tdi_capture_keep(stream, tdpy_release_object, Py_NewRef(args)));
}

/* The kernel's arguments are the items of `args` from `first` on. */
static PyObject *launch(const td_kernel *kernel, const call *given, PyObject *args, int first)
{
    const int count = (int)PyTuple_Size(args) - first;
    if (count != kernel->parameter_count) {
        const td_launch_options none = {0};
        return tdpy_cuda_none(td_kernel_launch(kernel, NULL, &none, NULL, count));
    }
    td_argument local_arguments[LOCAL_ARGUMENTS];
    tdpy_held local_held[LOCAL_ARGUMENTS];
    td_argument *arguments = local_arguments;
    tdpy_held *held = local_held;
    if (count > LOCAL_ARGUMENTS) {
        arguments = PyMem_Calloc((size_t)count, sizeof *arguments + sizeof *held);
        if (arguments == NULL) {
            return PyErr_NoMemory();
        }
        held = (tdpy_held *)(arguments + count);
    }
    bool is_sound = true;
    int read = 0;
    for (; is_sound && read < count; read++) {
        is_sound = tdpy_read_argument(kernel, read, PyTuple_GetItem(args, first + read),
                                      &arguments[read], &held[read]);
    }
    is_sound = is_sound && keep_in_graph(kernel, args) && run(kernel, given, arguments, count);
    while (read > 0) {
        tdpy_release_held(&held[--read]);
    }
    if (arguments != local_arguments) {
        PyMem_Free(arguments);
    }
    return is_sound ? Py_NewRef(Py_None) : NULL;
}

static bool is_one_launch(const call *given, PyObject *args)
{
    for (Py_ssize_t i = PyTuple_Size(args) - 1; i >= 0; i--) {
        if (PyObject_TypeCheck(PyTuple_GetItem(args, i), (PyTypeObject *)tdpy_hooks.Transfer)) {
            return false;
        }
    }
    return given->values[TIME_KERNEL] == NULL && given->values[TEXREFS] == NULL;
}

PyObject *tdpy_function_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    const td_kernel *kernel = tdpy_kernel_of(self);
    call given = {0};
    if (!read_keywords(kernel, keywords, BLOCK, TEXREFS, &given)) {
        return NULL;
    }
    if (given.values[BLOCK] == NULL) {
        return PyErr_Format(PyExc_ValueError, "%s: a launch needs block=(x, y, z)", kernel->name);
    }
    return is_one_launch(&given, args)
               ? launch(kernel, &given, args, 0)
               : PyObject_CallMethod(self, "_call_in_steps", "OO", args, keywords);
}

static PyObject *call_prepared(PyObject *self, PyObject *args, PyObject *keywords, bool has_stream)
{
    const td_kernel *kernel = tdpy_kernel_of(self);
    const int first = has_stream ? 3 : 2;
    if (PyTuple_Size(args) < first) {
        return PyErr_Format(PyExc_TypeError, "%s: a prepared call starts with grid, block%s",
                            kernel->name, has_stream ? ", stream" : "");
    }
    call given = {{[GRID] = PyTuple_GetItem(args, 0),
                   [BLOCK] = PyTuple_GetItem(args, 1),
                   [STREAM] = has_stream ? PyTuple_GetItem(args, 2) : NULL}};
    return read_keywords(kernel, keywords, SHARED_SIZE, SHARED_SIZE, &given)
               ? launch(kernel, &given, args, first)
               : NULL;
}

PyObject *tdpy_prepared_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    return call_prepared(self, args, keywords, false);
}

PyObject *tdpy_prepared_async_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    return call_prepared(self, args, keywords, true);
}
