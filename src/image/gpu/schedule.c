/* Which kernel runs a pass, and on what tiles. The figures were tuned on an H100. */
#include "image/gpu/variant.h"

#include <stdlib.h>

static int tune(const char *name, int fallback)
{
    const char *value = getenv(name);
    return value != NULL && *value ? atoi(value) : fallback;
}

enum {
    BLOCK_WARPS = 4,
    MAX_UNROLLED_BILATERAL = 4,
    /* What any GPU gives a block, less the kernel's own staging. */
    MAX_DYNAMIC_SHARED = 42 << 10,
};

static const tdi_builtin point_kernel = {"td_point", "image/gpu/point.cu",
                                         tdi_specialise_image_kernel};
static const tdi_builtin resample_kernel = {"td_resample", "image/gpu/resample.cu",
                                            tdi_specialise_image_kernel};
static const tdi_builtin byte_filter_kernel = {"td_separable_bytes", "image/gpu/separable_bytes.cu",
                                               tdi_specialise_image_kernel};
static const tdi_builtin separable_kernel = {"td_separable", "image/gpu/separable.cu",
                                             tdi_specialise_image_kernel};
static const tdi_builtin bilateral_kernel = {"td_bilateral", "image/gpu/bilateral.cu",
                                             tdi_specialise_image_kernel};

/* Tall tiles share their set-up and margins among more rows, but a small job needs short ones to
 * give the device `wanted` tiles. */
static int32_t choose_rows(const tdi_pass *pass, int32_t width, int32_t least, int32_t most,
                           int64_t wanted)
{
    int64_t strip_rows = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        strip_rows += tdi_ceil_div(pass->jobs[i].dst.width, width) * pass->jobs[i].dst.height;
    }
    strip_rows *= pass->image_count / pass->job_count;
    int32_t rows = most;
    while (rows > least && strip_rows / rows < wanted) {
        rows /= 2;
    }
    return tune("T_ROWS", rows);
}

static void use_warp_tiles(tdi_schedule *schedule, const tdi_builtin *kernel, int32_t lane_pixels)
{
    schedule->kernel = kernel;
    schedule->variant.lane_pixels = lane_pixels = tune("T_N", lane_pixels);
    schedule->variant.block_warps = schedule->block_warps = schedule->block_tiles =
        tune("T_WARPS", BLOCK_WARPS);
    schedule->tile_width = TDI_WARP * lane_pixels;
}

static void use_block_tiles(tdi_schedule *schedule, const tdi_builtin *kernel, int32_t warps)
{
    schedule->kernel = kernel;
    schedule->variant.lane_pixels = 1;
    schedule->variant.block_warps = schedule->block_warps = warps;
    schedule->block_tiles = 1;
    schedule->tile_width = TDI_WARP;
}

/* The most pixels, a power of two from `least`, of which a lane loads at most 16 bytes and stores
 * at most 64. */
static int32_t pixels_that_fit(int32_t least, int loaded_bytes, int stored_bytes)
{
    int32_t pixels = least;
    while (2 * pixels * loaded_bytes <= 16 && 2 * pixels * stored_bytes <= 64) {
        pixels *= 2;
    }
    return pixels;
}

static void schedule_points(const tdi_pass *pass, tdi_schedule *schedule)
{
    const bool loads_words =
        td_dtype_size(pass->src.dtype) == 1 && schedule->variant.src.layout != TDI_STRIDED;
    const int32_t pixels =
        pixels_that_fit(4, tdi_format_bytes(pass->src), tdi_format_bytes(pass->dst));
    use_warp_tiles(schedule, &point_kernel, loads_words ? pixels : 4);
    schedule->variant.stretches = schedule->tile_rows =
        tune("T_S", tdi_format_bytes(pass->src) > 8 ? 2 : 4);
}

