/* Sorting by radix, where CUDA kernels run. */
#ifndef TDI_GEOMETRY_SORT_H
#define TDI_GEOMETRY_SORT_H

#include "treadle/device.h"

/* Sorts in place by keys below 2^bits. Pairs with equal keys keep their order. */
td_status tdi_sort_pairs(td_stream *stream, uint32_t *keys, int32_t *values, int32_t count,
                         int bits);

#endif
