/* Graphs: work that is recorded once and replayed many times. See docs/graphs.md. */
#ifndef TREADLE_GRAPH_H
#define TREADLE_GRAPH_H

#include "treadle/device.h"

/* Recorded launches, copies, fills and operators. Numbers and addresses are frozen; the contents of
 * arrays are not. It keeps the memory and the modules that it uses. */
typedef struct td_graph td_graph;

/* From now on, this thread's work on any stream of the device is recorded instead of run. Waiting
 * for that work or reading its results fails. A thread has one capture at a time. */
TD_API td_status td_capture_begin(td_device *device);

/* Ends this thread's capture, even if it fails. The caller frees the graph. */
TD_API td_status td_capture_end(td_graph **out);

/* Ends this thread's capture, if it has one, and drops what was recorded. */
TD_API void td_capture_cancel(void);

/* The device that this thread is capturing on, or NULL. */
TD_API td_device *td_capture_device(void);

/* Queues the recorded work, in order against all other work on its arrays. */
TD_API td_status td_graph_launch(const td_graph *graph, td_stream *stream);

/* The device that the graph runs on. */
TD_API td_device *td_graph_device(const td_graph *graph);

/* Frees a graph. A replay that is queued still runs. NULL is allowed. */
TD_API void td_graph_free(td_graph *graph);

#endif
