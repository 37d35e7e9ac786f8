/* The bilateral filter. Every type goes through planes of floats, where a vector holds one channel
 * of neighbouring pixels. */
#include "image/cpu/ring.h"

enum {
    TO_PLANES,
    FROM_PLANES,
    MOVE_COUNT
};

/* What reads a guide as the tile reads its source. */
typedef struct guide_reader {
    tdi_tile tile;
    tdi_job job;
} guide_reader;

typedef struct bilateral {
    tdi_stretch stretch;
    tdi_ring ring;
    int64_t plane;       /* in floats */
    guide_reader *guide; /* or NULL. Its planes follow the source's in each row of the ring. */
    tdi_move *moves;
    int32_t *reaches; /* the largest dx in each row of the disc */
    float *falloffs;
    void *spare;
    float *pixels;
    float *planes;
    const float **taps;
} bilateral;

static bilateral take_bilateral(const tdi_tile *tile, tdi_scratch *scratch)
{
    const int64_t radius = tile->job->heavy.window.radius_x;
    const int64_t channels = tile->pass->inner.channels;
    bilateral filter;
    filter.stretch = tdi_window_extent(tile, radius);
    const int64_t plane_bytes = tdi_padded_bytes(filter.stretch.count * (int64_t)sizeof(float));
    filter.plane = plane_bytes / (int64_t)sizeof(float);
    const bool is_guided = tile->job->heavy.bilateral.guide.data != NULL;
    filter.ring =
        tdi_ring_take(tile, scratch, (int32_t)radius, plane_bytes * channels * (1 + is_guided));
    filter.guide = is_guided ? tdi_scratch_take(scratch, 1, sizeof(guide_reader)) : NULL;
    filter.moves = tdi_scratch_take(scratch, MOVE_COUNT, sizeof(tdi_move));
    filter.reaches = tdi_scratch_take(scratch, 2 * radius + 1, sizeof(int32_t));
    const int64_t most_taps = (2 * radius + 1) * (2 * radius + 1);
    filter.falloffs = tdi_scratch_take(scratch, most_taps, sizeof(float));
    filter.spare = tdi_scratch_take(scratch, filter.stretch.count * channels, sizeof(float));
    filter.pixels = tdi_scratch_take(scratch, filter.stretch.count * channels, sizeof(float));
    filter.planes = tdi_scratch_take(scratch, filter.plane * channels, sizeof(float));
    filter.taps = (const float **)tdi_scratch_take(scratch, most_taps, sizeof(float *));
    return filter;
}

static void fill_tables(const tdi_tile *tile, const bilateral *filter)
{
    const tdi_bilateral_args *args = &tile->job->heavy.bilateral;
    const int radius = args->window.radius_x;
    float *falloff = filter->falloffs;
    for (int dy = -radius; dy <= radius; dy++) {
        const int reach = (int)sqrt(radius * radius - dy * dy);
        filter->reaches[radius + dy] = reach;
        for (int dx = -reach; dx <= reach; dx++) {
            *falloff++ = -(float)(dx * dx + dy * dy) * args->space_scale;
        }
    }

    const int channels = tile->pass->inner.channels;
    const int64_t size = sizeof(float);
    const tdi_spacing packed = {size * channels, size, channels};
    const tdi_spacing planar = {size, channels > 1 ? size * filter->plane : size, channels};
    for (int i = 0; i < MOVE_COUNT; i++) {
        tdi_move *move = &filter->moves[i];
        move->from = i == TO_PLANES ? packed : planar;
        move->to = i == TO_PLANES ? planar : packed;
        move->size = (int)size;
        move->sources = TDI_SAME_CHANNELS;
        move->ahead = 0;
        move->streams = false;
        tile->rows->plan_move(move, filter->stretch.count);
    }
}

static void aim_at_guide(guide_reader *guide, const tdi_tile *tile)
{
    const tdi_format format = tile->pass->inner;
    guide->job.src = tile->job->heavy.bilateral.guide;
    guide->tile.pass = tile->pass;
    guide->tile.rows = tile->rows;
    guide->tile.job = &guide->job;
    guide->tile.image = tile->image;
    tdi_row_chain_init(&guide->tile.head, tile->rows,
                       (tdi_port){.format = format, .view = &guide->job.src},
                       (tdi_port){.format = format}, tile->pass->points, 0);
}

static void read_planes(const tdi_tile *tile, const bilateral *filter, float *planes, int32_t y)
{
    tdi_tile_read_floats(tile, filter->pixels, filter->spare, y, filter->stretch);
    tile->rows->move(&filter->moves[TO_PLANES], (char *)planes, (const char *)filter->pixels,
                     filter->stretch.count);
}

static const void *fill_planes(const tdi_tile *tile, const void *stage, void *slot, int32_t y)
{
    const bilateral *filter = stage;
    read_planes(tile, filter, slot, y);
    if (filter->guide != NULL) {
        float *planes = (float *)slot + filter->plane * tile->pass->inner.channels;
        read_planes(&filter->guide->tile, filter, planes, y);
    }
    return slot;
}

/* Points the taps into the ring's window, and counts them. */
static int aim_taps(const bilateral *filter)
{
    const int radius = filter->ring.radius;
    int count = 0;
    for (int i = 0; i <= 2 * radius; i++) {
        const float *centre = (const float *)filter->ring.window[i] + radius;
        for (int dx = -filter->reaches[i]; dx <= filter->reaches[i]; dx++) {
            filter->taps[count++] = centre + dx;
        }
    }
    return count;
}

/* Floats could not hold every int32. */
static void copy(const tdi_tile *tile)
{
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_tile_read(tile, tdi_tile_row(tile, y), tile->job->y + y, tdi_window_extent(tile, 0));
        tdi_tile_finish_row(tile, y);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_format format = tile->pass->inner;
    const int radius = tile->job->heavy.window.radius_x;
    if (radius == 0) {
        copy(tile);
        return;
    }
    bilateral filter = take_bilateral(tile, scratch);
    if (!tile->has_tables) {
        fill_tables(tile, &filter);
    }
    if (filter.guide != NULL) {
        aim_at_guide(filter.guide, tile);
    }
    tdi_disc disc = {.channels = format.channels,
                     .coarse = format.dtype == TD_U8,
                     .plane = filter.plane,
                     .guide = filter.guide != NULL ? filter.plane * format.channels : 0,
                     .color_scale = tile->job->heavy.bilateral.color_scale,
                     .taps = filter.taps,
                     .falloffs = filter.falloffs};
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        tdi_ring_slide(&filter.ring, tile, y, fill_planes, &filter);
        disc.tap_count = aim_taps(&filter);
        tile->rows->bilateral(&disc, filter.planes, tile->width);
        tile->rows->move(&filter.moves[FROM_PLANES], (char *)filter.pixels,
                         (const char *)filter.planes, tile->width);
        tile->rows->store_floats(tdi_tile_row(tile, y), format.dtype, filter.pixels,
                                 (int64_t)tile->width * format.channels);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_window *window = &job->heavy.window;
    const double taps = 3.0 * window->radius_x * window->radius_x;
    const int64_t pixel_bytes = pass->inner.channels * (int64_t)sizeof(float);
    return (tdi_grain){.cost = taps * (8 + 2 * pass->inner.channels),
                       .columns = tdi_ring_columns(window, pixel_bytes),
                       .rows = 4};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_bilateral(tile, scratch);
}

const tdi_cpu_stage tdi_bilateral_stage = {grain, measure, run};
