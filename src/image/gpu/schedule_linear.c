/* The kernels and tiles of the linear filters. The figures were tuned on an H100. */
#include "image/gpu/tiling.h"

enum {
    MAX_UNROLLED_STENCIL = 2
};

static const tdi_builtin byte_filter_kernel = {"td_separable_bytes", "image/gpu/separable_bytes.cu",
                                               tdi_specialise_image_kernel};
static const tdi_builtin separable_kernel = {"td_separable", "image/gpu/separable.cu",
                                             tdi_specialise_image_kernel};
static const tdi_builtin mean_kernel = {"td_mean", "image/gpu/mean.cu",
                                        tdi_specialise_image_kernel};
static const tdi_builtin stencil_kernel = {"td_stencil", "image/gpu/stencil.cu",
                                           tdi_specialise_image_kernel};
static const tdi_builtin bell_threshold_kernel = {
    "td_bell_threshold", "image/gpu/bell_threshold.cu", tdi_specialise_image_kernel};

static void pack_taps(uint32_t *words, const float *taps, int32_t radius, int32_t kernel_radius)
{
    for (int32_t i = 0; i <= 2 * radius; i++) {
        const int32_t place = kernel_radius - radius + i;
        words[place / 4] |= (uint32_t)(taps[i] * 256) << 8 * (place % 4);
    }
}

static void pack_separable(tdi_gpu_job *work, int32_t radius)
{
    const tdi_separable_args *args = &work->job.heavy.separable;
    pack_taps(work->byte_taps[0], args->taps_x, args->window.radius_x, radius);
    pack_taps(work->byte_taps[1], args->taps_y, args->window.radius_y, radius);
}

static void pack_ones(uint32_t *words, int32_t first, int32_t count)
{
    for (int32_t place = first; place < first + count; place++) {
        words[place / 4] |= 1U << 8 * (place % 4);
    }
}

static void pack_mean(tdi_gpu_job *work, int32_t radius)
{
    const tdi_patch box = work->job.heavy.mean.footprint;
    pack_ones(work->byte_taps[0], radius - box.anchor_x, box.width);
    pack_ones(work->byte_taps[1], radius - box.anchor_y, box.height);
}

static void pack_stencil(tdi_gpu_job *work, int32_t radius)
{
    const size_t size = 2 * (size_t)radius + 1;
    memcpy(work->small_table, work->job.heavy.stencil.table, size * size * sizeof(float));
}

static bool job_suits_byte_filter(tdi_heavy_kind kind, const tdi_heavy_args *args)
{
    if (kind == TDI_HEAVY_MEAN) {
        /* The mean of two can pass 255, and that kernel does not saturate. */
        return args->mean.rule.area > 2 && args->mean.rule.area <= TDI_MAX_FIXED_AREA;
    }
    /* The one tap of radius 0 is 256, which is no byte. */
    return args->window.radius_x > 0 && args->window.radius_y > 0;
}

static bool suits_byte_filter(const tdi_pass *pass)
{
    bool suits = pass->inner.dtype == TD_U8 && largest_radius(pass) <= TDI_MAX_BYTE_RADIUS;
    for (int64_t i = 0; suits && i < pass->job_count; i++) {
        const tdi_heavy_args *args = &pass->jobs[i].heavy;
        suits = args->window.border != TDI_BORDER_WRAP && job_suits_byte_filter(pass->heavy, args);
    }
    return suits;
}

static void schedule_byte_filter(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    const int32_t radius = largest_radius(pass);
    use_warp_tiles(schedule, &byte_filter_kernel, pass->inner.channels == 1 ? 8 : 4);
    const int32_t pixels = schedule->variant.lane_pixels;
    schedule->variant.radius = radius;
    schedule->pack_weights = pass->heavy == TDI_HEAVY_MEAN ? pack_mean : pack_separable;
    schedule->tile_width -= 2 * pixels * (int32_t)tdi_ceil_div(radius, pixels);
    tdi_form_teams(pass, schedule, pixels, multiprocessors);
    const bool is_light = radius <= 2 && schedule->teams == 1;
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 2, is_light ? 4 * pixels : TDI_MAX_BYTE_FILTER_ROWS,
                    32 * (int64_t)multiprocessors * schedule->teams);
}

