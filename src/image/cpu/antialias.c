/* Pillow's resampling. Each source row is resampled once, into a ring, and the ring is summed. */
#include "image/cpu/tile.h"

enum {
    MOST_SOURCE_COLUMNS = 4096,
    RING_BYTES = 256 * 1024,
    AT_ONCE = TDI_ANTIALIAS_ROWS,
};

typedef struct resampler {
    const tdi_tile *tile;
    const tdi_antialias_args *args;
    bool is_bytes;
    int64_t count;       /* elements in a row of the tile */
    tdi_stretch stretch; /* of the source */
    double *weights;     /* of one footprint */
    int32_t *firsts;
    tdi_byte_columns byte_columns;
    tdi_columns columns;
    void *spare;
    void *sources[AT_ONCE];
    char *ring;
    int32_t slot_count;
    int64_t slot_bytes;
    const uint8_t **window; /* for bytes, the rows of one footprint */
    tdi_split_weights down;
    float *total; /* for other types, their sum */
} resampler;

static tdi_footprint column_footprint(const resampler *stage, int32_t x)
{
    const tdi_tile *tile = stage->tile;
    return tdi_footprint_of(&stage->args->x, stage->args->filter, tile->job->x + tile->left + x);
}

static tdi_footprint row_footprint(const resampler *stage, int32_t y)
{
    return tdi_footprint_of(&stage->args->y, stage->args->filter, stage->tile->job->y + y);
}

static tdi_split_weights take_split_weights(tdi_scratch *scratch, int64_t count)
{
    int16_t *high = tdi_scratch_take(scratch, count, sizeof(int16_t));
    return (tdi_split_weights){high, tdi_scratch_take(scratch, count, sizeof(int16_t))};
}

/* Shorter footprints are filled up with weights of zero, which may reach past the stretch. */
static void take_columns(resampler *stage, tdi_scratch *scratch, int64_t taps)
{
    const int channels = stage->tile->pass->inner.channels;
    const int64_t width = stage->tile->width;
    const int step = stage->is_bytes ? tdi_tap_step(channels) : 1;
    taps = tdi_ceil_div(taps, step) * step;
    const int64_t length = stage->stretch.count + taps;
    stage->firsts = tdi_scratch_take(scratch, width, sizeof(int32_t));
    if (stage->is_bytes) {
        stage->byte_columns = (tdi_byte_columns){channels, width, taps, stage->firsts,
                                                 take_split_weights(scratch, width * taps)};
    } else {
        tdi_columns *columns = &stage->columns;
        *columns = (tdi_columns){.kind = TDI_SUM_FLOAT_AREA,
                                 .channels = channels,
                                 .width = width,
                                 .taps = taps,
                                 .length = length,
                                 .firsts = stage->firsts};
        columns->weights = tdi_scratch_take(scratch, width * taps, sizeof(tdi_weight));
        columns->plan = tdi_scratch_take(scratch, tdi_columns_plan_bytes(columns), 1);
        stage->spare = tdi_scratch_take(scratch, length * channels, sizeof(float));
    }
    for (int r = 0; r < (stage->is_bytes ? AT_ONCE : TDI_ROWS_AT_ONCE); r++) {
        stage->sources[r] =
            tdi_scratch_take(scratch, length * channels, stage->is_bytes ? 1 : sizeof(float));
    }
}

