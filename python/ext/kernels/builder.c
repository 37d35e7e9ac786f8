/* The kernel compiler's builder. A type is a capsule, and a Python number serves as a literal. */
#include "kernel.h"

#include "kernel/builder.h"

enum {
    MAX_TERMS = TDI_MAX_LEAVES
};

typedef struct builder_object {
    PyObject ob_base;
    tdi_builder *builder;
} builder_object;

typedef struct term_object {
    PyObject ob_base;
    PyObject *owner; /* its Builder */
    tdi_term *term;
} term_object;

static PyTypeObject *builder_type;
static PyTypeObject *term_type;

static const char function_name[] = "treadle.function";

static tdi_builder *builder_of(PyObject *self)
{
    return ((builder_object *)self)->builder;
}

static PyObject *term_result(PyObject *self, td_status status, tdi_term *const *term)
{
    term_object *object =
        tdpy_check(status) ? (term_object *)PyType_GenericAlloc(term_type, 0) : NULL;
    if (object != NULL) {
        object->owner = Py_NewRef(self);
        object->term = *term;
    }
    return (PyObject *)object;
}

static bool to_integer(tdi_builder *builder, PyObject *number, tdi_term **out)
{
    int overflow = 0;
    const long long small = PyLong_AsLongLongAndOverflow(number, &overflow);
    const bool is_negative = overflow == 0 && small < 0;
    const uint64_t magnitude = is_negative ? -(uint64_t)small : PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred()) {
        PyErr_SetString(PyExc_OverflowError, "an integer in a kernel must fit 64 bits");
        return false;
    }
    return tdpy_check(tdi_build_integer(builder, magnitude, is_negative, out));
}

static bool to_term(PyObject *self, PyObject *object, tdi_term **out)
{
    if (Py_TYPE(object) == term_type && ((term_object *)object)->owner == self) {
        *out = ((term_object *)object)->term;
        return true;
    }
    if (PyLong_CheckExact(object)) {
        return to_integer(builder_of(self), object, out);
    }
    if (PyFloat_CheckExact(object)) {
        return tdpy_check(tdi_build_real(builder_of(self), PyFloat_AsDouble(object), out));
    }
    tdpy_wrong_type("an operand", "a value of this function", object);
    return false;
}

/* The terms stay valid until the next call; the GIL protects them. */
static bool to_terms(PyObject *self, PyObject *list, tdi_terms *out)
{
    static tdi_term *items[MAX_TERMS];
    const Py_ssize_t count = PyList_Size(list);
    if (count > MAX_TERMS) {
        PyErr_Format(PyExc_TypeError, "a call has at most %d arguments", MAX_TERMS);
    }
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        to_term(self, PyList_GetItem(list, i), &items[i]);
    }
    *out = (tdi_terms){items, (int)count};
    return !PyErr_Occurred();
}

static int to_function(PyObject *capsule, void *function)
{
    *(void **)function = capsule != Py_None ? PyCapsule_GetPointer(capsule, function_name) : NULL;
    return !PyErr_Occurred();
}

/* The arguments that a method may take. */
typedef struct arguments {
    tdi_builder *builder;
    PyObject *objects[2];
    tdi_term *terms[2];
    PyObject *list;
    tdi_terms many;
    const tdi_type *type;
    const char *name;
    const char *site;
    int number;
    tdi_term *result;
} arguments;

static bool convert_terms(PyObject *self, arguments *a)
{
    for (int i = 0; i < 2 && a->objects[i] != NULL; i++) {
        if (!to_term(self, a->objects[i], &a->terms[i])) {
            return false;
        }
    }
    return a->list == NULL || to_terms(self, a->list, &a->many);
}

/* Defines a method that parses into `a` and gives `result`. */
#define METHOD(method, result, format, ...)                                                        \
    static PyObject *build_##method(PyObject *self, PyObject *args)                                \
    {                                                                                              \
        arguments a = {.builder = builder_of(self)};                                               \
        if (!PyArg_ParseTuple(args, format, __VA_ARGS__) || !convert_terms(self, &a)) {            \
            return NULL;                                                                           \
        }                                                                                          \
        return result;                                                                             \
    }
