#include "image/plan/chain.h"

#include "array/graph.h"
#include "device/capture.h"
#include "device/memory.h"
#include "image/plan/traffic.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct plan {
    const tdi_chain *chain;
    const tdi_call *first;
    const tdi_call *last;
    int64_t image_count;
    int64_t job_count;
    tdi_segment *segments;
    int segment_count;
    tdi_arena arena;
} plan;

static bool cuda_on_cpu;

/* Lets a machine with no GPU test the GPU kernels. */
static void read_kernel_setting(void)
{
    const char *setting = getenv("TREADLE_IMAGE_KERNELS");
    cuda_on_cpu = setting != NULL && strcmp(setting, "cuda") == 0;
}

bool tdi_runs_gpu_kernels(const td_stream *stream)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_kernel_setting);
    return tdi_is_gpu(stream->device) || cuda_on_cpu;
}

static td_status run_pass(const tdi_pass *pass, td_stream *stream)
{
    if (tdi_runs_gpu_kernels(stream)) {
        return tdi_gpu_run(pass, stream);
    }
    return tdi_is_capturing(stream) ? tdi_cpu_record(pass, stream) : tdi_cpu_run(pass);
}

/* Whether each pixel is read only by the one that replaces it. */
static bool works_in_place(const plan *self)
{
    const td_array *src = self->first->src;
    const td_array *dst = self->chain->dst;
    const tdi_segment *only = &self->segments[0];
    bool in_place = src->images == NULL && dst->images == NULL && src->data == dst->data &&
                    src->dtype == dst->dtype && src->ndim == dst->ndim &&
                    memcmp(&self->first->src_axes, &self->last->dst_axes, sizeof(tdi_axes)) == 0 &&
                    memcmp(src->shape, dst->shape, sizeof src->shape) == 0 &&
                    memcmp(src->strides, dst->strides, sizeof src->strides) == 0;
    for (int i = 0; i < only->stage_count; i++) {
        in_place = in_place && only->stages[i]->kind == TDI_STAGE_POINT;
    }
    return in_place;
}

static bool overwrites_input(const plan *self)
{
    const tdi_chain *chain = self->chain;
    if (chain->dst_is_new) {
        return false;
    }
    bool overlaps = self->segment_count == 1 && tdi_arrays_overlap(chain->dst, self->first->src) &&
                    !works_in_place(self);
    for (int i = 0; i < chain->call_count; i++) {
        for (int j = 0; j < chain->calls[i]->operand_count; j++) {
            overlaps = overlaps || tdi_arrays_overlap(chain->dst, chain->calls[i]->operands[j]);
        }
    }
    return overlaps;
}

static void cut(plan *self, const char *reason)
{
    tdi_segment *ended = &self->segments[self->segment_count - 1];
    ended->cut = reason;
    tdi_segment_start(ended + 1, ended->stages + ended->stage_count, ended->pass.dst);
    self->segment_count++;
}

static td_status make_segments(plan *self)
{
    const tdi_chain *chain = self->chain;
    size_t stage_count = 0;
    for (int i = 0; i < chain->call_count; i++) {
        stage_count += (size_t)chain->calls[i]->stage_count;
    }
    const tdi_stage **stages =
        (const tdi_stage **)tdi_arena_alloc(&self->arena, stage_count, sizeof *stages);
    self->segments =
        tdi_arena_alloc(&self->arena, stage_count + !chain->dst_is_new, sizeof *self->segments);
    if (stages == NULL || self->segments == NULL) {
        return tdi_no_memory();
    }
    const td_array *src = self->first->src;
    const int32_t channels = (int32_t)tdi_axis_extent(src, self->first->src_axes.channel);
    tdi_segment_start(self->segments, stages, (tdi_format){src->dtype, channels});
    self->segment_count = 1;
    self->job_count = 1;
    for (int i = 0; i < chain->call_count; i++) {
        for (int j = 0; j < chain->calls[i]->stage_count; j++) {
            const tdi_stage *stage = &chain->calls[i]->stages[j];
            *stages++ = stage;
            self->job_count = stage->args_count > 1 ? stage->args_count : self->job_count;
            const char *reason = tdi_segment_extend(&self->segments[self->segment_count - 1]);
            if (reason != NULL) {
                cut(self, reason);
                tdi_segment_extend(&self->segments[self->segment_count - 1]);
            }
        }
    }
    if (overwrites_input(self)) {
        cut(self, "dst overlaps an input, so the result is copied to it afterwards");
    }
    return TD_OK;
}

static tdi_view job_view(const plan *self, const td_array *array, tdi_axes axes, int64_t index)
{
    return self->job_count < self->image_count ? tdi_batch_view(array, axes)
                                               : tdi_image_view(array, axes, index);
}

