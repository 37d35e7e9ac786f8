/* A fuzzer's bytes, read as choices. Past their end every byte is zero, the plainest choice. */
#ifndef TREADLE_TESTS_FUZZ_INPUT_H
#define TREADLE_TESTS_FUZZ_INPUT_H

#include "../c/check.h"
#include "base/status.h"

#include <float.h>
#include <math.h>

/* libFuzzer saves the input when the program aborts, but not when it exits. */
#undef CHECK
#define CHECK(condition) ((condition) ? (void)0 : abort_at(__FILE__, __LINE__, #condition))

static inline _Noreturn void abort_at(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\nlatest error: %s\n", file, line, condition,
            td_last_error());
    abort();
}

typedef struct input {
    const uint8_t *next;
    size_t left;
} input;

/* Each target defines this. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline uint8_t take_byte(input *in)
{
    if (in->left == 0) {
        return 0;
    }
    in->left--;
    return *in->next++;
}

/* From `low` to `high`, which are at most 255 apart. */
static inline int take_between(input *in, int low, int high)
{
    return low + take_byte(in) % (high - low + 1);
}

#define TAKE_FROM(in, choices) ((choices)[take_byte(in) % TDI_COUNT_OF(choices)])

static inline bool one_in(input *in, int count)
{
    return take_byte(in) % count == count - 1;
}

/* Near a power of two of either sign, where sums and products overflow. */
static inline int64_t take_extreme(input *in)
{
    static const int bits[] = {0, 7, 8, 10, 15, 16, 24, 30, 31, 32, 40, 47, 56, 60, 62, 63};
    const uint64_t power = (uint64_t)1 << TAKE_FROM(in, bits);
    const uint64_t near = power + (uint64_t)take_between(in, -2, 2);
    return (int64_t)(one_in(in, 3) ? 0 - near : near);
}

/* Usually from `low` to `high`. */
static inline int64_t take_integer(input *in, int low, int high)
{
    const int byte = take_byte(in);
    return byte >= 250 ? take_extreme(in) : low + byte % (high - low + 1);
}

/* Usually from `low` to `high`. */
static inline double take_real(input *in, double low, double high)
{
    static const double odd[] = {0.0,  -0.0,    0.5,      1.0,     -1.0,     1e-9,     1e-40,
                                 1e30, FLT_MAX, -FLT_MAX, DBL_MAX, -DBL_MAX, INFINITY, -INFINITY,
                                 NAN,  DBL_MIN, 1e-320,   1e9,     -1e9};
    const int byte = take_byte(in);
    if (byte > 240) {
        return byte < 250 ? TAKE_FROM(in, odd) : (double)take_extreme(in);
    }
    return low + (high - low) * byte / 240;
}

/* The rest of the input, in memory of exactly its size. Bytes over 127 stand for `words`, so that
 * the fuzzer needs no dictionary. */
static inline char *take_text(input *in, const char *start, const char *const *words, size_t count)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    CHECK(stream != NULL && fputs(start, stream) >= 0);
    while (in->left > 0) {
        const uint8_t byte = take_byte(in);
        CHECK((byte > 127 ? fputs(words[(byte - 128) % count], stream) : fputc(byte, stream)) >= 0);
    }
    CHECK(fclose(stream) == 0);
    char *exact = strdup(text);
    CHECK(exact != NULL);
    free(text);
    return exact;
}

/* Whether a call succeeded. One that failed must say why. */
static inline bool succeeds(td_status status)
{
    CHECK(status == TD_OK || td_last_error()[0] != '\0');
    return status == TD_OK;
}

#endif
