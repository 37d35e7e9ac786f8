/* An operator's call while a tape records: finding the gradients of its arguments. */
#include "arguments.h"

#include "image/adjoint/record.h"

/* Sets `*grad` to a reference or to NULL. `object` may be NULL. */
static bool find_gradient(const tdpy_options *options, const char *name, PyObject *object,
                          td_array **grad)
{
    if (object == NULL) {
        return true;
    }
    PyObject *found = PyObject_CallFunction(tdpy_hooks.gradient_of, "sO", name, object);
    if (found == NULL) {
        tdpy_name_culprit(options->function, name);
        return false;
    }
    *grad = found != Py_None ? td_array_retain(tdpy_array_of(found)) : NULL;
    Py_DECREF(found);
    return true;
}

static bool find_parameters(const tdpy_options *options, tdi_named_array *found, int *count)
{
    for (int i = 0; options->op->params[i].name != NULL; i++) {
        PyObject *value = options->given[i];
        tdi_named_array parameter = {.name = options->op->params[i].name};
        if (!find_gradient(options, parameter.name, value, &parameter.array.grad)) {
            return false;
        }
        if (value != NULL && PyObject_TypeCheck(value, tdpy_array_type)) {
            parameter.array.data = tdpy_array_of(value);
            found[(*count)++] = parameter;
        }
    }
    return true;
}

static PyObject *with_gradient(const tdi_bound_array *result)
{
    return PyObject_CallFunction(tdpy_hooks.with_gradient, "NN",
                                 tdpy_wrap_array(tdpy_hooks.Tensor, td_array_retain(result->data)),
                                 tdpy_wrap_array(tdpy_hooks.Tensor, td_array_retain(result->grad)));
}

bool tdpy_is_taping(void)
{
    return tdi_tape_current() != NULL;
}

bool tdpy_apply_on_tape(const tdpy_options *options, td_stream *stream, PyObject *src,
                        PyObject *given_dst, td_array **dst, PyObject **result)
{
    tdi_named_array parameters[TDPY_MAX_PARAMS];
    tdi_taped_call call = {.op = options->op,
                           .stream = stream,
                           .options = options->structs,
                           .src.data = (td_array *)options->src,
                           .parameters = parameters};
    tdi_bound_array bound = {.data = *dst};
    bound.retains_grad = given_dst != NULL && PyObject_TypeCheck(given_dst, tdpy_array_type) &&
                         ((tdpy_array *)given_dst)->retains_grad;
    bool ok = find_gradient(options, "src", src, &call.src.grad) &&
              find_gradient(options, "dst", given_dst, &bound.grad) &&
              find_parameters(options, parameters, &call.parameter_count);
    if (ok) {
        td_status status = TD_OK;
        TDPY_WITHOUT_GIL(status, tdi_tape_apply(tdi_tape_current(), &call, &bound));
        ok = tdpy_check(status);
    }
    *dst = bound.data;
    if (ok && given_dst == NULL && bound.grad != NULL) {
        *result = with_gradient(&bound);
        ok = *result != NULL && tdpy_tape_note(*result);
    }
    td_array_release(call.src.grad);
    td_array_release(bound.grad);
    for (int i = 0; i < call.parameter_count; i++) {
        td_array_release(parameters[i].array.grad);
    }
    if (!ok) {
        Py_CLEAR(*result);
    }
    return ok;
}
