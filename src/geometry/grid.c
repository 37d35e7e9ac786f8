#include "geometry/grid.h"

#include "array/array.h"
#include "base/parallel.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/memory.h"
#include "geometry/grid_job.cuh"
#include "geometry/sort.h"
#include "jit/builtin.h"
#include "launch/code.h"
#include "profile/span.h"

enum {
    BLOCK_THREADS = 256,
    TASK_POINTS = 1 << 14,
};

typedef struct placed_point {
    int32_t place; /* its row, or its x */
    int32_t other; /* its x, or its index */
} placed_point;

/* The CPU sorts by counting: by row, and then each row by x. */
typedef struct counting {
    const tdi_grid_job *job;
    placed_point *cells;  /* row and x, by index */
    placed_point *by_row; /* x and index */
    int32_t rows_per_task;
} counting;

static void find_cells(void *context, int64_t task, int worker)
{
    (void)worker;
    const counting *c = context;
    const tdi_grid_job job = *c->job;
    const int32_t first = (int32_t)task * TASK_POINTS;
    const int32_t end = first + tdi_min(TASK_POINTS, job.count - first);
    for (int32_t i = first; i < end; i++) {
        c->cells[i] = (placed_point){tdi_grid_row(&job, i), tdi_grid_cell(&job, i, 0)};
    }
}

/* Gives each place the end of its points, which start at `first`. Taking the points last to first
 * and counting down then leaves its start there. */
static void find_ends(const placed_point *points, int32_t count, int32_t first, int32_t *ends,
                      int32_t places)
{
    memset(ends, 0, (size_t)places * sizeof *ends);
    for (int32_t i = 0; i < count; i++) {
        ends[points[i].place]++;
    }
    for (int32_t place = 0; place < places; place++) {
        ends[place] = first += ends[place];
    }
}

static void sort_rows(void *context, int64_t task, int worker)
{
    (void)worker;
    const counting *c = context;
    const tdi_grid_job job = *c->job;
    const int32_t first_row = (int32_t)task * c->rows_per_task;
    const int32_t end_row = tdi_min(first_row + c->rows_per_task, job.dims[1] * job.dims[2]);
    for (int32_t row = first_row; row < end_row; row++) {
        const int32_t start = job.row_starts[row];
        const int32_t end = job.row_starts[row + 1];
        int32_t *starts = job.cell_starts + (int64_t)row * job.dims[0];
        if (start < end) {
            find_ends(c->by_row + start, end - start, start, starts, job.dims[0]);
        }
        for (int32_t i = end - 1; i >= start; i--) {
            job.order[--starts[c->by_row[i].place]] = c->by_row[i].other;
        }
    }
}

static td_status build_on_cpu(void *context)
{
    const tdi_grid_job *job = context;
    const int32_t rows = job->dims[1] * job->dims[2];
    const int64_t tasks = tdi_ceil_div(job->count, TASK_POINTS);
    const int64_t bytes = 2 * (job->count + 1LL) * (int64_t)sizeof(placed_point);
    counting c = {.job = job,
                  .rows_per_task = (int32_t)tdi_ceil_div(rows, tasks > 1 ? 4 * tasks : 1)};
    td_stream *stream = td_default_stream(td_cpu());
    TDI_TRY(tdi_alloc(stream, bytes, (void **)&c.cells));
    c.by_row = c.cells + job->count;

    tdi_parallel_for(tasks, td_get_num_threads(), find_cells, &c);
    find_ends(c.cells, job->count, 0, job->row_starts, rows + 1);
    for (int32_t i = job->count - 1; i >= 0; i--) {
        c.by_row[--job->row_starts[c.cells[i].place]] = (placed_point){c.cells[i].other, i};
    }
    tdi_parallel_for(tdi_ceil_div(rows, c.rows_per_task), td_get_num_threads(), sort_rows, &c);
    tdi_free_now(stream, c.cells, bytes);
    return TD_OK;
}

static td_status launch_kernels(td_stream *stream, tdi_grid_job *job)
{
    static const tdi_builtin cells = {"td_find_cells", "geometry/grid.cu", NULL};
    static const tdi_builtin starts = {"td_find_starts", "geometry/grid.cu", NULL};
    const int64_t rows = (int64_t)job->dims[1] * job->dims[2];
    const int bits = 64 - __builtin_clzll((uint64_t)(rows * job->dims[0] - 1) | 1);
    TDI_TRY(tdi_builtin_launch(stream, &cells, job->count / BLOCK_THREADS + 1, BLOCK_THREADS, job));
    TDI_TRY(tdi_sort_pairs(stream, job->keys, job->order, job->count, bits));
    return tdi_builtin_launch(stream, &starts, tdi_ceil_div(32 * rows, BLOCK_THREADS),
                              BLOCK_THREADS, job);
}

static td_status queue(td_stream *stream, tdi_grid_job *job)
{
    if (!tdi_runs_cuda(stream->device)) {
        return tdi_is_capturing(stream)
                   ? tdi_capture_call_with(stream, build_on_cpu, job, sizeof *job)
                   : build_on_cpu(job);
    }
    const int64_t bytes = (job->count + 1LL) * (int64_t)sizeof *job->keys;
    TDI_TRY(tdi_alloc(stream, bytes, (void **)&job->keys));
    const td_status status = launch_kernels(stream, job);
    tdi_free(stream, job->keys, bytes);
    return status;
}

td_status tdi_grid_build(td_stream *stream, const tdi_grid *grid, const td_array *points,
                         float scale)
{
    TDI_TRY(tdi_array_require_strided("HashGrid.build", points));
    const bool is_packed = points->shape[0] == 0 || points->strides[1] == sizeof(float);
    if (!is_packed ||
        ((uintptr_t)points->data | (uintptr_t)points->strides[0]) % sizeof(float) != 0) {
        return tdi_fail(TD_INVALID,
                        "HashGrid.build: each point must be packed and aligned; pass a copy");
    }
    const int64_t *dims = grid->cell_starts->shape;
    tdi_grid_job job = {.points = points->data,
                        .stride = points->strides[0],
                        .count = (int32_t)points->shape[0],
                        .dims = {(int32_t)dims[2], (int32_t)dims[1], (int32_t)dims[0]},
                        .scale = scale,
                        .order = (int32_t *)grid->order->data,
                        .row_starts = (int32_t *)grid->row_starts->data,
                        .cell_starts = (int32_t *)grid->cell_starts->data};
    const td_array *const arrays[] = {points, grid->order, grid->row_starts, grid->cell_starts};
    for (size_t i = 0; i < TDI_COUNT_OF(arrays); i++) {
        TDI_TRY(tdi_array_begin(arrays[i], stream));
    }
    TDI_TRY(TDI_SPAN(TDI_SPAN_GEOMETRY, "HashGrid.build", stream, TDI_UNKNOWN_BYTES,
                     queue(stream, &job)));
    for (size_t i = 0; i < TDI_COUNT_OF(arrays); i++) {
        TDI_TRY(tdi_array_end(arrays[i], stream));
    }
    return TD_OK;
}
