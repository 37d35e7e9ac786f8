#include "image/adjoint/step.h"

#include "profile/span.h"

#include <stdlib.h>

/* One backward run of a step. */
typedef struct sweeper {
    tdi_image_step *step;
    td_stream *stream;
    td_array *values;
    td_array *operand;
} sweeper;

typedef struct images {
    td_array *array; /* may be NULL */
    tdi_axes axes;
} images;

static td_status clear(td_stream *stream, td_array *grad)
{
    return td_array_fill(stream, grad, &(double){0});
}

static tdi_view view_of(images batch, int64_t image)
{
    if (batch.array == NULL) {
        return (tdi_view){0};
    }
    return td_array_is_ragged(batch.array) ? tdi_image_view(batch.array, batch.axes, image)
                                           : tdi_batch_view(batch.array, batch.axes);
}

static bool has_own_targets(const tdi_image_step *step, const td_array *target)
{
    const td_array *other = step->operand_grad;
    if (target != NULL && (td_array_is_ragged(target) || !tdi_array_is_dense(target))) {
        return false;
    }
    return other == NULL ||
           (step->operand_grad_view.image_stride != 0 && tdi_array_is_dense(other) &&
            (target == NULL || !tdi_arrays_overlap(target, other)));
}

static void bind(const sweeper *self, const tdi_adjoint *adjoint, images flow, images target)
{
    const tdi_image_step *step = self->step;
    tdi_adjoint_pass *pass = adjoint->pass;
    pass->flow = view_of(flow, 0);
    pass->values =
        view_of((images){adjoint == step->plan.adjoints ? self->values : NULL, step->src_axes}, 0);
    pass->operand_grad = step->operand_grad_view;
    pass->has_own_targets = has_own_targets(step, target.array);
    for (int64_t i = 0; i < pass->job_count; i++) {
        tdi_adjoint_job *job = &tdi_jobs_of(adjoint)[i];
        tdi_view view = view_of(target, i);
        view.width = job->target.width;
        view.height = job->target.height;
        job->target = view;
        if (adjoint->operand_field != 0) {
            const char *address = self->operand->data + step->operand_start;
            memcpy((char *)job + adjoint->operand_field, (const void *)&address, sizeof address);
        }
    }
}

/* A gradient that is added to is both read and written. */
static void begin_span(const sweeper *self, const tdi_adjoint *adjoint, images flow, images target)
{
    int64_t bytes = tdi_array_bytes(flow.array) + 2 * tdi_array_bytes(target.array);
    if (adjoint->pass->values.data != NULL) {
        bytes += tdi_array_bytes(self->values);
    }
    if (adjoint->operand_field != 0) {
        bytes += tdi_array_bytes(self->operand) + 2 * tdi_array_bytes(self->step->operand_grad);
    }
    tdi_backward_span_begin(TDI_SPAN_OPERATOR, self->step->name, self->stream, bytes);
}

static td_status run(const sweeper *self, const tdi_adjoint *adjoint, images flow, images target)
{
    const td_array *const used[] = {flow.array, target.array, self->values, self->operand,
                                    self->step->operand_grad};
    for (size_t i = 0; i < TDI_COUNT_OF(used); i++) {
        TDI_TRY(used[i] != NULL ? tdi_array_begin(used[i], self->stream) : TD_OK);
    }
    bind(self, adjoint, flow, target);
    TDI_TRY(TDI_SPAN_AFTER(begin_span(self, adjoint, flow, target),
                           tdi_run_adjoint(adjoint, self->stream)));
    for (size_t i = 0; i < TDI_COUNT_OF(used); i++) {
        TDI_TRY(used[i] != NULL ? tdi_array_end(used[i], self->stream) : TD_OK);
    }
    return TD_OK;
}

