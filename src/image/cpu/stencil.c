/* Correlation with any kernel: a blend of shifted rows of floats, one for each weight. */
#include "image/cpu/ring.h"

typedef struct place {
    int32_t row;    /* in the ring's window */
    int32_t offset; /* in floats */
} place;

typedef struct stencil {
    tdi_stretch stretch;
    tdi_ring ring;
    void *spare;
    float *weights;
    place *places;
    const float **taps;
} stencil;

static stencil take_stencil(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_stencil_args *args = &tile->job->heavy.stencil;
    const int64_t area = (int64_t)args->footprint.width * args->footprint.height;
    stencil filter;
    filter.stretch = tdi_window_extent(tile, args->window.radius_x);
    const int64_t count = filter.stretch.count * tile->pass->inner.channels;
    filter.ring =
        tdi_ring_take(tile, scratch, args->window.radius_y, count * (int64_t)sizeof(float));
    filter.spare = tdi_scratch_take(scratch, count, sizeof(float));
    filter.weights = tdi_scratch_take(scratch, area, sizeof(float));
    filter.places = tdi_scratch_take(scratch, area, sizeof(place));
    filter.taps = (const float **)tdi_scratch_take(scratch, area, sizeof(float *));
    return filter;
}

/* Lists the weights that are not zero, and counts them. */
static int gather_weights(const tdi_tile *tile, const stencil *filter)
{
    const tdi_stencil_args *args = &tile->job->heavy.stencil;
    const int32_t left = args->window.radius_x - args->footprint.anchor_x;
    const int32_t top = args->window.radius_y - args->footprint.anchor_y;
    int count = 0;
    for (int32_t y = 0; y < args->footprint.height; y++) {
        for (int32_t x = 0; x < args->footprint.width; x++) {
            filter->weights[count] = tdi_stencil_weight(args, tile->image, x, y);
            filter->places[count] = (place){top + y, (left + x) * tile->pass->inner.channels};
            count += filter->weights[count] != 0;
        }
    }
    return count;
}

static const void *fill_floats(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    const stencil *filter = stage;
    tdi_tile_read_floats(tile, slot, filter->spare, y, filter->stretch);
    return slot;
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    stencil filter = take_stencil(tile, scratch);
    const tdi_format format = tile->pass->inner;
    const int count = gather_weights(tile, &filter);
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&filter.ring, tile, y, fill_floats, &filter);
        for (int k = 0; k < count; k++) {
            const place tap = filter.places[k];
            filter.taps[k] = (const float *)filter.ring.window[tap.row] + tap.offset;
        }
        if (count == 0) {
            memset(tdi_tile_row(tile, y), 0, (size_t)tile->width * tdi_format_bytes(format));
        } else {
            const int64_t entering = (int64_t)tile->job->y + y + filter.ring.radius + 1;
            tile->rows->blend(tdi_tile_row(tile, y), format.dtype, filter.taps, filter.weights,
                              count, (int64_t)tile->width * format.channels,
                              tdi_tile_upcoming(tile, filter.spare, entering, filter.stretch));
        }
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_stencil_args *args = &job->heavy.stencil;
    const double area = (double)args->footprint.width * args->footprint.height;
    const int64_t pixel_bytes = pass->inner.channels * (int64_t)sizeof(float);
    return (tdi_grain){.cost = pass->inner.channels * (4 + area),
                       .columns = tdi_ring_columns(&args->window, pixel_bytes),
                       .rows = 8};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_stencil(tile, scratch);
}

const tdi_cpu_stage tdi_stencil_stage = {grain, measure, run};
