/* Checking that a row of this processor's instruction set gives what the plain row gives, on random
 * input of any width and alignment, and touches nothing outside its arguments. */
#ifndef TREADLE_TESTS_ROW_VERSIONS_H
#define TREADLE_TESTS_ROW_VERSIONS_H

#include "guarded.h"
#include "image/cpu/rows/rows.h"

enum {
    ROUNDS = 1500,
    VERSIONS = 2
};

static const tdi_rows *versions[VERSIONS];

static const td_dtype numbers[] = {TD_U8, TD_I8, TD_U16, TD_I16, TD_I32, TD_F16, TD_F32, TD_F64};

static inline int64_t random_width(void)
{
    return random_int(1, random_int(0, 1) ? 40 : 300);
}

static inline void *scratch(int64_t bytes)
{
    return guarded(bytes + TDI_ROW_SLACK);
}

/* Values of every size, with ties and the limits of each type among them. */
static inline float *random_floats(int64_t count, int64_t slack)
{
    static const float special[] = {NAN,    INFINITY, -INFINITY, -0.0F,  0x1p31F, -0x1p31F,
                                    255.5F, 65535.5F, 65520.0F,  1e-40F, 3e-6F,   3e9F};
    static const float ranges[] = {1, 300, 70000};
    float *values = guarded(count * 4 + slack);
    const float range = RANDOM_OF(ranges);
    for (int64_t i = 0; i < count; i++) {
        const float value = random_real(-range, range);
        values[i] = random_int(0, 3) == 0 ? floorf(value) + 0.5F : value;
        values[i] = random_int(0, 99) == 0 ? RANDOM_OF(special) : values[i];
    }
    return values;
}

static inline void check_same(const void *plain, const void *tuned, td_dtype dtype, int64_t count)
{
    for (int64_t at = 0; at < count * td_dtype_size(dtype); at += td_dtype_size(dtype)) {
        CHECK(same_number(read_number((const char *)plain + at, dtype),
                          read_number((const char *)tuned + at, dtype)));
    }
}

/* Calls both versions of a row with `out`: room for `count` elements and `slack` bytes. */
#define COMPARE(dtype, count, slack, call)                                                         \
    do {                                                                                           \
        void *results[VERSIONS];                                                                   \
        for (int version = 0; version < VERSIONS; version++) {                                     \
            void *out = guarded((count) * td_dtype_size(dtype) + (slack));                         \
            versions[version]->call;                                                               \
            results[version] = out;                                                                \
        }                                                                                          \
        check_same(results[0], results[1], dtype, count);                                          \
    } while (0)

/* Returns the program's exit status. */
static inline int compare_rows(void (*const *tests)(void), size_t count)
{
    versions[0] = &tdi_plain_rows;
    versions[1] = tdi_host_rows();
    if (versions[1] == versions[0]) {
        return CHECK_SKIPPED;
    }
    for (size_t i = 0; i < count; i++) {
        for (int round = 0; round < ROUNDS; round++) {
            tests[i]();
            free_guarded();
        }
    }
    return 0;
}

#endif