#define TERM(function, ...)                                                                        \
    term_result(self, function(a.builder, __VA_ARGS__, &a.result), &a.result)
#define TYPE tdpy_to_type, &a.type

METHOD(parameter, TERM(tdi_build_parameter, a.name, a.type), "sO&", &a.name, TYPE)
METHOD(variable, TERM(tdi_build_variable, a.type), "O&", TYPE)
METHOD(tid, TERM(tdi_build_tid, a.number), "i", &a.number)
METHOD(read, TERM(tdi_build_read, a.terms[0]), "O", &a.objects[0])
METHOD(member, TERM(tdi_build_member, a.terms[0], a.name), "Os", &a.objects[0], &a.name)
METHOD(index, TERM(tdi_build_index, a.terms[0], a.terms[1], a.site), "OOz", &a.objects[0],
       &a.objects[1], &a.site)
METHOD(extent, TERM(tdi_build_extent, a.terms[0], a.number), "Oi", &a.objects[0], &a.number)
METHOD(apply, TERM(tdi_build_apply, a.name, a.many, a.site), "sO|z", &a.name, &a.list, &a.site)
METHOD(atomic, TERM(tdi_build_atomic, a.name, a.many, a.site), "sOz", &a.name, &a.list, &a.site)
METHOD(construct, TERM(tdi_build_construct, a.type, a.many), "O&O", TYPE, &a.list)
METHOD(adjoint, TERM(tdi_build_adjoint, a.terms[0]), "O", &a.objects[0])
METHOD(native, TERM(tdi_build_native, a.name, a.type, a.many), "sO&O", &a.name, TYPE, &a.list)
METHOD(scratch, TERM(tdi_build_scratch, a.number), "i", &a.number)
METHOD(described, TERM(tdi_build_object, a.terms[0], a.number, a.type), "OiO&", &a.objects[0],
       &a.number, TYPE)
METHOD(begin_range, TERM(tdi_build_range, a.many, a.number, a.site), "Opz", &a.list, &a.number,
       &a.site)
METHOD(assign, tdpy_none(tdi_build_assign(a.builder, a.terms[0], a.terms[1])), "OO", &a.objects[0],
       &a.objects[1])
METHOD(print, tdpy_none(tdi_build_print(a.builder, a.name, a.many)), "sO", &a.name, &a.list)
METHOD(check, tdpy_none(tdi_build_assert(a.builder, a.terms[0], a.site)), "Oz", &a.objects[0],
       &a.site)
METHOD(begin_if, tdpy_none(tdi_build_if(a.builder, a.terms[0])), "O", &a.objects[0])
METHOD(begin_else, tdpy_none(tdi_build_else(a.builder)), "", NULL)
METHOD(begin_loop, tdpy_none(tdi_build_loop(a.builder)), "", NULL)
METHOD(end, tdpy_none(tdi_build_end(a.builder)), "", NULL)
METHOD(jump, tdpy_none(tdi_build_jump(a.builder, (tdi_jump)a.number)), "i", &a.number)

static PyObject *build_constant(PyObject *self, PyObject *args)
{
    arguments a = {.builder = builder_of(self)};
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "O&y#", TYPE, &a.name, &size)) {
        return NULL;
    }
    if (size != a.type->size) {
        return PyErr_Format(PyExc_TypeError, "%s has %d bytes", a.type->name, a.type->size);
    }
    return TERM(tdi_build_constant, a.type, a.name);
}

