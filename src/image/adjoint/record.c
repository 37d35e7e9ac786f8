#include "image/adjoint/record.h"

#include "image/adjoint/step.h"
#include "image/plan/apply.h"

typedef struct recorder {
    tdi_tape *tape;
    const tdi_taped_call *given;
    const tdi_bound_array *dst; /* its data is NULL for a new result */
    const char *carrier;        /* the first input that has a gradient, or NULL */
    tdi_image_step *step;
} recorder;

static bool is_aligned(const td_array *array)
{
    const uint64_t size = (uint64_t)td_dtype_size(array->dtype);
    uint64_t bits = (uintptr_t)array->data;
    for (int axis = 0; axis < array->ndim; axis++) {
        bits |= array->shape[axis] > 1 ? (uint64_t)array->strides[axis] : 0;
    }
    for (int64_t i = 0; array->images != NULL && i < array->shape[0]; i++) {
        bits |= !tdi_view_is_aligned(&array->images[i], size);
    }
    return bits % size == 0;
}

/* Makes ready an array whose elements the adjoints will address. */
static td_status admit(const td_array *array)
{
    TDI_TRY(tdi_array_resolve(array));
    return is_aligned(array) ? TD_OK
                             : tdi_fail(TD_INVALID, "the addresses and strides of arrays and "
                                                    "gradients must be multiples of their size");
}

static td_status hold(const td_array *grad, td_array **out)
{
    *out = td_array_retain(grad);
    return admit(grad);
}

static tdi_view view_of_operand(tdi_operand_role role, const td_array *data, const td_array *grad)
{
    if (role == TDI_OPERAND_MAP) {
        tdi_axes axes = {0};
        tdi_axes_of(data->layout, data->ndim, &axes);
        return tdi_axis_extent(grad, axes.image) == 1 ? tdi_image_view(grad, axes, 0)
                                                      : tdi_batch_view(grad, axes);
    }
    const int axes = tdi_matrix_axes(grad->shape, grad->ndim, role == TDI_OPERAND_AFFINE ? 6 : 9);
    const int64_t column_stride = grad->strides[grad->ndim - 1];
    return (tdi_view){.data = grad->data,
                      .image_stride =
                          grad->ndim > axes && grad->shape[0] > 1 ? grad->strides[0] : 0,
                      .row_stride = axes == 2 ? grad->strides[grad->ndim - 2] : 3 * column_stride,
                      .pixel_stride = column_stride};
}

static td_status take_parameter(tdi_image_step *step, const tdi_call *call,
                                const tdi_named_array *parameter)
{
    const tdi_bound_array *array = &parameter->array;
    const bool is_in_place = call->operand_count == 1 && call->operands[0] == array->data;
    if (step->plan.role == TDI_OPERAND_CONSTANT || !is_in_place || step->operand_grad != NULL) {
        return tdi_fail(TD_UNSUPPORTED,
                        "there is no gradient by %s, but only by src, and by a matrix or a map "
                        "that is one float array on the device of src",
                        parameter->name);
    }
    TDI_TRY(hold(array->grad, &step->operand_grad));
    step->operand_grad_view = view_of_operand(step->plan.role, array->data, array->grad);
    return TD_OK;
}

/* The part of `whole` that has the size of the results. */
static td_status take_corner(tdi_image_step *step, const td_array *whole)
{
    const tdi_adjoint *last = &step->plan.adjoints[step->plan.count - 1];
    const tdi_adjoint_job *jobs = tdi_jobs_of(last);
    for (int64_t i = 1; i < last->pass->job_count; i++) {
        if (jobs[i].width != jobs->width || jobs[i].height != jobs->height) {
            return tdi_fail(TD_UNSUPPORTED, "results of different sizes cannot have a gradient");
        }
    }
    int64_t shape[TD_MAX_NDIM];
    memcpy(shape, whole->shape, sizeof shape);
    shape[step->dst_axes.x] = jobs->width;
    shape[step->dst_axes.y] = jobs->height;
    TDI_TRY(admit(whole));
    return td_array_view(whole, whole->dtype, whole->ndim, shape, whole->strides, 0,
                         &step->dst_grad);
}

static td_status take_result(const recorder *self, const tdi_call *call, const td_array *result)
{
    tdi_image_step *step = self->step;
    if (td_array_is_ragged(result)) {
        return tdi_fail(TD_UNSUPPORTED, "a ragged result cannot have a gradient");
    }
    if (self->dst->data == NULL) {
        TDI_TRY(tdi_array_declare_like(result->device, result, &step->dst_grad));
        TDI_TRY(tdi_array_allocate(step->dst_grad, call->stream));
        return td_array_fill(call->stream, step->dst_grad, &(double){0});
    }
    if (self->dst->grad == NULL) {
        return tdi_fail(TD_INVALID, "dst needs a gradient too");
    }
    step->retains_grad = self->dst->retains_grad;
    TDI_TRY(take_corner(step, self->dst->grad));
    if (step->plan.keeps_dst) {
        step->operand_grad = td_array_retain(step->dst_grad);
        step->operand_grad_view = tdi_batch_view(step->dst_grad, step->dst_axes);
    }
    return step->plan.keeps_dst && step->retains_grad
               ? tdi_fail(TD_UNSUPPORTED, "retain_grad needs all of dst to be overwritten")
               : TD_OK;
}

