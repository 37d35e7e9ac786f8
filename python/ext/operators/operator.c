/* One Python function for each operator's table, and one for its _into form. */
#include "arguments.h"

#include "base/text.h"

#include <string.h>

#define OPERATOR_ADDRESS(name) &tdi_op_##name,
static const tdi_op *const operators[] = {TDI_OPERATORS(OPERATOR_ADDRESS)};

/* The state of the module that serves as a function's `self`. With a module there, the function
 * prints and pickles as a plain one does. */
typedef struct operator_function {
    PyMethodDef method;
    const tdi_op *op;
    bool into;
    bool has_forms;
    int param_count;
} operator_function;

typedef struct call {
    const operator_function *function;
    PyObject *const *positional; /* those after dst and src */
    Py_ssize_t positional_count;
    PyObject *dst;
    PyObject *src;
    PyObject *stream;
    PyObject *named[TDPY_MAX_PARAMS];
} call;

static bool refuse(const call *c, const char *problem, const char *name)
{
    PyErr_Format(PyExc_TypeError, "%s: %s '%s'", c->function->method.ml_name, problem, name);
    return false;
}

static const char *src_name(const tdi_op *op)
{
    return op->src_name != NULL ? op->src_name : "src";
}

/* The flag of the parameters that the function lacks. */
static uint32_t left_out(const operator_function *function)
{
    return function->into ? TDI_OUTPUT : TDI_INTO_FORM;
}

static PyObject **slot_for_keyword(call *c, const char *name)
{
    const operator_function *function = c->function;
    for (int i = 0; i < function->param_count; i++) {
        const tdi_param *param = &function->op->params[i];
        if (strcmp(name, param->name) == 0 && !(param->flags & left_out(function))) {
            return &c->named[i];
        }
    }
    if (strcmp(name, "stream") == 0) {
        return &c->stream;
    }
    if (strcmp(name, "src") == 0 || strcmp(name, src_name(function->op)) == 0) {
        return &c->src;
    }
    return function->into && strcmp(name, "dst") == 0 ? &c->dst : NULL;
}

/* The part of binding that is the same for every signature. */
static bool sort_arguments(call *c, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    Py_ssize_t taken = 0;
    if (c->function->into && taken < count) {
        c->dst = args[taken++];
    }
    if (taken < count) {
        c->src = args[taken++];
    }
    c->positional = args + taken;
    c->positional_count = count - taken;
    const Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++) {
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(keywords, i), NULL);
        if (name == NULL) {
            return false;
        }
        PyObject **slot = slot_for_keyword(c, name);
        if (slot == NULL || *slot != NULL) {
            return refuse(c, slot ? "got two values for" : "has no parameter", name);
        }
        *slot = args[count + i];
    }
    if (c->function->into && c->dst == NULL) {
        return refuse(c, "needs the argument", "dst");
    }
    return c->src != NULL || refuse(c, "needs the argument", src_name(c->function->op));
}

/* Matches arguments to the signature that lacks the parameters flagged `other_form`. Those may
 * still be named, so that no keyword depends on the kind of `src`. */
static bool bind(const call *c, uint32_t other_form, PyObject **values)
{
    const uint32_t skipped = other_form | TDI_KEYWORD_ONLY | left_out(c->function);
    Py_ssize_t taken = 0;
    for (int i = 0; i < c->function->param_count; i++) {
        const tdi_param *param = &c->function->op->params[i];
        values[i] = c->named[i];
        if (!(param->flags & skipped) && taken < c->positional_count) {
            if (values[i] != NULL) {
                return refuse(c, "got two values for", param->name);
            }
            values[i] = c->positional[taken++];
        }
        if (values[i] == Py_None) {
            values[i] = NULL;
        }
    }
    if (taken < c->positional_count) {
        PyErr_Format(PyExc_TypeError,
                     "%s: takes at most %zd positional arguments after src, got %zd",
                     c->function->method.ml_name, taken, c->positional_count);
        return false;
    }
    return true;
}

static bool share_field(const tdi_param *a, const tdi_param *b)
{
    return a->offset == b->offset && !((a->flags | b->flags) & (TDI_UNUSED | TDI_INTO_FORM));
}

static bool refuse_spellings(const call *c, const tdi_param *param, int spellings)
{
    tdi_phrase names = {{0}};
    int index = 0;
    for (const tdi_param *other = c->function->op->params; other->name; other++) {
        if (share_field(param, other)) {
            tdi_phrase_add_choice(&names, other->name, index++, spellings);
        }
    }
    PyErr_Format(PyExc_TypeError, "%s: needs exactly one of %s", c->function->method.ml_name,
                 names.text);
    return false;
}

