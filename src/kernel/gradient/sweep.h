/* The state of the backward sweep, which reverse.c and loops.c share. */
#ifndef TDI_KERNEL_GRADIENT_SWEEP_H
#define TDI_KERNEL_GRADIENT_SWEEP_H

#include "kernel/gradient/gradient.h"

/* Tables are by the ids of the forward code. */
typedef struct tdi_sweep {
    tdi_copier replay; /* maps each value to its latest recomputation */
    uint8_t *activity;
    tdi_id *adjoints;  /* variables */
    tdi_id *trips;     /* of a loop that a condition ends: a variable that counts its iterations */
    bool *is_unrolled; /* of a loop whose iterations are now recomputed one at a time */
    tdi_id *slots;
    bool is_cuda;
    bool runs_effects; /* in a user's gradient function */
} tdi_sweep;

static inline bool tdi_is_active(const tdi_sweep *sweep, tdi_id id)
{
    return (sweep->activity[id] & TDI_ACTIVE) == TDI_ACTIVE;
}

/* The variable that sums the adjoint of an active value. */
tdi_id tdi_adjoint_of(tdi_sweep *sweep, tdi_id id);

/* Does nothing for a value that is not active, or an amount of 0. */
void tdi_add_adjoint(tdi_sweep *sweep, tdi_id id, tdi_id amount);

/* Undoes the whole scopes from `first` up to `end`, which have just been recomputed. */
void tdi_reverse_range(tdi_sweep *sweep, tdi_id first, tdi_id end);

void tdi_reverse_loop(tdi_sweep *sweep, tdi_id id);

#endif
