/* Turning a pass and its schedule into one launch. */
#include "base/integers.h"
#include "device/device.h"
#include "device/memory.h"
#include "image/gpu/point_args.h"
#include "image/gpu/variant.h"
#include "image/tables.h"

#include <stdlib.h>

enum {
    MAX_ROW_PIXELS = 1 << 30,
    MAX_TILES = 1 << 30,
    /* Enough to repay a warp's start, and few enough to keep the GPU's last wave short. */
    FRAME_WARP_ROWS = 4
};

typedef struct launcher {
    const tdi_pass *pass;
    tdi_schedule schedule;
    int64_t image_count; /* after dense images are joined into one row */
    tdi_gpu_launch launch;
    const tdi_frame *frames; /* in the table */
} launcher;

/* What does not fit in the kernel's parameters: jobs, then frames, then granules, then taps. */
typedef struct job_table {
    char *host;
    char *device;
} job_table;

static tdi_divisor divisor_of(int64_t value)
{
    const tdi_reciprocal reciprocal = tdi_reciprocal_of((uint32_t)value);
    return (tdi_divisor){(uint32_t)value, reciprocal.multiplier, reciprocal.shift};
}

static bool reads_operands(const tdi_pass *pass)
{
    for (int i = 0; i < pass->point_count; i++) {
        const tdi_point *point = &pass->points[i];
        if (point->kind == TDI_POINT_NORMALIZE &&
            (point->args->normalize.base.view.data != NULL ||
             point->args->normalize.scale.view.data != NULL)) {
            return true;
        }
        if (point->kind == TDI_POINT_THRESHOLD && (point->args->threshold.level.data != NULL ||
                                                   point->args->threshold.maximum.data != NULL)) {
            return true;
        }
    }
    return false;
}

/* Makes one row of `count` that follow each other without a gap on both sides. */
static bool join_rows(tdi_job *job, int64_t count, int64_t src_stride, int64_t dst_stride)
{
    const int64_t width = job->dst.width;
    const bool joins = count == 1 || (src_stride == width * job->src.pixel_stride &&
                                      dst_stride == width * job->dst.pixel_stride &&
                                      width * count <= MAX_ROW_PIXELS);
    if (joins) {
        job->src.width = job->dst.width = (int32_t)(width * count);
        job->src.height = job->dst.height = 1;
    }
    return joins;
}

/* With no heavy stage, a dense image or batch is one long row, which has no partial warps. */
static void flatten(launcher *self, tdi_job *job)
{
    const tdi_pass *pass = self->pass;
    for (int i = 0; i < pass->point_count; i++) {
        if (tdi_point_is_positional(&pass->points[i])) {
            return;
        }
    }
    if (!tdi_decodes(pass) &&
        join_rows(job, job->dst.height, job->src.row_stride, job->dst.row_stride) &&
        pass->job_count == 1 && !reads_operands(pass) &&
        join_rows(job, self->image_count, job->src.image_stride, job->dst.image_stride)) {
        self->image_count = 1;
    }
}

/* Returns the number of tiles in one image of the job. */
static int64_t prepare_job(launcher *self, int64_t index, tdi_gpu_job *work)
{
    const tdi_schedule *schedule = &self->schedule;
    *work = (tdi_gpu_job){.job = self->pass->jobs[index]};
    if (tdi_job_is_hidden(self->pass, index)) {
        work->tiles_across = divisor_of(1);
        return 0;
    }
    int64_t tile_width = schedule->tile_width;
    if (self->pass->heavy == TDI_HEAVY_NONE) {
        flatten(self, &work->job);
        tile_width *= work->job.dst.height == 1 ? schedule->variant.stretches : 1;
    }
    if (schedule->pack_weights != NULL) {
        schedule->pack_weights(work, schedule->variant.radius);
    }
    work->tiles_across = divisor_of(tdi_ceil_div(work->job.dst.width, tile_width));
    return work->tiles_across.value * tdi_ceil_div(work->job.dst.height, schedule->tile_rows);
}