static resampler take_resampler(const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_antialias_args *args = &tile->job->heavy.antialias;
    resampler stage = {.tile = tile,
                       .args = args,
                       .is_bytes = tile->pass->inner.dtype == TD_U8,
                       .count = (int64_t)tile->width * tile->pass->inner.channels};
    const int32_t first = column_footprint(&stage, 0).first;
    const tdi_footprint last = column_footprint(&stage, tile->width - 1);
    stage.stretch =
        (tdi_stretch){.first = first - args->x.origin, .count = last.first + last.count - first};
    const int32_t taps_x = tdi_antialias_most_taps(&args->x, args->filter);
    const int32_t taps_y = tdi_antialias_most_taps(&args->y, args->filter);
    take_columns(&stage, scratch, taps_x);
    stage.weights = tdi_scratch_take(scratch, tdi_max(taps_x, taps_y), sizeof(double));
    stage.slot_count = taps_y + AT_ONCE - 1;
    stage.slot_bytes = tdi_padded_bytes(stage.count * (stage.is_bytes ? 1 : 4)) | 64;
    stage.ring = tdi_scratch_take(scratch, stage.slot_count, (size_t)stage.slot_bytes);
    stage.window = (const uint8_t **)tdi_scratch_take(scratch, taps_y + 1, sizeof(void *));
    stage.down = take_split_weights(scratch, taps_y + 1);
    stage.total = tdi_scratch_take(scratch, stage.count, sizeof(float));
    return stage;
}

/* Adds up the heights as tdi_footprint_total does, but finds each only once. */
static void weigh(const resampler *stage, const tdi_footprint *footprint)
{
    double total = 0;
    for (int32_t k = 0; k < footprint->count; k++) {
        stage->weights[k] = tdi_footprint_height(footprint, stage->args->filter, k);
        total += stage->weights[k];
    }
    for (int32_t k = 0; total != 0 && k < footprint->count; k++) {
        stage->weights[k] /= total;
    }
}

static void fill_tables(const resampler *stage)
{
    const int64_t taps = stage->is_bytes ? stage->byte_columns.taps : stage->columns.taps;
    for (int32_t x = 0; x < stage->tile->width; x++) {
        const tdi_footprint footprint = column_footprint(stage, x);
        weigh(stage, &footprint);
        stage->firsts[x] = footprint.first - stage->args->x.origin - (int32_t)stage->stretch.first;
        for (int64_t k = 0; k < taps; k++) {
            const double weight = k < footprint.count ? stage->weights[k] : 0;
            if (stage->is_bytes) {
                tdi_set_split_weight(stage->byte_columns.weights, x * taps + k,
                                     tdi_antialias_fixed(weight));
            } else {
                stage->columns.weights[x * taps + k].real = (float)weight;
            }
        }
    }
    if (!stage->is_bytes) {
        stage->tile->rows->plan_columns(&stage->columns);
    }
}

/* `y` is a row of the whole source. */
static void *slot_of(const resampler *stage, int32_t y)
{
    return stage->ring + y % stage->slot_count * stage->slot_bytes;
}

static inline void apply_alpha(uint8_t *pixels, int64_t count, uint32_t apply(uint32_t, uint32_t))
{
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        for (int c = 0; c < 3; c++) {
            pixel[c] = (uint8_t)apply(pixel[c], pixel[3]);
        }
    }
}

static void round_integers(const resampler *stage, float *values)
{
    const td_dtype dtype = stage->tile->pass->inner.dtype;
    const float low = dtype == TD_U16 ? 0 : INT16_MIN;
    const int64_t count = dtype == TD_U16 || dtype == TD_I16 ? stage->count : 0;
    for (int64_t i = 0; i < count; i++) {
        values[i] = tdi_antialias_round(values[i], low, low + UINT16_MAX);
    }
}

/* These two resample some of the `left` rows from `y` on into the ring, and return how many. */
static int32_t enter_bytes(const resampler *stage, int32_t y, int32_t left)
{
    const tdi_tile *tile = stage->tile;
    const int32_t count = tdi_min(left, AT_ONCE);
    uint8_t *out[AT_ONCE];
    const uint8_t *in[AT_ONCE];
    const void *next[AT_ONCE];
    for (int32_t r = 0; r < AT_ONCE; r++) {
        const int32_t row = y + r - stage->args->y.origin;
        if (r < count) {
            tdi_tile_read(tile, stage->sources[r], row, stage->stretch);
            apply_alpha(stage->sources[r], stage->args->premultiplies ? stage->stretch.count : 0,
                        tdi_premultiply);
        }
        in[r] = stage->sources[tdi_min(r, count - 1)];
        out[r] = slot_of(stage, y + tdi_min(r, count - 1));
        next[r] = tdi_tile_upcoming(tile, in[r], row + AT_ONCE, stage->stretch);
    }
    tile->rows->antialias_along(&stage->byte_columns, out, in, next);
    return count;
}

