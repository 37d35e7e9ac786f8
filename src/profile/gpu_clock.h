/* Timing work on one GPU with pooled events, which are read in batches, and placing it on the
 * host's clock. Nothing here takes a lock or changes the thread's message. */
#ifndef TDI_PROFILE_GPU_CLOCK_H
#define TDI_PROFILE_GPU_CLOCK_H

#include "profile/log.h"

typedef struct tdi_gpu_clock tdi_gpu_clock;

/* A pair of events. */
typedef struct tdi_lap tdi_lap;

/* The device's clock, which is added to the list if it is new; or NULL if it cannot be made. */
tdi_gpu_clock *tdi_gpu_clock_for(tdi_gpu_clock **list, td_device *device, tdi_log *log);

/* Waits for the work that the clocks time, adds it to their logs, and frees them. */
void tdi_gpu_clocks_finish(tdi_gpu_clock *list);

/* Starts timing what is queued next. The time of `earlier`, a stopped lap or NULL, will be added.
 * Gives NULL on failure, and has then discarded `earlier`. */
tdi_lap *tdi_lap_start(tdi_gpu_clock *clock, td_stream *stream, tdi_lap *earlier);

void tdi_lap_stop(tdi_lap *lap, td_stream *stream);

/* Hands over a stopped lap. The event reaches the log once its times are known. */
void tdi_lap_submit(tdi_gpu_clock *clock, tdi_lap *lap, const tdi_log_event *event);

/* Frees a lap and those before it, even if their clock has finished. NULL is allowed. */
void tdi_lap_discard(tdi_lap *lap, td_device *device);

#endif
