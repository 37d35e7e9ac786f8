/* A CUDA driver and an NVRTC for testing Treadle's use of them on a machine with no GPU.
 *
 * Memory is the host's, copies happen at once and kernels do nothing. But work counts as finished
 * only when the host has waited for it, and the order between streams is tracked.
 *
 *     STAND_IN_GPUS      how many (1)             STAND_IN_VERSION   the driver's (13000)
 *     STAND_IN_ARCH      of each (90)             STAND_IN_INIT      the result of cuInit (0)
 *     STAND_IN_MEMORY    bytes in each (16 GiB)   STAND_IN_POOLS     whether it has pools (1)
 *     STAND_IN_PEERS     peer access (1)          STAND_IN_NVRTC     whether NVRTC loads (1) */
#ifndef TREADLE_TESTS_STAND_IN_H
#define TREADLE_TESTS_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define STAND_IN_EXPORT __attribute__((visibility("default")))

/* The driver exports one as `stand_in`. */
typedef struct stand_in_state {
    int sticky_error; /* once a test sets it, every call that needs a context gives it */
    int contexts;     /* retained */
    int allocations;  /* live, as are the next three */
    int streams;
    int events;
    int graphs;
    int launches;
    int waits;        /* of a stream for an event */
    int stream_flags; /* of the latest new stream, as is the next */
    int stream_priority;
    int races;      /* copies, fills and frees not ordered after a use that they conflict with */
    char image[64]; /* the start of the latest module; the stand-in NVRTC writes its target there */
    bool (*refuses_memory)(void); /* if a test sets it, it is asked at each allocation */
    /* Whether later work on a stream follows all that `other` holds. NULL is GPU 0's default. */
    bool (*follows)(void *stream, void *other);
    /* If set, it is called when a stream has been made to wait, with the driver free for others. */
    void (*_Atomic after_wait)(void);
} stand_in_state;

static inline int64_t stand_in_setting(const char *name, int64_t fallback)
{
    const char *text = getenv(name);
    return text != NULL ? strtoll(text, NULL, 10) : fallback;
}

#endif
