/* A separable filter whose taps are equal along each axis. Each axis is summed in two steps: groups
 * of neighbours, which many outputs share, and then those sums. The cost so grows with the square
 * root of a side, and no sum depends on where its tile began, as a running one would. */
#include "image/cpu/ring.h"

/* Taps are `groups` whole groups of `size`, and then `rest` single ones. */
typedef struct grouping {
    int32_t first; /* among the axis's taps */
    int32_t size;
    int32_t groups;
    int32_t rest;
    const float *taps;
    float *weights;      /* of the second step */
    const float **terms; /* of either step */
} grouping;

typedef struct float_box {
    tdi_stretch stretch;
    tdi_ring ring;
    grouping along;
    grouping down;
    void *spare;
    float *source;
    float *row_groups;
    char *column_groups; /* a circle of rows, ring.slot_bytes apart */
    int32_t circle;
} float_box;

enum {
    FEWEST_TAPS = 26 /* of both axes together, that repay the second step */
};

static bool are_equal(const float *taps, tdi_tap_range used)
{
    return memcmp(taps + used.first, taps + used.first + 1,
                  (size_t)(used.count - 1) * sizeof *taps) == 0;
}

bool tdi_is_large_float_box(const tdi_pass *pass, const tdi_separable_args *args)
{
    const tdi_tap_range x = tdi_taps_in_use(args->window.radius_x, args->gap_x);
    const tdi_tap_range y = tdi_taps_in_use(args->window.radius_y, args->gap_y);
    return (pass->inner.dtype == TD_F32 || pass->inner.dtype == TD_F16) &&
           x.count + y.count >= FEWEST_TAPS && are_equal(args->taps_x, x) &&
           are_equal(args->taps_y, y);
}

static grouping take_grouping(tdi_scratch *scratch, const float *taps, int32_t radius, int32_t gap)
{
    const tdi_tap_range used = tdi_taps_in_use(radius, gap);
    int32_t best = 1;
    for (int32_t size = 2; size * size <= 2 * used.count; size++) {
        const int32_t terms = size + used.count / size + used.count % size;
        best = terms < best + used.count / best + used.count % best ? size : best;
    }
    grouping axis = {.first = used.first,
                     .size = best,
                     .groups = used.count / best,
                     .rest = used.count % best,
                     .taps = taps + used.first};
    axis.weights = tdi_scratch_take(scratch, axis.groups + axis.rest, sizeof(float));
    axis.terms = (const float **)tdi_scratch_take(scratch, used.count, sizeof(float *));
    for (int32_t k = 0; axis.weights != NULL && k < axis.groups + axis.rest; k++) {
        axis.weights[k] = k < axis.groups ? 1 : axis.taps[0];
    }
    return axis;
}

static float_box take_float_box(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_separable_args *args = &tile->job->heavy.separable;
    const int64_t channels = tile->pass->inner.channels;
    float_box box;
    box.stretch = tdi_window_extent(tile, args->window.radius_x);
    box.ring = tdi_ring_take(tile, scratch, args->window.radius_y,
                             tile->width * channels * (int64_t)sizeof(float));
    box.along = take_grouping(scratch, args->taps_x, args->window.radius_x, args->gap_x);
    box.down = take_grouping(scratch, args->taps_y, args->window.radius_y, args->gap_y);
    box.spare = tdi_scratch_take(scratch, box.stretch.count * channels, sizeof(float));
    box.source = tdi_scratch_take(scratch, box.stretch.count * channels, sizeof(float));
    box.row_groups = tdi_scratch_take(scratch, box.stretch.count * channels, sizeof(float));
    box.circle = (box.down.groups - 1) * box.down.size + 1;
    box.column_groups = tdi_scratch_take(scratch, box.circle, (size_t)box.ring.slot_bytes);
    return box;
}

static const void *sum_along(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    const float_box *box = stage;
    const grouping axis = box->along;
    const int64_t channels = tile->pass->inner.channels;
    const float *first = box->source + axis.first * channels;
    tdi_tile_read_floats(tile, box->source, box->spare, y, box->stretch);
    for (int64_t k = 0; k < axis.size; k++) {
        axis.terms[k] = first + k * channels;
    }
    tile->rows->blend(box->row_groups, TD_F32, axis.terms, axis.taps, axis.size,
                      (tile->width + (axis.groups - 1) * axis.size) * channels,
                      tdi_tile_upcoming(tile, slot, y + 1, box->stretch));
    for (int64_t k = 0; k < axis.groups; k++) {
        axis.terms[k] = box->row_groups + k * axis.size * channels;
    }
    for (int64_t k = 0; k < axis.rest; k++) {
        axis.terms[axis.groups + k] = first + (axis.groups * axis.size + k) * channels;
    }
    tile->rows->blend(slot, TD_F32, axis.terms, axis.weights, axis.groups + axis.rest,
                      tile->width * channels, slot);
    return slot;
}

/* The sum of the group that starts `row` rows below the first tap of the tile's top row. */
static float *column_group(const float_box *box, int32_t row)
{
    return (float *)(box->column_groups + row % box->circle * box->ring.slot_bytes);
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    float_box box = take_float_box(tile, scratch);
    const grouping axis = box.down;
    const int64_t count = (int64_t)tile->width * tile->pass->inner.channels;
    const float *const *rows = (const float *const *)box.ring.window + axis.first;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        const int32_t done = y - tile->top;
        tdi_ring_slide(&box.ring, tile, y, sum_along, &box);
        for (int32_t k = done == 0 ? 0 : box.circle - 1; k < box.circle; k++) {
            tile->rows->blend(column_group(&box, done + k), TD_F32, rows + k, axis.taps, axis.size,
                              count, rows[k]);
        }
        for (int32_t k = 0; k < axis.groups; k++) {
            axis.terms[k] = column_group(&box, done + k * axis.size);
        }
        for (int32_t k = 0; k < axis.rest; k++) {
            axis.terms[axis.groups + k] = rows[axis.groups * axis.size + k];
        }
        tile->rows->blend(tdi_tile_row(tile, y), tile->pass->inner.dtype, axis.terms, axis.weights,
                          axis.groups + axis.rest, count, axis.terms[0]);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_window *window = &job->heavy.window;
    const int pixel_bytes = pass->inner.channels * (int)sizeof(float);
    return (tdi_grain){.cost = pixel_bytes * 2 * sqrt(window->radius_x + window->radius_y),
                       .columns = tdi_ring_columns(window, pixel_bytes),
                       .rows = 8 * window->radius_y + 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_float_box(tile, scratch);
}

const tdi_cpu_stage tdi_float_box_stage = {grain, measure, run};
