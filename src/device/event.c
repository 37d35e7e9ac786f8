#include "base/clock.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/device.h"
#include "device/driver.h"

#include <stdlib.h>

struct td_event {
    td_device *device;
    void *handle; /* NULL on the CPU, whose work has finished by the time it is recorded */
    bool timed;
    atomic_llong recorded_at; /* host nanoseconds; 0 until it is recorded */
    atomic_bool was_captured; /* by its latest recording */
};

static td_status refuse_captured(const td_event *event)
{
    if (event->was_captured) {
        return tdi_fail(TD_INVALID,
                        "the event was recorded in a graph capture, so it only orders the "
                        "streams of that capture; record it around capture_launch instead");
    }
    return TD_OK;
}

td_status td_event_new(td_device *device, bool timed, td_event **out)
{
    TDI_REQUIRE(device);
    TDI_REQUIRE(out);
    td_event *event = calloc(1, sizeof *event);
    if (event == NULL) {
        return tdi_no_memory();
    }
    event->device = device;
    event->timed = timed;
    if (tdi_is_gpu(device)) {
        const td_status status =
            TDI_CUDA(device, cuEventCreate, &event->handle, timed ? 0 : TDI_CU_EVENT_UNTIMED);
        if (status != TD_OK) {
            free(event);
            return status;
        }
    }
    *out = event;
    return TD_OK;
}

void td_event_free(td_event *event)
{
    if (event != NULL && event->handle != NULL) {
        TDI_CUDA_RESULT(event->device, cuEventDestroy, event->handle);
    }
    free(event);
}

td_status td_event_record(td_event *event, td_stream *stream)
{
    TDI_REQUIRE(event);
    if (stream != NULL && stream->device != event->device) {
        return tdi_fail(TD_INVALID, "record_event: the event is for %s but the stream is on %s",
                        event->device->alias, stream->device->alias);
    }
    event->was_captured = tdi_is_capturing(&event->device->default_stream);
    if (event->handle != NULL && !event->was_captured) {
        void *queue = stream != NULL ? stream->handle : NULL;
        TDI_TRY(TDI_CUDA(event->device, cuEventRecord, event->handle, queue));
    }
    event->recorded_at = tdi_now();
    return TD_OK;
}

td_status td_event_query(td_event *event, bool *done)
{
    TDI_REQUIRE(event);
    TDI_REQUIRE(done);
    TDI_TRY(refuse_captured(event));
    const int result =
        event->handle != NULL ? TDI_CUDA_RESULT(event->device, cuEventQuery, event->handle) : 0;
    if (result != TDI_CU_NOT_READY) {
        TDI_TRY(tdi_driver_status(result, "cuEventQuery"));
    }
    *done = result == 0;
    return TD_OK;
}

td_status td_event_synchronize(td_event *event)
{
    TDI_REQUIRE(event);
    TDI_TRY(refuse_captured(event));
    if (event->handle != NULL) {
        TDI_TRY(TDI_CUDA(event->device, cuEventSynchronize, event->handle));
    }
    return tdi_take_fault(event->device);
}

td_status td_stream_wait_event(td_stream *stream, td_event *event)
{
    TDI_REQUIRE(stream);
    TDI_REQUIRE(event);
    /* A graph runs in the order of the calls, which satisfies every wait within it. */
    if (event->was_captured && stream->device == event->device && tdi_is_capturing(stream)) {
        return TD_OK;
    }
    TDI_TRY(refuse_captured(event));
    if (event->handle == NULL || !tdi_is_gpu(stream->device)) {
        return td_event_synchronize(event);
    }
    return TDI_CUDA(stream->device, cuStreamWaitEvent, stream->handle, event->handle, 0);
}

td_status td_event_elapsed(td_event *start, td_event *end, double *milliseconds)
{
    TDI_REQUIRE(start);
    TDI_REQUIRE(end);
    TDI_REQUIRE(milliseconds);
    TDI_TRY(refuse_captured(start));
    TDI_TRY(refuse_captured(end));
    if (start->device != end->device) {
        return tdi_fail(TD_INVALID, "elapsed time: one event is for %s and the other for %s",
                        start->device->alias, end->device->alias);
    }
    if (!start->timed || !end->timed || start->recorded_at == 0 || end->recorded_at == 0) {
        return tdi_fail(TD_INVALID,
                        "elapsed time: both events must be made with timing, and recorded");
    }
    if (start->handle == NULL) {
        *milliseconds = (double)(end->recorded_at - start->recorded_at) * 1e-6;
        return TD_OK;
    }
    float elapsed = 0;
    TDI_TRY(td_event_synchronize(start));
    TDI_TRY(td_event_synchronize(end));
    TDI_TRY(TDI_CUDA(start->device, cuEventElapsedTime, &elapsed, start->handle, end->handle));
    *milliseconds = elapsed;
    return TD_OK;
}
