/* Kernel launches on a tape. */
#include "tape/accumulate.h"
#include "tape/step.h"
#include "tape/watch.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

typedef struct slot {
    tdi_bound_array array;
    tdi_watch *watch; /* if the backward form reads its values */
    td_array *before; /* while that runs: a copy of a gradient that it clears, but must retain */
} slot;

/* The call's arrays and then its arguments follow the slots, in the same block. */
typedef struct launch_step {
    tdi_step step;
    tdi_kernel_call call; /* its stream and its arrays are set for each backward launch */
    tdi_recording recording;
    td_device *device;
    tdi_era *era;
    bool has_state; /* whether the backward form reads values, or a log */
    int count;
    slot slots[];
} launch_step;

static tdi_bound_array *call_arrays(launch_step *self)
{
    return (tdi_bound_array *)&self->slots[self->count];
}

static bool must_retain(const launch_step *self, int index)
{
    const tdi_bound_array *array = &self->slots[index].array;
    return array->retains_grad && array->grad != NULL &&
           (self->recording.needs[index] & TDI_CONSUMES_GRAD);
}

/* What the backward form clears is the difference that it makes, unless it adds there too, or the
 * difference is taken twice. */
static td_status check_retainable(const launch_step *self, const tdi_program *program, int index)
{
    for (int i = 0; i < self->count; i++) {
        const td_array *other = self->slots[i].array.grad;
        const bool interferes = program->arrays[i].is_read || (i != index && must_retain(self, i));
        if (interferes && other != NULL &&
            tdi_arrays_overlap(other, self->slots[index].array.grad)) {
            return tdi_fail(TD_UNSUPPORTED,
                            "backward: retain_grad cannot keep the gradient of argument '%s' of "
                            "%s, which overwrites memory that it also %s through '%s'; write to "
                            "a separate array or view",
                            program->arrays[index].name, program->name,
                            program->arrays[i].is_read ? "reads" : "writes",
                            program->arrays[i].name);
        }
    }
    return TD_OK;
}

static td_status prepare(launch_step *self, td_stream *stream)
{
    const tdi_program *program = tdi_launcher_program(self->call.launcher);
    if (self->has_state) {
        TDI_TRY(tdi_era_require(self->era, stream, program->name));
    }
    tdi_bound_array *arrays = call_arrays(self);
    for (int i = 0; i < self->count; i++) {
        slot *own = &self->slots[i];
        arrays[i] = own->array;
        if (own->watch != NULL) {
            TDI_TRY(tdi_watch_values(own->watch, stream, program->name, &arrays[i].data));
        }
        if (must_retain(self, i)) {
            TDI_TRY(check_retainable(self, program, i));
        }
    }
    self->call.stream = stream;
    return TD_OK;
}

static td_status copy_retained(launch_step *self, td_stream *stream)
{
    for (int i = 0; i < self->count; i++) {
        slot *own = &self->slots[i];
        if (must_retain(self, i)) {
            TDI_TRY(td_array_clone(stream, own->array.grad->device, own->array.grad, &own->before));
        }
    }
    return TD_OK;
}

static td_status backward(tdi_step *step, tdi_sweep *sweep)
{
    launch_step *self = (launch_step *)step;
    td_stream *stream = tdi_sweep_stream(sweep, self->device);
    TDI_TRY(prepare(self, stream));
    td_status status = copy_retained(self, stream);
    if (status == TD_OK) {
        status = tdi_call_backward(&self->call, &self->recording);
    }
    for (int i = 0; i < self->count; i++) {
        slot *own = &self->slots[i];
        if (own->before != NULL && status == TD_OK) {
            status = tdi_accumulate(stream, own->before, own->array.grad, -1);
        }
        if (own->before != NULL && status == TD_OK) {
            status = tdi_sweep_set_aside(sweep, own->array.grad, own->before);
        }
        td_array_release(own->before);
        own->before = NULL;
    }
    return status;
}

static void free_step(tdi_step *step)
{
    launch_step *self = (launch_step *)step;
    for (int i = 0; i < self->count; i++) {
        tdi_watch_release(self->slots[i].watch);
        tdi_bound_release(&self->slots[i].array);
    }
    tdi_recording_free(&self->recording);
    tdi_era_release(self->era);
    tdi_launcher_release(self->call.launcher);
    free(self);
}

