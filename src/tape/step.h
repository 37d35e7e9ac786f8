/* What a kind of step may use of the tape. */
#ifndef TDI_TAPE_STEP_H
#define TDI_TAPE_STEP_H

#include "tape/cuts.h"
#include "tape/tape.h"

/* One backward pass. */
typedef struct tdi_sweep tdi_sweep;

typedef struct tdi_step tdi_step;

typedef struct tdi_step_kind {
    td_status (*backward)(tdi_step *step, tdi_sweep *sweep);
    void (*free)(tdi_step *step);
} tdi_step_kind;

/* The first member of each kind's own struct. */
struct tdi_step {
    const tdi_step_kind *kind;
    tdi_step *previous;
};

/* The tape takes over the step. */
void tdi_tape_add(tdi_tape *tape, tdi_step *step);

tdi_cuts *tdi_tape_cuts(tdi_tape *tape);

td_stream *tdi_sweep_stream(const tdi_sweep *sweep, td_device *device);

/* Keeps the dense `part` out of reach of earlier steps, and adds it to `grad` when they have run.
 * The sweep may retain and change it. */
td_status tdi_sweep_set_aside(tdi_sweep *sweep, td_array *grad, td_array *part);

static inline tdi_bound_array tdi_bound_retain(const tdi_bound_array *array)
{
    return (tdi_bound_array){array->data != NULL ? td_array_retain(array->data) : NULL,
                             array->grad != NULL ? td_array_retain(array->grad) : NULL,
                             array->retains_grad};
}

static inline void tdi_bound_release(tdi_bound_array *array)
{
    td_array_release(array->data);
    td_array_release(array->grad);
}

#endif