static void schedule_resample(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    static const tdi_resample_method methods[] = {[TD_INTERP_NEAREST] = TDI_RESAMPLE_NEAREST,
                                                  [TD_INTERP_NEAREST_FLOOR] = TDI_RESAMPLE_NEAREST,
                                                  [TD_INTERP_LINEAR] = TDI_RESAMPLE_LINEAR,
                                                  [TD_INTERP_CUBIC] = TDI_RESAMPLE_CUBIC,
                                                  [TD_INTERP_AREA] = TDI_RESAMPLE_AREA};
    const bool is_light = pass->inner.dtype == TD_U8 || pass->inner.channels == 1;
    use_warp_tiles(schedule, &resample_kernel, is_light ? 4 : 2);
    schedule->variant.method = methods[pass->interp];
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 1, 16, 128 * (int64_t)multiprocessors);
}

static int32_t largest_radius(const tdi_pass *pass)
{
    int32_t radius = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_window *window = &pass->jobs[i].heavy.window;
        radius = tdi_max(radius, tdi_max(window->radius_x, window->radius_y));
    }
    return radius;
}

static bool suits_byte_filter(const tdi_pass *pass)
{
    bool suits = pass->inner.dtype == TD_U8 && largest_radius(pass) <= TDI_MAX_BYTE_RADIUS;
    for (int64_t i = 0; suits && i < pass->job_count; i++) {
        /* The one tap of radius 0 is 256, which is no byte. */
        const tdi_window *window = &pass->jobs[i].heavy.window;
        suits = window->border != TDI_BORDER_WRAP && window->radius_x > 0 && window->radius_y > 0;
    }
    return suits;
}

static void schedule_separable(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    if (!suits_byte_filter(pass)) {
        use_block_tiles(schedule, &separable_kernel, TDI_SEPARABLE_WARPS);
        schedule->tile_rows = TDI_SEPARABLE_ROWS;
        return;
    }
    const int32_t radius = largest_radius(pass);
    use_warp_tiles(schedule, &byte_filter_kernel, pass->inner.channels == 1 ? 8 : 4);
    const int32_t pixels = schedule->variant.lane_pixels;
    schedule->variant.radius = radius;
    schedule->takes_byte_taps = true;
    schedule->tile_width -= 2 * pixels * (int32_t)tdi_ceil_div(radius, pixels);
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 2, 64, 64 * (int64_t)multiprocessors);
}

static void schedule_bilateral(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    enum {
        FEWEST_ROWS = 4 * TDI_BILATERAL_WARP_ROWS,
        MOST_ROWS = 2 * FEWEST_ROWS
    };
    use_block_tiles(schedule, &bilateral_kernel, MOST_ROWS / TDI_BILATERAL_WARP_ROWS);
    const int32_t radius = largest_radius(pass);
    const int32_t cell_bytes = 4 * (pass->inner.dtype == TD_U8 ? 1 : pass->inner.channels);
    const int32_t row_bytes = cell_bytes * (TDI_WARP + 2 * radius);
    const int32_t rows_that_fit = MAX_DYNAMIC_SHARED / row_bytes - 2 * radius;
    schedule->tile_rows = choose_rows(pass, TDI_WARP, FEWEST_ROWS,
                                      rows_that_fit < MOST_ROWS ? FEWEST_ROWS : MOST_ROWS,
                                      32 * (int64_t)multiprocessors);
    schedule->block_warps = schedule->tile_rows / TDI_BILATERAL_WARP_ROWS;
    if (rows_that_fit >= FEWEST_ROWS) {
        schedule->variant.is_staged = true;
        schedule->shared_bytes = (uint32_t)(row_bytes * (schedule->tile_rows + 2 * radius));
    }
    bool unrolls = radius <= MAX_UNROLLED_BILATERAL;
    for (int64_t i = 0; i < pass->job_count; i++) {
        unrolls = unrolls && pass->jobs[i].heavy.window.radius_x == radius;
    }
    schedule->variant.radius = unrolls ? radius : 0;
}

tdi_schedule tdi_schedule_pass(const tdi_pass *pass, int multiprocessors)
{
    tdi_schedule schedule = {.variant = tdi_variant_of(pass)};
    schedule.variant.tune = tune("T_PF", 0);
    switch (pass->heavy) {
    case TDI_HEAVY_NONE:
        schedule_points(pass, &schedule);
        break;
    case TDI_HEAVY_RESAMPLE:
        schedule_resample(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_SEPARABLE:
        schedule_separable(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_BILATERAL:
        schedule_bilateral(pass, &schedule, multiprocessors);
        break;
    }
    return schedule;
}
