/* Recording work instead of running it.
 *
 * A capture belongs to one thread and takes that thread's work on every stream of one device, in
 * the order of the calls. The streams themselves never enter the driver's capture mode, so
 * compiling, allocating and freeing go on as usual. Memory given to tdi_free meanwhile lasts as
 * long as the graph. */
#ifndef TDI_DEVICE_CAPTURE_H
#define TDI_DEVICE_CAPTURE_H

#include "treadle/device.h"

typedef td_status (*tdi_run_fn)(void *context);

/* Whether this thread's work on the stream is being recorded. */
bool tdi_is_capturing(const td_stream *stream);

/* These four need a capturing stream. They take over `context`, and release it even if they fail.
 * `release` may be NULL. */

/* Adds CPU work, which every replay runs. */
td_status tdi_capture_call(td_stream *stream, tdi_run_fn run, td_release_fn release, void *context);

/* Calls `run` once, just before the capture ends, while it still records; not if it is given up. */
td_status tdi_capture_at_end(td_stream *stream, tdi_run_fn run, td_release_fn release,
                             void *context);

/* Calls `run` on the host before each replay is queued, on either device. A failure stops it. */
td_status tdi_capture_at_replay(td_stream *stream, tdi_run_fn run, td_release_fn release,
                                void *context);

/* Keeps something, such as a kernel's module, until the graph and its last replay have ended. */
td_status tdi_capture_keep(td_stream *stream, td_release_fn release, void *context);

/* As tdi_capture_call, with a copy of the `size` bytes at `context`. */
td_status tdi_capture_call_with(td_stream *stream, tdi_run_fn run, const void *context,
                                size_t size);

/* Makes the capture fail at its end, for a caller that has no status to return. */
void tdi_capture_spoil(const td_stream *stream, td_status status);

/* Where the work of a capturing GPU stream goes. */
struct tdi_cuda_graph *tdi_capture_cuda_graph(const td_stream *stream);

/* Fails if this thread is capturing on the device. `what` would need its work to have run. */
td_status tdi_refuse_in_capture(const char *what, const td_device *device);

/* What a capture has recorded. */
typedef struct tdi_commands tdi_commands;

td_status tdi_commands_begin(td_device *device);

/* Ends this thread's capture, unless it fails. */
td_status tdi_commands_end(tdi_commands **out);

/* Ends it and drops what it recorded. */
void tdi_commands_cancel(void);

/* Queues them on a stream of their device. The caller orders it after the default stream's work
 * during the capture, which prepared their temporary memory. */
td_status tdi_commands_run(const tdi_commands *commands, td_stream *stream);

/* Their work must have finished. */
void tdi_commands_free(tdi_commands *commands);

#endif
