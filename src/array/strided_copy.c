#include "array/strided_copy.h"

#include "base/parallel.h"
#include "device/capture.h"
#include "device/device.h"
#include "device/memory.h"
#include "jit/builtin.h"

#include <stdlib.h>

enum {
    TASK_BYTES = 1 << 20,
    BLOCK_THREADS = 256,
    MAX_BLOCKS = 1 << 20
};

void tdi_copy_add_axis(tdi_copy_job *job, int64_t extent, int64_t dst_stride, int64_t src_stride)
{
    const int last = job->ndim - 1;
    if (last >= 0 && dst_stride == job->shape[last] * job->dst_strides[last] &&
        src_stride == job->shape[last] * job->src_strides[last]) {
        job->shape[last] *= extent;
    } else if (extent > 1) {
        job->shape[job->ndim] = extent;
        job->dst_strides[job->ndim] = dst_stride;
        job->src_strides[job->ndim++] = src_stride;
    }
}

static tdi_copy_job plan_copy(const td_array *dst, const void *src, const int64_t *src_strides)
{
    /* First as bytes, in the order of the destination's memory. Axis 0 is a run dense in both. */
    tdi_copy_job bytes = {
        .ndim = 1, .shape = {td_dtype_size(dst->dtype)}, .dst_strides = {1}, .src_strides = {1}};
    bool added[TD_MAX_NDIM] = {false};
    for (int i = 0; i < dst->ndim; i++) {
        int next = -1;
        for (int axis = 0; axis < dst->ndim; axis++) {
            if (!added[axis] &&
                (next < 0 || llabs(dst->strides[axis]) < llabs(dst->strides[next]))) {
                next = axis;
            }
        }
        added[next] = true;
        tdi_copy_add_axis(&bytes, dst->shape[next], dst->strides[next], src_strides[next]);
    }
    uint64_t offsets = 16 | (uintptr_t)dst->data | (uintptr_t)src | (uint64_t)bytes.shape[0];
    for (int axis = 1; axis < bytes.ndim; axis++) {
        offsets |= (uint64_t)bytes.dst_strides[axis] | (uint64_t)bytes.src_strides[axis];
    }
    tdi_copy_job job = {.dst = dst->data, .src = src, .unit = 1 << __builtin_ctzll(offsets)};
    job.count = tdi_array_count(dst) * td_dtype_size(dst->dtype) / job.unit;
    tdi_copy_add_axis(&job, bytes.shape[0] / job.unit, job.unit, job.unit);
    for (int axis = 1; axis < bytes.ndim; axis++) {
        tdi_copy_add_axis(&job, bytes.shape[axis], bytes.dst_strides[axis],
                          bytes.src_strides[axis]);
    }
    if (job.ndim == 0) {
        job.ndim = 1;
        job.shape[0] = 1;
        job.dst_strides[0] = job.src_strides[0] = job.unit;
    }
    return job;
}

static bool has_dense_rows(const tdi_copy_job *job)
{
    return job->dst_strides[0] == job->unit && job->src_strides[0] == job->unit;
}

static inline void copy_units(const tdi_copy_job *job, char *dst, const char *src, int64_t count,
                              size_t unit)
{
    const int64_t dst_stride = job->dst_strides[0];
    const int64_t src_stride = job->src_strides[0];
    for (int64_t i = 0; i < count; i++) {
        memcpy(dst + i * dst_stride, src + i * src_stride, unit);
    }
}

/* Each case gives the compiler a constant size. */
static void copy_row(const tdi_copy_job *job, char *dst, const char *src, int64_t count)
{
    switch (has_dense_rows(job) ? 0 : job->unit) {
    case 0:
        memcpy(dst, src, (size_t)(count * job->unit));
        break;
    case 1:
        copy_units(job, dst, src, count, 1);
        break;
    case 2:
        copy_units(job, dst, src, count, 2);
        break;
    case 4:
        copy_units(job, dst, src, count, 4);
        break;
    case 8:
        copy_units(job, dst, src, count, 8);
        break;
    default:
        copy_units(job, dst, src, count, 16);
    }
}

static void copy_task(void *context, int64_t task, int worker)
{
    (void)worker;
    const tdi_copy_job *job = context;
    const int64_t units = TASK_BYTES / job->unit;
    int64_t next = task * units;
    const int64_t end = next + units < job->count ? next + units : job->count;
    int64_t row = next / job->shape[0];
    for (int64_t column = next % job->shape[0]; next < end; column = 0, row++) {
        const int64_t left = job->shape[0] - column;
        const int64_t count = left < end - next ? left : end - next;
        char *dst = NULL;
        const char *src = NULL;
        tdi_copy_locate(job, 1, row, &dst, &src);
        copy_row(job, dst + column * job->dst_strides[0], src + column * job->src_strides[0],
                 count);
        next += count;
    }
}

static td_status copy_on_cpu(void *context)
{
    const tdi_copy_job *job = context;
    tdi_parallel_for(tdi_ceil_div(job->count * job->unit, TASK_BYTES), td_get_num_threads(),
                     copy_task, context);
    return TD_OK;
}

static void specialise(tdi_text *source, const void *variant)
{
    tdi_text_append(source, "#define COPY_UNIT %d\n", *(const int32_t *)variant);
}

static td_status launch_copy(td_stream *stream, tdi_copy_job *job)
{
    static const tdi_builtin builtin = {"td_copy", "array/copy.cu", specialise};
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, &builtin, &job->unit, sizeof job->unit, &kernel));
    const int64_t blocks = tdi_ceil_div(job->count, BLOCK_THREADS);
    const tdi_launch_shape shape = {
        .grid = {(uint32_t)(blocks < MAX_BLOCKS ? blocks : MAX_BLOCKS), 1, 1},
        .block = {BLOCK_THREADS, 1, 1}};
    void *arguments[] = {job};
    return tdi_launch(kernel, stream, &shape, arguments);
}

td_status tdi_strided_copy(td_stream *stream, const td_array *dst, const void *src,
                           const int64_t *src_strides)
{
    tdi_copy_job job = plan_copy(dst, src, src_strides);
    if (!tdi_is_gpu(stream->device)) {
        return tdi_is_capturing(stream)
                   ? tdi_capture_call_with(stream, copy_on_cpu, &job, sizeof job)
                   : copy_on_cpu(&job);
    }
    if (job.ndim == 1 && has_dense_rows(&job)) {
        return tdi_copy_bytes(stream, job.dst, job.src, job.count * job.unit);
    }
    return launch_copy(stream, &job);
}