static void schedule_separable(const tdi_pass *pass, tdi_schedule *schedule)
{
    /* Eight warps' staging of the widest pixels would not fit in shared memory. */
    use_block_tiles(schedule, &separable_kernel, 4, tdi_format_bytes(pass->dst) > 24 ? 4 : 8);
    schedule->tile_rows = schedule->block_warps * TDI_SEPARABLE_WARP_ROWS;
}

/* A tile starts by reading a whole window, which is worth several times as many rows. */
static int32_t rows_worth_a_start(const tdi_pass *pass, int32_t least)
{
    const int32_t radius = largest_radius(pass);
    int32_t rows = least;
    while (rows < 8 * radius) {
        rows *= 2;
    }
    return rows;
}

static void schedule_running_mean(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    use_warp_tiles(schedule, &mean_kernel, 4);
    schedule->tile_rows = choose_rows(pass, schedule->tile_width, 8, rows_worth_a_start(pass, 32),
                                      32 * (int64_t)multiprocessors);
}

static void schedule_stencil(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    use_warp_tiles(schedule, &stencil_kernel, 4);
    const tdi_stencil_args *first = &pass->jobs[0].heavy.stencil;
    const int32_t radius = first->footprint.width / 2;
    bool unrolls = radius > 0 && radius <= MAX_UNROLLED_STENCIL;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_patch footprint = pass->jobs[i].heavy.stencil.footprint;
        unrolls =
            unrolls && footprint.width == 2 * radius + 1 && footprint.height == 2 * radius + 1;
    }
    if (!unrolls) {
        schedule->tile_rows = TDI_STENCIL_WARP_ROWS;
        return;
    }
    schedule->variant.radius = radius;
    if (first->table != NULL && radius == 1) {
        schedule->variant.method = TDI_STENCIL_IN_LAUNCH;
        schedule->pack_weights = pack_stencil;
    }
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 2, 32, 32 * (int64_t)multiprocessors);
}

static void schedule_bell(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    use_block_tiles(schedule, &bell_threshold_kernel, 1, BLOCK_WARPS);
    const int32_t margins = 2 * largest_radius(pass);
    const int32_t batch = BLOCK_WARPS * TDI_BELL_LANE_ROWS;
    schedule->tile_rows = choose_rows(pass, TDI_WARP, batch, rows_worth_a_start(pass, 128),
                                      8 * (int64_t)multiprocessors);
    const int32_t lines = batch + margins + TDI_BELL_LANE_ROWS;
    schedule->shared_bytes = 4 * (uint32_t)(lines * TDI_WARP + BLOCK_WARPS * (TDI_WARP + margins));
}

void tdi_schedule_linear(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    if (pass->heavy == TDI_HEAVY_MEAN) {
        schedule->variant.method =
            pass->jobs[0].heavy.mean.threshold.is_on ? TDI_FILTER_THRESHOLDS : TDI_FILTER_AVERAGES;
    }
    if (pass->heavy == TDI_HEAVY_STENCIL) {
        schedule_stencil(pass, schedule, multiprocessors);
    } else if (pass->heavy == TDI_HEAVY_BELL_THRESHOLD) {
        schedule_bell(pass, schedule, multiprocessors);
    } else if (suits_byte_filter(pass)) {
        schedule_byte_filter(pass, schedule, multiprocessors);
    } else if (pass->heavy == TDI_HEAVY_MEAN) {
        schedule_running_mean(pass, schedule, multiprocessors);
    } else {
        schedule_separable(pass, schedule);
    }
}
