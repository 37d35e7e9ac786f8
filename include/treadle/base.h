/* Versions, errors and the thread pool.
 *
 * Any thread may call any function. A function that fails returns a status other than TD_OK,
 * stores a message for td_last_error, and leaves its outputs untouched. */
#ifndef TREADLE_BASE_H
#define TREADLE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TD_VERSION "0.1.0"

#ifdef __cplusplus
#define TD_API extern "C" __attribute__((visibility("default")))
#else
#define TD_API __attribute__((visibility("default")))
#endif

typedef enum td_status {
    TD_OK = 0,
    TD_INVALID = 1,        /* an argument is wrong */
    TD_UNSUPPORTED = 2,    /* the request makes sense, but Treadle does not implement it */
    TD_NO_MEMORY = 3,      /* host or device memory ran out */
    TD_NO_DEVICE = 4,      /* the GPU asked for is missing or unusable */
    TD_COMPILE_FAILED = 5, /* the message holds the compiler's log */
    TD_DEVICE_FAILED = 6,  /* the CUDA driver reported an error */
    TD_WRONG_TYPE = 7,     /* an argument does not suit a kernel's parameter */
    TD_BAD_INDEX = 8,      /* a kernel indexed out of bounds */
    TD_ZERO_DIVISOR = 9,   /* a kernel divided an integer by zero */
    TD_ASSERT_FAILED = 10, /* a kernel's assertion was false */
} td_status;

/* Ends a borrow: Treadle calls it once, on any thread, when it has finished with `owner`. */
typedef void (*td_release_fn)(void *owner);

/* The version of the library that is running, as in TD_VERSION. */
TD_API const char *td_version(void);

/* The message of this thread's latest failure. Valid until the thread next calls Treadle. */
TD_API const char *td_last_error(void);

/* Frees text that Treadle returned through a `char **`. NULL is allowed. */
TD_API void td_text_free(char *text);

/* How many threads CPU work uses: TREADLE_NUM_THREADS, else the cores this process may run on. */
TD_API int td_get_num_threads(void);

/* Sets that number, from 1 to 1024. It changes no result but the order of a kernel's atomics. */
TD_API td_status td_set_num_threads(int count);

#endif