static td_status make_jobs(plan *self)
{
    for (int i = 0; i < self->segment_count; i++) {
        tdi_segment *segment = &self->segments[i];
        segment->jobs = tdi_arena_alloc(&self->arena, (size_t)self->job_count, sizeof(tdi_job));
        if (segment->jobs == NULL) {
            return tdi_no_memory();
        }
        if (segment->pad != NULL) {
            segment->pass.frames = segment->frames =
                tdi_arena_alloc(&self->arena, (size_t)self->job_count, sizeof(tdi_frame));
            if (segment->frames == NULL) {
                return tdi_no_memory();
            }
        }
        segment->pass.image_count = self->image_count;
        segment->pass.job_count = self->job_count;
        segment->pass.jobs = segment->jobs;
    }
    for (int64_t i = 0; i < self->job_count; i++) {
        tdi_plan_image(self->segments, self->segment_count, i,
                       job_view(self, self->first->src, self->first->src_axes, i),
                       job_view(self, self->chain->dst, self->last->dst_axes, i));
    }
    return TD_OK;
}

typedef struct intermediate {
    void *memory;
    int64_t bytes;
} intermediate;

static td_status allocate_between(const plan *self, tdi_segment *writer, intermediate *out)
{
    const int64_t repeats = self->image_count / self->job_count;
    int64_t bytes = 0;
    for (int64_t i = 0; i < self->job_count && bytes < INT64_MAX / 2; i++) {
        bytes += tdi_intermediate_bytes(writer, i);
    }
    if (__builtin_mul_overflow(bytes, repeats, &out->bytes)) {
        return tdi_no_memory();
    }
    TDI_TRY(tdi_alloc(self->last->stream, out->bytes, &out->memory));
    char *next = out->memory;
    for (int64_t i = 0; i < self->job_count; i++) {
        tdi_job_attach(writer, i, next, repeats > 1 ? bytes : 0);
        next += tdi_intermediate_bytes(writer, i);
    }
    return TD_OK;
}

static td_status run_segments(const plan *self, tdi_account *account)
{
    td_stream *stream = self->last->stream;
    intermediate input = {0};
    td_status status = TD_OK;
    for (int i = 0; i < self->segment_count && status == TD_OK; i++) {
        tdi_segment *segment = &self->segments[i];
        intermediate output = {0};
        if (segment->cut != NULL) {
            status = allocate_between(self, segment, &output);
        }
        if (status == TD_OK) {
            status = TDI_SPAN_AFTER(tdi_segment_span_begin(self->chain, segment, stream),
                                    run_pass(&segment->pass, stream));
        }
        if (input.memory != NULL) {
            tdi_free(stream, input.memory, input.bytes);
        }
        input = output;
        if (account != NULL) {
            tdi_account_add(account, segment, stream->device, self->chain->reason);
        }
    }
    if (input.memory != NULL) {
        tdi_free(stream, input.memory, input.bytes);
    }
    return status;
}

static td_status for_each_array(const plan *self, td_status (*visit)(const td_array *, td_stream *))
{
    td_stream *stream = self->last->stream;
    for (int i = 0; i < self->chain->call_count; i++) {
        for (int j = 0; j < self->chain->calls[i]->operand_count; j++) {
            TDI_TRY(visit(self->chain->calls[i]->operands[j], stream));
        }
    }
    TDI_TRY(visit(self->first->src, stream));
    return visit(self->chain->dst, stream);
}

static td_status plan_and_run(plan *self, tdi_account *account)
{
    TDI_TRY(make_segments(self));
    TDI_TRY(make_jobs(self));
    TDI_TRY(for_each_array(self, tdi_array_begin));
    TDI_TRY(run_segments(self, account));
    return for_each_array(self, tdi_array_end);
}

td_status tdi_run_chain(const tdi_chain *chain, tdi_account *account)
{
    plan self = {
        .chain = chain, .first = chain->calls[0], .last = chain->calls[chain->call_count - 1]};
    self.image_count = tdi_axis_extent(self.first->src, self.first->src_axes.image);
    td_status status =
        chain->dst_is_new ? tdi_array_allocate(chain->dst, self.last->stream) : TD_OK;
    if (status == TD_OK && self.image_count > 0) {
        status = plan_and_run(&self, account);
    }
    if (status == TD_OK && chain->dst_is_new) {
        status = tdi_graph_note_write(chain->dst);
    }
    tdi_arena_free(&self.arena);
    if (status != TD_OK && chain->dst_is_new) {
        tdi_storage_release(chain->dst->storage);
        chain->dst->storage = NULL;
    }
    return status == TD_OK ? TD_OK
                           : tdi_fail(status, "%s: %s", self.last->stages[0].name, td_last_error());
}
