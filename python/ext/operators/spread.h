/* Reading an array of numbers as rows, for a parameter whose `spread` allows several shapes. */
#ifndef TDPY_SPREAD_H
#define TDPY_SPREAD_H

#include "numbers.h"

#include "image/op.h"

/* Gives `numbers` the shape (rows, width), where rows should be 1 or the number of images. On
 * failure it raises a TypeError that says which shapes would do. */
bool tdpy_spread_numbers(const tdi_param *param, const td_array *src, tdpy_numbers *numbers);

#endif
