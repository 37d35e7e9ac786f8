/* Running an adjoint pass on either device. */
#include "base/parallel.h"
#include "device/capture.h"
#include "device/memory.h"
#include "image/adjoint/pixel/visit.h"
#include "image/adjoint/plan.h"
#include "image/plan/chain.h"
#include "jit/builtin.h"

enum {
    TASK_PIXELS = 1 << 14,
    THREAD_PIXELS = 4,
    MOST_BLOCKS = 1 << 11, /* unless there are more images; each warp adds to a matrix's gradient */
};

static int64_t most_pixels(const tdi_adjoint_pass *pass)
{
    int64_t most = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_adjoint_job *job = tdi_adjoint_job_of(pass, i);
        const int64_t pixels =
            (int64_t)tdi_visited_width(job, pass->kind) * tdi_visited_height(job, pass->kind);
        most = pixels > most ? pixels : most;
    }
    return most;
}

typedef struct banded_pass {
    const tdi_adjoint_pass *pass;
    int64_t bands; /* of each image */
} banded_pass;

static void visit_band(void *context, int64_t task, int worker)
{
    (void)worker;
    const banded_pass *self = context;
    const tdi_adjoint_pass *pass = self->pass;
    const int32_t kind = pass->kind;
    tdi_place place = {.image = task / self->bands};
    const tdi_adjoint_job *job = tdi_adjoint_job_of(pass, place.image);
    const int64_t band = task % self->bands;
    const int32_t width = tdi_visited_width(job, kind);
    const int32_t height = tdi_visited_height(job, kind);
    const int64_t rows = tdi_ceil_div(height, self->bands);
    tdi_matrix_sums sums = {{0}, {0}};
    if (kind == TDI_ADJOINT_SAMPLE) {
        sums = tdi_start_matrix_sums(job, place.image);
    }
    for (int64_t y = band * rows; y < (band + 1) * rows && y < height; y++) {
        place.y = (int32_t)y;
        for (place.x = 0; place.x < width; place.x++) {
            tdi_visit_pixel(pass, job, kind, place, &sums);
        }
    }
    if (kind == TDI_ADJOINT_SAMPLE && tdi_wants_matrix_grad(pass, job)) {
        tdi_finish_matrix_sums(pass, job, place.image, &sums);
    }
}

/* No two threads add to one element, so their number does not change the sums. */
static td_status run_on_cpu(void *context)
{
    const tdi_adjoint_pass *pass = context;
    const bool scatters = pass->kind == TDI_ADJOINT_STENCIL || pass->kind == TDI_ADJOINT_SAMPLE;
    banded_pass self = {pass, scatters ? 1 : tdi_ceil_div(most_pixels(pass), TASK_PIXELS)};
    tdi_parallel_for(pass->image_count * self.bands,
                     pass->has_own_targets ? td_get_num_threads() : 1, visit_band, &self);
    return TD_OK;
}

static void specialise(tdi_text *source, const void *variant)
{
    tdi_text_append(source, "#define KIND %d\n", *(const int32_t *)variant);
}

static td_status launch(const tdi_adjoint_pass *pass, void *copy, td_stream *stream)
{
    static const tdi_builtin builtin = {"td_image_adjoint", "image/adjoint/adjoint.cu", specialise};
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, &builtin, &pass->kind, sizeof pass->kind, &kernel));
    if (pass->image_count > INT32_MAX) {
        return tdi_fail(TD_UNSUPPORTED, "backward: a GPU takes at most %d images", INT32_MAX);
    }
    const int64_t wanted =
        tdi_ceil_div(most_pixels(pass), (int64_t)TDI_ADJOINT_BLOCK_THREADS * THREAD_PIXELS);
    const int64_t allowed = tdi_ceil_div(MOST_BLOCKS, pass->image_count);
    uint32_t image_blocks = (uint32_t)(wanted < allowed ? wanted : allowed);
    const tdi_launch_shape shape = {.grid = {(uint32_t)pass->image_count * image_blocks, 1, 1},
                                    .block = {TDI_ADJOINT_BLOCK_THREADS, 1, 1}};
    void *arguments[] = {(void *)&copy, &image_blocks};
    return tdi_launch(kernel, stream, &shape, arguments);
}

static td_status run_as_kernel(const tdi_adjoint *adjoint, td_stream *stream)
{
    void *copy = NULL;
    TDI_TRY(tdi_alloc(stream, adjoint->bytes, &copy));
    td_status status = tdi_copy_bytes_now(stream, copy, adjoint->pass, adjoint->bytes);
    if (status == TD_OK) {
        status = launch(adjoint->pass, copy, stream);
    }
    tdi_free(stream, copy, adjoint->bytes);
    return status;
}

td_status tdi_run_adjoint(const tdi_adjoint *adjoint, td_stream *stream)
{
    if (tdi_runs_gpu_kernels(stream)) {
        return run_as_kernel(adjoint, stream);
    }
    return tdi_is_capturing(stream)
               ? tdi_capture_call_with(stream, run_on_cpu, adjoint->pass, (size_t)adjoint->bytes)
               : run_on_cpu(adjoint->pass);
}
