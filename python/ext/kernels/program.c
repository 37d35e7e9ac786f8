/* The kernel compiler's types and finished programs. */
#include "kernel.h"

#include <stdlib.h>
#include <string.h>

typedef struct program_object {
    PyObject ob_base;
    tdi_program *program;
} program_object;

static PyTypeObject *program_type;

/* One capsule for each type, by its address, so that `is` compares types. */
static PyObject *type_capsules;

static const char type_name[] = "treadle.type";

int tdpy_to_type(PyObject *capsule, void *type)
{
    *(void **)type = PyCapsule_GetPointer(capsule, type_name);
    return *(void **)type != NULL;
}

PyObject *tdpy_wrap_type(const tdi_type *type)
{
    PyObject *key = PyLong_FromVoidPtr((void *)type);
    PyObject *capsule = key != NULL ? Py_XNewRef(PyDict_GetItem(type_capsules, key)) : NULL;
    if (key != NULL && capsule == NULL) {
        capsule = PyCapsule_New((void *)type, type_name, NULL);
        if (capsule != NULL && PyDict_SetItem(type_capsules, key, capsule) < 0) {
            Py_CLEAR(capsule);
        }
    }
    Py_XDECREF(key);
    return capsule;
}

static PyObject *numeric_type(PyObject *Py_UNUSED(module), PyObject *args)
{
    int kind = 0;
    int scalar = 0;
    int rows = 1;
    int columns = 1;
    const tdi_type *type = NULL;
    if (!PyArg_ParseTuple(args, "ii|ii", &kind, &scalar, &rows, &columns) ||
        !tdpy_check(tdi_numeric_type((tdi_kind)kind, scalar, rows, columns, &type))) {
        return NULL;
    }
    return tdpy_wrap_type(type);
}

static PyObject *array_type(PyObject *Py_UNUSED(module), PyObject *args)
{
    const tdi_type *type = NULL;
    int rank = 0;
    if (!PyArg_ParseTuple(args, "O&i", tdpy_to_type, &type, &rank) ||
        !tdpy_check(tdi_array_type(type, rank, &type))) {
        return NULL;
    }
    return tdpy_wrap_type(type);
}

static PyObject *struct_type(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    PyObject *list = NULL;
    if (!PyArg_ParseTuple(args, "sO!", &name, &PyList_Type, &list)) {
        return NULL;
    }
    const Py_ssize_t count = PyList_Size(list);
    tdi_field *fields = calloc((size_t)count + 1, sizeof *fields);
    if (fields == NULL) {
        return PyErr_NoMemory();
    }
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        ok = PyArg_Parse(PyList_GetItem(list, i), "(sO&)", &fields[i].name, tdpy_to_type,
                         &fields[i].type);
    }
    const tdi_type *type = NULL;
    ok = ok && tdpy_check(tdi_struct_type(name, fields, (int)count, &type));
    free(fields);
    return ok ? tdpy_wrap_type(type) : NULL;
}

static PyObject *describe_type(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const tdi_type *type = NULL;
    if (!tdpy_to_type(capsule, (void *)&type)) {
        return NULL;
    }
    return Py_BuildValue(
        "iii(ii)N", type->kind, type->scalar, type->rank, type->shape[0], type->shape[1],
        type->element != NULL ? tdpy_wrap_type(type->element) : Py_NewRef(Py_None));
}

PyObject *tdpy_wrap_program(tdi_program *program)
{
    PyObject *self = PyType_GenericAlloc(program_type, 0);
    if (self == NULL) {
        tdi_program_release(program);
        return NULL;
    }
    ((program_object *)self)->program = program;
    return self;
}

int tdpy_to_program(PyObject *object, void *program)
{
    if (Py_TYPE(object) != program_type) {
        tdpy_wrong_type("program", "a Program", object);
        return 0;
    }
    *(tdi_program **)program = ((program_object *)object)->program;
    return 1;
}

static void free_program(PyObject *self)
{
    tdi_program_release(((program_object *)self)->program);
    tdpy_free_instance(self);
}

static PyObject *dump(PyObject *self, PyObject *Py_UNUSED(args))
{
    char *text = NULL;
    if (!tdpy_check(tdi_program_dump(((program_object *)self)->program, &text))) {
        return NULL;
    }
    PyObject *result = PyUnicode_FromString(text);
    free(text);
    return result;
}

