/* Resampling by weighted sums: along each source row that is needed, once, and then down. */
#include "image/cpu/tile.h"

enum {
    MOST_SOURCE_COLUMNS = 4096,
    MOST_KEPT_ROWS = 4,
    /* Copying a shorter source row costs less than summing its edges apart. */
    FEWEST_SPLIT_BYTES = 2048
};

/* Some of the tile's columns. Those whose taps pass an edge of the source are parts of their own,
 * so that the rest need no border and are read where they lie. */
typedef struct part {
    int32_t left; /* in the tile */
    tdi_stretch stretch;
    tdi_columns columns;
} part;

typedef struct resampler {
    const tdi_tile *tile;
    const tdi_resample_args *args;
    bool is_bytes;
    int64_t count; /* elements in a row of the tile */
    tdi_sum_kind kind;
    int64_t taps;
    int part_count;
    part parts[3];
    void *spare;
    void *sources[TDI_ROWS_AT_ONCE];
    void *total;        /* an area's or a box's rows so far */
    int32_t rows_ahead; /* from a source row to the one that takes its place next */
    int kept_count;
    void *kept[MOST_KEPT_ROWS]; /* rows that have been summed along */
    int32_t kept_index[MOST_KEPT_ROWS];
} resampler;

static int32_t box_side(const tdi_axis *axis)
{
    return axis->source / axis->target;
}

static bool covers_spans(int32_t method)
{
    return method == TDI_RESAMPLE_AREA || method == TDI_RESAMPLE_BOX;
}

static tdi_sum_kind sum_kind(int32_t method, td_dtype dtype)
{
    const bool is_area = method == TDI_RESAMPLE_AREA;
    if (dtype == TD_U16) {
        return is_area ? TDI_SUM_WORD_AREA : TDI_SUM_WORD_FUSED;
    }
    if (dtype != TD_U8) {
        return is_area ? TDI_SUM_FLOAT_AREA : TDI_SUM_FUSED;
    }
    if (is_area) {
        return TDI_SUM_BYTE_AREA;
    }
    return method == TDI_RESAMPLE_CUBIC ? TDI_SUM_FIXED_TO_FLOAT : TDI_SUM_FIXED;
}

/* The most taps that a column can have. Shorter ones are filled up with weights of zero. */
static int64_t most_taps(const tdi_resample_args *args)
{
    switch (args->method) {
    case TDI_RESAMPLE_CUBIC:
        return 4;
    case TDI_RESAMPLE_AREA:
        /* Spans of a whole length never start within a pixel. */
        return (int64_t)ceil(args->x.scale) + (args->x.scale != floor(args->x.scale));
    case TDI_RESAMPLE_BOX:
        return ((int64_t)box_side(&args->x) + 1) & ~(int64_t)1;
    default:
        return 2;
    }
}

/* Gives the first source column that the tile's column `x` reads, and its weights if asked. */
static int32_t find_taps(const resampler *stage, int32_t x, tdi_weight *weights)
{
    const tdi_axis *axis = &stage->args->x;
    const int32_t method = stage->args->method;
    const int32_t index = stage->tile->job->x + stage->tile->left + x;
    const int64_t taps = weights != NULL ? stage->taps : 0;
    if (method == TDI_RESAMPLE_BOX) {
        const int32_t side = box_side(axis);
        for (int64_t k = 0; k < taps; k++) {
            weights[k].fixed = k < side;
        }
        return index * side - axis->origin;
    }
    if (method == TDI_RESAMPLE_AREA) {
        const tdi_span span = tdi_area_span(axis, index);
        for (int64_t k = 0; k < taps; k++) {
            weights[k].real = k < span.count ? tdi_span_weight(&span, (int32_t)k) : 0.0F;
        }
        return span.first - axis->origin;
    }
    float reals[4] = {0};
    tdi_position position;
    if (method == TDI_RESAMPLE_CUBIC) {
        position = tdi_resample_position(axis, method, index);
        position.index--;
        tdi_cubic_weights(position.fraction, reals);
    } else {
        position = tdi_linear_column(axis, method, index);
        tdi_linear_weights(position.fraction, reals);
    }
    for (int64_t k = 0; k < taps; k++) {
        weights[k] = stage->is_bytes ? (tdi_weight){.fixed = tdi_fixed_weight(reals[k])}
                                     : (tdi_weight){.real = reals[k]};
    }
    return position.index - axis->origin;
}

