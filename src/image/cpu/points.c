/* A pass with no heavy stage: the tail runs straight from the source to the destination. */
#include "image/cpu/tile.h"

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    (void)pass;
    (void)job;
    return (tdi_grain){.cost = 0, .columns = 1 << 18, .rows = 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    (void)tile;
    (void)scratch;
}

/* Whether each row of the tile carries on where the last one ended. */
static bool is_one_run(const tdi_tile *tile)
{
    for (int i = 0; i < tile->pass->point_count; i++) {
        if (tdi_point_is_positional(&tile->pass->points[i])) {
            return false;
        }
    }
    const tdi_view *src = &tile->job->src;
    const tdi_view *dst = &tile->job->dst;
    return src->row_stride == tile->width * src->pixel_stride &&
           dst->row_stride == tile->width * dst->pixel_stride;
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    (void)scratch;
    const int32_t rows = is_one_run(tile) ? tile->bottom - tile->top : 1;
    for (int32_t y = tile->top; y < tile->bottom; y += rows) {
        tdi_row_chain_run(&tile->tail, tdi_view_at(&tile->job->dst, tile->image, tile->left, y),
                          tdi_view_at(&tile->job->src, tile->image, tile->left, y),
                          (int64_t)tile->width * rows,
                          &(tdi_place){.image = tile->image, .x = tile->left, .y = y});
    }
}

const tdi_cpu_stage tdi_points_stage = {grain, measure, run};
