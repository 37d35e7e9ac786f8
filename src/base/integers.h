/* Arithmetic on integers, for the host. base/portable.h has what kernels use too. */
#ifndef TDI_BASE_INTEGERS_H
#define TDI_BASE_INTEGERS_H

#include "base/portable.h"

#include <stdint.h>

static inline int64_t tdi_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t tdi_most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The size of the equal pieces, none above `most`, that `length` divides into. */
static inline int32_t tdi_even_piece(int32_t length, int32_t most)
{
    return length <= most ? length : (int32_t)tdi_ceil_div(length, tdi_ceil_div(length, most));
}

/* For n below 2^31, n / divisor is (n * multiplier) >> shift, in 64 bits. */
typedef struct tdi_reciprocal {
    uint32_t multiplier;
    uint32_t shift;
} tdi_reciprocal;

/* For a divisor from 1 up. */
static inline tdi_reciprocal tdi_reciprocal_of(uint32_t divisor)
{
    const uint32_t shift = divisor > 1 ? 63U - (uint32_t)__builtin_clz(divisor - 1) : 31U;
    return (tdi_reciprocal){(uint32_t)((((uint64_t)1 << shift) + divisor - 1) / divisor), shift};
}

#endif