static int32_t enter_floats(const resampler *stage, int32_t y, int32_t left)
{
    const tdi_tile *tile = stage->tile;
    const int32_t count = tdi_min(left, TDI_ROWS_AT_ONCE);
    tdi_row_sum sums[TDI_ROWS_AT_ONCE] = {0};
    for (int32_t r = 0; r < count; r++) {
        const int32_t row = y + r - stage->args->y.origin;
        void *source = stage->sources[r];
        tdi_tile_read_floats(tile, source, stage->spare, row, stage->stretch);
        sums[r] = (tdi_row_sum){slot_of(stage, y + r), source, source};
    }
    tile->rows->sum_columns(&stage->columns, sums, count);
    for (int32_t r = 0; r < count; r++) {
        round_integers(stage, sums[r].out);
    }
    return count;
}

static void sum_bytes(const resampler *stage, const tdi_footprint *footprint, uint8_t *out)
{
    const int32_t taps = (footprint->count + 1) & ~1;
    for (int32_t k = 0; k < taps; k++) {
        const bool is_real = k < footprint->count;
        stage->window[k] = slot_of(stage, footprint->first + (is_real ? k : 0));
        tdi_set_split_weight(stage->down, k, is_real ? tdi_antialias_fixed(stage->weights[k]) : 0);
    }
    stage->tile->rows->antialias_down(out, stage->window, stage->down, taps, stage->count);
    apply_alpha(out, stage->args->divides ? stage->tile->width : 0, tdi_unpremultiply);
}

static void sum_floats(const resampler *stage, const tdi_footprint *footprint, void *out)
{
    const tdi_rows *rows = stage->tile->rows;
    memset(stage->total, 0, (size_t)stage->count * sizeof(float));
    for (int32_t k = 0; k < footprint->count; k++) {
        const float weight = (float)stage->weights[k];
        if (weight != 0) {
            rows->add_scaled(stage->total, stage->total, slot_of(stage, footprint->first + k),
                             weight, stage->count);
        }
    }
    round_integers(stage, stage->total);
    rows->store_floats(out, stage->tile->pass->inner.dtype, stage->total, stage->count);
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    const resampler stage = take_resampler(tile, scratch);
    if (!tile->has_tables) {
        fill_tables(&stage);
    }
    const tdi_footprint last = row_footprint(&stage, tile->bottom - 1);
    int32_t entered = row_footprint(&stage, tile->top).first;
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        const tdi_footprint footprint = row_footprint(&stage, y);
        while (entered < footprint.first + footprint.count) {
            const int32_t left = last.first + last.count - entered;
            entered += (stage.is_bytes ? enter_bytes : enter_floats)(&stage, entered, left);
        }
        weigh(&stage, &footprint);
        if (stage.is_bytes) {
            sum_bytes(&stage, &footprint, tdi_tile_row(tile, y));
        } else {
            sum_floats(&stage, &footprint, tdi_tile_row(tile, y));
        }
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_antialias_args *args = &job->heavy.antialias;
    const int pixel_bytes = pass->inner.channels * (pass->inner.dtype == TD_U8 ? 1 : 4);
    const double taps_x = tdi_antialias_most_taps(&args->x, args->filter);
    const double taps_y = tdi_antialias_most_taps(&args->y, args->filter);
    const double columns = fmin(MOST_SOURCE_COLUMNS / fmax(args->x.scale, 1),
                                fmax(RING_BYTES / (taps_y * pixel_bytes), 32));
    return (tdi_grain){.cost = pixel_bytes * (2 * (taps_x + 4) * args->y.scale + taps_y),
                       .columns = tdi_max((int32_t)columns, 1),
                       .rows = (int32_t)fmin(8 * taps_y / args->y.scale, 256) + 1};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    take_resampler(tile, scratch);
}

const tdi_cpu_stage tdi_antialias_stage = {grain, measure, run};
