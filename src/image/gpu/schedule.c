/* Which kernel runs a pass, and on what tiles. The figures were tuned on an H100. */
#include "image/gpu/tiling.h"

enum {
    MAX_UNROLLED_BILATERAL = 4,
    /* What any GPU gives a block, less the kernel's own staging. */
    MAX_DYNAMIC_SHARED = 39 << 10,
};

static const tdi_builtin point_kernel = {"td_point", "image/gpu/point.cu",
                                         tdi_specialise_image_kernel};
static const tdi_builtin resample_kernel = {"td_resample", "image/gpu/resample.cu",
                                            tdi_specialise_image_kernel};
static const tdi_builtin bilateral_kernel = {"td_bilateral", "image/gpu/bilateral.cu",
                                             tdi_specialise_image_kernel};
static const tdi_builtin encode_kernel = {"td_encode", "image/gpu/encode.cu",
                                          tdi_specialise_image_kernel};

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
    const int loaded_bytes = tdi_decodes(pass) ? 2 : tdi_format_bytes(pass->src);
    const int32_t pixels = pixels_that_fit(4, loaded_bytes, tdi_format_bytes(pass->dst));
    use_warp_tiles(schedule, &point_kernel, loads_words ? pixels : 4);
    /* Enough loads in flight to fill the memory bus; more only spreads the stores out. */
    const int32_t moved =
        schedule->variant.lane_pixels * (loaded_bytes + tdi_format_bytes(pass->dst));
    schedule->variant.stretches = schedule->tile_rows = moved > 48 ? 1 : moved > 24 ? 2 : 4;
}

/* Where memory is the limit, short tiles win: the rows in use at one time then lie close together.
 * Cubic and area tiles have more to set up. */
static int32_t most_resample_rows(const tdi_pass *pass, int32_t width, bool is_costly)
{
    const tdi_resample_args *args = &pass->jobs[0].heavy.resample;
    const double covered = args->x.scale * args->y.scale * pass->src.channels;
    const double row_cost = width * (covered + tdi_format_bytes(pass->dst));
    int32_t rows = TDI_WARP;
    while (rows > (is_costly ? 4 : 1) && rows * row_cost > (is_costly ? 48 << 10 : 12 << 10)) {
        rows /= 2;
    }
    return rows;
}

static void schedule_resample(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    static const tdi_resample_method methods[] = {[TD_INTERP_NEAREST] = TDI_RESAMPLE_NEAREST,
                                                  [TD_INTERP_NEAREST_FLOOR] = TDI_RESAMPLE_NEAREST,
                                                  [TD_INTERP_LINEAR] = TDI_RESAMPLE_LINEAR,
                                                  [TD_INTERP_CUBIC] = TDI_RESAMPLE_CUBIC,
                                                  [TD_INTERP_AREA] = TDI_RESAMPLE_AREA};
    const int32_t pixels = pass->inner.dtype == TD_U8 ? 4 : 2;
    const bool is_costly = pass->interp == TD_INTERP_CUBIC || pass->interp == TD_INTERP_AREA;
    use_warp_tiles(schedule, &resample_kernel,
                   pass->inner.channels == 1 && !is_costly ? 2 * pixels : pixels);
    schedule->variant.method = methods[pass->interp];
    tdi_schedule_walk(pass, schedule, most_resample_rows(pass, schedule->tile_width, is_costly),
                      multiprocessors);
}

static void schedule_bilateral(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    enum {
        MOST_WARPS = 8,
        FEWEST_WARPS = 4,
        WARP_ROWS = TDI_BILATERAL_WARP_ROWS
    };
    use_block_tiles(schedule, &bilateral_kernel, 1, MOST_WARPS);
    const int32_t radius = largest_radius(pass);
    bool unrolls = radius > 0 && radius <= MAX_UNROLLED_BILATERAL;
    for (int64_t i = 0; i < pass->job_count; i++) {
        unrolls = unrolls && pass->jobs[i].heavy.window.radius_x == radius;
    }
    schedule->variant.radius = unrolls ? radius : 0;

    const bool is_guided = pass->jobs[0].heavy.bilateral.guide.data != NULL;
    schedule->variant.method = is_guided ? TDI_FILTER_IS_GUIDED : TDI_FILTER_PLAIN;
    const int32_t cell_bytes =
        (is_guided ? 8 : 4) * (pass->inner.dtype == TD_U8 ? 1 : pass->inner.channels);
    const int32_t row_bytes = cell_bytes * (TDI_WARP + 2 * radius);
    const int32_t rows_that_fit = MAX_DYNAMIC_SHARED / row_bytes - 2 * radius;
    const int64_t rows_each = strip_rows(pass, TDI_WARP) / multiprocessors;
    if (rows_that_fit < MOST_WARPS * WARP_ROWS || rows_each < 1024) {
        schedule->block_warps = FEWEST_WARPS;
    }
    schedule->tile_rows = schedule->block_warps * (!unrolls && rows_each < 48 ? 1 : WARP_ROWS);
    if (rows_that_fit >= FEWEST_WARPS * WARP_ROWS) {
        schedule->variant.is_staged = true;
        schedule->shared_bytes = (uint32_t)(row_bytes * (schedule->tile_rows + 2 * radius));
    }
}

static void schedule_encode(const tdi_pass *pass, tdi_schedule *schedule)
{
    use_warp_tiles(schedule, &encode_kernel, 8);
    schedule->variant.dst_coding = pass->jobs[0].heavy.encode;
    schedule->tile_rows = 3;
}

tdi_schedule tdi_schedule_pass(const tdi_pass *pass, int multiprocessors)
{
    tdi_schedule schedule = {.variant = tdi_variant_of(pass), .teams = 1};
    switch (pass->heavy) {
    case TDI_HEAVY_NONE:
        schedule_points(pass, &schedule);
        break;
    case TDI_HEAVY_RESAMPLE:
        schedule_resample(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_ANTIALIAS:
        tdi_schedule_antialias(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_SAMPLE:
        tdi_schedule_sample(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_SEPARABLE:
    case TDI_HEAVY_MEAN:
    case TDI_HEAVY_STENCIL:
    case TDI_HEAVY_BELL_THRESHOLD:
        tdi_schedule_linear(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_ENCODE:
        schedule_encode(pass, &schedule);
        break;
    case TDI_HEAVY_BILATERAL:
        schedule_bilateral(pass, &schedule, multiprocessors);
        break;
    case TDI_HEAVY_ERODE:
    case TDI_HEAVY_DILATE:
    case TDI_HEAVY_MEDIAN:
        tdi_schedule_rank(pass, &schedule, multiprocessors);
        break;
    }
    return schedule;
}
