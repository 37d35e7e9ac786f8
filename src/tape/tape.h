/* Records launches, and runs them backward. One thread at a time uses a tape. */
#ifndef TDI_TAPE_TAPE_H
#define TDI_TAPE_TAPE_H

#include "launch/call.h"

typedef struct tdi_tape tdi_tape;

/* The tape that this thread is recording on, or NULL. */
tdi_tape *tdi_tape_current(void);

/* Runs the call forward and records it. It may compile, and it needs no Python. */
td_status tdi_tape_launch(tdi_tape *tape, const tdi_call *call);

#endif
