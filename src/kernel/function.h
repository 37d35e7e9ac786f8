#ifndef TDI_KERNEL_FUNCTION_H
#define TDI_KERNEL_FUNCTION_H

#include "kernel/ir/code.h"
#include "kernel/program.h"

enum {
    TDI_MAX_PARAMETERS = 256
};

/* The `integer` of an ARGUMENT numbers a leaf of the parameters; in a program it is the offset. */
typedef struct tdi_function {
    tdi_code code;
    const tdi_type *parameters; /* a struct */
    const tdi_type *results;    /* a struct, whose leaves are the results of the code */
    int tid_count; /* the most indices that it asked of tid(), whether or not it uses them */
} tdi_function;

void tdi_function_free(tdi_function *function);

/* The liberties that a kernel allows with floats. */
typedef struct tdi_math {
    bool fuses;       /* a * b + c rounds once */
    bool drops_zeros; /* a product with a constant zero is zero */
} tdi_math;

/* Takes the function, even on failure. */
td_status tdi_program_new(const char *name, tdi_function *function, tdi_math math,
                          tdi_program **out);

#endif
