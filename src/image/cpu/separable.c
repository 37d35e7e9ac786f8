/* Separable filters. Floats go along rows and then down columns, as pixel/filter.h orders. Sums of
 * bytes are exact in any order, and going down first lets source rows be read where they lie. */
#include "image/cpu/ring.h"

typedef struct byte_filter {
    tdi_stretch stretch;
    tdi_stretch summed; /* the part that is filtered down; the rest is copied from those sums */
    tdi_ring ring;
    tdi_byte_taps along;
    tdi_byte_taps down;
    int16_t *sums;
} byte_filter;

/* Outer taps of zero are dropped. */
static tdi_byte_taps take_byte_taps(tdi_scratch *scratch, const float *taps, int radius)
{
    const float *centre = taps + radius;
    while (radius > 0 && centre[radius] == 0) {
        radius--;
    }
    int16_t *weights = tdi_scratch_take(scratch, radius + 1, sizeof(int16_t));
    for (int k = 0; weights != NULL && k <= radius; k++) {
        weights[k] = (int16_t)(centre[k] * 256);
    }
    return (tdi_byte_taps){weights, radius};
}

static byte_filter take_byte_filter(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_separable_args *args = &tile->job->heavy.separable;
    byte_filter filter;
    filter.along = take_byte_taps(scratch, args->taps_x, args->window.radius_x);
    filter.down = take_byte_taps(scratch, args->taps_y, args->window.radius_y);
    filter.stretch = tdi_window_extent(tile, filter.along.radius);
    /* Only a wrapped border reaches columns that are far from the tile. */
    filter.summed = args->window.border == TDI_BORDER_WRAP ? filter.stretch
                                                           : tdi_tile_inside(tile, filter.stretch);
    const int64_t count = filter.stretch.count * tile->pass->inner.channels;
    filter.ring = tdi_ring_take(tile, scratch, filter.down.radius, count);
    filter.sums = tdi_scratch_take(scratch, count, sizeof(int16_t));
    return filter;
}

static const void *fill_bytes(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    return tdi_tile_borrow(tile, slot, y, ((const byte_filter *)stage)->summed);
}

/* Gives the sums of columns `begin` to `end`, which are outside the source. */
static void add_border(const tdi_tile *tile, const byte_filter *filter, int64_t begin, int64_t end)
{
    const tdi_stretch stretch = filter->stretch;
    const int64_t channels = tile->pass->inner.channels;
    for (int64_t x = begin; x < end; x++) {
        const int64_t source = tdi_border_index((int32_t)x, tile->job->src.width, stretch.border);
        for (int64_t c = 0; c < channels; c++) {
            filter->sums[(x - stretch.first) * channels + c] =
                source < 0 ? INT16_MIN : filter->sums[(source - stretch.first) * channels + c];
        }
    }
}

static void filter_bytes(const tdi_tile *tile, tdi_scratch *scratch)
{
    byte_filter filter = take_byte_filter(tile, scratch);
    const int64_t channels = tile->pass->inner.channels;
    const tdi_stretch stretch = filter.stretch;
    const tdi_stretch summed = filter.summed;
    const uint8_t *const *centre = (const uint8_t *const *)filter.ring.window + filter.down.radius;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&filter.ring, tile, y, fill_bytes, &filter);
        tile->rows->filter_down(filter.sums + (summed.first - stretch.first) * channels, centre,
                                filter.down, summed.count * channels);
        add_border(tile, &filter, stretch.first, summed.first);
        add_border(tile, &filter, summed.first + summed.count, stretch.first + stretch.count);
        const int64_t entering = (int64_t)tile->job->y + y + filter.down.radius + 1;
        tile->rows->filter_along(tdi_tile_row(tile, y),
                                 filter.sums + filter.along.radius * channels, channels,
                                 filter.along, tile->width * channels,
                                 tdi_tile_upcoming(tile, filter.sums, entering, stretch));
        tdi_tile_finish_row(tile, y);
    }
}

typedef struct float_filter {
    tdi_stretch stretch;
    tdi_ring ring;
    void *spare;
    float *source;
    const float **shifts; /* `source` from each tap on */
} float_filter;

static float_filter take_float_filter(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_window *window = &tile->job->heavy.window;
    const int64_t channels = tile->pass->inner.channels;
    float_filter filter;
    filter.stretch = tdi_window_extent(tile, window->radius_x);
    filter.ring = tdi_ring_take(tile, scratch, window->radius_y,
                                tile->width * channels * (int64_t)sizeof(float));
    filter.spare = tdi_scratch_take(scratch, filter.stretch.count * channels, sizeof(float));
    filter.source = tdi_scratch_take(scratch, filter.stretch.count * channels, sizeof(float));
    filter.shifts =
        (const float **)tdi_scratch_take(scratch, 2 * window->radius_x + 1, sizeof(float *));
    return filter;
}

static const void *fill_floats(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    const float_filter *filter = stage;
    const tdi_separable_args *args = &tile->job->heavy.separable;
    tdi_tile_read_floats(tile, filter->source, filter->spare, y, filter->stretch);
    const tdi_tap_range used = tdi_taps_in_use(args->window.radius_x, args->gap_x);
    tile->rows->blend(slot, TD_F32, filter->shifts + used.first, args->taps_x + used.first,
                      used.count, (int64_t)tile->width * tile->pass->inner.channels,
                      tdi_tile_upcoming(tile, slot, y + 1, filter->stretch));
    return slot;
}

static void filter_floats(const tdi_tile *tile, tdi_scratch *scratch)
{
    float_filter filter = take_float_filter(tile, scratch);
    const tdi_separable_args *args = &tile->job->heavy.separable;
    const int64_t channels = tile->pass->inner.channels;
    const tdi_tap_range used = tdi_taps_in_use(args->window.radius_y, args->gap_y);
    for (int k = 0; k <= 2 * args->window.radius_x; k++) {
        filter.shifts[k] = filter.source + k * channels;
    }
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&filter.ring, tile, y, fill_floats, &filter);
        tile->rows->blend(tdi_tile_row(tile, y), tile->pass->inner.dtype,
                          (const float *const *)filter.ring.window + used.first,
                          args->taps_y + used.first, used.count, tile->width * channels,
                          filter.ring.window[0]);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_window *window = &job->heavy.window;
    const bool is_bytes = pass->inner.dtype == TD_U8;
    const int pixel_bytes = pass->inner.channels * (is_bytes ? 1 : (int)sizeof(float));
    return (tdi_grain){.cost = pixel_bytes * (window->radius_x + window->radius_y + 1),
                       .columns = tdi_ring_columns(window, pixel_bytes),
                       .rows = (is_bytes ? 2 : 8) * window->radius_y + 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    if (tile->pass->inner.dtype == TD_U8) {
        take_byte_filter(tile, scratch);
    } else {
        take_float_filter(tile, scratch);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    if (tile->pass->inner.dtype == TD_U8) {
        filter_bytes(tile, scratch);
    } else {
        filter_floats(tile, scratch);
    }
}

const tdi_cpu_stage tdi_separable_stage = {grain, measure, run};
