/* The module, its hooks into the package, and the translation of failures. */
#include "kernels/kernel.h"

#include "jit/underway.h"

#include <string.h>

tdpy_hook_table tdpy_hooks;

static PyObject *exception_for(td_status status)
{
    switch (status) {
    case TD_INVALID:
        return tdpy_hooks.InvalidError;
    case TD_WRONG_TYPE:
        return PyExc_TypeError;
    case TD_UNSUPPORTED:
        return PyExc_NotImplementedError;
    case TD_NO_MEMORY:
        return PyExc_MemoryError;
    case TD_BAD_INDEX:
        return PyExc_IndexError;
    case TD_ZERO_DIVISOR:
        return PyExc_ZeroDivisionError;
    case TD_ASSERT_FAILED:
        return PyExc_AssertionError;
    default:
        return PyExc_RuntimeError;
    }
}

bool tdpy_check(td_status status)
{
    if (status == TD_OK) {
        return true;
    }
    PyErr_Format(exception_for(status), "%s", td_last_error());
    return false;
}

PyObject *tdpy_none(td_status status)
{
    return tdpy_check(status) ? Py_NewRef(Py_None) : NULL;
}

void tdpy_wrong_type(const char *subject, const char *expected, PyObject *object)
{
    PyObject *name = PyType_GetName(Py_TYPE(object));
    if (name != NULL) {
        PyErr_Format(PyExc_TypeError, "%s must be %s, got %U", subject, expected, name);
        Py_DECREF(name);
    }
}

void tdpy_name_culprit(const char *function, const char *argument)
{
    /* Other classes may not be constructible from a message alone. */
    PyObject *kind = PyErr_Occurred();
    if (kind != PyExc_TypeError && kind != PyExc_BufferError && kind != PyExc_NotImplementedError &&
        kind != tdpy_hooks.InvalidError) {
        return;
    }
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &value, &traceback);
    PyErr_NormalizeException(&kind, &value, &traceback);
    PyErr_Format(kind, "%s: %s: %S", function, argument, value);
    Py_DECREF(kind);
    Py_DECREF(value);
    Py_XDECREF(traceback);
}

void tdpy_release_object(void *object)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)object);
        PyGILState_Release(state);
    }
}

bool tdpy_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type != NULL && PyModule_AddType(module, *type) == 0;
}

void tdpy_free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *set_hook(PyObject *Py_UNUSED(module), PyObject *args)
{
#define HOOK_ROW(hook) {#hook, &tdpy_hooks.hook},
    static const struct {
        const char *name;
        PyObject **slot;
    } hooks[] = {TDPY_HOOKS(HOOK_ROW)};

    const char *name = NULL;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(args, "sO", &name, &value)) {
        return NULL;
    }
    for (size_t i = 0; i < TDI_COUNT_OF(hooks); i++) {
        if (strcmp(name, hooks[i].name) == 0) {
            *hooks[i].slot = Py_NewRef(value);
            Py_RETURN_NONE;
        }
    }
    return PyErr_Format(PyExc_KeyError, "no hook is called %s", name);
}

static PyMethodDef functions[] = {{"set_hook", set_hook, METH_VARARGS, NULL}, {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "treadle._core",
    .m_doc = "The binding of Treadle's C library. _core.pyi describes it.",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL) {
        return NULL;
    }
    Py_AtExit(tdi_compilations_finish); /* a daemon thread may be compiling */
    if (PyModule_AddStringConstant(module, "version", td_version()) < 0 ||
        PyModule_AddFunctions(module, tdpy_hierarchy_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_runtime_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_map_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_grid_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_pixel_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_profile_functions) < 0 ||
        PyModule_AddFunctions(module, tdpy_operator_functions) < 0 || !tdpy_add_launch(module) ||
        !tdpy_add_stream_type(module) || !tdpy_add_event_type(module) ||
        !tdpy_add_array_type(module) || !tdpy_add_tape_type(module) ||
        !tdpy_add_jpeg_type(module) || !tdpy_add_graph_type(module) ||
        !tdpy_add_handle_type(module) || !tdpy_add_builder(module) || !tdpy_add_cuda(module)) {
        Py_CLEAR(module);
    }
    return module;
}
