/* A threshold against a Gaussian mean in float, which goes along rows and then down columns. */
#include "image/cpu/ring.h"

typedef struct bell {
    tdi_stretch stretch;
    tdi_ring ring;
    uint8_t *spare;
    float *source;
    const float **shifts; /* `source` from each tap on */
} bell;

static bell take_bell(const tdi_tile *tile, tdi_scratch *scratch)
{
    const int32_t radius = tile->job->heavy.window.radius_x;
    bell filter;
    filter.stretch = tdi_window_extent(tile, radius);
    filter.ring = tdi_ring_take(tile, scratch, radius, tile->width * (int64_t)sizeof(float));
    filter.spare = tdi_scratch_take(scratch, filter.stretch.count, 1);
    filter.source = tdi_scratch_take(scratch, filter.stretch.count, sizeof(float));
    filter.shifts = (const float **)tdi_scratch_take(scratch, 2 * radius + 1, sizeof(float *));
    return filter;
}

static const void *filter_along(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    const bell *filter = stage;
    tdi_tile_read_floats(tile, filter->source, filter->spare, y, filter->stretch);
    tile->rows->blend(slot, TD_F32, filter->shifts, tile->job->heavy.bell_threshold.taps,
                      2 * filter->ring.radius + 1, tile->width,
                      tdi_tile_upcoming(tile, slot, y + 1, filter->stretch));
    return slot;
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    bell filter = take_bell(tile, scratch);
    const tdi_bell_threshold_args *args = &tile->job->heavy.bell_threshold;
    const int32_t radius = args->window.radius_x;
    for (int k = 0; k <= 2 * radius; k++) {
        filter.shifts[k] = filter.source + k;
    }
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&filter.ring, tile, y, filter_along, &filter);
        uint8_t *out = tdi_tile_row(tile, y);
        tile->rows->blend_pairs(out, (const float *const *)filter.ring.window + radius,
                                args->taps + radius, radius, tile->width);
        const uint8_t *centre =
            tdi_tile_borrow(tile, filter.spare, tile->job->y + y, tdi_window_extent(tile, 0));
        tile->rows->threshold_locally(out, centre, args->threshold, tile->width);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_window *window = &job->heavy.window;
    const int pixel_bytes = pass->inner.channels * (int)sizeof(float);
    return (tdi_grain){.cost = pixel_bytes * (2 * window->radius_x + 1),
                       .columns = tdi_ring_columns(window, pixel_bytes),
                       .rows = 8 * window->radius_y};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_bell(tile, scratch);
}

const tdi_cpu_stage tdi_bell_threshold_stage = {grain, measure, run};
