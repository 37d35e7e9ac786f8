/* Reading a launch's arguments: arrays and structs here, and the rest in launch_values.c. */
#include "launch.h"

#include "array/array.h"
#include "base/text.h"

#include <string.h>

typedef struct cursor {
    tdpy_packed *packed;
    const tdpy_entry *entry;
    tdi_bound_array *array;
    bool is_adjoint;
} cursor;

bool tdpy_packed_new(const tdpy_launcher *launcher, tdpy_packed *out)
{
    out->program = tdi_launcher_program(launcher->launcher);
    out->entries = launcher->entries;
    out->is_taped = false;
    const size_t array_bytes = (size_t)out->program->array_count * sizeof *out->arrays;
    const size_t size = array_bytes + (size_t)out->program->parameters->size;
    out->heap = size > sizeof out->local ? PyMem_Malloc(size) : NULL;
    char *memory = size > sizeof out->local ? out->heap : out->local;
    if (memory == NULL) {
        PyErr_NoMemory();
        return false;
    }
    out->arrays = memset(memory, 0, size);
    out->bytes = memory + array_bytes;
    return true;
}

void tdpy_packed_free(tdpy_packed *packed)
{
    for (int i = 0; i < packed->program->array_count; i++) {
        td_array_release(packed->arrays[i].data);
        td_array_release(packed->arrays[i].grad);
    }
    PyMem_Free(packed->heap);
}

/* Whether the array's last axes and its dtype are those of the type's elements. */
static bool has_layout(const td_array *array, const tdi_type *type)
{
    const tdi_type *element = type->element;
    const int64_t *inner = array->shape + type->rank;
    if (element->kind == TDI_KIND_STRUCT) {
        return array->dtype == TD_U8 && array->ndim == type->rank + 1 && inner[0] == element->size;
    }
    bool matches = array->dtype == element->scalar && array->ndim == type->rank + element->rank;
    for (int axis = 0; matches && axis < element->rank; axis++) {
        matches = inner[axis] == element->shape[axis];
    }
    return matches;
}

static void refuse_array(PyObject *value, const td_array *array, const tdi_type *type)
{
    PyObject *found =
        PyObject_CallFunction(tdpy_hooks.describe_array, "Oss", value, td_dtype_name(array->dtype),
                              tdi_tuple_phrase(array->shape, array->ndim).text);
    if (found != NULL) {
        PyErr_Format(PyExc_TypeError, "%s is needed, got %U", type->name, found);
        Py_DECREF(found);
    }
}

/* Unless `out->data` is NULL the caller has references to release, even after a failure. */
static bool bind(PyObject *value, const tdi_type *type, PyObject *element, tdi_bound_array *out)
{
    bool has_other_element = false;
    if (PyObject_TypeCheck(value, tdpy_array_type)) {
        const tdpy_array *ours = (const tdpy_array *)value;
        out->data = td_array_retain(ours->array);
        out->grad = ours->grad != NULL ? td_array_retain(tdpy_array_of(ours->grad)) : NULL;
        out->retains_grad = ours->retains_grad;
        has_other_element = ours->element != NULL && ours->element != element;
    } else if (PyList_Check(value) || PyTuple_Check(value)) {
        PyErr_Format(PyExc_TypeError, "%s is needed, got a sequence; make one with array(...)",
                     type->name);
    } else {
        out->data = tdpy_import(value);
    }
    if (out->data != NULL && (has_other_element || !has_layout(out->data, type))) {
        refuse_array(value, out->data, type);
        return false;
    }
    return out->data != NULL;
}

static bool bind_adjoint(PyObject *value, const tdi_type *type, PyObject *element,
                         tdi_bound_array *primal)
{
    tdi_bound_array adjoint = {0};
    bool is_bound = bind(value, type, element, &adjoint);
    if (is_bound && (primal->data == NULL || memcmp(primal->data->shape, adjoint.data->shape,
                                                    (size_t)type->rank * sizeof(int64_t)) != 0)) {
        PyErr_SetString(PyExc_ValueError, "its shape is not the argument's");
        is_bound = false;
    }
    td_array_release(adjoint.grad);
    td_array_release(primal->grad);
    primal->grad = adjoint.data;
    return is_bound;
}

