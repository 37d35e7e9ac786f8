/* The kernels and tiles of Pillow's resampling. */
#include "image/gpu/antialias.h"
#include "image/gpu/tiling.h"

static const tdi_builtin kernel = {"td_antialias", "image/gpu/antialias.cu",
                                   tdi_specialise_image_kernel};

static const tdi_builtin short_kernel = {"td_antialias_short", "image/gpu/antialias_short.cu",
                                         tdi_specialise_image_kernel};

/* The most target pixels whose weights fit in a table. */
static int32_t tabled_pixels(const tdi_axis *axis, int32_t filter, bool is_bytes)
{
    const int32_t groups = tdi_antialias_most_groups(axis, filter, is_bytes);
    return tdi_clamp(TDI_ANTIALIAS_TABLE_GROUPS(is_bytes) / groups, 1, TDI_WARP);
}

/* A tile whose source just overflows the staging would pay for two, so it is narrowed to fit. */
static int32_t staged_pixels(const tdi_antialias_args *args, tdi_format format)
{
    const int32_t group = format.dtype == TD_U8 ? 4 : 1;
    const int32_t room = (TDI_ANTIALIAS_STAGED_GROUPS(format.channels) - 1) * group + 1 -
                         tdi_antialias_most_taps(&args->x, args->filter);
    const double fitting = room / args->x.scale + 1;
    return fitting >= 16 && fitting < TDI_WARP ? (int32_t)fitting : TDI_WARP;
}

static void schedule_staged(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    const bool is_bytes = pass->inner.dtype == TD_U8;
    int32_t columns = TDI_WARP;
    int32_t rows = TDI_WARP;
    int64_t pixels = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_job *job = &pass->jobs[i];
        const tdi_antialias_args *args = &job->heavy.antialias;
        columns = tdi_min(columns, tabled_pixels(&args->x, args->filter, is_bytes));
        columns = tdi_min(columns, staged_pixels(args, pass->inner));
        rows = tdi_min(rows, tabled_pixels(&args->y, args->filter, is_bytes));
        pixels += (int64_t)job->dst.width * job->dst.height * (pass->image_count / pass->job_count);
    }
    while (rows > 8 && pixels < 3 * (int64_t)multiprocessors * columns * rows) {
        rows /= 2;
    }
    schedule->kernel = &kernel;
    schedule->variant.lane_pixels = schedule->block_tiles = 1;
    schedule->variant.block_warps = schedule->block_warps = TDI_ANTIALIAS_WARPS;
    schedule->tile_width = columns;
    schedule->tile_rows = rows;
}

void tdi_schedule_antialias(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    int32_t taps = 0;
    int32_t narrowest = INT32_MAX;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_antialias_args *args = &pass->jobs[i].heavy.antialias;
        taps = tdi_max(taps, tdi_max(tdi_antialias_most_taps(&args->x, args->filter),
                                     tdi_antialias_most_taps(&args->y, args->filter)));
        narrowest = tdi_min(narrowest, pass->jobs[i].src.width);
    }
    const int32_t groups = (int32_t)tdi_ceil_div(taps, 4);
    /* Staging wins from five groups on, but its bands of four channels hold too few pixels. */
    const int32_t most_groups = pass->inner.channels == 4 ? 6 : 4;
    if (pass->inner.dtype != TD_U8 || groups > most_groups || narrowest < 4 * groups) {
        schedule_staged(pass, schedule, multiprocessors);
        return;
    }
    use_warp_tiles(schedule, &short_kernel, groups <= 4 ? 2 : 1);
    schedule->variant.method = TDI_RESAMPLE_AREA; /* whose walk also reads every row */
    schedule->variant.radius = groups;
    tdi_schedule_walk(pass, schedule, TDI_WARP, multiprocessors);
}
