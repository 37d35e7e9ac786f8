/* The process's one running profile, to which all threads add. A forked child has none. */
#ifndef TDI_PROFILE_PROFILE_H
#define TDI_PROFILE_PROFILE_H

#include "profile/gpu_clock.h"

/* Gives false if one is running. */
bool tdi_profile_start(int64_t event_limit);

/* Waits for the GPU work that it has seen. The caller frees the log, which is empty if none ran. */
tdi_log tdi_profile_stop(void);

/* Adds host time, from `start` until now. */
void tdi_profile_add(tdi_span_kind kind, const char *name, td_device *device, int64_t start);

/* Work that is being timed. The profile may end before it does, and then never sees it. */
typedef struct tdi_timing {
    int64_t profile; /* its serial number */
    td_stream *stream;
    tdi_gpu_clock *clock;
    tdi_lap *lap;
    tdi_log_event event;
} tdi_timing;

/* Gives false if no profile is running. Otherwise the caller ends the timing. */
bool tdi_timing_begin(tdi_timing *timing, tdi_span_kind kind, const char *name, td_stream *stream,
                      int64_t bytes);

/* These enclose a compilation. The CPU has done no work before one, so its timing starts again. */
void tdi_timing_pause(tdi_timing *timing);
void tdi_timing_resume(tdi_timing *timing);

void tdi_timing_end(tdi_timing *timing, bool keeps);

#endif
