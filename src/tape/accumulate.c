#include "tape/accumulate.h"

#include "array/array.h"
#include "array/strided_copy.h"
#include "base/half.h"
#include "base/parallel.h"
#include "device/capture.h"
#include "jit/builtin.h"
#include "profile/span.h"

enum {
    TASK_ELEMENTS = 1 << 17,
    BLOCK_THREADS = 256,
    MAX_BLOCKS = 1 << 20
};

typedef struct sum {
    tdi_copy_job job; /* its unit is an element */
    int sign;
    bool is_dense; /* dst is, so no two threads meet */
} sum;

static tdi_copy_job plan(const td_array *dst, const td_array *src)
{
    const int unit = td_dtype_size(dst->dtype);
    tdi_copy_job job = {dst->data, src->data, tdi_array_count(dst), unit, 1, {1}, {unit}, {unit}};
    for (int axis = dst->ndim - 1; axis >= 0; axis--) {
        tdi_copy_add_axis(&job, dst->shape[axis], dst->strides[axis], src->strides[axis]);
    }
    return job;
}

static inline void add_element(char *dst, const char *src, int unit, int sign)
{
    if (unit == 2) {
        const float term = (float)sign * tdi_half_to_float(*(const uint16_t *)src);
        *(uint16_t *)dst = tdi_float_to_half(tdi_half_to_float(*(uint16_t *)dst) + term);
    } else if (unit == 4) {
        *(float *)dst += (float)sign * *(const float *)src;
    } else {
        *(double *)dst += sign * *(const double *)src;
    }
}

static inline void add_units(const sum *self, char *dst, const char *src, int64_t count, int unit)
{
    const int64_t dst_stride = self->job.dst_strides[0];
    const int64_t src_stride = self->job.src_strides[0];
    const int sign = self->sign;
    /* The first loop is the one that vectorises. */
    if (dst_stride == unit && src_stride == unit) {
        for (int64_t i = 0; i < count; i++) {
            add_element(dst + i * unit, src + i * unit, unit, sign);
        }
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        add_element(dst + i * dst_stride, src + i * src_stride, unit, sign);
    }
}

static void add_task(void *context, int64_t task, int worker)
{
    (void)worker;
    const sum *self = context;
    const tdi_copy_job *job = &self->job;
    int64_t next = task * TASK_ELEMENTS;
    const int64_t end = next + TASK_ELEMENTS < job->count ? next + TASK_ELEMENTS : job->count;
    while (next < end) {
        const int64_t left = job->shape[0] - next % job->shape[0];
        const int64_t count = left < end - next ? left : end - next;
        char *dst = NULL;
        const char *src = NULL;
        tdi_copy_locate(job, 0, next, &dst, &src);
        if (job->unit == 4) {
            add_units(self, dst, src, count, 4);
        } else if (job->unit == 8) {
            add_units(self, dst, src, count, 8);
        } else {
            add_units(self, dst, src, count, 2);
        }
        next += count;
    }
}

static td_status run_on_cpu(void *context)
{
    const sum *self = context;
    tdi_parallel_for(tdi_ceil_div(self->job.count, TASK_ELEMENTS),
                     self->is_dense ? td_get_num_threads() : 1, add_task, context);
    return TD_OK;
}

static void specialise(tdi_text *source, const void *variant)
{
    tdi_text_append(source, "#define ELEMENT_BYTES %d\n", *(const int32_t *)variant);
}

static td_status launch_on_gpu(td_stream *stream, sum *self)
{
    static const tdi_builtin builtin = {"td_accumulate", "tape/accumulate.cu", specialise};
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, &builtin, &self->job.unit, sizeof self->job.unit,
                               &kernel));
    const int64_t blocks = tdi_ceil_div(self->job.count, BLOCK_THREADS);
    const tdi_launch_shape shape = {
        .grid = {(uint32_t)(blocks < MAX_BLOCKS ? blocks : MAX_BLOCKS), 1, 1},
        .block = {BLOCK_THREADS, 1, 1}};
    void *arguments[] = {&self->job, &self->sign};
    return tdi_launch(kernel, stream, &shape, arguments);
}

static td_status queue(td_stream *stream, sum *self)
{
    if (tdi_is_gpu(stream->device)) {
        return launch_on_gpu(stream, self);
    }
    return tdi_is_capturing(stream) ? tdi_capture_call_with(stream, run_on_cpu, self, sizeof *self)
                                    : run_on_cpu(self);
}

td_status tdi_accumulate(td_stream *stream, td_array *dst, const td_array *src, int sign)
{
    TDI_TRY(tdi_array_prepare_write("backward", dst));
    if (tdi_array_count(dst) == 0) {
        return TD_OK;
    }
    sum self = {plan(dst, src), sign, tdi_array_is_dense(dst)};
    TDI_TRY(tdi_array_begin(src, stream));
    TDI_TRY(tdi_array_begin(dst, stream));
    TDI_TRY(TDI_SPAN(TDI_SPAN_MEMORY, "add gradients", stream,
                     tdi_array_bytes(src) + 2 * tdi_array_bytes(dst), queue(stream, &self)));
    TDI_TRY(tdi_array_end(src, stream));
    return tdi_array_end(dst, stream);
}
