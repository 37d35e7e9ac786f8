/* Devices, their memory pools, streams and events. */
#ifndef TREADLE_DEVICE_H
#define TREADLE_DEVICE_H

#include "treadle/base.h"

/* The CPU or one GPU. Devices live as long as the process; compare them by address. */
typedef struct td_device td_device;

/* A queue of work on one device. GPU work runs in order after the call that queued it returns;
 * CPU work has finished by then. Where a function takes a stream, NULL means the default stream of
 * the device that holds the data. */
typedef struct td_stream td_stream;

/* A point in a stream that can be waited for and timed. */
typedef struct td_event td_event;

/* The CPU. Work on it never loads the CUDA driver. */
TD_API td_device *td_cpu(void);

/* The number of usable GPUs. The first call loads the CUDA driver and NVRTC. */
TD_API int td_gpu_count(void);

/* GPU number `ordinal`. TD_NO_DEVICE comes with the reason why it cannot be used. */
TD_API td_status td_gpu(int ordinal, td_device **out);

/* The device called "cpu", "cuda:N" or "cuda" (the current device if it is a GPU, else GPU 0). */
TD_API td_status td_device_find(const char *alias, td_device **out);

/* Where this thread's new arrays go: the device given to td_set_device, else TREADLE_DEVICE, else
 * the first GPU, else the CPU. */
TD_API td_status td_get_device(td_device **out);

/* Sets this thread's current device. NULL restores the default. */
TD_API void td_set_device(td_device *device);

/* "cpu" or "cuda:N". */
TD_API const char *td_device_alias(const td_device *device);

/* The product name of a GPU, or the architecture of the CPU. */
TD_API const char *td_device_name(const td_device *device);

/* The number of a GPU, or -1 for the CPU. */
TD_API int td_device_ordinal(const td_device *device);

/* The compute capability of a GPU (90 for sm_90), or 0 for the CPU. */
TD_API int td_device_arch(const td_device *device);

/* The device's memory in bytes. */
TD_API int64_t td_device_memory(const td_device *device);

/* Whether kernels on `device` could address the memory of `peer`. */
TD_API bool td_device_can_access(td_device *device, td_device *peer);

/* Waits for all work on the device. */
TD_API td_status td_device_synchronize(td_device *device);

/* The bytes that the device's pool has handed out, and those it keeps for reuse. */
TD_API td_status td_pool_usage(td_device *device, int64_t *used, int64_t *cached);

/* The most bytes that the pool keeps for reuse. It starts at half the device's memory. */
TD_API int64_t td_pool_limit(const td_device *device);

/* Sets that limit. It does not restrict live arrays. */
TD_API td_status td_pool_set_limit(td_device *device, int64_t bytes);

/* Waits for the device, then returns the pool's cached memory to the system. */
TD_API td_status td_pool_trim(td_device *device);

/* The device's default stream: on a GPU, CUDA's legacy stream. Releasing it does nothing. */
TD_API td_stream *td_default_stream(td_device *device);

/* A new stream that does not wait for the legacy stream. The caller releases it. */
TD_API td_status td_stream_new(td_device *device, td_stream **out);

/* A stream for another library's CUstream or cudaStream_t, which must stay valid until
 * `release(owner)` is called. `release` may be NULL, and is not called on failure. The caller
 * releases the result. */
TD_API td_status td_stream_wrap(td_device *device, void *handle, td_release_fn release, void *owner,
                                td_stream **out);

/* Adds a reference and returns `stream`. */
TD_API td_stream *td_stream_retain(td_stream *stream);

/* Drops a reference. Queued work still runs. NULL is allowed. */
TD_API void td_stream_release(td_stream *stream);

/* The device that the stream runs on. */
TD_API td_device *td_stream_device(const td_stream *stream);

/* The CUstream, or NULL for a default or CPU stream. */
TD_API void *td_stream_handle(const td_stream *stream);

/* Waits for the work queued so far. */
TD_API td_status td_stream_synchronize(td_stream *stream);

/* Makes later work on `stream` wait for the work queued so far on `other`. */
TD_API td_status td_stream_wait_stream(td_stream *stream, td_stream *other);

/* Makes later work on `stream` wait for the latest recording of `event`. */
TD_API td_status td_stream_wait_event(td_stream *stream, td_event *event);

/* A new event for streams of `device`. Only a timed one works with td_event_elapsed. */
TD_API td_status td_event_new(td_device *device, bool timed, td_event **out);

/* Frees an event. NULL is allowed. */
TD_API void td_event_free(td_event *event);

/* Places the event after the work queued so far on `stream`. */
TD_API td_status td_event_record(td_event *event, td_stream *stream);

/* Whether the work before the event has finished. */
TD_API td_status td_event_query(td_event *event, bool *done);

/* Waits for the work before the event. */
TD_API td_status td_event_synchronize(td_event *event);

/* Waits for two recorded, timed events, and gives the time between them. */
TD_API td_status td_event_elapsed(td_event *start, td_event *end, double *milliseconds);

/* A report of the versions, the devices, peer access, the kernel cache, and why no GPU is usable
 * if none is. Free it with td_text_free. */
TD_API td_status td_describe(char **text);

#endif
