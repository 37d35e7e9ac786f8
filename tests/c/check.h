/* Assertions for the C tests. The first that fails ends the program. */
#ifndef TREADLE_TESTS_CHECK_H
#define TREADLE_TESTS_CHECK_H

#include "treadle/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The exit status of a test that cannot run on this machine. */
enum {
    CHECK_SKIPPED = 77
};

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_OK(call) CHECK((call) == TD_OK)

/* The call fails with `status`, and its message contains `text`. */
#define CHECK_FAILS(call, status, text) CHECK((call) == (status) && strstr(td_last_error(), text))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\nlatest error: %s\n", file, line, condition,
            td_last_error());
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

#endif