static td_status set_tile_count(launcher *self, int64_t count)
{
    if (count > MAX_TILES) {
        return tdi_fail(TD_INVALID, "the batch is too large for one GPU launch; split it");
    }
    self->launch.tile_count = (uint32_t)count;
    return TD_OK;
}

static td_status number_shared_tiles(launcher *self)
{
    const int64_t tiles = prepare_job(self, 0, &self->launch.shared_job);
    const int64_t turns = tdi_ceil_div(self->image_count, self->schedule.teams);
    TDI_TRY(set_tile_count(self, tiles > MAX_TILES / turns ? INT64_MAX : tiles * turns));
    self->launch.last_image = (uint32_t)(self->image_count - 1);
    self->launch.tiles_per_image = divisor_of(tiles > 0 ? tiles : 1);
    return TD_OK;
}

/* A granule is over a sixteenth of the mean image, and at most an eighth unless that is one tile.
 */
enum {
    MAX_GRANULES_PER_IMAGE = 17
};

/* A kernel finds its image with one load, however uneven the batch, and few tiles are padding. */
static td_status number_own_tiles(launcher *self, tdi_gpu_job *jobs, uint32_t *image_of_granule)
{
    int64_t total = 0;
    for (int64_t i = 0; i < self->image_count; i++) {
        const int64_t tiles = prepare_job(self, i, &jobs[i]);
        total += tiles;
        TDI_TRY(set_tile_count(self, total));
        jobs[i].first_tile = (uint32_t)tiles;
    }
    uint32_t shift = 0;
    while (total >> shift >= 16 * self->image_count) {
        shift++;
    }
    int64_t granule = 0;
    for (int64_t i = 0; i < self->image_count; i++) {
        const int64_t end = granule + tdi_ceil_div(jobs[i].first_tile, (int64_t)1 << shift);
        jobs[i].first_tile = (uint32_t)(granule << shift);
        while (granule < end) {
            image_of_granule[granule++] = (uint32_t)i;
        }
    }
    self->launch.granule_shift = shift;
    return set_tile_count(self, granule << shift);
}

static int64_t table_bytes(const launcher *self)
{
    const tdi_pass *pass = self->pass;
    const int64_t per_job = sizeof(tdi_gpu_job) + (pass->frames != NULL ? sizeof(tdi_frame) : 0) +
                            MAX_GRANULES_PER_IMAGE * sizeof(uint32_t);
    return (pass->job_count > 1 ? pass->job_count * per_job : 0) +
           (self->schedule.pack_weights == NULL ? tdi_table_bytes(pass) : 0);
}

static td_status fill_table(launcher *self, const job_table *table, td_stream *stream)
{
    const int64_t count = self->pass->job_count;
    tdi_gpu_job *jobs = &self->launch.shared_job;
    int64_t offset = 0;
    if (count == 1) {
        TDI_TRY(number_shared_tiles(self));
    } else {
        jobs = (tdi_gpu_job *)table->host;
        offset = count * (int64_t)sizeof *jobs;
        if (self->pass->frames != NULL) {
            memcpy(table->host + offset, self->pass->frames, (size_t)count * sizeof(tdi_frame));
            self->frames = (const tdi_frame *)(table->device + offset);
            offset += count * (int64_t)sizeof(tdi_frame);
        }
        TDI_TRY(number_own_tiles(self, jobs, (uint32_t *)(table->host + offset)));
        self->launch.jobs = (const tdi_gpu_job *)table->device;
        self->launch.image_of_granule = (const uint32_t *)(table->device + offset);
        offset +=
            (self->launch.tile_count >> self->launch.granule_shift) * (int64_t)sizeof(uint32_t);
    }
    for (int64_t i = 0; self->schedule.pack_weights == NULL && i < count; i++) {
        offset += tdi_move_tables(self->pass->heavy, &jobs[i].job, table->host + offset,
                                  table->device + offset);
    }
    return tdi_copy_bytes_now(stream, table->device, table->host, offset);
}