/* The source for arrays that all have the same flags. */
static PyObject *source(PyObject *self, PyObject *args)
{
    const tdi_program *program = ((program_object *)self)->program;
    uint8_t flags[TDI_MAX_LEAVES];
    int direction = 0;
    int is_cuda = 0;
    int flag = 0;
    tdi_kernel_variant variant = {.checks = true, .arrays = flags};
    if (!PyArg_ParseTuple(args, "ipii", &direction, &is_cuda, &variant.rank, &flag)) {
        return NULL;
    }
    variant.direction = (tdi_direction)direction;
    variant.is_cuda = is_cuda;
    memset(flags, flag, sizeof flags);
    tdi_translation translation;
    if (!tdpy_check(tdi_program_translate(program, &variant, &translation))) {
        return NULL;
    }
    PyObject *result = PyUnicode_FromString(translation.source);
    tdi_translation_free(&translation);
    return result;
}

static PyObject *describe_program(PyObject *self, PyObject *Py_UNUSED(args))
{
    const tdi_program *program = ((program_object *)self)->program;
    PyObject *uses = PyList_New(program->array_count);
    for (int i = 0; uses != NULL && i < program->array_count; i++) {
        const tdi_array_slot *slot = &program->arrays[i];
        PyObject *use = Py_BuildValue("ii", slot->is_read, slot->is_written);
        if (use == NULL || PyList_SetItem(uses, i, use) < 0) {
            Py_CLEAR(uses);
        }
    }
    return Py_BuildValue("iiiN", program->rank, program->prints, program->ids != TDI_NO_IDS, uses);
}

/* The forward translation, for arrays that all have the same flags. */
static PyObject *translate(PyObject *self, PyObject *args)
{
    const tdi_program *program = ((program_object *)self)->program;
    int is_cuda = 0;
    int is_huge = 0;
    int checks = 0;
    int flag = 0;
    if (!PyArg_ParseTuple(args, "pppi", &is_cuda, &is_huge, &checks, &flag)) {
        return NULL;
    }
    uint8_t flags[TDI_MAX_LEAVES];
    memset(flags, flag, sizeof flags);
    const tdi_kernel_variant variant = {.is_cuda = is_cuda,
                                        .is_huge = is_huge,
                                        .checks = checks,
                                        .rank = program->rank,
                                        .arrays = flags};
    tdi_translation made;
    if (!tdpy_check(tdi_program_translate(program, &variant, &made))) {
        return NULL;
    }
    PyObject *sites = PyList_New(made.site_count);
    for (int i = 0; sites != NULL && i < made.site_count; i++) {
        PyObject *site = Py_BuildValue("is", made.sites[i].kind, made.sites[i].text);
        if (site == NULL || PyList_SetItem(sites, i, site) < 0) {
            Py_CLEAR(sites);
        }
    }
    PyObject *result = Py_BuildValue("sNiiiii", made.source, sites, made.cost, made.shared_atomics,
                                     made.has_loops, made.has_run, made.is_brief);
    tdi_translation_free(&made);
    return result;
}

static PyObject *export_prelude(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    char *text = NULL;
    PyObject *result = tdpy_check(tdi_export_prelude(&text)) ? PyUnicode_FromString(text) : NULL;
    free(text);
    return result;
}

static PyMethodDef functions[] = {
    {"export_prelude", export_prelude, METH_NOARGS, NULL},
    {"numeric_type", numeric_type, METH_VARARGS, NULL},
    {"array_type", array_type, METH_VARARGS, NULL},
    {"struct_type", struct_type, METH_VARARGS, NULL},
    {"describe_type", describe_type, METH_O, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"dump", dump, METH_NOARGS, NULL},
    {"source", source, METH_VARARGS, NULL},
    {"describe", describe_program, METH_NOARGS, NULL},
    {"translate", translate, METH_VARARGS, NULL},
    {0},
};

bool tdpy_add_programs(PyObject *module)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, (void *)free_program}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {"treadle._core.Program", sizeof(program_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    type_capsules = PyDict_New();
    return type_capsules != NULL && PyModule_AddFunctions(module, functions) == 0 &&
           tdpy_add_type(module, &spec, &program_type);
}
