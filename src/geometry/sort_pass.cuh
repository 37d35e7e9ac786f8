/* One pass of a radix sort, as the host and its kernels see it. */
#ifndef TDI_GEOMETRY_SORT_PASS_CUH
#define TDI_GEOMETRY_SORT_PASS_CUH

#include "base/portable.h"

enum {
    TDI_DIGIT_BITS = 8,
    TDI_DIGITS = 1 << TDI_DIGIT_BITS, /* and the threads of a block */
    TDI_SORT_ROUNDS = 8,              /* the pairs of a thread */
    TDI_SORT_TILE = TDI_DIGITS * TDI_SORT_ROUNDS,
};

typedef struct tdi_pairs {
    uint32_t *keys;
    int32_t *values;
} tdi_pairs;

typedef struct tdi_sort_pass {
    tdi_pairs from;
    tdi_pairs to;
    /* A row for each digit: its count in each tile, which the scan turns into the count in all
     * earlier tiles, and then its total. */
    int32_t *counts;
    int32_t tiles;
    int32_t count;
    int32_t shift;
} tdi_sort_pass;

#endif
