#include "base/parallel.h"
#include "base/status.h"
#include "device/capture.h"
#include "jit/emulate/block.h"
#include "jit/emulate/worker.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough that uneven blocks even out, and few enough that a task is mostly the kernel's loop. */
enum {
    TASKS_PER_WORKER = 16
};

typedef struct launch {
    const tdi_emulated_kernel *kernel;
    const tdi_launch_shape *shape;
    void **arguments;
    uint64_t block_count;
    uint64_t blocks_per_task;
    _Atomic td_status status;
    char message[2048]; /* of the first failure, which may be on another thread */
} launch;

static td_status check_sizes(const char *name, const char *what, const uint32_t *sizes,
                             const uint32_t *limits)
{
    for (int axis = 0; axis < 3; axis++) {
        if (sizes[axis] < 1 || sizes[axis] > limits[axis]) {
            return tdi_fail(TD_INVALID, "%s: %s.%c must be from 1 to %u, got %u", name, what,
                            "xyz"[axis], limits[axis], sizes[axis]);
        }
    }
    return TD_OK;
}

static td_status check_shape(const tdi_emulated_kernel *kernel, const tdi_launch_shape *shape)
{
    static const uint32_t grid_limits[] = {INT32_MAX, 65535, 65535};
    static const uint32_t block_limits[] = {1024, 1024, 64};
    TDI_TRY(check_sizes(kernel->name, "grid", shape->grid, grid_limits));
    TDI_TRY(check_sizes(kernel->name, "block", shape->block, block_limits));
    const uint32_t threads = shape->block[0] * shape->block[1] * shape->block[2];
    const bool is_bounded = kernel->max_threads > 0 && kernel->max_threads < TDI_MAX_BLOCK_THREADS;
    const uint32_t limit = is_bounded ? kernel->max_threads : TDI_MAX_BLOCK_THREADS;
    if (threads > limit) {
        return tdi_fail(TD_INVALID, "%s: a block may have %u threads%s, got %u", kernel->name,
                        limit, is_bounded ? " by its __launch_bounds__" : "", threads);
    }
    if (shape->shared_bytes > kernel->max_shared_bytes) {
        return tdi_fail(TD_INVALID, "%s: dynamic shared memory may be %u bytes, got %u",
                        kernel->name, kernel->max_shared_bytes, shape->shared_bytes);
    }
    return TD_OK;
}

static void run_task(void *context, int64_t index, int worker)
{
    (void)worker;
    launch *job = context;
    if (job->status != TD_OK) {
        return;
    }
    const uint64_t begin = (uint64_t)index * job->blocks_per_task;
    const uint64_t end = begin + job->blocks_per_task;
    const td_status status =
        tdi_run_blocks(job->kernel, job->shape, job->arguments, begin,
                       end < job->block_count ? end : job->block_count, &job->status);
    td_status unset = TD_OK;
    if (status != TD_OK && atomic_compare_exchange_strong(&job->status, &unset, status)) {
        snprintf(job->message, sizeof job->message, "%s", td_last_error());
    }
}

td_status tdi_emulated_launch(const tdi_emulated_kernel *kernel, const tdi_launch_shape *shape,
                              void **arguments)
{
    TDI_TRY(check_shape(kernel, shape));
    const int workers = td_get_num_threads();
    const uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
    const uint64_t tasks = workers > 1 ? (uint64_t)workers * TASKS_PER_WORKER : 1;
    const uint64_t per_task = (blocks - 1) / tasks + 1;
    launch job = {.kernel = kernel,
                  .shape = shape,
                  .arguments = arguments,
                  .block_count = blocks,
                  .blocks_per_task = per_task};
    tdi_parallel_for((int64_t)((blocks - 1) / per_task + 1), workers, run_task, &job);
    /* What a kernel prints has appeared by the time that it is known to have finished. */
    fflush(stdout);
    return job.status == TD_OK ? TD_OK : tdi_fail(job.status, "%s", job.message);
}

/* The arguments' values follow their addresses. */
typedef struct recorded_launch {
    const tdi_emulated_kernel *kernel;
    tdi_launch_shape shape;
    void *arguments[];
} recorded_launch;

static td_status run_recorded(void *context)
{
    recorded_launch *recorded = context;
    return tdi_emulated_launch(recorded->kernel, &recorded->shape, recorded->arguments);
}

td_status tdi_emulated_record(const tdi_emulated_kernel *kernel, td_stream *stream,
                              const tdi_launch_shape *shape, void **arguments)
{
    TDI_TRY(check_shape(kernel, shape));
    size_t bytes = sizeof(recorded_launch);
    for (int i = 0; i < kernel->parameter_count; i++) {
        bytes += sizeof(void *) + kernel->parameters[i].alignment + kernel->parameters[i].size;
    }
    recorded_launch *recorded = malloc(bytes);
    if (recorded == NULL) {
        return tdi_no_memory();
    }
    recorded->kernel = kernel;
    recorded->shape = *shape;
    char *room = (char *)(recorded->arguments + kernel->parameter_count);
    for (int i = 0; i < kernel->parameter_count; i++) {
        const tdi_parameter_layout *layout = &kernel->parameters[i];
        room += -(uintptr_t)room & (layout->alignment - 1);
        recorded->arguments[i] = memcpy(room, arguments[i], layout->size);
        room += layout->size;
    }
    return tdi_capture_call(stream, run_recorded, free, recorded);
}
