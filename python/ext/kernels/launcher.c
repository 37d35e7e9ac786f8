/* Launcher: a program, with what is needed to read its arguments from Python. */
#include "launch.h"

#include "base/clock.h"

PyTypeObject *tdpy_launcher_type;

static Py_ssize_t count_entries(const tdi_type *type)
{
    Py_ssize_t count = 0;
    for (int i = 0; type->kind == TDI_KIND_STRUCT && i < type->field_count; i++) {
        count += 1 + count_entries(type->fields[i].type);
    }
    return count;
}

static bool read_layout(tdpy_launcher *self, const tdi_program *program)
{
    const Py_ssize_t count = count_entries(program->parameters);
    if (PyTuple_Size(self->layout) != count) {
        PyErr_SetString(PyExc_ValueError, "the layout needs an entry for each parameter and field");
        return false;
    }
    self->entries = PyMem_Calloc((size_t)count, sizeof *self->entries);
    if (self->entries == NULL) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        tdpy_entry *entry = &self->entries[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(self->layout, i), "UUO!", &entry->name, &entry->label,
                              &PyType_Type, &entry->type)) {
            return false;
        }
    }
    return true;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    tdi_program *program = NULL;
    PyObject *layout = NULL;
    int enables_backward = 0;
    PyObject *on_load = NULL;
    if (!PyArg_ParseTuple(args, "O&O!pO", tdpy_to_program, &program, &PyTuple_Type, &layout,
                          &enables_backward, &on_load)) {
        return NULL;
    }
    tdpy_launcher *self = (tdpy_launcher *)PyType_GenericAlloc(type, 0);
    if (self == NULL) {
        return NULL;
    }
    self->layout = Py_NewRef(layout);
    self->on_load = Py_NewRef(on_load);
    self->enables_backward = enables_backward;
    if (!read_layout(self, program) || !tdpy_check(tdi_launcher_new(program, &self->launcher))) {
        Py_DECREF(self);
        return NULL;
    }
    return (PyObject *)self;
}

static void dealloc(PyObject *object)
{
    tdpy_launcher *self = (tdpy_launcher *)object;
    tdi_launcher_release(self->launcher);
    PyMem_Free(self->entries);
    Py_DECREF(self->layout);
    Py_DECREF(self->on_load);
    tdpy_free_instance(object);
}

bool tdpy_load_once(tdpy_launcher *self, const tdi_kernel_call *call, tdi_direction direction)
{
    const int ordinal = td_device_ordinal(td_stream_device(call->stream));
    const uint64_t bit = (uint64_t)1 << ((unsigned)ordinal % 64);
    if ((self->loaded_devices & bit) != 0) {
        return true;
    }
    const int64_t start = tdi_now();
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_call_load(call, direction));
    if (!tdpy_check(status)) {
        return false;
    }
    self->loaded_devices |= bit;
    const double milliseconds = (double)(tdi_now() - start) * 1e-6;
    PyObject *result = PyObject_CallFunction(self->on_load, "id", ordinal, milliseconds);
    Py_XDECREF(result);
    return result != NULL;
}

/* An array that is None asks for the same variant as a dense one that overlaps no other. */
static PyObject *load(PyObject *object, PyObject *args)
{
    tdpy_launcher *self = (tdpy_launcher *)object;
    td_device *device = NULL;
    int rank = 0;
    int checks = 0;
    tdpy_packed packed;
    if (!PyArg_ParseTuple(args, "O&ip", tdpy_to_device, &device, &rank, &checks) ||
        !tdpy_packed_new(self, &packed)) {
        return NULL;
    }
    const tdi_kernel_call call = {.launcher = self->launcher,
                                  .stream = td_default_stream(device),
                                  .rank = Py_MAX(1, Py_MIN(rank, TDI_MAX_RANK)),
                                  .block_size = 1,
                                  .checks = checks,
                                  .arguments = packed.bytes,
                                  .arrays = packed.arrays};
    const bool is_loaded = tdpy_load_once(self, &call, TDI_FORWARD);
    tdpy_packed_free(&packed);
    return is_loaded ? Py_NewRef(Py_None) : NULL;
}

bool tdpy_add_launcher_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"load", load, METH_VARARGS, NULL}, {0}};
    PyType_Slot slots[] = {
        {Py_tp_new, (void *)create},
        {Py_tp_dealloc, (void *)dealloc},
        {Py_tp_methods, methods},
        {0},
    };
    PyType_Spec spec = {
        .name = "treadle._core.Launcher",
        .basicsize = sizeof(tdpy_launcher),
        .flags = Py_TPFLAGS_DEFAULT,
        .slots = slots,
    };
    return tdpy_add_type(module, &spec, &tdpy_launcher_type);
}
