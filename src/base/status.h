/* Reporting failures. */
#ifndef TDI_BASE_STATUS_H
#define TDI_BASE_STATUS_H

#include "treadle/base.h"

#define TDI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define TDI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Stores this thread's message. The arguments may include td_last_error(). */
void tdi_set_message(const char *format, ...) TDI_PRINTF(1);

/* Stores a message and gives `status`. A macro, so that analysers see which status comes back. */
#define tdi_fail(status, ...) (tdi_set_message(__VA_ARGS__), (status))

#define tdi_no_memory() tdi_fail(TD_NO_MEMORY, "out of host memory")

/* Returns a failure to the caller. Use it only while owning nothing. */
#define TDI_TRY(call)                                                                              \
    do {                                                                                           \
        const td_status tried = (call);                                                            \
        if (tried != TD_OK) {                                                                      \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Refuses a NULL argument of a public function. */
#define TDI_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if ((pointer) == NULL) {                                                                   \
            return tdi_fail(TD_INVALID, "%s: %s is NULL", __func__, #pointer);                     \
        }                                                                                          \
    } while (0)

#endif
