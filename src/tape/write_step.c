/* Copies and fills on a tape. */
#include "tape/accumulate.h"
#include "tape/step.h"

#include "base/status.h"

#include <stdlib.h>

/* Only gradients are held, since no value is needed. */
typedef struct write_step {
    tdi_step step;
    td_array *dst_grad;
    td_array *src_grad; /* NULL for a fill, or for a copy of constants */
    bool retains_grad;
} write_step;

static td_status clear(const tdi_sweep *sweep, td_array *grad)
{
    return td_array_fill(tdi_sweep_stream(sweep, grad->device), grad, &(double){0});
}

static td_status add_to_source(const write_step *self, tdi_sweep *sweep, const td_array *flow)
{
    td_device *device = self->src_grad->device;
    td_stream *stream = tdi_sweep_stream(sweep, device);
    if (flow->device == device) {
        return tdi_accumulate(stream, self->src_grad, flow, 1);
    }
    td_array *moved = NULL;
    td_stream *mover = tdi_is_gpu(device) ? stream : tdi_sweep_stream(sweep, flow->device);
    TDI_TRY(td_array_clone(mover, device, flow, &moved));
    const td_status status = tdi_accumulate(stream, self->src_grad, moved, 1);
    td_array_release(moved);
    return status;
}

static td_status backward(tdi_step *step, tdi_sweep *sweep)
{
    const write_step *self = (write_step *)step;
    td_array *grad = self->dst_grad;
    if (!self->retains_grad && !(self->src_grad && tdi_arrays_overlap(grad, self->src_grad))) {
        TDI_TRY(self->src_grad != NULL ? add_to_source(self, sweep, grad) : TD_OK);
        return clear(sweep, grad);
    }
    td_array *flow = NULL;
    TDI_TRY(td_array_clone(tdi_sweep_stream(sweep, grad->device), grad->device, grad, &flow));
    td_status status = clear(sweep, grad);
    if (status == TD_OK && self->src_grad != NULL) {
        status = add_to_source(self, sweep, flow);
    }
    if (status == TD_OK && self->retains_grad) {
        status = tdi_sweep_set_aside(sweep, grad, flow);
    }
    td_array_release(flow);
    return status;
}

static void free_step(tdi_step *step)
{
    write_step *self = (write_step *)step;
    td_array_release(self->dst_grad);
    td_array_release(self->src_grad);
    free(self);
}

static td_status follow_cuts(tdi_cuts *cuts, const tdi_bound_array *dst, const tdi_bound_array *src)
{
    if (dst->grad != NULL) {
        return src != NULL ? tdi_cuts_want(cuts, src->data, (tdi_argument_name){"copy", "src"})
                           : TD_OK;
    }
    if (src != NULL && (src->grad != NULL || tdi_cuts_is_lost(cuts, src->data))) {
        return tdi_cuts_lose(cuts, dst->data, (tdi_argument_name){"copy", "dest"});
    }
    tdi_cuts_heal(cuts, dst->data);
    return TD_OK;
}

td_status tdi_tape_write(tdi_tape *tape, const tdi_bound_array *dst, const tdi_bound_array *src)
{
    static const tdi_step_kind kind = {backward, free_step};
    TDI_TRY(follow_cuts(tdi_tape_cuts(tape), dst, src));
    if (dst->grad == NULL) {
        return TD_OK;
    }
    write_step *self = malloc(sizeof *self);
    if (self == NULL) {
        return tdi_no_memory();
    }
    *self = (write_step){
        .step.kind = &kind,
        .dst_grad = td_array_retain(dst->grad),
        .src_grad = src != NULL && src->grad != NULL ? td_array_retain(src->grad) : NULL,
        .retains_grad = dst->retains_grad,
    };
    tdi_tape_add(tape, &self->step);
    return TD_OK;
}
