/* Fitting a program's code to one variant. */
#ifndef TDI_KERNEL_SPECIALISE_H
#define TDI_KERNEL_SPECIALISE_H

#include "kernel/function.h"

/* A copy of the program's code for the variant's rank, checks and gradients, with its accesses
 * classified. It does not depend on the target or on which arrays are dense. */
td_status tdi_specialise(const tdi_program *program, const tdi_kernel_variant *variant,
                         tdi_code *out, const char **hidden_write);

/* Removes all that only a gradient needs. */
td_status tdi_drop_gradients(tdi_code *code, bool keeps_checks);

/* Makes the last stride of each dense array constant, and the others 32-bit. */
td_status tdi_fix_strides(const tdi_program *program, const tdi_kernel_variant *variant,
                          tdi_code *code);

#endif
