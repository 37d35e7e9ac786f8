/* Records launches, copies and fills, and runs them backward. */
#ifndef TDI_TAPE_TAPE_H
#define TDI_TAPE_TAPE_H

#include "launch/call.h"

/* While one thread records on it or runs it, other threads are refused. */
typedef struct tdi_tape tdi_tape;

td_status tdi_tape_new(tdi_tape **out);
void tdi_tape_free(tdi_tape *tape);

/* The tape that this thread is recording on, or NULL. */
tdi_tape *tdi_tape_current(void);

td_status tdi_tape_begin(tdi_tape *tape);
td_status tdi_tape_end(tdi_tape *tape);

/* Forgets the steps, and the values saved for them. */
td_status tdi_tape_reset(tdi_tape *tape);

/* Runs the call forward and records it. It may compile, and it needs no Python. */
td_status tdi_tape_launch(tdi_tape *tape, const tdi_kernel_call *call);

/* Records a copy of floats that has been made. With a NULL `src` it is a fill. */
td_status tdi_tape_write(tdi_tape *tape, const tdi_bound_array *dst, const tdi_bound_array *src);

/* Records a step whose backward form is the sweep's callback. */
td_status tdi_tape_callback(tdi_tape *tape, int64_t number);

typedef struct tdi_sweep_options {
    td_stream *stream; /* for the steps on its device; the others take their default stream */
    td_status (*callback)(void *context, int64_t number);
    void *context;
} tdi_sweep_options;

/* Runs the steps backward from the gradients as they are. Nothing is recorded meanwhile. */
td_status tdi_tape_backward(tdi_tape *tape, const tdi_sweep_options *options);

/* The next report of a chain that an array without a gradient has cut, or NULL. Each is given once,
 * and lasts until the tape is reset. */
const char *tdi_tape_next_warning(tdi_tape *tape);

#endif
