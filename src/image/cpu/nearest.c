/* Resampling that copies one source pixel for each destination pixel. */
#include "image/cpu/tile.h"

enum {
    MOST_SOURCE_COLUMNS = 8192
};

typedef struct nearest {
    tdi_stretch stretch;
    int32_t *offsets; /* bytes from the start of the stretch */
    void *spare;
} nearest;

/* From an index in the whole target to one in the source view. */
static int32_t source_index(const tdi_axis *axis, int32_t method, int32_t index)
{
    const int32_t whole = method == TDI_RESAMPLE_NEAREST ? tdi_nearest_index(axis, index)
                                                         : tdi_nearest_floor_index(axis, index);
    return whole - axis->origin;
}

static int32_t source_column(const tdi_tile *tile, int32_t x)
{
    const tdi_resample_args *args = &tile->job->heavy.resample;
    return source_index(&args->x, args->method, tile->job->x + tile->left + x);
}

static nearest take_nearest(const tdi_tile *tile, tdi_scratch *scratch)
{
    nearest stage = {.stretch.first = source_column(tile, 0)};
    stage.stretch.count = source_column(tile, tile->width - 1) - stage.stretch.first + 1;
    stage.offsets = tdi_scratch_take(scratch, tile->width, sizeof(int32_t));
    stage.spare =
        tdi_scratch_take(scratch, stage.stretch.count, (size_t)tdi_format_bytes(tile->pass->inner));
    return stage;
}

/* Copies `chunk` bytes for a pixel wherever neither row ends within them. */
TDI_ALWAYS_INLINE void pick_chunks(char *out, const char *in, const int32_t *offsets, int64_t width,
                                   int64_t bytes, size_t chunk)
{
    int64_t roomy = width - 1;
    while (roomy > 0 && offsets[roomy - 1] == offsets[width - 1]) {
        roomy--;
    }
#pragma GCC unroll 4
    for (int64_t x = 0; x < roomy; x++) {
        memcpy(out + x * bytes, in + offsets[x], chunk);
    }
    for (int64_t x = roomy; x < width; x++) {
        memcpy(out + x * bytes, in + offsets[x], (size_t)bytes);
    }
}

static void pick(char *out, const char *in, const int32_t *offsets, int64_t width, int64_t bytes)
{
    if (bytes == 1) {
        pick_chunks(out, in, offsets, width, 1, 1);
    } else if (bytes == 2) {
        pick_chunks(out, in, offsets, width, 2, 2);
    } else if (bytes <= 4) {
        pick_chunks(out, in, offsets, width, bytes, 4);
    } else if (bytes <= 8) {
        pick_chunks(out, in, offsets, width, bytes, 8);
    } else {
        pick_chunks(out, in, offsets, width, bytes, 16);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_resample_args *args = &tile->job->heavy.resample;
    const nearest stage = take_nearest(tile, scratch);
    const int bytes = tdi_format_bytes(tile->pass->inner);
    for (int32_t x = 0; !tile->has_tables && x < tile->width; x++) {
        stage.offsets[x] = (int32_t)(source_column(tile, x) - stage.stretch.first) * bytes;
    }
    int32_t last_source = -1;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        const int32_t source = source_index(&args->y, args->method, tile->job->y + y);
        if (source == last_source) {
            memmove(tdi_tile_row(tile, y), tdi_tile_row(tile, y - 1),
                    (size_t)tile->width * (size_t)bytes);
        } else {
            pick(tdi_tile_row(tile, y), tdi_tile_borrow(tile, stage.spare, source, stage.stretch),
                 stage.offsets, tile->width, bytes);
        }
        last_source = source;
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const double scale = job->heavy.resample.x.scale;
    return (tdi_grain){.cost = 8 + scale * tdi_format_bytes(pass->src),
                       .columns = (int32_t)ceil(MOST_SOURCE_COLUMNS / fmax(scale, 1)),
                       .rows = 8};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_nearest(tile, scratch);
}

const tdi_cpu_stage tdi_nearest_stage = {grain, measure, run};