/* Integer weights add exactly, so the taps beyond an edge can be folded into the one at it. The
 * source row then needs no border, and is read where it lies. */
static int32_t find_folded_taps(const resampler *stage, int32_t x, tdi_weight *weights)
{
    const int32_t first = find_taps(stage, x, weights);
    const int64_t taps = stage->taps;
    const int64_t last_first = stage->tile->job->src.width - taps;
    if (!tdi_sum_is_fixed(stage->kind) || last_first < 0) {
        return first;
    }
    for (int32_t at = first; weights != NULL && at < 0; at++) {
        weights[1].fixed += weights[0].fixed;
        memmove(weights, weights + 1, (size_t)(taps - 1) * sizeof *weights);
        weights[taps - 1].fixed = 0;
    }
    for (int32_t at = first; weights != NULL && at > last_first; at--) {
        weights[taps - 2].fixed += weights[taps - 1].fixed;
        memmove(weights + 1, weights, (size_t)(taps - 1) * sizeof *weights);
        weights[0].fixed = 0;
    }
    return tdi_clamp(first, 0, (int32_t)last_first);
}

/* The source columns that the tile's columns from `left` to `right` read. */
static tdi_stretch stretch_of(const resampler *stage, int32_t left, int32_t right)
{
    const int64_t first = find_folded_taps(stage, left, NULL);
    const int64_t end = find_folded_taps(stage, right - 1, NULL) + stage->taps;
    return (tdi_stretch){first, end - first, TDI_BORDER_REPLICATE};
}

static void take_part(resampler *stage, tdi_scratch *scratch, int32_t left, int32_t right)
{
    if (left == right) {
        return;
    }
    const tdi_stretch stretch = stretch_of(stage, left, right);
    tdi_columns columns = {.kind = stage->kind,
                           .channels = stage->tile->pass->inner.channels,
                           .width = right - left,
                           .taps = stage->taps,
                           .length = stretch.count};
    columns.firsts = tdi_scratch_take(scratch, columns.width, sizeof(int32_t));
    columns.weights = tdi_scratch_take(scratch, columns.width * columns.taps, sizeof(tdi_weight));
    columns.plan = tdi_scratch_take(scratch, tdi_columns_plan_bytes(&columns), 1);
    stage->parts[stage->part_count++] = (part){left, stretch, columns};
}

static void take_parts(resampler *stage, tdi_scratch *scratch, bool splits)
{
    const int64_t last_first = stage->tile->job->src.width - stage->taps;
    int32_t left = 0;
    int32_t right = stage->tile->width;
    while (splits && left < right && find_folded_taps(stage, left, NULL) < 0) {
        left++;
    }
    while (splits && left < right && find_folded_taps(stage, right - 1, NULL) > last_first) {
        right--;
    }
    stage->part_count = 0;
    take_part(stage, scratch, 0, left);
    take_part(stage, scratch, left, right);
    take_part(stage, scratch, right, stage->tile->width);
}

static void take_resampler(resampler *stage, const tdi_tile *tile, tdi_scratch *scratch)
{
    const tdi_resample_args *args = &tile->job->heavy.resample;
    const int channels = tile->pass->inner.channels;
    stage->tile = tile;
    stage->args = args;
    stage->is_bytes = tile->pass->inner.dtype == TD_U8;
    stage->count = (int64_t)tile->width * channels;
    stage->kind = sum_kind(args->method, tile->pass->inner.dtype);
    stage->taps = most_taps(args);
    stage->rows_ahead = 1;

    const int64_t elements = stretch_of(stage, 0, tile->width).count * channels;
    const int64_t bytes = elements * tdi_element_size(stage->kind);
    take_parts(stage, scratch, bytes >= FEWEST_SPLIT_BYTES);
    for (int i = 0; i < TDI_ROWS_AT_ONCE; i++) {
        stage->sources[i] = tdi_scratch_take(scratch, bytes, 1);
    }
    stage->spare = tdi_scratch_take(scratch, stage->is_bytes ? 0 : elements, sizeof(uint16_t));
    stage->total = tdi_scratch_take(scratch, stage->count, sizeof(float));
    stage->kept_count = covers_spans(args->method) ? 1 : (int)stage->taps;
    for (int i = 0; i < stage->kept_count; i++) {
        stage->kept[i] = tdi_scratch_take(scratch, stage->count, sizeof(float));
        stage->kept_index[i] = -1;
    }
}