/* Zeros, with room for the largest input of the pass. */
static td_status new_intermediate(td_stream *stream, const tdi_adjoint *adjoint, images *out)
{
    const tdi_adjoint_pass *pass = adjoint->pass;
    int32_t width = 0;
    int32_t height = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        width = tdi_max(width, tdi_adjoint_job_of(pass, i)->target.width);
        height = tdi_max(height, tdi_adjoint_job_of(pass, i)->target.height);
    }
    const int64_t shape[] = {pass->image_count, height, width, pass->input_channels};
    tdi_axes_of("NHWC", 4, &out->axes);
    TDI_TRY(tdi_array_new_on(stream, TD_F32, 4, shape, &out->array));
    return clear(stream, out->array);
}

static td_status prepare(sweeper *self)
{
    tdi_image_step *step = self->step;
    td_array *const written[] = {step->src_grad, step->operand_grad};
    for (size_t i = 0; i < TDI_COUNT_OF(written); i++) {
        TDI_TRY(written[i] != NULL ? tdi_array_prepare_write("backward", written[i]) : TD_OK);
    }
    if (step->src_values != NULL) {
        TDI_TRY(tdi_watch_values(step->src_values, self->stream, step->name, &self->values));
    }
    return step->operand_bytes != NULL
               ? tdi_watch_values(step->operand_bytes, self->stream, step->name, &self->operand)
               : TD_OK;
}

static td_status propagate(tdi_image_step *step, td_stream *stream, td_array *result_grad)
{
    if (step->src_grad == NULL && step->operand_grad == NULL) {
        return TD_OK;
    }
    sweeper self = {.step = step, .stream = stream};
    td_status status = prepare(&self);
    images flow = {td_array_retain(result_grad), step->dst_axes};
    for (int i = step->plan.count - 1; i > 0 && status == TD_OK; i--) {
        images target = {0};
        status = new_intermediate(stream, &step->plan.adjoints[i], &target);
        if (status == TD_OK) {
            status = run(&self, &step->plan.adjoints[i], flow, target);
        }
        td_array_release(flow.array);
        flow = target;
    }
    if (status == TD_OK) {
        status = run(&self, step->plan.adjoints, flow, (images){step->src_grad, step->src_axes});
    }
    td_array_release(flow.array);
    return status;
}

static bool adds_to_own_result(const tdi_image_step *self)
{
    return (self->src_grad != NULL && tdi_arrays_overlap(self->dst_grad, self->src_grad)) ||
           (self->operand_grad != NULL && tdi_arrays_overlap(self->dst_grad, self->operand_grad));
}

static td_status backward(tdi_step *step, tdi_sweep *sweep)
{
    tdi_image_step *self = (tdi_image_step *)step;
    td_array *grad = self->dst_grad;
    td_stream *stream = tdi_sweep_stream(sweep, grad->device);
    if (self->src_values != NULL || self->operand_bytes != NULL) {
        TDI_TRY(tdi_era_require(self->era, stream, self->name));
    }
    if (!self->retains_grad && !adds_to_own_result(self)) {
        TDI_TRY(propagate(self, stream, grad));
        return clear(stream, grad);
    }
    td_array *flow = NULL;
    TDI_TRY(td_array_clone(stream, grad->device, grad, &flow));
    td_status status = clear(stream, grad);
    if (status == TD_OK) {
        status = propagate(self, stream, flow);
    }
    if (status == TD_OK && self->retains_grad) {
        status = tdi_sweep_set_aside(sweep, grad, flow);
    }
    td_array_release(flow);
    return status;
}

static void free_step(tdi_step *step)
{
    tdi_image_step *self = (tdi_image_step *)step;
    tdi_adjoint_plan_free(&self->plan);
    td_array_release(self->dst_grad);
    td_array_release(self->src_grad);
    td_array_release(self->operand_grad);
    tdi_watch_release(self->src_values);
    tdi_watch_release(self->operand_bytes);
    tdi_era_release(self->era);
    free(self);
}

tdi_image_step *tdi_image_step_new(const char *name)
{
    static const tdi_step_kind kind = {backward, free_step};
    tdi_image_step *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->step.kind = &kind;
        self->name = name;
    }
    return self;
}