/* Several operands may start at the address; the watch then spans them all. */
static td_status watch_operand(const recorder *self, const tdi_call *call)
{
    tdi_image_step *step = self->step;
    const td_array *found = NULL;
    tdi_extent all = {UINTPTR_MAX, 0};
    for (int i = 0; i < call->operand_count; i++) {
        const td_array *operand = call->operands[i];
        if (!td_array_is_ragged(operand) && operand->data == step->plan.operand) {
            const tdi_extent own = tdi_array_extent(operand);
            found = own.high - own.low > (found != NULL ? all.high - all.low : 0) ? operand : found;
            all.low = own.low < all.low ? own.low : all.low;
            all.high = own.high > all.high ? own.high : all.high;
        }
    }
    if (found == NULL) {
        return tdi_fail(TD_UNSUPPORTED, "there is no gradient with a ragged parameter");
    }
    step->operand_start = (int64_t)((uintptr_t)found->data - all.low);
    td_array *bytes = NULL;
    TDI_TRY(td_array_view(found, TD_U8, 1, &(int64_t){(int64_t)(all.high - all.low)}, &(int64_t){1},
                          -step->operand_start, &bytes));
    const td_status status =
        tdi_watch_begin(self->tape, call->stream, step->era, bytes, &step->operand_bytes);
    td_array_release(bytes);
    return status;
}

/* This comes before the call runs, as it may overwrite its own inputs. */
static td_status watch_values(const recorder *self, const tdi_call *call)
{
    tdi_image_step *step = self->step;
    TDI_TRY(tdi_era_enter(call->stream, &step->era));
    if (step->plan.needs_values || (step->operand_grad != NULL && !step->plan.keeps_dst)) {
        if (td_array_is_ragged(call->src)) {
            return tdi_fail(TD_UNSUPPORTED, "this gradient needs src to be one array");
        }
        TDI_TRY(admit(call->src));
        TDI_TRY(tdi_watch_begin(self->tape, call->stream, step->era, call->src, &step->src_values));
    }
    return step->plan.operand != NULL ? watch_operand(self, call) : TD_OK;
}

static td_status make_step(const recorder *self, const tdi_call *call, const td_array *result)
{
    const tdi_taped_call *given = self->given;
    tdi_image_step *step = self->step;
    step->src_axes = call->src_axes;
    step->dst_axes = call->dst_axes;
    TDI_TRY(tdi_plan_adjoints(call, &step->plan));
    const bool flows = self->carrier != NULL || step->plan.keeps_dst;
    if (flows && !step->plan.is_float32) {
        return tdi_fail(TD_UNSUPPORTED, "src and the result must be float32, got %s and %s",
                        td_dtype_name(call->src->dtype), td_dtype_name(result->dtype));
    }
    for (int i = 0; i < given->parameter_count; i++) {
        if (given->parameters[i].array.grad != NULL) {
            TDI_TRY(take_parameter(step, call, &given->parameters[i]));
        }
    }
    TDI_TRY(given->src.grad != NULL ? hold(given->src.grad, &step->src_grad) : TD_OK);
    TDI_TRY(take_result(self, call, result));
    return flows && tdi_array_count(result) > 0 ? watch_values(self, call) : TD_OK;
}

static td_status explain(const recorder *self, td_status status)
{
    return status == TD_OK || status == TD_NO_MEMORY
               ? status
               : tdi_fail(status, "%s has a gradient and a tape is recording, but %s",
                          self->carrier != NULL ? self->carrier : "dst", td_last_error());
}

static td_status inspect(void *context, const tdi_call *call, const td_array *result)
{
    return explain(context, make_step(context, call, result));
}

static const char *find_carrier(const tdi_taped_call *call)
{
    const char *name = call->src.grad != NULL ? "src" : NULL;
    for (int i = 0; name == NULL && i < call->parameter_count; i++) {
        name = call->parameters[i].array.grad != NULL ? call->parameters[i].name : NULL;
    }
    return name;
}

td_status tdi_tape_apply(tdi_tape *tape, const tdi_taped_call *call, tdi_bound_array *dst)
{
    recorder self = {tape, call, dst, find_carrier(call), NULL};
    if (self.carrier == NULL && dst->grad == NULL) {
        TDI_TRY(tdi_apply(call->op, call->stream, &dst->data, call->src.data, call->options));
        return tdi_follow_image_cuts(tape, call, dst);
    }
    if (call->op->apply != NULL) {
        const td_status status = explain(&self, tdi_refuse_gradient());
        return tdi_fail(status, "%s: %s", call->op->name, td_last_error());
    }
    self.step = tdi_image_step_new(call->op->name);
    if (self.step == NULL) {
        return tdi_no_memory();
    }
    const tdi_inspector inspector = {inspect, &self};
    const td_status status = tdi_apply_inspected(call->op, call->stream, &dst->data, call->src.data,
                                                 call->options, &inspector);
    td_array *grad = self.step->dst_grad;
    if (status == TD_OK && dst->grad == NULL && grad != NULL) {
        dst->grad = td_array_retain(grad);
    }
    if (status == TD_OK && grad != NULL && tdi_array_count(grad) > 0) {
        tdi_tape_add(tape, &self.step->step);
        return tdi_follow_image_cuts(tape, call, dst);
    }
    self.step->step.kind->free(&self.step->step);
    return status;
}