static void fill_tables(const resampler *stage, const part *piece)
{
    const tdi_columns *columns = &piece->columns;
    for (int32_t x = 0; x < columns->width; x++) {
        const int32_t first =
            find_folded_taps(stage, piece->left + x, columns->weights + x * columns->taps);
        columns->firsts[x] = (int32_t)(first - piece->stretch.first);
    }
    stage->tile->rows->plan_columns(columns);
}

/* Source row `y` as the sums take it, and the row to prefetch meanwhile. */
static tdi_row_sum read_row(const resampler *stage, void *source, int32_t y, int32_t ahead,
                            tdi_stretch stretch)
{
    const tdi_tile *tile = stage->tile;
    const td_dtype dtype = tile->pass->inner.dtype;
    tdi_row_sum row = {.in = source, .next = source};
    if (dtype != TD_U8 && dtype != TD_U16 && dtype != TD_F32) {
        tdi_tile_read_floats(tile, source, stage->spare, y, stretch);
    } else if (stretch.count < stage->taps + TDI_COLUMNS_MARGIN) {
        tdi_tile_read(tile, source, y, stretch);
    } else {
        row.in = tdi_tile_borrow(tile, source, y, stretch);
        row.next = tdi_tile_upcoming(tile, row.in, (int64_t)y + ahead, stretch);
    }
    return row;
}

/* Goes from left to right, as each part may write past its end. */
static void sum_along(const resampler *stage, void *const *outs, const int32_t *ys, int count)
{
    const int32_t ahead = tdi_max(stage->rows_ahead, count);
    for (const part *piece = stage->parts; piece < stage->parts + stage->part_count; piece++) {
        tdi_row_sum rows[TDI_ROWS_AT_ONCE];
        for (int r = 0; r < count; r++) {
            rows[r] = read_row(stage, stage->sources[r], ys[r], ahead, piece->stretch);
            rows[r].out = (float *)outs[r] + piece->left * piece->columns.channels;
        }
        stage->tile->rows->sum_columns(&piece->columns, rows, count);
    }
}

/* Gives `count` rows of the whole source from `index`, or the nearest that there are, summed along.
 */
static void find_sums(resampler *stage, const void **sums, int32_t index, int count)
{
    void *outs[MOST_KEPT_ROWS];
    int32_t ys[MOST_KEPT_ROWS];
    int missing = 0;
    for (int k = 0; k < count; k++) {
        const int32_t y =
            tdi_clamp(index + k - stage->args->y.origin, 0, stage->tile->job->src.height - 1);
        const int slot = y & (stage->kept_count - 1);
        sums[k] = stage->kept[slot];
        if (stage->kept_index[slot] != y) {
            stage->kept_index[slot] = y;
            outs[missing] = stage->kept[slot];
            ys[missing++] = y;
        }
    }
    for (int done = 0; done < missing; done += TDI_ROWS_AT_ONCE) {
        sum_along(stage, outs + done, ys + done, tdi_min(missing - done, TDI_ROWS_AT_ONCE));
    }
}

static const void *summed_row(resampler *stage, int32_t index)
{
    const void *sums = NULL;
    find_sums(stage, &sums, index, 1);
    return sums;
}

/* The rows that target row `index` lies between. Notes any rows that the next one will skip. */
static tdi_position locate_row(resampler *stage, int32_t index)
{
    const tdi_resample_args *args = stage->args;
    const tdi_position at = tdi_resample_position(&args->y, args->method, index);
    if (args->y.scale > stage->kept_count) {
        stage->rows_ahead =
            tdi_resample_position(&args->y, args->method, index + 1).index - at.index;
    }
    return at;
}