/* Sets the field of parameter `index`, unless another spelling of it or `dst` does. */
static bool set_param(const call *c, int index, PyObject *const *values, tdpy_options *options)
{
    const tdi_param *params = c->function->op->params;
    const tdi_param *param = &params[index];
    if (param->flags & left_out(c->function)) {
        return true;
    }
    int spellings = 0;
    int given = 0;
    for (int i = 0; i < c->function->param_count; i++) {
        if (share_field(param, &params[i])) {
            spellings++;
            given += values[i] != NULL;
        }
    }
    if (spellings > 1 && given != 1 && (given > 0 || !(param->flags & TDI_OPTIONAL))) {
        return refuse_spellings(c, param, spellings);
    }
    if (values[index] == NULL && given > 0) {
        return true;
    }
    if (values[index] == NULL && !(param->flags & (TDI_OPTIONAL | TDI_UNUSED))) {
        return refuse(c, "needs the argument", param->name);
    }
    return tdpy_options_set(options, param, values[index]);
}

/* On failure `*progress` counts the arguments that did fit, and `options` needs no freeing. */
static bool try_signature(const call *c, uint32_t other_form, const td_array *src,
                          tdpy_options *options, int *progress)
{
    PyObject *values[TDPY_MAX_PARAMS] = {0};
    *progress = -1;
    if (!bind(c, other_form, values)) {
        return false;
    }
    *progress = 0;
    tdpy_options_init(options, c->function->op, c->function->method.ml_name, src);
    for (int i = 0; i < c->function->param_count; i++) {
        const tdi_param *param = &c->function->op->params[i];
        const bool is_missing =
            other_form == TDI_TENSOR_FORM && (param->flags & TDI_RAGGED_NEEDS) && values[i] == NULL;
        if (is_missing ? !refuse(c, "needs the argument", param->name)
                       : !set_param(c, i, values, options)) {
            tdpy_options_free(options);
            return false;
        }
        *progress += values[i] != NULL && !(param->flags & TDI_UNUSED);
    }
    return true;
}

/* Tries CV-CUDA's signature for this kind of `src`, then its other one. If neither fits, the error
 * is that of the closer. */
static bool fill_options(const call *c, const td_array *src, tdpy_options *options)
{
    const uint32_t forms = TDI_TENSOR_FORM | TDI_RAGGED_FORM;
    const uint32_t own_form = td_array_is_ragged(src) ? TDI_RAGGED_FORM : TDI_TENSOR_FORM;
    int first_progress = 0;
    if (try_signature(c, forms & ~own_form, src, options, &first_progress)) {
        return true;
    }
    if (!c->function->has_forms || !PyErr_ExceptionMatches(PyExc_TypeError)) {
        return false;
    }
    PyObject *kind = NULL;
    PyObject *error = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &error, &traceback);
    int second_progress = 0;
    const bool fits = try_signature(c, own_form, src, options, &second_progress);
    if (!fits && second_progress <= first_progress && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Restore(kind, error, traceback);
        return false;
    }
    Py_XDECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return fits;
}

static td_array *import_operand(const call *c, const char *name, PyObject *object)
{
    td_array *array = tdpy_import(object);
    if (array == NULL) {
        tdpy_name_culprit(c->function->method.ml_name, name);
    }
    return array;
}

/* The Format that the caller named, or None. */
static PyObject *format_of_result(const call *c)
{
    for (int i = 0; i < c->function->param_count; i++) {
        if (c->function->op->params[i].type == TDI_PARAM_FORMAT && c->named[i] != NULL) {
            return c->named[i];
        }
    }
    return Py_None;
}

static PyObject *wrap_result(const call *c, td_array *dst)
{
    if (c->dst != NULL) {
        return Py_NewRef(c->dst);
    }
    PyObject *result = tdpy_wrap_array(tdpy_hooks.Tensor, td_array_retain(dst));
    if (result == NULL || !td_array_is_ragged(dst)) {
        return result;
    }
    return PyObject_CallFunction(tdpy_hooks.wrap_ragged, "NOO", result, c->src,
                                 format_of_result(c));
}

static bool apply_untaped(const tdpy_options *options, td_stream *stream, td_array **dst)
{
    td_status status = TD_OK;
    TDPY_WITHOUT_GIL(status, tdi_apply(options->op, stream, dst, options->src, options->structs));
    return tdpy_check(status);
}

