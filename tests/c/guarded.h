/* Memory between pages that fault, for the tests of the CPU backend. */
#ifndef TREADLE_TESTS_GUARDED_H
#define TREADLE_TESTS_GUARDED_H

#include "base/status.h"
#include "check.h"
#include "image/pixel/scalar.h"
#include "random.h"
#include "treadle/array.h"

#include <sys/mman.h>
#include <unistd.h>

static struct {
    int count;
    struct {
        char *start;
        size_t size;
    } maps[256];
} guarded_memory;

/* Random bytes that touch a guard page at one end or the other, until free_guarded. */
static inline void *guarded(int64_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = ((size_t)bytes + page - 1) / page * page;
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED && mprotect(start + page, usable, PROT_READ | PROT_WRITE) == 0);
    CHECK(guarded_memory.count < (int)TDI_COUNT_OF(guarded_memory.maps));
    guarded_memory.maps[guarded_memory.count].start = start;
    guarded_memory.maps[guarded_memory.count++].size = usable + 2 * page;
    char *data = start + page + (random_int(0, 2) > 0 ? usable - (size_t)bytes : 0);
    for (int64_t i = 0; i < bytes; i += 4) {
        const uint32_t bits = random_bits();
        memcpy(data + i, &bits, bytes - i < 4 ? (size_t)(bytes - i) : 4);
    }
    return data;
}

static inline void free_guarded(void)
{
    for (int i = 0; i < guarded_memory.count; i++) {
        CHECK(munmap(guarded_memory.maps[i].start, guarded_memory.maps[i].size) == 0);
    }
    guarded_memory.count = 0;
}

/* The value of an element at any address. */
static inline double read_number(const void *element, td_dtype dtype)
{
    union {
        uint8_t u8;
        int8_t i8;
        uint16_t u16;
        int16_t i16;
        int32_t i32;
        float f32;
        double f64;
    } as = {.f64 = 0};
    memcpy(&as, element, (size_t)td_dtype_size(dtype));
    switch (dtype) {
    case TD_U8:
        return as.u8;
    case TD_I8:
        return as.i8;
    case TD_U16:
        return as.u16;
    case TD_I16:
        return as.i16;
    case TD_I32:
        return as.i32;
    case TD_F16:
        return tdi_half_to_float(as.u16);
    case TD_F32:
        return as.f32;
    default:
        return as.f64;
    }
}

/* Equal in bits, or both NaN. */
static inline bool same_number(double a, double b)
{
    return (a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b));
}

/* Symmetric taps in 256ths that add up to 1, from the centre outward. Some reach the extremes. */
static inline void random_byte_taps(int16_t *weights, int radius)
{
    int left = 128;
    for (int k = radius; k > 0; k--) {
        const int most = random_int(0, 3) == 0 ? left : left / k;
        weights[k] = (int16_t)(random_int(0, 7) == 0 ? most : random_int(0, most));
        left -= weights[k];
    }
    weights[0] = (int16_t)(2 * left);
}

#endif
