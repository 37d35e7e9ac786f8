/* Reverse mode.
 *
 * The backward form recomputes the forward one, without its writes, and then undoes it step by
 * step. Only what cannot be recomputed is logged by the forward launch: values read from memory
 * that the launch also writes. Loops keep a few checkpoints and recompute from them, so they need
 * no memory that grows with their length. */
#ifndef TDI_KERNEL_GRADIENT_GRADIENT_H
#define TDI_KERNEL_GRADIENT_GRADIENT_H

#include "kernel/function.h"
#include "kernel/ir/passes.h"

/* The recording or the backward form of a program. `needs` may be NULL. */
td_status tdi_differentiate(const tdi_program *program, const tdi_kernel_variant *variant,
                            tdi_code *out, tdi_gradient_plan *plan, uint8_t *needs);

/* activity.c */

enum {
    TDI_VARIED = 1, /* it depends on an array that has a gradient */
    TDI_USEFUL = 2, /* one depends on it */
    TDI_STORED = 4, /* any array of floats depends on it */
    TDI_ACTIVE = TDI_VARIED | TDI_USEFUL,
};

/* Those bits for each value; the caller frees it. */
uint8_t *tdi_find_activity(tdi_code *code);

/* Whether an access is of a float that may have a gradient. */
static inline bool tdi_has_gradient(const tdi_code *code, tdi_instruction access)
{
    return tdi_is_float(access.type) && access.operands[2] != 0 &&
           !tdi_is_constant(code, access.operands[2]);
}

/* derivatives.c */

/* What operand `k` gets of `adjoint`, or 0. The operands of `it`, and `value`, are in `code`. */
tdi_id tdi_pull_back(tdi_code *code, tdi_instruction it, tdi_id value, int k, tdi_id adjoint);

/* reverse.c */

/* Emits the backward form into `to`, with variables. `slots` says which values that loops carry to
 * keep checkpoints of, and gets the SLOTS of each. A value that is neither kept nor logged is
 * MISSING. */
td_status tdi_reverse(tdi_code *from, tdi_code *to, tdi_id *slots, bool is_cuda);

/* logs.c */

/* Makes code write the `logged` values to the log, or take them from it. */
td_status tdi_add_log(tdi_code *code, const bool *logged, int rank, bool writes,
                      tdi_gradient_plan *plan);

#endif
