/* What a profile has found: totals by name, and the first so many events. It takes no lock. */
#ifndef TDI_PROFILE_LOG_H
#define TDI_PROFILE_LOG_H

#include "profile/span.h"

/* Times are in nanoseconds, on the clock of tdi_now. */
typedef struct tdi_log_row {
    const char *name;
    tdi_span_kind kind;
    td_device *device;
    int64_t index;
    int64_t calls;
    int64_t time;
    int64_t bytes; /* unknown if any call's are */
} tdi_log_row;

/* Python reads these as eight integers. */
typedef struct tdi_log_event {
    int64_t row;
    int64_t thread;
    int64_t stream; /* on a GPU, 0 for the default one and the others from 1 up; else -1 */
    int64_t start;
    int64_t duration;
    int64_t host_start; /* of the call that ran or queued the work */
    int64_t host_duration;
    int64_t bytes;
} tdi_log_event;

/* Starts as {0}, but for the limit. */
typedef struct tdi_log {
    int64_t event_limit;
    int64_t start;
    int64_t end;
    int64_t dropped; /* events that are only in their rows */
    int64_t lost;    /* those that are nowhere, as memory ran out or the GPU failed */
    tdi_log_row **rows;
    int64_t row_count;
    void *row_tree;
    tdi_log_event *events;
    int64_t event_count;
} tdi_log;

/* The index of a row, which is added if it is new; or -1 without memory. */
int64_t tdi_log_find_row(tdi_log *log, tdi_span_kind kind, const char *name, td_device *device);

void tdi_log_add(tdi_log *log, const tdi_log_event *event);

void tdi_log_free(tdi_log *log);

#endif
