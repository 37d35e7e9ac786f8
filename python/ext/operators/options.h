/* The options structs of an operator's call, as they are filled in. */
#ifndef TDPY_OPTIONS_H
#define TDPY_OPTIONS_H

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

void tdpy_options_free(tdpy_options *options);

/* The number of images in a batch, or 0 for a lone image. */
int64_t tdpy_batch_size(const td_array *src);

/* Gives every image the same value. */
bool tdpy_store(tdpy_options *options, const tdi_param *param, const void *value, size_t size);

/* It takes the reference. */
bool tdpy_store_array(tdpy_options *options, const tdi_param *param, td_array *array);

/* Gives image i the `width` values from values[i * step]. A width of 1 is repeated, unless
 * rows may be short; what is then missing is the fallback. */
bool tdpy_store_numbers(tdpy_options *options, const tdi_param *param, const double *values,
                        int64_t step, int64_t width);

/* Gives each image a row, and so a struct of its own. */
bool tdpy_store_rows(tdpy_options *options, const tdi_param *param, const double *values,
                     int64_t rows, int64_t width);

#endif