static void linear_row(resampler *stage, void *out, int32_t index)
{
    const tdi_tile *tile = stage->tile;
    const tdi_position at = locate_row(stage, index);
    float weights[2];
    tdi_linear_weights(at.fraction, weights);
    const void *sums[2];
    find_sums(stage, sums, at.index, 2);
    if (stage->is_bytes) {
        const int32_t fixed[2] = {tdi_fixed_weight(weights[0]), tdi_fixed_weight(weights[1])};
        tile->rows->blend_bytes(out, sums[0], sums[1], fixed, stage->count);
    } else {
        const float *rows[2] = {sums[0], sums[1]};
        tile->rows->blend(out, tile->pass->inner.dtype, rows, weights, 2, stage->count, sums[0]);
    }
}

static void cubic_row(resampler *stage, void *out, int32_t index)
{
    const tdi_position at = locate_row(stage, index);
    float reals[4];
    tdi_cubic_weights(at.fraction, reals);
    const void *sums[4];
    find_sums(stage, sums, at.index - 1, 4);
    const float *rows[4];
    float weights[4];
    for (int k = 0; k < 4; k++) {
        const int turn = stage->is_bytes ? 3 - k : k; /* the order of tdi_cubic_byte */
        rows[turn] = sums[k];
        weights[turn] = stage->is_bytes ? tdi_cubic_byte_weight(reals[k]) : reals[k];
    }
    stage->tile->rows->blend(out, stage->tile->pass->inner.dtype, rows, weights, 4, stage->count,
                             rows[0]);
}

static void area_row(resampler *stage, void *out, int32_t index)
{
    const tdi_rows *rows = stage->tile->rows;
    const tdi_span span = tdi_area_span(&stage->args->y, index);
    for (int32_t k = 0; k < span.count; k++) {
        rows->add_scaled(stage->total, k > 0 ? stage->total : NULL,
                         summed_row(stage, span.first + k), tdi_span_weight(&span, k),
                         stage->count);
    }
    rows->store_floats(out, stage->tile->pass->inner.dtype, stage->total, stage->count);
}

static void box_row(resampler *stage, void *out, int32_t index)
{
    const tdi_rows *rows = stage->tile->rows;
    const int32_t width = box_side(&stage->args->x);
    const int32_t height = box_side(&stage->args->y);
    const int32_t top = index * height - stage->args->y.origin;
    sum_along(stage, &stage->total, &top, 1);
    for (int32_t k = 1; k < height; k++) {
        rows->add_integers(stage->total, summed_row(stage, index * height + k), stage->count);
    }
    rows->box_means(out, stage->total, width * height, stage->count);
}

static void run(const tdi_tile *tile, tdi_scratch *scratch)
{
    static void (*const row_of_method[])(resampler *, void *, int32_t) = {
        [TDI_RESAMPLE_LINEAR] = linear_row, [TDI_RESAMPLE_AREA_GROWING] = linear_row,
        [TDI_RESAMPLE_CUBIC] = cubic_row,   [TDI_RESAMPLE_AREA] = area_row,
        [TDI_RESAMPLE_BOX] = box_row,
    };
    resampler stage;
    take_resampler(&stage, tile, scratch);
    for (int i = 0; !tile->has_tables && i < stage.part_count; i++) {
        fill_tables(&stage, &stage.parts[i]);
    }
    for (int32_t y = tile->top; y < tile->bottom; y++) {
        row_of_method[stage.args->method](&stage, tdi_tile_row(tile, y), tile->job->y + y);
        tdi_tile_finish_row(tile, y);
    }
}

static tdi_grain grain(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_resample_args *args = &job->heavy.resample;
    const double taps = (double)most_taps(args);
    const double rows_read = covers_spans(args->method) ? args->y.scale : fmin(args->y.scale, taps);
    const double row_cost = (taps + args->x.scale) * tdi_format_bytes(pass->inner);
    return (tdi_grain){.cost = (rows_read + 1) * row_cost,
                       .columns = (int32_t)ceil(MOST_SOURCE_COLUMNS / fmax(args->x.scale, 1)),
                       .rows = (int32_t)fmin(ceil(32 / rows_read), 256)};
}

static void measure(const tdi_tile *tile, tdi_scratch *scratch)
{
    resampler stage;
    take_resampler(&stage, tile, scratch);
}

const tdi_cpu_stage tdi_resample_stage = {grain, measure, run};
