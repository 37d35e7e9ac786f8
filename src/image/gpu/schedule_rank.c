/* Which kernel runs an erosion, a dilation or a median, and on what tiles. */
#include "image/gpu/tiling.h"

enum {
    /* The longest sides whose rows fit a lane's registers. */
    MAX_SMALL_BYTE_SIDE = 15,
    MAX_SMALL_WIDE_SIDE = 5
};

static const tdi_builtin small_kernel = {"td_rank_small", "image/gpu/rank_small.cu",
                                         tdi_specialise_image_kernel};
static const tdi_builtin extreme_kernel = {"td_extreme", "image/gpu/extreme.cu",
                                           tdi_specialise_image_kernel};
static const tdi_builtin byte_median_kernel = {"td_median_bytes", "image/gpu/median_bytes.cu",
                                               tdi_specialise_image_kernel};
static const tdi_builtin wide_median_kernel = {"td_median_wide", "image/gpu/median_wide.cu",
                                               tdi_specialise_image_kernel};

static bool suits_small_kernel(const tdi_pass *pass)
{
    const tdi_rank_args *first = &pass->jobs[0].heavy.rank;
    const bool is_bytes = pass->inner.dtype == TD_U8;
    bool suits = pass->heavy == TDI_HEAVY_MEDIAN
                     ? tdi_has_median_network(first)
                     : tdi_max(first->width, first->height) <=
                           (is_bytes ? MAX_SMALL_BYTE_SIDE : MAX_SMALL_WIDE_SIDE);
    for (int64_t i = 0; suits && i < pass->job_count; i++) {
        const tdi_rank_args *args = &pass->jobs[i].heavy.rank;
        suits = args->width == first->width && args->height == first->height &&
                !(is_bytes && args->window.border == TDI_BORDER_WRAP);
    }
    return suits;
}

static void schedule_small(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    const tdi_rank_args *args = &pass->jobs[0].heavy.rank;
    const int32_t pixels = pass->inner.dtype != TD_U8 ? 1 : pass->inner.channels == 1 ? 8 : 4;
    use_warp_tiles(schedule, &small_kernel, pixels);
    schedule->variant.window[0] = args->width;
    schedule->variant.window[1] = args->height;
    if (pixels > 1) {
        schedule->tile_width -= pixels * (int32_t)tdi_ceil_div(args->width - 1, pixels);
    }
    tdi_form_teams(pass, schedule, pixels, multiprocessors);
    /* Where memory is the limit, short tiles keep the rows in use close together. */
    const bool is_light =
        pass->heavy != TDI_HEAVY_MEDIAN && args->height <= 5 && schedule->teams == 1;
    schedule->tile_rows =
        choose_rows(pass, schedule->tile_width, 2, is_light ? 16 : TDI_MAX_RANK_ROWS,
                    32 * (int64_t)multiprocessors * schedule->teams);
}

void tdi_schedule_rank(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors)
{
    schedule->variant.method = pass->heavy == TDI_HEAVY_MEDIAN  ? TDI_RANK_MEDIAN
                               : pass->heavy == TDI_HEAVY_ERODE ? TDI_RANK_LEAST
                                                                : TDI_RANK_GREATEST;
    if (suits_small_kernel(pass)) {
        schedule_small(pass, schedule, multiprocessors);
    } else if (pass->heavy != TDI_HEAVY_MEDIAN) {
        use_block_tiles(schedule, &extreme_kernel, 4, 4);
        schedule->tile_rows =
            TDI_EXTREME_TILE_ROWS(td_dtype_size(pass->inner.dtype), pass->inner.channels);
    } else if (pass->inner.dtype == TD_U8) {
        use_block_tiles(schedule, &byte_median_kernel, 1, 1);
        schedule->tile_rows =
            choose_rows(pass, TDI_WARP, 8, TDI_MAX_RANK_ROWS, 16 * (int64_t)multiprocessors);
    } else {
        use_warp_tiles(schedule, &wide_median_kernel, 1);
        schedule->tile_rows = choose_rows(pass, TDI_WARP, 1, 8, 64 * (int64_t)multiprocessors);
    }
}
