#include "device/memory.h"

#include "base/lock.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/cuda_graph.h"
#include "device/device.h"
#include "device/driver.h"
#include "device/host_pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static int64_t padded(int64_t bytes)
{
    return bytes > 0 ? (bytes + 15) & ~(int64_t)15 : 16;
}

/* The driver's pools return their memory at every wait, unless they are given a threshold. */
static td_status set_threshold(td_device *gpu, void *pool, int64_t bytes)
{
    uint64_t threshold = (uint64_t)bytes;
    return TDI_CUDA(gpu, cuMemPoolSetAttribute, pool, TDI_CU_POOL_RELEASE_THRESHOLD, &threshold);
}

static td_status create_pool(td_device *gpu)
{
    const tdi_cu_pool_props properties = {.allocation_type = TDI_CU_ALLOCATION_PINNED,
                                          .location_type = TDI_CU_LOCATION_DEVICE,
                                          .location_id = gpu->ordinal};
    void *pool = NULL;
    TDI_TRY(TDI_CUDA(gpu, cuMemPoolCreate, &pool, &properties));
    gpu->pool = pool;
    return set_threshold(gpu, pool, gpu->pool_limit);
}

static td_status gpu_alloc(td_stream *stream, size_t bytes, void **out)
{
    td_device *gpu = stream->device;
    if (!gpu->has_pool) {
        return TDI_CUDA(gpu, cuMemAlloc, out, bytes);
    }
    if (gpu->pool == NULL) {
        tdi_lock(TDI_LOCK_STREAMS);
        const td_status status = gpu->pool == NULL ? create_pool(gpu) : TD_OK;
        tdi_unlock(TDI_LOCK_STREAMS);
        TDI_TRY(status);
    }
    return TDI_CUDA(gpu, cuMemAllocFromPoolAsync, out, bytes, gpu->pool, stream->handle);
}

static td_status out_of_memory(const td_device *device, int64_t bytes)
{
    return tdi_fail(TD_NO_MEMORY, "%s is out of memory: %" PRId64 " bytes were asked for",
                    device->alias, bytes);
}

td_status tdi_alloc(td_stream *stream, int64_t bytes, void **out)
{
    td_device *device = stream->device;
    void *data = NULL;
    td_status status = TD_OK;
    if (!tdi_is_gpu(device)) {
        data = tdi_host_alloc(padded(bytes));
        status = data != NULL ? TD_OK : TD_NO_MEMORY;
    } else if (bytes > device->memory) {
        status = TD_NO_MEMORY;
    } else {
        status = gpu_alloc(stream, (size_t)padded(bytes), &data);
        /* Work that is still queued may be holding the memory. */
        if (status == TD_NO_MEMORY && td_pool_trim(device) == TD_OK) {
            status = gpu_alloc(stream, (size_t)padded(bytes), &data);
        }
    }
    if (status == TD_NO_MEMORY) {
        return out_of_memory(device, bytes);
    }
    TDI_TRY(status);
    device->pool_used += padded(bytes);
    *out = data;
    return TD_OK;
}

/* Errors are ignored: they come from a spoilt context, a fork or the end of the process. */
void tdi_free_now(td_stream *stream, void *data, int64_t bytes)
{
    td_device *device = stream->device;
    device->pool_used -= padded(bytes);
    if (!tdi_is_gpu(device)) {
        tdi_host_free(data, device->pool_limit);
    } else if (device->has_pool) {
        TDI_CUDA_RESULT(device, cuMemFreeAsync, data, stream->handle);
    } else {
        TDI_CUDA_RESULT(device, cuStreamSynchronize, stream->handle);
        TDI_CUDA_RESULT(device, cuMemFree, data);
    }
}

typedef struct kept_block {
    td_stream *stream;
    void *data;
    int64_t bytes;
} kept_block;

static void free_kept(void *context)
{
    kept_block *kept = context;
    tdi_free_now(kept->stream, kept->data, kept->bytes);
    td_stream_release(kept->stream);
    free(kept);
}

/* A failure frees the block, as the graph that would use it can then never run. */
static td_status keep_for_graph(td_stream *stream, void *data, int64_t bytes)
{
    const td_status status = td_stream_wait_stream(&stream->device->default_stream, stream);
    kept_block *kept = status == TD_OK ? malloc(sizeof *kept) : NULL;
    if (kept == NULL) {
        tdi_free_now(stream, data, bytes);
        return status == TD_OK ? tdi_no_memory() : status;
    }
    *kept = (kept_block){td_stream_retain(stream), data, bytes};
    return tdi_capture_keep(stream, free_kept, kept);
}

void tdi_free(td_stream *stream, void *data, int64_t bytes)
{
    if (!tdi_is_capturing(stream)) {
        tdi_free_now(stream, data, bytes);
        return;
    }
    const td_status status = keep_for_graph(stream, data, bytes);
    if (status != TD_OK) {
        tdi_capture_spoil(stream, status);
    }
}

static td_status try_unpooled(td_device *device, size_t bytes, void **out)
{
    const size_t cuda_alignment = 256;
    if (tdi_is_gpu(device)) {
        return TDI_CUDA(device, cuMemAlloc, out, bytes);
    }
    return posix_memalign(out, cuda_alignment, bytes) == 0 ? TD_OK : TD_NO_MEMORY;
}

