/* What the schedules of all kinds of pass are made with. */
#ifndef TDI_IMAGE_GPU_TILING_H
#define TDI_IMAGE_GPU_TILING_H

#include "image/gpu/variant.h"

enum {
    BLOCK_WARPS = 4
};

/* The rows of all the batch's strips, if each is `width` pixels wide. */
static inline int64_t strip_rows(const tdi_pass *pass, int32_t width)
{
    int64_t rows = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        rows += tdi_ceil_div(pass->jobs[i].dst.width, width) * pass->jobs[i].dst.height;
    }
    return rows * (pass->image_count / pass->job_count);
}

/* Tall tiles share their set-up and margins among more rows, but a small job needs short ones to
 * give the device `wanted` tiles. */
static inline int32_t choose_rows(const tdi_pass *pass, int32_t width, int32_t least, int32_t most,
                                  int64_t wanted)
{
    const int64_t total = strip_rows(pass, width);
    int32_t rows = most;
    while (rows > least && total / rows < wanted) {
        rows /= 2;
    }
    return rows;
}

static inline void use_warp_tiles(tdi_schedule *schedule, const tdi_builtin *kernel,
                                  int32_t lane_pixels)
{
    schedule->kernel = kernel;
    schedule->variant.lane_pixels = lane_pixels;
    schedule->variant.block_warps = schedule->block_warps = schedule->block_tiles = BLOCK_WARPS;
    schedule->tile_width = TDI_WARP * lane_pixels;
}

static inline void use_block_tiles(tdi_schedule *schedule, const tdi_builtin *kernel,
                                   int32_t lane_pixels, int32_t warps)
{
    schedule->kernel = kernel;
    schedule->variant.lane_pixels = lane_pixels;
    schedule->variant.block_warps = schedule->block_warps = warps;
    schedule->block_tiles = 1;
    schedule->tile_width = TDI_WARP * lane_pixels;
}

static inline int32_t largest_radius(const tdi_pass *pass)
{
    int32_t radius = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_window *window = &pass->jobs[i].heavy.window;
        radius = tdi_max(radius, tdi_max(window->radius_x, window->radius_y));
    }
    return radius;
}

/* Cuts a schedule's warps into teams, with narrower tiles and perhaps fewer pixels to a lane, if
 * that saves time. */
void tdi_form_teams(const tdi_pass *pass, tdi_schedule *schedule, int32_t fewest_pixels,
                    int multiprocessors);

/* Teams and rows for a kernel whose warps walk down their tiles, as in resample_walk.cuh. */
void tdi_schedule_walk(const tdi_pass *pass, tdi_schedule *schedule, int32_t most_rows,
                       int multiprocessors);

void tdi_schedule_sample(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors);

/* For the separable, mean, stencil and bell threshold stages. */
void tdi_schedule_linear(const tdi_pass *pass, tdi_schedule *schedule, int multiprocessors);

#endif
