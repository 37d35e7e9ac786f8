/* Image operators on a tape. */
#ifndef TDI_IMAGE_ADJOINT_RECORD_H
#define TDI_IMAGE_ADJOINT_RECORD_H

#include "image/op.h"
#include "tape/tape.h"

/* An array that a caller was given for a parameter, whether the options hold it or its numbers. */
typedef struct tdi_named_array {
    const char *name;
    tdi_bound_array array;
} tdi_named_array;

typedef struct tdi_taped_call {
    const tdi_op *op;
    td_stream *stream;
    const void *options;
    tdi_bound_array src; /* the gradient of a ragged batch is another */
    const tdi_named_array *parameters;
    int parameter_count;
} tdi_taped_call;

/* As tdi_apply, and records the call. If it cannot give each gradient, it refuses before anything
 * is written. A new result gets a new gradient if an input has one; the caller releases both. */
td_status tdi_tape_apply(tdi_tape *tape, const tdi_taped_call *call, tdi_bound_array *dst);

/* Tells the tape which gradients that call has cut, or has found cut. */
td_status tdi_follow_image_cuts(tdi_tape *tape, const tdi_taped_call *call,
                                const tdi_bound_array *dst);

#endif
