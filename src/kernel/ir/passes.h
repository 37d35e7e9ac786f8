/* Passes that keep the meaning of code. After a failure the code can only be freed. */
#ifndef TDI_KERNEL_IR_PASSES_H
#define TDI_KERNEL_IR_PASSES_H

#include "kernel/ir/copier.h"

/* Replaces variables by the values that they hold. */
td_status tdi_remove_variables(tdi_code *code);

/* Which instructions matter; the caller frees it. NULL if memory ran out, and then `code` fails. */
bool *tdi_find_live(tdi_code *code, bool keeps_checks);

/* Removes variables, dead code, and branches around a few cheap instructions. With `keeps_checks`,
 * a bad index faults even if nothing uses it. */
td_status tdi_simplify(tdi_code *code, bool keeps_checks);

/* How often each value is an operand; the caller frees it. */
int32_t *tdi_count_uses(tdi_code *code);

/* Takes a product with a constant zero for zero, which it is not for an infinity or a NaN. */
td_status tdi_drop_zero_products(tdi_code *code);

/* Turns a * b + c into one rounding. The C compilers may not, or the backward form could round
 * differently and take another branch than the forward one did. */
td_status tdi_fuse_products(tdi_code *code);

#endif
