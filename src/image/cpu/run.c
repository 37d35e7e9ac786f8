/* Cuts a pass into tiles, finds memory for them and runs them on the thread pool. */
#include "base/parallel.h"
#include "base/status.h"
#include "image/cpu/frame.h"
#include "image/cpu/ranks.h"
#include "image/cpu/subsampled.h"
#include "image/cpu/tile.h"

#include <stdlib.h>

enum {
    /* In a grain's units: about ten microseconds, which is what bringing in a thread costs. */
    LEAST_TASK_COST = 1 << 18,
    /* More tasks than threads even out cores that are slow or busy. */
    TASKS_PER_WORKER = 8,
    STACK_BYTES = 32 * 1024,
    /* A larger result would not stay in the last-level cache beside its source. */
    MOST_CACHED_BYTES = 16 << 20,
};

/* How one job is cut. */
typedef struct tiling {
    int32_t columns; /* in a tile */
    int32_t rows;
    int64_t bands;
    int64_t tiles;
    int64_t first_task;
} tiling;

typedef struct schedule {
    const tdi_pass *pass;
    tiling *tilings; /* one for each job */
    double cost;
    bool is_uncached; /* the destination */
    int workers;
    int64_t tasks;       /* that are tiles */
    int64_t frame_bands; /* the further tasks of each image */
    int64_t worker_bytes;
    char *memory; /* each worker's tile, then its scratch */
} schedule;

static const tdi_cpu_stage *resample_stage_of(const tdi_pass *pass, const tdi_resample_args *args)
{
    if (args->method == TDI_RESAMPLE_NEAREST || args->method == TDI_RESAMPLE_NEAREST_FLOOR) {
        return &tdi_nearest_stage;
    }
    return tdi_is_halving(pass, args) ? &tdi_halve_stage : &tdi_resample_stage;
}

static const tdi_cpu_stage *stage_of(const tdi_pass *pass, const tdi_job *job)
{
    switch (pass->heavy) {
    case TDI_HEAVY_RESAMPLE:
        return resample_stage_of(pass, &job->heavy.resample);
    case TDI_HEAVY_ANTIALIAS:
        return &tdi_antialias_stage;
    case TDI_HEAVY_SAMPLE:
        return &tdi_sample_stage;
    case TDI_HEAVY_ENCODE:
        return &tdi_encode_stage;
    case TDI_HEAVY_SEPARABLE:
        return tdi_is_large_float_box(pass, &job->heavy.separable) ? &tdi_float_box_stage
                                                                   : &tdi_separable_stage;
    case TDI_HEAVY_MEAN:
        return &tdi_mean_stage;
    case TDI_HEAVY_STENCIL:
        return &tdi_stencil_stage;
    case TDI_HEAVY_BELL_THRESHOLD:
        return &tdi_bell_threshold_stage;
    case TDI_HEAVY_BILATERAL:
        return &tdi_bilateral_stage;
    case TDI_HEAVY_ERODE:
    case TDI_HEAVY_DILATE:
        return &tdi_extreme_stage;
    case TDI_HEAVY_MEDIAN:
        return tdi_median_stage_of(pass, job);
    case TDI_HEAVY_NONE:
        break;
    }
    return tdi_decodes(pass) ? &tdi_decode_stage : &tdi_points_stage;
}

/* The stage's grain, with the cost of the points added. */
static tdi_grain grain_of(const tdi_pass *pass, const tdi_job *job)
{
    tdi_grain grain = stage_of(pass, job)->grain(pass, job);
    grain.cost += tdi_format_bytes(pass->src);
    for (int i = 0; i < pass->point_count; i++) {
        grain.cost += tdi_format_bytes(pass->points[i].to);
    }
    return grain;
}

static void weigh(schedule *plan)
{
    const tdi_pass *pass = plan->pass;
    const double images = pass->job_count == 1 ? (double)pass->image_count : 1;
    double all_pixels = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_job *job = &pass->jobs[i];
        const double pixels = images * job->dst.width * job->dst.height;
        plan->cost += grain_of(pass, job).cost * pixels;
        all_pixels += pixels;
    }
    plan->is_uncached = all_pixels * tdi_format_bytes(pass->dst) > MOST_CACHED_BYTES;
}