static PyObject *build_call(PyObject *self, PyObject *args)
{
    arguments a = {.builder = builder_of(self)};
    tdi_callee callee = {0};
    tdi_terms results = {0};
    if (!PyArg_ParseTuple(args, "O&O&O&Oz", to_function, &callee.function, to_function,
                          &callee.gradient, to_function, &callee.replay, &a.list, &a.site) ||
        !convert_terms(self, &a) ||
        !tdpy_check(callee.function != NULL
                        ? tdi_build_call(a.builder, &callee, a.many, a.site, &results)
                        : tdi_fail(TD_INVALID, "a call needs a function"))) {
        return NULL;
    }
    PyObject *list = PyList_New(results.count);
    for (int i = 0; list != NULL && i < results.count; i++) {
        PyObject *term = term_result(self, TD_OK, &results.items[i]);
        if (term == NULL || PyList_SetItem(list, i, term) < 0) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static void free_function(PyObject *capsule)
{
    tdi_function_free(PyCapsule_GetPointer(capsule, function_name));
}

static PyObject *build_function(PyObject *self, PyObject *args)
{
    arguments a = {.builder = builder_of(self)};
    tdi_function *function = NULL;
    if (!PyArg_ParseTuple(args, "O", &a.list) || !convert_terms(self, &a) ||
        !tdpy_check(tdi_build_function(a.builder, a.many, &function))) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(function, function_name, free_function);
    if (capsule == NULL) {
        tdi_function_free(function);
    }
    return capsule;
}

static PyObject *build_program(PyObject *self, PyObject *args)
{
    const char *name = NULL;
    int fuses = 0;
    int drops_zeros = 0;
    tdi_program *program = NULL;
    if (!PyArg_ParseTuple(args, "spp", &name, &fuses, &drops_zeros) ||
        !tdpy_check(
            tdi_build_program(builder_of(self), name, (tdi_math){fuses, drops_zeros}, &program))) {
        return NULL;
    }
    return tdpy_wrap_program(program);
}

static PyObject *new_builder(PyTypeObject *type, PyObject *Py_UNUSED(args),
                             PyObject *Py_UNUSED(keywords))
{
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self != NULL && !tdpy_check(tdi_builder_new(&((builder_object *)self)->builder))) {
        Py_CLEAR(self);
    }
    return self;
}

static void free_builder(PyObject *self)
{
    tdi_builder_free(builder_of(self));
    tdpy_free_instance(self);
}

static void free_term(PyObject *self)
{
    Py_DECREF(((term_object *)self)->owner);
    tdpy_free_instance(self);
}

static PyObject *get_type(PyObject *self, void *Py_UNUSED(closure))
{
    return tdpy_wrap_type(tdi_term_type(((term_object *)self)->term));
}

static PyObject *get_is_element(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(tdi_term_is_element(((term_object *)self)->term));
}

#define ROW(method) {#method, build_##method, METH_VARARGS, NULL}
static PyMethodDef methods[] = {
    ROW(parameter),  ROW(variable),  ROW(constant), ROW(tid),         ROW(read),
    ROW(member),     ROW(index),     ROW(extent),   ROW(apply),       ROW(atomic),
    ROW(assign),     ROW(construct), ROW(adjoint),  ROW(begin_range), ROW(begin_loop),
    ROW(begin_else), ROW(print),     ROW(begin_if), ROW(check),       ROW(end),
    ROW(jump),       ROW(call),      ROW(function), ROW(program),     ROW(native),
    ROW(scratch),    ROW(described), {0},
};

static PyGetSetDef term_properties[] = {
    {"type", get_type, NULL, NULL, NULL},
    {"is_element", get_is_element, NULL, NULL, NULL},
    {0},
};

bool tdpy_add_builder(PyObject *module)
{
    PyType_Slot builder_slots[] = {{Py_tp_new, (void *)new_builder},
                                   {Py_tp_dealloc, (void *)free_builder},
                                   {Py_tp_methods, methods},
                                   {0}};
    PyType_Slot term_slots[] = {
        {Py_tp_dealloc, (void *)free_term}, {Py_tp_getset, term_properties}, {0}};
    PyType_Spec builder = {"treadle._core.Builder", sizeof(builder_object), 0, Py_TPFLAGS_DEFAULT,
                           builder_slots};
    PyType_Spec term = {"treadle._core.Term", sizeof(term_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, term_slots};
    return tdpy_add_type(module, &builder, &builder_type) &&
           tdpy_add_type(module, &term, &term_type) && tdpy_add_programs(module);
}
