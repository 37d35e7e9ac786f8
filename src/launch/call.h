/* Launches of a program: choosing and compiling the variant, and running it on either device. */
#ifndef TDI_LAUNCH_CALL_H
#define TDI_LAUNCH_CALL_H

#include "kernel/program.h"

/* A program with the variants compiled so far. A counted reference; any thread may use it. */
typedef struct tdi_launcher tdi_launcher;

td_status tdi_launcher_new(tdi_program *program, tdi_launcher **out);
tdi_launcher *tdi_launcher_retain(tdi_launcher *launcher);
void tdi_launcher_release(tdi_launcher *launcher);
const tdi_program *tdi_launcher_program(const tdi_launcher *launcher);

/* The axes of an element follow the array's own: n vec3 are (n, 3) floats, n structs (n, size)
 * bytes. */
typedef struct tdi_bound_array {
    td_array *data; /* NULL for None */
    td_array *grad; /* or NULL */
    bool retains_grad;
} tdi_bound_array;

/* Everything in it is borrowed. */
typedef struct tdi_kernel_call {
    tdi_launcher *launcher;
    td_stream *stream; /* never NULL; its device runs the launch */
    int rank;
    int32_t extents[TDI_MAX_RANK];
    int block_size;
    bool checks;
    const char *arguments;         /* the program's parameters; the arrays' bytes are ignored */
    const tdi_bound_array *arrays; /* one for each slot, already checked against its type */
} tdi_kernel_call;

td_status tdi_call_run(const tdi_kernel_call *call);

/* Compiles what running, recording or differentiating the call would use, and runs nothing. */
td_status tdi_call_load(const tdi_kernel_call *call, tdi_direction direction);

/* Whether tdi_call_run is expected to return within microseconds. */
bool tdi_call_is_brief(const tdi_kernel_call *call);

/* What the backward launch of a call needs from the forward one. */
typedef struct tdi_recording {
    /* These three belong to the launcher. */
    const tdi_gradient_plan *plan;
    const uint8_t *needs; /* of each slot */
    const uint8_t *flags; /* of each slot, as recorded */
    td_array *log;
    td_array *chunks;
} tdi_recording;

/* Runs the call forward. If its gradient is refused, nothing runs. */
td_status tdi_call_record(const tdi_kernel_call *call, tdi_recording *out);

/* Runs it backward. Arrays may have been replaced by copies, with other strides. With a NULL
 * recording, a kernel that needs a log is refused. */
td_status tdi_call_backward(const tdi_kernel_call *call, const tdi_recording *recording);

void tdi_recording_free(tdi_recording *recording);

#endif
