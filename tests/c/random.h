/* Random numbers that are the same on every run. */
#ifndef TREADLE_TESTS_RANDOM_H
#define TREADLE_TESTS_RANDOM_H

#include "base/status.h"

#include <stdint.h>

static inline uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

/* Both ends are included. */
static inline int32_t random_int(int32_t low, int32_t high)
{
    return low + (int32_t)(random_bits() % (uint32_t)(high - low + 1));
}

static inline float random_real(float low, float high)
{
    return low + (high - low) * (float)(random_bits() >> 8) * 0x1p-24F;
}

#define RANDOM_OF(array) ((array)[random_bits() % TDI_COUNT_OF(array)])

#endif
