/* Values that have lost their gradient stay lost through an operator. */
#include "image/adjoint/record.h"
#include "tape/step.h"

typedef struct follower {
    tdi_cuts *cuts;
    tdi_argument_name name;
    bool reaches_gradient;
    bool reads_lost;
} follower;

static td_status follow_input(follower *self, const td_array *array)
{
    self->reads_lost |= tdi_cuts_is_lost(self->cuts, array);
    return self->reaches_gradient ? tdi_cuts_want(self->cuts, array, self->name) : TD_OK;
}

static td_status lose(follower *self, const td_array *array)
{
    return tdi_cuts_lose(self->cuts, array, self->name);
}

static td_status visit_images(follower *self, const char *name, const td_array *array,
                              td_status (*visit)(follower *, const td_array *))
{
    self->name.argument = name;
    TDI_TRY(tdi_array_resolve(array));
    if (!td_array_is_ragged(array)) {
        return visit(self, array);
    }
    for (int64_t i = 0; i < array->shape[0]; i++) {
        td_array *image = NULL;
        TDI_TRY(td_array_item(array, i, &image));
        const td_status status = visit(self, image);
        td_array_release(image);
        TDI_TRY(status);
    }
    return TD_OK;
}

td_status tdi_follow_image_cuts(tdi_tape *tape, const tdi_taped_call *call,
                                const tdi_bound_array *dst)
{
    follower self = {tdi_tape_cuts(tape), {call->op->name, NULL}, dst->grad != NULL, false};
    if (self.cuts->lost.root == NULL) {
        return TD_OK;
    }
    TDI_TRY(visit_images(&self, "src", call->src.data, follow_input));
    for (int i = 0; i < call->parameter_count; i++) {
        const tdi_named_array *parameter = &call->parameters[i];
        TDI_TRY(visit_images(&self, parameter->name, parameter->array.data, follow_input));
    }
    const bool is_float = (TDI_DTYPE(dst->data->dtype) & (TDI_FLOATS | TDI_DTYPE(TD_F64))) != 0;
    return self.reads_lost && is_float && !self.reaches_gradient
               ? visit_images(&self, "dst", dst->data, lose)
               : TD_OK;
}