static tiling cut(const tdi_pass *pass, const tdi_job *job, double task_cost)
{
    const tdi_grain grain = grain_of(pass, job);
    tiling cuts = {.columns = tdi_even_piece(job->dst.width, grain.columns)};
    const double rows = fmax(task_cost / (grain.cost * cuts.columns), grain.rows);
    cuts.rows = tdi_even_piece(job->dst.height, (int32_t)fmin(rows + 1, job->dst.height));
    cuts.bands = tdi_ceil_div(job->dst.height, cuts.rows);
    cuts.tiles = cuts.bands * tdi_ceil_div(job->dst.width, cuts.columns);
    return cuts;
}

/* What every tile takes from its worker's memory before the stage does. */
static void take_tile(tdi_tile *tile, tdi_scratch *scratch)
{
    tdi_scratch_take(scratch, 1, sizeof(tdi_tile));
    if (tile->pass->heavy != TDI_HEAVY_NONE) {
        tdi_tile_take_result(tile, scratch);
    }
}

static int64_t bytes_needed(const tdi_pass *pass, const tdi_job *job, int32_t columns)
{
    tdi_tile tile;
    tile.pass = pass;
    tile.job = job;
    int64_t most = 0;
    for (tile.left = 0; tile.left < job->dst.width; tile.left += tile.width) {
        tile.width = tdi_min(columns, job->dst.width - tile.left);
        tdi_scratch scratch = {0};
        take_tile(&tile, &scratch);
        stage_of(pass, job)->measure(&tile, &scratch);
        most = tdi_most(most, scratch.used);
    }
    return most;
}

static int64_t task_count(const schedule *plan)
{
    return plan->tasks + plan->frame_bands * plan->pass->image_count;
}

static void plan_tasks(schedule *plan)
{
    const tdi_pass *pass = plan->pass;
    const double frame_cost = pass->frames != NULL ? tdi_frame_bytes(pass) : 0;
    const double cost = plan->cost + frame_cost;
    const double workers = fmax(fmin(cost / LEAST_TASK_COST, td_get_num_threads()), 1);
    const double task_cost =
        workers < 2 ? cost : fmax(cost / (workers * TASKS_PER_WORKER), LEAST_TASK_COST);
    for (int64_t i = 0; i < pass->job_count; i++) {
        tiling *cuts = &plan->tilings[i];
        *cuts = cut(pass, &pass->jobs[i], task_cost);
        cuts->tiles = tdi_job_is_hidden(pass, i) ? 0 : cuts->tiles;
        cuts->first_task = plan->tasks;
        plan->tasks += cuts->tiles * (pass->job_count == 1 ? pass->image_count : 1);
        plan->worker_bytes =
            tdi_most(plan->worker_bytes, bytes_needed(pass, &pass->jobs[i], cuts->columns));
    }
    plan->frame_bands = (int64_t)ceil(frame_cost / (double)pass->image_count / task_cost);
    plan->workers = (int)tdi_least((int64_t)workers, task_count(plan));
}

