/* Area resampling by exactly two on both axes. It is the commonest resize, and needs no tables. */
#include "image/cpu/tile.h"

enum {
    MOST_COLUMNS = 2048,
    /* Beyond this a float cannot hold a position halfway between two pixels. */
    MOST_EXACT_SIDE = 1 << 23
};

/* Linear weights are then halves too, and on words neither method rounds before the end. */
static bool is_linear_as_area(const tdi_pass *pass, const tdi_resample_args *args)
{
    return args->method == TDI_RESAMPLE_LINEAR && pass->inner.dtype == TD_U16 &&
           tdi_max(args->x.source, args->y.source) <= MOST_EXACT_SIDE;
}

bool tdi_is_halving(const tdi_pass *pass, const tdi_resample_args *args)
{
    const bool is_bytes = pass->inner.dtype == TD_U8;
    return (args->method == (is_bytes ? TDI_RESAMPLE_BOX : TDI_RESAMPLE_AREA) ||
            is_linear_as_area(pass, args)) &&
           args->x.source == 2 * (int64_t)args->x.target &&
           args->y.source == 2 * (int64_t)args->y.target &&
           (!is_bytes || tdi_box_halves(2, 2, pass->inner.channels));
}

typedef struct halver {
    tdi_stretch stretch;
    void *sources[2];
    void *spare;
    float *means;
} halver;

static halver take_halver(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_job *job = tile->job;
    halver stage = {.stretch = {.first = 2 * (job->x + tile->left) - job->heavy.resample.x.origin,
                                .count = 2 * tile->width}};
    const int64_t count = stage.stretch.count * tile->pass->inner.channels;
    stage.sources[0] = tdi_scratch_take(scratch, count, sizeof(float));
    stage.sources[1] = tdi_scratch_take(scratch, count, sizeof(float));
    stage.spare = tdi_scratch_take(scratch, count, sizeof(uint16_t));
    stage.means = tdi_scratch_take(scratch, count / 2, sizeof(float));
    return stage;
}

static void halve_row(const tdi_tile *tile, const halver *stage, void *out, int32_t y)
{
    const tdi_format format = tile->pass->inner;
    const bool is_native =
        format.dtype == TD_U8 || format.dtype == TD_U16 || format.dtype == TD_F32;
    const void *rows[2] = {stage->sources[0], stage->sources[1]};
    for (int i = 0; i < 2; i++) {
        if (is_native) {
            rows[i] = tdi_tile_borrow(tile, stage->sources[i], y + i, stage->stretch);
        } else {
            tdi_tile_read_floats(tile, stage->sources[i], stage->spare, y + i, stage->stretch);
        }
    }
    if (format.dtype == TD_U8) {
        tile->rows->halve_bytes(out, rows[0], rows[1], tile->width, format.channels);
        return;
    }
    tile->rows->halve_floats(format.dtype == TD_F32 ? out : stage->means, rows[0], rows[1],
                             is_native ? format.dtype : TD_F32, tile->width, format.channels);
    if (format.dtype != TD_F32) {
        tile->rows->store_floats(out, format.dtype, stage->means, tile->width * format.channels);
    }
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const halver stage = take_halver(tile, scratch);
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        const int32_t source = 2 * (tile->job->y + y) - tile->job->heavy.resample.y.origin;
        halve_row(tile, &stage, tdi_tile_row(tile, y), source);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    (void)job;
    return (tdi_grain){
        .cost = 3 * tdi_format_bytes(pass->inner), .columns = MOST_COLUMNS, .rows = 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_halver(tile, scratch);
}

const tdi_cpu_stage tdi_halve_stage = {grain, measure, run};