td_status tdi_unpooled_alloc(td_device *device, int64_t bytes, void **out)
{
    td_status status = TD_NO_MEMORY;
    if (bytes <= device->memory) {
        status = try_unpooled(device, (size_t)padded(bytes), out);
        if (status == TD_NO_MEMORY && td_pool_trim(device) == TD_OK) {
            status = try_unpooled(device, (size_t)padded(bytes), out);
        }
    }
    return status == TD_NO_MEMORY ? out_of_memory(device, bytes) : status;
}

void tdi_unpooled_free(td_device *device, void *data)
{
    if (tdi_is_gpu(device)) {
        TDI_CUDA_RESULT(device, cuMemFree, data);
    } else {
        free(data);
    }
}

td_status tdi_free_memory(td_device *device, int64_t *out)
{
    size_t spare = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t total = 0;
    if (tdi_is_gpu(device)) {
        TDI_TRY(TDI_CUDA(device, cuMemGetInfo, &spare, &total));
    }
    *out = (int64_t)spare;
    return TD_OK;
}

td_status tdi_pinned_alloc(int64_t bytes, void **out)
{
    td_device *gpu = NULL;
    TDI_TRY(td_device_find("cuda", &gpu));
    return TDI_CUDA(gpu, cuMemHostAlloc, out, (size_t)padded(bytes), TDI_CU_HOST_PORTABLE);
}

void tdi_pinned_free(void *data)
{
    td_device *gpu = NULL;
    if (td_device_find("cuda", &gpu) == TD_OK) {
        TDI_CUDA_RESULT(gpu, cuMemFreeHost, data);
    }
}

td_status tdi_copy_bytes_now(td_stream *stream, void *dst, const void *src, int64_t bytes)
{
    if (!tdi_is_gpu(stream->device)) {
        memmove(dst, src, (size_t)bytes);
        return TD_OK;
    }
    return TDI_CUDA(stream->device, cuMemcpyAsync, dst, src, (size_t)bytes, stream->handle);
}

/* A copy, or without `src` a fill, that a graph on the CPU holds. */
typedef struct host_write {
    void *dst;
    const void *src;
    uint8_t value;
    size_t bytes;
} host_write;

static td_status run_host_write(void *context)
{
    const host_write *job = context;
    if (job->src != NULL) {
        memmove(job->dst, job->src, job->bytes);
    } else {
        memset(job->dst, job->value, job->bytes);
    }
    return TD_OK;
}

td_status tdi_copy_bytes(td_stream *stream, void *dst, const void *src, int64_t bytes)
{
    if (!tdi_is_capturing(stream) || bytes == 0) {
        return tdi_copy_bytes_now(stream, dst, src, bytes);
    }
    if (tdi_is_gpu(stream->device)) {
        return tdi_cuda_graph_add_copy(tdi_capture_cuda_graph(stream), dst, src, bytes);
    }
    const host_write job = {.dst = dst, .src = src, .bytes = (size_t)bytes};
    return tdi_capture_call_with(stream, run_host_write, &job, sizeof job);
}

static td_status record_fill(td_stream *stream, void *dst, uint8_t value, int64_t bytes)
{
    if (tdi_is_gpu(stream->device)) {
        return tdi_cuda_graph_add_fill(tdi_capture_cuda_graph(stream), dst, value, bytes);
    }
    const host_write job = {.dst = dst, .value = value, .bytes = (size_t)bytes};
    return tdi_capture_call_with(stream, run_host_write, &job, sizeof job);
}

td_status tdi_set_bytes(td_stream *stream, void *dst, uint8_t value, int64_t bytes)
{
    if (tdi_is_capturing(stream)) {
        return bytes > 0 ? record_fill(stream, dst, value, bytes) : TD_OK;
    }
    if (!tdi_is_gpu(stream->device)) {
        memset(dst, value, (size_t)bytes);
        return TD_OK;
    }
    return TDI_CUDA(stream->device, cuMemsetD8Async, dst, value, (size_t)bytes, stream->handle);
}

td_status td_pool_usage(td_device *device, int64_t *used, int64_t *cached)
{
    TDI_REQUIRE(device);
    TDI_REQUIRE(used);
    TDI_REQUIRE(cached);
    const int64_t in_use = device->pool_used;
    uint64_t reserved = 0;
    if (device->pool != NULL) {
        TDI_TRY(
            TDI_CUDA(device, cuMemPoolGetAttribute, device->pool, TDI_CU_POOL_RESERVED, &reserved));
    }
    const int64_t spare = (int64_t)reserved > in_use ? (int64_t)reserved - in_use : 0;
    *used = in_use;
    *cached = tdi_is_gpu(device) ? spare : tdi_host_cached();
    return TD_OK;
}

int64_t td_pool_limit(const td_device *device)
{
    return device->pool_limit;
}

td_status td_pool_set_limit(td_device *device, int64_t bytes)
{
    TDI_REQUIRE(device);
    if (bytes < 0) {
        return tdi_fail(TD_INVALID, "a pool's limit must not be negative, got %" PRId64, bytes);
    }
    if (!tdi_is_gpu(device)) {
        tdi_host_trim(bytes);
    } else if (device->pool != NULL) {
        TDI_TRY(set_threshold(device, device->pool, bytes));
        TDI_TRY(TDI_CUDA(device, cuMemPoolTrimTo, device->pool, (size_t)bytes));
    }
    device->pool_limit = bytes;
    return TD_OK;
}

td_status td_pool_trim(td_device *device)
{
    TDI_REQUIRE(device);
    TDI_TRY(tdi_device_drain(device));
    if (!tdi_is_gpu(device)) {
        tdi_host_trim(0);
    }
    return device->pool != NULL ? TDI_CUDA(device, cuMemPoolTrimTo, device->pool, 0) : TD_OK;
}
