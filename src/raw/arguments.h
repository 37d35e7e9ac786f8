/* Checking one argument against its parameter, and writing the value that the kernel gets.
 *
 * `out` has room for the parameter. A failure's message is what follows the parameter's name. */
#ifndef TDI_RAW_ARGUMENTS_H
#define TDI_RAW_ARGUMENTS_H

#include "base/text.h"
#include "raw/module.h"

static inline bool tdi_is_integer(td_dtype dtype)
{
    return dtype <= TD_I64 || dtype == TD_BOOL;
}

/* The type of a complex number's parts; of any other, itself. */
static inline td_dtype tdi_part_of(td_dtype dtype)
{
    return dtype == TD_C64 ? TD_F32 : dtype == TD_C128 ? TD_F64 : dtype;
}

/* Whether the argument is one number, with or without a type. */
static inline bool tdi_is_number(const td_argument *argument)
{
    return argument->kind == TD_ARGUMENT_INTEGER || argument->kind == TD_ARGUMENT_UNSIGNED ||
           argument->kind == TD_ARGUMENT_REAL ||
           (argument->kind == TD_ARGUMENT_TYPED &&
            argument->size == td_dtype_size(argument->dtype));
}

/* arguments.c */

td_status tdi_pack_argument(const td_kernel *kernel, const td_parameter *parameter,
                            const td_argument *argument, void *out);

/* Puts the names of the kernel and of parameter `index` before this thread's message. */
void tdi_name_parameter(const td_kernel *kernel, int index);

/* numbers.c: converts an argument that is one number. */
td_status tdi_pack_number(td_dtype dtype, const td_argument *argument, void *out);

#endif