static PyObject *apply(const call *c, const td_array *src, const tdpy_options *options)
{
    td_stream *stream = NULL;
    if (!tdpy_choose_stream(c->stream, td_array_device(src), &stream)) {
        tdpy_name_culprit(c->function->method.ml_name, "stream");
        return NULL;
    }
    PyObject *result = NULL;
    td_array *dst = c->dst ? import_operand(c, "dst", c->dst) : NULL;
    if (c->dst == NULL || dst != NULL) {
        const bool ok = tdpy_is_taping()
                            ? tdpy_apply_on_tape(options, stream, c->src, c->dst, &dst, &result)
                            : apply_untaped(options, stream, &dst);
        result = ok && result == NULL ? wrap_result(c, dst) : result;
    }
    td_array_release(dst);
    td_stream_release(stream);
    return result;
}

static PyObject *call_operator(PyObject *self, PyObject *const *args, Py_ssize_t count,
                               PyObject *keywords)
{
    call c = {.function = PyModule_GetState(self)};
    if (!sort_arguments(&c, args, count, keywords)) {
        return NULL;
    }
    td_array *src = import_operand(&c, "src", c.src);
    PyObject *result = NULL;
    tdpy_options options;
    if (src != NULL && fill_options(&c, src, &options)) {
        result = apply(&c, src, &options);
        tdpy_options_free(&options);
    }
    td_array_release(src);
    return result;
}

static PyObject *make_operator(PyObject *Py_UNUSED(module), PyObject *args)
{
    static PyModuleDef holder_definition = {
        .m_base = PyModuleDef_HEAD_INIT,
        .m_name = "treadle.cv",
        .m_size = sizeof(operator_function),
    };
    unsigned int index = 0;
    int into = 0;
    const char *name = NULL;
    const char *doc = NULL;
    if (!PyArg_ParseTuple(args, "Ipss", &index, &into, &name, &doc)) {
        return NULL;
    }
    if (index >= TDI_COUNT_OF(operators)) {
        return PyErr_Format(PyExc_IndexError, "there is no operator %u", index);
    }
    operator_function function = {
        .method = {name, (PyCFunction)(void (*)(void))call_operator, METH_FASTCALL | METH_KEYWORDS,
                   doc},
        .op = operators[index],
        .into = into,
    };
    for (const tdi_param *param = function.op->params; param->name; param++) {
        function.has_forms |= (param->flags & (TDI_TENSOR_FORM | TDI_RAGGED_FORM)) != 0;
        function.param_count++;
    }
    if (function.param_count > TDPY_MAX_PARAMS || function.op->opts_size > TDPY_MAX_OPTS_SIZE) {
        return PyErr_Format(PyExc_SystemError, "%s exceeds the limits in arguments.h", name);
    }
    /* The holder keeps `args`, which own the name and the text. */
    PyObject *holder = PyModule_Create(&holder_definition);
    PyObject *home = holder ? PyModule_GetNameObject(holder) : NULL;
    PyObject *result = NULL;
    if (home != NULL && PyModule_AddObjectRef(holder, "texts", args) == 0) {
        operator_function *state = PyModule_GetState(holder);
        *state = function;
        result = PyCFunction_NewEx(&state->method, holder, home);
    }
    Py_XDECREF(home);
    Py_XDECREF(holder);
    return result;
}

/* Appends `entry`, taking its reference. On failure it clears `*list`. */
static void append(PyObject **list, PyObject *entry)
{
    if (entry == NULL || PyList_Append(*list, entry) < 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(entry);
}

static PyObject *describe_param(const tdi_param *param)
{
    PyObject *choices = PyList_New(0);
    const tdi_choice *choice = param->choices ? param->choices->choices : NULL;
    for (; choices && choice && choice->name; choice++) {
        append(&choices, Py_BuildValue("si", choice->name, choice->value));
    }
    return Py_BuildValue("ssiIidddsN", param->name, param->doc, param->type, param->flags,
                         param->length, param->low, param->high, param->fallback,
                         param->choices ? param->choices->name : "", choices);
}

static PyObject *operator_tables(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    PyObject *tables = PyList_New(0);
    for (size_t i = 0; tables && i < TDI_COUNT_OF(operators); i++) {
        const tdi_op *op = operators[i];
        PyObject *params = PyList_New(0);
        for (const tdi_param *param = op->params; params && param->name; param++) {
            append(&params, describe_param(param));
        }
        append(&tables, Py_BuildValue("sssINsi", op->name, op->doc, op->promise, op->dtypes, params,
                                      src_name(op), op->stacks));
    }
    return tables;
}

PyMethodDef tdpy_operator_functions[] = {
    {"make_operator", make_operator, METH_VARARGS, NULL},
    {"letterbox_placements", tdpy_letterbox_placements, METH_VARARGS, NULL},
    {"operator_tables", operator_tables, METH_NOARGS, NULL},
    {0},
};