/* Adds the blocks that make the frames to the `*blocks` that make tiles. */
static td_status add_frames(const launcher *self, tdi_gpu_frames *frames, uint32_t *blocks)
{
    const tdi_pass *pass = self->pass;
    int64_t rows = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        rows += pass->frames[i].dst.height;
    }
    const int64_t each =
        tdi_ceil_div(rows, pass->job_count * self->schedule.block_warps * FRAME_WARP_ROWS);
    if (each > MAX_TILES / pass->image_count) {
        return tdi_fail(TD_INVALID, "the batch is too large for one GPU launch; split it");
    }
    *frames =
        (tdi_gpu_frames){*blocks, divisor_of(each), self->frames, pass->frames[0], pass->fill};
    *blocks += (uint32_t)(each * pass->image_count);
    return TD_OK;
}

static td_status launch(launcher *self, tdi_kernel kernel, td_stream *stream)
{
    const tdi_schedule *schedule = &self->schedule;
    self->launch.tile_rows = schedule->tile_rows;
    self->launch.teams = schedule->teams;
    self->launch.team_lanes = divisor_of(TDI_WARP / schedule->teams);
    tdi_launch_shape shape = {
        .grid = {(uint32_t)tdi_ceil_div(self->launch.tile_count, schedule->block_tiles), 1, 1},
        .block = {(uint32_t)(TDI_WARP * schedule->block_warps), 1, 1},
        .shared_bytes = schedule->shared_bytes};
    tdi_gpu_frames frames;
    if (self->pass->frames != NULL) {
        TDI_TRY(add_frames(self, &frames, &shape.grid[0]));
    }
    void *arguments[] = {&self->launch, &frames};
    td_status status = tdi_send_point_args(self->pass, stream, self->launch.points);
    if (status == TD_OK) {
        status = tdi_launch(kernel, stream, &shape, arguments);
    }
    tdi_free_point_args(self->pass, stream, self->launch.points);
    return status;
}

static td_status launch_with_table(launcher *self, int64_t bytes, tdi_kernel kernel,
                                   td_stream *stream)
{
    void *memory = NULL;
    TDI_TRY(tdi_alloc(stream, bytes, &memory));
    const job_table table = {malloc((size_t)bytes), memory};
    td_status status = table.host != NULL ? fill_table(self, &table, stream) : tdi_no_memory();
    if (status == TD_OK) {
        status = launch(self, kernel, stream);
    }
    free(table.host);
    tdi_free(stream, memory, bytes);
    return status;
}

/* A GPU faults on a misaligned element, which would spoil its context. */
static td_status check_alignment(const tdi_pass *pass, const tdi_variant *variant)
{
    const int most = variant->format.dtype == TD_U64 ? 4 : 8;
    const int src = tdi_min(td_dtype_size(pass->src.dtype), most);
    const int dst = tdi_min(td_dtype_size(pass->dst.dtype), most);
    for (int64_t i = 0; i < pass->job_count; i++) {
        if (!tdi_view_is_aligned(&pass->jobs[i].src, (uint64_t)src) ||
            !tdi_view_is_aligned(&pass->jobs[i].dst, (uint64_t)dst)) {
            return tdi_fail(TD_INVALID,
                            "on a GPU, the addresses and strides of src and dst must be "
                            "multiples of their element size");
        }
    }
    return TD_OK;
}

td_status tdi_gpu_run(const tdi_pass *pass, td_stream *stream)
{
    launcher self = {.pass = pass,
                     .schedule =
                         tdi_schedule_pass(pass, tdi_max(stream->device->multiprocessors, 1)),
                     .image_count = pass->image_count};
    const tdi_variant *variant = &self.schedule.variant;
    TDI_TRY(check_alignment(pass, variant));
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(stream->device, self.schedule.kernel, variant,
                               tdi_variant_size(variant), &kernel));
    const int64_t bytes = table_bytes(&self);
    if (bytes > 0) {
        return launch_with_table(&self, bytes, kernel, stream);
    }
    TDI_TRY(number_shared_tiles(&self));
    return launch(&self, kernel, stream);
}
