/* How many teams a warp forms for narrow images (see tile.cuh), by costs fitted on an H100. */
#include "base/integers.h"
#include "image/gpu/tiling.h"

/* The time of a schedule, in that of a warp's row. A row has a fixed cost of two pixels a lane, and
 * each team scatters the warp's accesses further. */
static double cost_of(const tdi_pass *pass, const tdi_schedule *schedule)
{
    const double rows = (double)strip_rows(pass, schedule->tile_width) / schedule->teams;
    const double scatter = schedule->teams > 1 ? 1 + 0.12 * schedule->teams : 1;
    return rows * scatter * (schedule->variant.lane_pixels + 2);
}

void tdi_form_teams(const tdi_pass *pass, tdi_schedule *schedule, int32_t fewest_pixels,
                    int multiprocessors)
{
    /* A job that does not fill the device has lanes to spare. */
    if (schedule->variant.dst.mirrors ||
        strip_rows(pass, schedule->tile_width) < 256 * (int64_t)multiprocessors) {
        return;
    }
    const int32_t most_pixels = schedule->variant.lane_pixels;
    const int32_t margins = TDI_WARP * most_pixels - schedule->tile_width;
    const int32_t most_teams = pass->job_count == 1 && pass->image_count < TDI_MAX_TEAMS
                                   ? (int32_t)pass->image_count
                                   : TDI_MAX_TEAMS;
    double least = cost_of(pass, schedule);
    tdi_schedule tried = *schedule;
    tried.variant.has_teams = true;
    for (int32_t pixels = most_pixels; pixels >= fewest_pixels; pixels--) {
        tried.variant.lane_pixels = pixels;
        for (tried.teams = 2; tried.teams <= most_teams; tried.teams++) {
            tried.tile_width = TDI_WARP / tried.teams * pixels - margins;
            const double cost = tried.tile_width > 0 ? cost_of(pass, &tried) : least;
            if (cost < least) {
                least = cost;
                *schedule = tried;
            }
        }
    }
}

void tdi_schedule_walk(const tdi_pass *pass, tdi_schedule *schedule, int32_t most_rows,
                       int multiprocessors)
{
    const int32_t pixels = schedule->variant.lane_pixels;
    tdi_form_teams(pass, schedule, pixels - pixels / 4, multiprocessors);
    int32_t rows =
        choose_rows(pass, schedule->tile_width, 1, schedule->teams > 1 ? TDI_WARP : most_rows,
                    64 * (int64_t)multiprocessors * schedule->teams);
    /* Tiles of equal height, where an image has few, keep a block's warps equally busy. */
    const int32_t height = pass->jobs[0].dst.height;
    if (pass->job_count == 1 && height > 0) {
        rows = tdi_even_piece(height, rows);
    }
    schedule->tile_rows = rows;
}
