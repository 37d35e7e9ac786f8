/* An operator's Python arguments, converted to its options by its parameter table. */
#ifndef TDPY_ARGUMENTS_H
#define TDPY_ARGUMENTS_H

#include "binding.h"

#include "image/op.h"

enum {
    TDPY_MAX_PARAMS = 16,
    TDPY_MAX_OPTS_SIZE = 256
};

/* The options of one call, and what they point to. */
typedef struct tdpy_options {
    const tdi_op *op;
    const char *function; /* in messages */
    const td_array *src;
    char *structs; /* `shared`, or one struct for each image */
    int64_t count; /* of structs */
    td_array *arrays[TDPY_MAX_PARAMS];
    int array_count;
    PyObject *given[TDPY_MAX_PARAMS]; /* borrowed: the argument for each parameter, or NULL */
    _Alignas(max_align_t) char shared[TDPY_MAX_OPTS_SIZE];
} tdpy_options;

void tdpy_options_init(tdpy_options *options, const tdi_op *op, const char *function,
                       const td_array *src);

/* Sets the field of `param`, to its default if `value` is NULL. A TypeError means that the value is
 * not of the parameter's kind, and so might fit another signature. */
bool tdpy_options_set(tdpy_options *options, const tdi_param *param, PyObject *value);

void tdpy_options_free(tdpy_options *options);

/* taped_operator.c */

bool tdpy_is_taping(void);

/* As tdi_apply, on this thread's tape. `src` and `given_dst` are the objects behind the arrays. It
 * sets `*result`, which starts as NULL, only for a new result that has a gradient. */
bool tdpy_apply_on_tape(const tdpy_options *options, td_stream *stream, PyObject *src,
                        PyObject *given_dst, td_array **dst, PyObject **result);

#endif
