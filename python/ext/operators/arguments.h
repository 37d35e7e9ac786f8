/* An operator's Python arguments, converted to its options by its parameter table. */
#ifndef TDPY_ARGUMENTS_H
#define TDPY_ARGUMENTS_H

#include "options.h"

/* Sets the field of `param`, to its default if `value` is NULL. A TypeError means that the value is
 * not of the parameter's kind, and so might fit another signature. */
bool tdpy_options_set(tdpy_options *options, const tdi_param *param, PyObject *value);

/* numeric_arguments.c */

/* As tdpy_options_set, for a number, nested lists or an array that is read now. */
bool tdpy_set_from_numbers(tdpy_options *options, const tdi_param *param, PyObject *value);

/* taped_operator.c */

bool tdpy_is_taping(void);

/* As tdi_apply, on this thread's tape. `src` and `given_dst` are the objects behind the arrays. It
 * sets `*result`, which starts as NULL, only for a new result that has a gradient. */
bool tdpy_apply_on_tape(const tdpy_options *options, td_stream *stream, PyObject *src,
                        PyObject *given_dst, td_array **dst, PyObject **result);

#endif