static int64_t job_of_task(const schedule *plan, int64_t task)
{
    int64_t low = 0;
    int64_t high = plan->pass->job_count - 1;
    while (low < high) {
        const int64_t middle = high - (high - low) / 2;
        if (plan->tilings[middle].first_task <= task) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

static void begin_job(tdi_tile *tile, const tdi_job *job, bool is_uncached)
{
    const tdi_pass *pass = tile->pass;
    const tdi_view view = tdi_decodes(pass) ? tdi_decoded_view(pass, job) : job->src;
    const tdi_port src = {.format = pass->src, .view = &view};
    const tdi_port inner = {.format = pass->inner};
    /* Lines that were just read are already in the cache. */
    const tdi_port dst = {pass->dst, &job->dst, is_uncached && job->dst.data != job->src.data};
    const bool has_stage = pass->heavy != TDI_HEAVY_NONE;
    tile->job = job;
    for (int i = 0; i < pass->point_count; i++) {
        tile->points[i] = pass->points[i];
        tile->points[i].args = tdi_point_args_of(&pass->points[i], job - pass->jobs);
    }
    if (has_stage) {
        tdi_row_chain_init(&tile->head, tile->rows, src, inner, tile->points, pass->head_count);
    }
    tdi_row_chain_init(&tile->tail, tile->rows, has_stage ? inner : src, dst,
                       tile->points + pass->head_count, pass->point_count - pass->head_count);
}

static tdi_tile *tile_of_worker(const schedule *plan, int worker)
{
    return (tdi_tile *)(plan->memory + worker * plan->worker_bytes);
}

static void run_task(void *context, int64_t task, int worker)
{
    const schedule *plan = context;
    if (task >= plan->tasks) {
        const int64_t band = task - plan->tasks;
        tdi_fill_band(plan->pass, band / plan->frame_bands, band % plan->frame_bands,
                      plan->frame_bands);
        return;
    }
    const int64_t job_index = job_of_task(plan, task);
    const tdi_job *job = &plan->pass->jobs[job_index];
    const tiling *cuts = &plan->tilings[job_index];
    const int64_t within_job = task - cuts->first_task;
    const int64_t within_image = within_job % cuts->tiles;
    const int32_t left = (int32_t)(within_image / cuts->bands * cuts->columns);

    tdi_tile *tile = tile_of_worker(plan, worker);
    tile->has_tables = tile->job == job && tile->left == left;
    if (tile->job != job) {
        begin_job(tile, job, plan->is_uncached);
    }
    tile->image = job_index + within_job / cuts->tiles;
    tile->left = left;
    tile->width = tdi_min(cuts->columns, job->dst.width - left);
    tile->top = (int32_t)(within_image % cuts->bands * cuts->rows);
    tile->bottom = tile->top + tdi_min(cuts->rows, job->dst.height - tile->top);

    tdi_scratch scratch = {.base = (char *)tile};
    take_tile(tile, &scratch);
    scratch.clears = !tile->has_tables;
    if (plan->pass->frames != NULL && left == 0) {
        tdi_run_with_sides(stage_of(plan->pass, job), tile, &scratch);
    } else {
        stage_of(plan->pass, job)->run(tile, &scratch);
    }
    if (tile->tail.streams) {
        tile->rows->end_streams();
    }
}

static td_status run_tasks(schedule *plan)
{
    _Alignas(64) char stack[STACK_BYTES];
    const size_t bytes = (size_t)plan->worker_bytes * (size_t)plan->workers;
    /* Unlike aligned_alloc, malloc gives a block of the same size back without new page faults. */
    char *heap = bytes > sizeof stack ? malloc(bytes + 63) : NULL;
    if (bytes > sizeof stack && heap == NULL) {
        return tdi_no_memory();
    }
    plan->memory = heap != NULL ? heap + (-(uintptr_t)heap & 63U) : stack;
    for (int worker = 0; worker < plan->workers; worker++) {
        tdi_tile *tile = tile_of_worker(plan, worker);
        tile->pass = plan->pass;
        tile->rows = tdi_host_rows();
        tile->job = NULL;
    }
    tdi_parallel_for(task_count(plan), plan->workers, run_task, plan);
    plan->memory = NULL;
    free(heap);
    return TD_OK;
}

td_status tdi_cpu_run(const tdi_pass *pass)
{
    tiling only;
    tiling *many = pass->job_count > 1 ? malloc((size_t)pass->job_count * sizeof(tiling)) : NULL;
    if (pass->job_count > 1 && many == NULL) {
        return tdi_no_memory();
    }
    schedule plan = {.pass = pass, .tilings = many != NULL ? many : &only};
    weigh(&plan);
    plan_tasks(&plan);
    const td_status status = run_tasks(&plan);
    free(many);
    return status;
}
