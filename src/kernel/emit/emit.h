/* Source text in C or CUDA, from code with no variables and nothing left of gradients. */
#ifndef TDI_KERNEL_EMIT_EMIT_H
#define TDI_KERNEL_EMIT_EMIT_H

#include "kernel/function.h"

td_status tdi_emit_source(const tdi_program *program, const tdi_kernel_variant *variant,
                          tdi_code *code, tdi_translation *out);

/* The body of tdk_run, or no instructions if it is not worth having. */
td_status tdi_make_run(const tdi_code *code, int rank, bool keeps_checks, tdi_code *out);

/* Makes neighbours of the index checks that need not wait for a load. */
td_status tdi_gather_checks(tdi_code *code);

/* Flags the choices that scalar C should make without a branch. */
td_status tdi_mark_blends(tdi_code *code);

typedef struct tdi_writer {
    const tdi_code *code;
    bool is_cuda;
    bool is_run;
    bool calls_atomics; /* on the CPU, for float32 */
    tdi_text text;
    tdi_translation *translation;
    bool *is_pasted; /* of each embedded file */
} tdi_writer;

/* expressions.c */

const char *tdi_c_type(tdi_scalar type);

/* Whether it calls a function of prelude/functions.cuh, in place of libm's. */
bool tdi_has_own_function(const tdi_writer *writer, tdi_instruction it);

/* Expands a pattern of ir/ops.h for the instruction, with its values as they are stored. */
void tdi_write_pattern(tdi_writer *writer, const char *pattern, tdi_instruction it);

/* The value of an instruction that has a pattern. */
void tdi_write_expression(tdi_writer *writer, tdi_instruction it);

/* statements.c */

/* What a function needs once: its arguments, and its checkpoints' memory. */
void tdi_write_preamble(tdi_writer *writer);

/* The work of one thread, which goes to the label `failed` on a fault. */
td_status tdi_write_body(tdi_writer *writer);

#endif