static launch_step *new_step(const tdi_kernel_call *call, const tdi_program *program)
{
    static const tdi_step_kind kind = {backward, free_step};
    const size_t count = (size_t)program->array_count;
    const size_t bytes = (size_t)program->parameters->size;
    launch_step *self =
        calloc(1, sizeof *self + count * (sizeof(slot) + sizeof(tdi_bound_array)) + bytes);
    if (self == NULL) {
        return NULL;
    }
    self->step.kind = &kind;
    self->device = call->stream->device;
    self->count = program->array_count;
    self->call = *call;
    self->call.launcher = tdi_launcher_retain(call->launcher);
    self->call.arrays = call_arrays(self);
    self->call.arguments = memcpy(call_arrays(self) + count, call->arguments, bytes);
    for (size_t i = 0; i < count; i++) {
        self->slots[i].array = tdi_bound_retain(&call->arrays[i]);
    }
    return self;
}

static td_status watch_values(tdi_tape *tape, launch_step *self, td_stream *stream)
{
    TDI_TRY(tdi_era_enter(stream, &self->era));
    self->has_state = self->recording.log != NULL || self->recording.chunks != NULL;
    for (int i = 0; i < self->count; i++) {
        const td_array *data = self->slots[i].array.data;
        if ((self->recording.needs[i] & TDI_NEEDS_VALUES) && data && tdi_array_count(data) > 0) {
            self->has_state = true;
            TDI_TRY(tdi_watch_begin(tape, stream, self->era, data, &self->slots[i].watch));
        }
    }
    return TD_OK;
}

static bool holds_bare_floats(const launch_step *self, const tdi_program *program, int index)
{
    const tdi_bound_array *array = &self->slots[index].array;
    const tdi_type *element = program->arrays[index].type->element;
    bool has_floats = false;
    for (int i = 0; !has_floats && i < element->leaf_count; i++) {
        has_floats = tdi_is_float(element->leaves[i].scalar);
    }
    return has_floats && array->data != NULL && array->grad == NULL;
}

/* The plan follows only values that have a gradient. Of those that have already lost theirs, it is
 * assumed that they reach all that the launch writes. */
static td_status follow_cuts(tdi_cuts *cuts, const launch_step *self, const tdi_program *program)
{
    const uint8_t *needs = self->recording.needs;
    bool reads_lost = false;
    for (int i = 0; cuts->lost.root != NULL && i < self->count; i++) {
        reads_lost |= program->arrays[i].is_read && holds_bare_floats(self, program, i) &&
                      tdi_cuts_is_lost(cuts, self->slots[i].array.data);
    }
    bool writes_gradient = false;
    for (int i = 0; i < self->count; i++) {
        writes_gradient |= program->arrays[i].is_written && self->slots[i].array.grad != NULL;
        const bool may_lose =
            (needs[i] & TDI_LOSES_GRADIENT) != 0 || (reads_lost && program->arrays[i].is_written);
        if (may_lose && holds_bare_floats(self, program, i)) {
            const tdi_argument_name name = {program->name, program->arrays[i].name};
            TDI_TRY(tdi_cuts_lose(cuts, self->slots[i].array.data, name));
        }
    }
    for (int i = 0; writes_gradient && i < self->count; i++) {
        /* An array may have been given its gradient only after it was written. */
        const tdi_bound_array *array = &self->slots[i].array;
        const bool wants =
            array->grad != NULL ? program->arrays[i].is_read : needs[i] & TDI_WANTS_GRADIENT;
        if (wants && array->data != NULL) {
            const tdi_argument_name name = {program->name, program->arrays[i].name};
            TDI_TRY(tdi_cuts_want(cuts, array->data, name));
        }
    }
    return TD_OK;
}

td_status tdi_tape_launch(tdi_tape *tape, const tdi_kernel_call *call)
{
    for (int axis = 0; axis < call->rank; axis++) {
        if (call->extents[axis] == 0) {
            return tdi_call_run(call);
        }
    }
    const tdi_program *program = tdi_launcher_program(call->launcher);
    launch_step *self = new_step(call, program);
    if (self == NULL) {
        return tdi_no_memory();
    }
    td_status status = tdi_call_record(call, &self->recording);
    if (status == TD_OK) {
        status = follow_cuts(tdi_tape_cuts(tape), self, program);
    }
    const bool has_work = status == TD_OK && self->recording.plan->has_work;
    if (has_work) {
        status = watch_values(tape, self, call->stream);
    }
    if (has_work && status == TD_OK) {
        tdi_tape_add(tape, &self->step);
    } else {
        free_step(&self->step);
    }
    return status;
}
