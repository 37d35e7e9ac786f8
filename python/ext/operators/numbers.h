/* A parameter's value, read as a small dense array of doubles. */
#ifndef TDPY_NUMBERS_H
#define TDPY_NUMBERS_H

#include "binding.h"

enum {
    TDPY_LOCAL_NUMBERS = 8
};

/* Doubles hold every int32_t exactly, and keep larger integers out of its range. */
typedef struct tdpy_numbers {
    int ndim;
    int64_t shape[TD_MAX_NDIM];
    int64_t count;
    bool integral; /* whether no value was a float */
    double *values;
    int64_t capacity;
    double local[TDPY_LOCAL_NUMBERS];
} tdpy_numbers;

/* Reads a number, nested lists of one shape, or an array on any device. A member of an enum is not
 * a number. Whatever the result, the caller frees `out`. */
bool tdpy_read_numbers(PyObject *object, tdpy_numbers *out);

void tdpy_free_numbers(tdpy_numbers *numbers);

bool tdpy_is_enum_member(PyObject *object);

#endif