/* Every fault of an argument is a RuntimeError that names it. */
static bool blame(const cursor *at, const tdpy_entry *entry)
{
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError)) {
        return false;
    }
    PyObject *kind = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &value, &traceback);
    PyErr_NormalizeException(&kind, &value, &traceback);
    PyErr_Format(tdpy_hooks.InvalidError, "kernel '%s': %s '%U': %S", at->packed->program->name,
                 at->is_adjoint ? "the adjoint of" : "argument", entry->label, value);
    Py_DECREF(kind);
    Py_DECREF(value);
    Py_XDECREF(traceback);
    return false;
}

/* Any array that the elements of an array of structs refer to may be written. */
static bool announce_referents(PyObject *value, const tdi_type *element)
{
    if (element->kind != TDI_KIND_STRUCT || !PyObject_TypeCheck(value, tdpy_array_type) ||
        ((tdpy_array *)value)->element == NULL ||
        (tdi_save_before_write == NULL && td_capture_device() == NULL)) {
        return true;
    }
    PyObject *result = PyObject_CallMethod(value, "_prepare_referents", NULL);
    Py_XDECREF(result);
    return result != NULL;
}

static bool pack_one(cursor *at, PyObject *value, const tdi_type *type, char *out);

static bool pack_struct(cursor *at, const tdpy_entry *entry, PyObject *value, const tdi_type *type,
                        char *out)
{
    const bool is_absent = at->is_adjoint && value == Py_None;
    if (!is_absent && (PyObject *)Py_TYPE(value) != entry->type) {
        tdpy_wrong_type("it", type->name, value);
        return blame(at, entry);
    }
    bool is_packed = true;
    for (int i = 0; is_packed && i < type->field_count; i++) {
        const tdi_field *field = &type->fields[i];
        PyObject *part = is_absent ? Py_NewRef(value) : PyObject_GetAttr(value, at->entry->name);
        is_packed = part != NULL && pack_one(at, part, field->type, out + field->offset);
        Py_XDECREF(part);
    }
    return is_packed;
}

static bool pack_one(cursor *at, PyObject *value, const tdi_type *type, char *out)
{
    const tdpy_entry *entry = at->entry++;
    if (type->kind == TDI_KIND_STRUCT) {
        return pack_struct(at, entry, value, type, out);
    }
    if (type->kind != TDI_KIND_ARRAY) {
        return at->is_adjoint || tdpy_pack_value(value, type, entry->type, out) || blame(at, entry);
    }
    if (!at->is_adjoint && ((at->packed->is_taped && !tdpy_tape_note(value)) ||
                            !announce_referents(value, type->element))) {
        return blame(at, entry);
    }
    tdi_bound_array *array = at->array++;
    return value == Py_None ||
           (at->is_adjoint ? bind_adjoint : bind)(value, type, entry->type, array) ||
           blame(at, entry);
}

static bool pack_lists(tdpy_packed *packed, PyObject *const *lists, bool is_adjoint)
{
    const tdi_type *parameters = packed->program->parameters;
    const Py_ssize_t split = lists[0] != NULL ? Py_SIZE(lists[0]) : 0;
    const Py_ssize_t count = split + (lists[1] != NULL ? Py_SIZE(lists[1]) : 0);
    if (is_adjoint && count == 0) {
        return true;
    }
    if (count != parameters->field_count) {
        PyErr_Format(tdpy_hooks.InvalidError, "kernel '%s' takes %d %s, got %zd",
                     packed->program->name, parameters->field_count,
                     is_adjoint ? "adjoints" : "arguments", count);
        return false;
    }
    cursor at = {packed, packed->entries, packed->arrays, is_adjoint};
    for (Py_ssize_t i = 0; i < count; i++) {
        const tdi_field *field = &parameters->fields[i];
        PyObject *value = PyTuple_GetItem(lists[i >= split], i < split ? i : i - split);
        if (!pack_one(&at, value, field->type, packed->bytes + field->offset)) {
            return false;
        }
    }
    return true;
}

bool tdpy_pack(tdpy_packed *packed, PyObject *const *lists)
{
    return pack_lists(packed, lists, false);
}

bool tdpy_pack_adjoints(tdpy_packed *packed, PyObject *const *lists)
{
    return pack_lists(packed, lists, true);
}
