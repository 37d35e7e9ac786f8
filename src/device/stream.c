#include "base/lock.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/device.h"
#include "device/driver.h"
#include "device/retire.h"

#include <stdlib.h>

td_stream *td_default_stream(td_device *device)
{
    return &device->default_stream;
}

static bool is_default(const td_stream *stream)
{
    return stream == &stream->device->default_stream;
}

static td_stream *allocate_stream(td_device *device)
{
    td_stream *stream = calloc(1, sizeof *stream);
    if (stream != NULL) {
        stream->references = 1;
        stream->device = device;
    }
    return stream;
}

td_status td_stream_new(td_device *device, td_stream **out)
{
    TDI_REQUIRE(device);
    TDI_REQUIRE(out);
    return tdi_stream_new(device, false, 0, out);
}

td_status tdi_stream_new(td_device *device, bool blocking, int priority, td_stream **out)
{
    td_stream *stream = allocate_stream(device);
    if (stream == NULL) {
        return tdi_no_memory();
    }
    if (tdi_is_gpu(device)) {
        const td_status status = TDI_CUDA(device, cuStreamCreateWithPriority, &stream->handle,
                                          blocking ? 0 : TDI_CU_STREAM_NON_BLOCKING, priority);
        if (status != TD_OK) {
            free(stream);
            return status;
        }
        stream->owns_handle = true;
    }
    *out = stream;
    return TD_OK;
}

td_status td_stream_wrap(td_device *device, void *handle, td_release_fn release, void *owner,
                         td_stream **out)
{
    TDI_REQUIRE(device);
    TDI_REQUIRE(out);
    if ((uintptr_t)handle <= TDI_CU_STREAM_LEGACY) {
        if (release != NULL) {
            release(owner);
        }
        *out = &device->default_stream;
        return TD_OK;
    }
    if (!tdi_is_gpu(device)) {
        return tdi_fail(TD_INVALID, "a CUDA stream needs a GPU, but the device is the CPU");
    }
    td_stream *stream = allocate_stream(device);
    if (stream == NULL) {
        return tdi_no_memory();
    }
    stream->handle = handle;
    stream->release = release;
    stream->owner = owner;
    *out = stream;
    return TD_OK;
}

td_stream *td_stream_retain(td_stream *stream)
{
    if (!is_default(stream)) {
        stream->references++;
    }
    return stream;
}

void td_stream_release(td_stream *stream)
{
    if (stream == NULL || is_default(stream) || --stream->references > 0) {
        return;
    }
    if (stream->marker != NULL) {
        TDI_CUDA_RESULT(stream->device, cuEventDestroy, stream->marker);
    }
    if (stream->owns_handle) {
        TDI_CUDA_RESULT(stream->device, cuStreamDestroy, stream->handle);
    }
    if (stream->release != NULL) {
        stream->release(stream->owner);
    }
    free(stream);
}

td_device *td_stream_device(const td_stream *stream)
{
    return stream->device;
}

void *td_stream_handle(const td_stream *stream)
{
    return stream->handle;
}

td_status tdi_stream_for(const char *what, td_device *device, td_stream *stream, td_stream **out)
{
    if (stream == NULL || !tdi_is_gpu(device) || !tdi_is_gpu(stream->device)) {
        stream = &device->default_stream;
    }
    if (stream->device != device) {
        return tdi_fail(TD_INVALID, "%s: the data is on %s but the stream is on %s", what,
                        device->alias, stream->device->alias);
    }
    *out = stream;
    return TD_OK;
}

td_status td_stream_synchronize(td_stream *stream)
{
    TDI_REQUIRE(stream);
    TDI_TRY(tdi_refuse_in_capture("waiting for a stream", stream->device));
    if (tdi_is_gpu(stream->device)) {
        TDI_TRY(TDI_CUDA(stream->device, cuStreamSynchronize, stream->handle));
        tdi_retire_all_finished();
    }
    return tdi_take_fault(stream->device);
}

td_status tdi_stream_query(td_stream *stream, bool *done)
{
    TDI_TRY(tdi_refuse_in_capture("asking whether a stream has finished", stream->device));
    const int result = tdi_is_gpu(stream->device)
                           ? TDI_CUDA_RESULT(stream->device, cuStreamQuery, stream->handle)
                           : 0;
    *done = result == 0;
    return tdi_driver_status(result == TDI_CU_NOT_READY ? 0 : result, "cuStreamQuery");
}

static td_status wait_by_marker(td_stream *stream, td_stream *other)
{
    if (other->marker == NULL) {
        TDI_TRY(TDI_CUDA(other->device, cuEventCreate, &other->marker, TDI_CU_EVENT_UNTIMED));
    }
    TDI_TRY(TDI_CUDA(other->device, cuEventRecord, other->marker, other->handle));
    return TDI_CUDA(stream->device, cuStreamWaitEvent, stream->handle, other->marker, 0);
}

td_status td_stream_wait_stream(td_stream *stream, td_stream *other)
{
    TDI_REQUIRE(stream);
    TDI_REQUIRE(other);
    if (!tdi_is_gpu(other->device) ||
        (stream->device == other->device && stream->handle == other->handle)) {
        return TD_OK;
    }
    if (!tdi_is_gpu(stream->device)) {
        return td_stream_synchronize(other);
    }
    tdi_lock(TDI_LOCK_STREAMS);
    const td_status status = wait_by_marker(stream, other);
    tdi_unlock(TDI_LOCK_STREAMS);
    return status;
}
