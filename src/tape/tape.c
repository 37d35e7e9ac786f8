/* The list of steps, who may use it, and the backward sweep. */
#include "base/status.h"
#include "tape/accumulate.h"
#include "tape/ranges.h"
#include "tape/step.h"

#include <search.h>
#include <stdlib.h>

struct tdi_tape {
    tdi_step *last;
    tdi_cuts cuts;
    const void *_Atomic user; /* the thread that records on it or runs it, or NULL */
    bool is_sweeping;
};

typedef struct aside {
    struct aside *next;
    td_array *grad;
    td_array *sum;
} aside;

struct tdi_sweep {
    const tdi_sweep_options *options;
    aside *asides;
    void *asides_by_view;
};

/* Its address names the thread. */
static _Thread_local tdi_tape *current;

td_status tdi_tape_new(tdi_tape **out)
{
    *out = calloc(1, sizeof **out);
    return *out != NULL ? TD_OK : tdi_no_memory();
}

static void forget(tdi_tape *tape)
{
    while (tape->last != NULL) {
        tdi_step *step = tape->last;
        tape->last = step->previous;
        step->kind->free(step);
    }
    tdi_cuts_clear(&tape->cuts);
}

void tdi_tape_free(tdi_tape *tape)
{
    if (tape != NULL) {
        current = current == tape ? NULL : current;
        forget(tape);
        free(tape);
    }
}

tdi_tape *tdi_tape_current(void)
{
    return current;
}

static td_status acquire(const char *what, tdi_tape *tape)
{
    const void *user = NULL;
    if (!atomic_compare_exchange_strong(&tape->user, &user, (const void *)&current) &&
        user != (const void *)&current) {
        return tdi_fail(TD_INVALID, "%s: another thread is using this tape", what);
    }
    if (tape->is_sweeping) {
        return tdi_fail(TD_INVALID, "%s: this tape is in the middle of its backward pass", what);
    }
    return TD_OK;
}

static void let_go(tdi_tape *tape)
{
    if (current != tape) {
        tape->user = NULL;
    }
}

td_status tdi_tape_begin(tdi_tape *tape)
{
    if (current != NULL) {
        return tdi_fail(TD_INVALID, "Tape: this thread is already recording; tapes do not nest");
    }
    TDI_TRY(acquire("Tape", tape));
    current = tape;
    return TD_OK;
}

td_status tdi_tape_end(tdi_tape *tape)
{
    if (current != tape) {
        return tdi_fail(TD_INVALID, "Tape: this thread is not recording on this tape");
    }
    current = NULL;
    let_go(tape);
    return TD_OK;
}

td_status tdi_tape_reset(tdi_tape *tape)
{
    TDI_TRY(acquire("reset", tape));
    forget(tape);
    let_go(tape);
    return TD_OK;
}

void tdi_tape_add(tdi_tape *tape, tdi_step *step)
{
    step->previous = tape->last;
    tape->last = step;
}

tdi_cuts *tdi_tape_cuts(tdi_tape *tape)
{
    return &tape->cuts;
}

const char *tdi_tape_next_warning(tdi_tape *tape)
{
    return tdi_cuts_next_warning(&tape->cuts);
}

typedef struct callback_step {
    tdi_step step;
    int64_t number;
} callback_step;

static td_status call_back(tdi_step *step, tdi_sweep *sweep)
{
    return sweep->options->callback(sweep->options->context, ((callback_step *)step)->number);
}

static void free_callback(tdi_step *step)
{
    free(step);
}

td_status tdi_tape_callback(tdi_tape *tape, int64_t number)
{
    static const tdi_step_kind kind = {call_back, free_callback};
    TDI_TRY(acquire("record_func", tape));
    callback_step *self = malloc(sizeof *self);
    if (self != NULL) {
        *self = (callback_step){.step.kind = &kind, .number = number};
        tdi_tape_add(tape, &self->step);
    }
    let_go(tape);
    return self != NULL ? TD_OK : tdi_no_memory();
}

td_stream *tdi_sweep_stream(const tdi_sweep *sweep, td_device *device)
{
    td_stream *chosen = sweep->options->stream;
    return chosen != NULL && chosen->device == device ? chosen : &device->default_stream;
}

static int compare_asides(const void *a, const void *b)
{
    return tdi_compare_views(((const aside *)a)->grad, ((const aside *)b)->grad);
}

td_status tdi_sweep_set_aside(tdi_sweep *sweep, td_array *grad, td_array *part)
{
    aside **known = (aside **)tfind(&(aside){.grad = grad}, &sweep->asides_by_view, compare_asides);
    if (known != NULL) {
        return tdi_accumulate(tdi_sweep_stream(sweep, grad->device), (*known)->sum, part, 1);
    }
    aside *added = malloc(sizeof *added);
    if (added == NULL) {
        return tdi_no_memory();
    }
    *added = (aside){sweep->asides, td_array_retain(grad), td_array_retain(part)};
    sweep->asides = added;
    return tsearch(added, &sweep->asides_by_view, compare_asides) ? TD_OK : tdi_no_memory();
}

static td_status add_back(tdi_sweep *sweep, td_status status)
{
    while (sweep->asides != NULL) {
        aside *next = sweep->asides;
        sweep->asides = next->next;
        if (status == TD_OK) {
            td_stream *stream = tdi_sweep_stream(sweep, next->grad->device);
            status = tdi_accumulate(stream, next->grad, next->sum, 1);
        }
        tdelete(next, &sweep->asides_by_view, compare_asides);
        td_array_release(next->grad);
        td_array_release(next->sum);
        free(next);
    }
    return status;
}

td_status tdi_tape_backward(tdi_tape *tape, const tdi_sweep_options *options)
{
    TDI_TRY(acquire("backward", tape));
    tdi_tape *suspended = current;
    current = NULL;
    tape->is_sweeping = true;
    tdi_sweep sweep = {.options = options};
    td_status status = TD_OK;
    for (tdi_step *step = tape->last; step != NULL && status == TD_OK; step = step->previous) {
        status = step->kind->backward(step, &sweep);
    }
    status = add_back(&sweep, status);
    tape->is_sweeping = false;
    current = suspended;
    let_go(tape);
    return status;
}
