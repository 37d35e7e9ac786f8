/* Each row of this processor's instruction set gives what the plain row gives, on random input of
 * any width and alignment, and touches nothing outside its arguments. */
#include "guarded.h"
#include "image/cpu/rows.h"

enum {
    ROUNDS = 1500,
    VERSIONS = 2
};

static const tdi_rows *versions[VERSIONS];

static const td_dtype numbers[] = {TD_U8, TD_I8, TD_U16, TD_I16, TD_I32, TD_F16, TD_F32, TD_F64};

static int64_t random_width(void)
{
    return random_int(1, random_int(0, 1) ? 40 : 300);
}

static void *scratch(int64_t bytes)
{
    return guarded(bytes + TDI_ROW_SLACK);
}

/* Values of every size, with ties and the limits of each type among them. */
static float *random_floats(int64_t count, int64_t slack)
{
    static const float special[] = {NAN,    INFINITY, -INFINITY, -0.0F,  0x1p31F, -0x1p31F,
                                    255.5F, 65535.5F, 65520.0F,  1e-40F, 3e-6F,   3e9F};
    static const float ranges[] = {1, 300, 70000};
    float *values = guarded(count * 4 + slack);
    const float range = RANDOM_OF(ranges);
    for (int64_t i = 0; i < count; i++) {
        const float value = random_real(-range, range);
        values[i] = random_int(0, 3) == 0 ? floorf(value) + 0.5F : value;
        values[i] = random_int(0, 99) == 0 ? RANDOM_OF(special) : values[i];
    }
    return values;
}

static void check_same(const void *plain, const void *tuned, td_dtype dtype, int64_t count)
{
    for (int64_t at = 0; at < count * td_dtype_size(dtype); at += td_dtype_size(dtype)) {
        CHECK(same_number(read_number((const char *)plain + at, dtype),
                          read_number((const char *)tuned + at, dtype)));
    }
}

/* Calls both versions of a row with `out`, which has room for `count` elements and `slack` bytes.
 */
#define COMPARE(dtype, count, slack, call)                                                         \
    do {                                                                                           \
        void *results[VERSIONS];                                                                   \
        for (int version = 0; version < VERSIONS; version++) {                                     \
            void *out = guarded((count) * td_dtype_size(dtype) + (slack));                         \
            versions[version]->call;                                                               \
            results[version] = out;                                                                \
        }                                                                                          \
        check_same(results[0], results[1], dtype, count);                                          \
    } while (0)

typedef struct spaced_row {
    tdi_spacing spacing;
    int64_t start; /* of the first pixel */
    int64_t bytes;
} spaced_row;

static spaced_row random_spacing(int size, int64_t pixels)
{
    const int channels = random_int(1, 4);
    const int64_t gap = random_int(0, 5) == 0 ? random_int(1, 5) : 0;
    const bool planar = random_int(0, 2) == 0;
    const int64_t pixel = (planar ? size : size * channels) + gap;
    const int64_t channel = planar ? pixels * pixel + random_int(0, 3) : size;
    const bool mirrored = random_int(0, 2) == 0;
    const bool reversed = random_int(0, 3) == 0;
    return (spaced_row){
        .spacing = {mirrored ? -pixel : pixel, reversed ? -channel : channel, channels},
        .start = (mirrored ? (pixels - 1) * pixel : 0) + (reversed ? (channels - 1) * channel : 0),
        .bytes = (pixels - 1) * pixel + (channels - 1) * channel + size};
}

static void test_move(void)
{
    const int size = 1 << random_int(0, 3);
    /* Only long rows are streamed. */
    const int64_t pixels = random_int(0, 3) > 0
                               ? random_width()
                               : 4096 / size + random_int(0, 5) * (random_int(0, 1) ? 32 : 7);
    const bool in_place = random_int(0, 4) == 0;
    const spaced_row from = random_spacing(size, pixels);
    const spaced_row to = in_place ? from : random_spacing(size, pixels);
    tdi_move move = {.from = from.spacing,
                     .to = to.spacing,
                     .size = size,
                     .opaque = {1, 2, 3, 4, 5},
                     .streams = random_int(0, 1)};
    for (int c = 0; c < to.spacing.channels; c++) {
        const int source = random_int(-1, from.spacing.channels - 1);
        move.sources |= (uint32_t)(source < 0 ? TDI_SHUFFLE_OPAQUE : source) << (4 * c);
    }
    const char *in = guarded(from.bytes);
    char *outs[VERSIONS] = {guarded(to.bytes), guarded(to.bytes)};
    memcpy(outs[1], outs[0], (size_t)to.bytes);
    for (int version = 0; version < VERSIONS; version++) {
        versions[version]->plan_move(&move, INT32_MAX);
        versions[version]->move(&move, outs[version] + to.start,
                                (in_place ? outs[version] : in) + from.start, pixels);
    }
    check_same(outs[0], outs[1], TD_U8, to.bytes);
}

static void test_conversions(void)
{
    const int64_t count = random_width();
    const td_dtype dtype = RANDOM_OF(numbers);
    const tdi_convert_args args = {random_real(-3, 3) / 3.0, random_real(-9, 9) / 3.0};
    const tdi_convert_args *map = random_int(0, 1) ? &args : NULL;
    const void *in = guarded(count * td_dtype_size(dtype));
    const float *floats = random_floats(count, 0);
    double *doubles = guarded(count * 8);
    tdi_plain_load_doubles(doubles, floats, TD_F32, count, map);
    COMPARE(TD_F32, count, 0, load_floats(out, in, dtype, count, map));
    COMPARE(TD_F64, count, 0, load_doubles(out, in, dtype, count, map));
    COMPARE(dtype, count, 0, store_floats(out, dtype, floats, count));
    COMPARE(dtype, count, 0, store_doubles(out, dtype, doubles, count));

    tdi_pattern pattern;
    memcpy(&pattern, random_floats(2 * TDI_PERIOD, 0), sizeof pattern);
    const tdi_normalize_args globals = {.global_scale = random_real(-2, 2),
                                        .global_shift = random_real(-2, 2)};
    COMPARE(TD_F32, count, 0, normalize(out, in, dtype, count, map, &pattern, &globals));
}

static void test_grey(void)
{
    const int64_t pixels = random_width();
    const int channels = random_int(3, 4);
    const int blue = 2 * random_int(0, 1);
    const uint8_t *bytes = guarded(pixels * channels);
    const uint16_t *words = guarded(pixels * channels * 2);
    const float *floats = random_floats(pixels * channels, 0);
    COMPARE(TD_U8, pixels, 0, grey_bytes(out, bytes, pixels, channels, blue));
    COMPARE(TD_U16, pixels, 0, grey_words(out, words, pixels, channels, blue));
    COMPARE(TD_F32, pixels, 0, grey_floats(out, floats, pixels, channels, blue));
}

static void test_columns(void)
{
    tdi_columns columns = {.kind = (tdi_sum_kind)random_int(TDI_SUM_FIXED, TDI_SUM_FUSED),
                           .channels = random_int(1, 4),
                           .width = random_width()};
    const bool fixed = tdi_sum_is_fixed(columns.kind);
    const int size = tdi_element_size(columns.kind);
    columns.taps = random_int(1, 6) * (fixed ? 2 : 1);
    columns.firsts = guarded(columns.width * 4);
    columns.weights = guarded(columns.width * columns.taps * 4);
    columns.plan = guarded((tdi_columns_plan_bytes(&columns) + 63) / 64 * 64);
    const float scale = exp2f(random_real(-2, 4.5F));
    const int64_t used = random_int(1, (int32_t)columns.taps);
    for (int64_t x = 0; x < columns.width; x++) {
        columns.firsts[x] = (int32_t)((float)x * scale);
        for (int64_t k = 0; k < columns.taps; k++) {
            const float real = k < used && random_int(0, 5) > 0 ? random_real(0, 1) : 0;
            columns.weights[x * columns.taps + k] =
                fixed ? (tdi_weight){.fixed = random_int(-300, 2048)} : (tdi_weight){.real = real};
        }
    }
    columns.length = columns.firsts[columns.width - 1] + columns.taps;
    const int64_t elements = columns.length * columns.channels;
    const int64_t slack = columns.length >= columns.taps + TDI_COLUMNS_MARGIN ? 0 : TDI_ROW_SLACK;
    const int64_t results = columns.width * columns.channels;
    const int count = random_int(1, TDI_ROWS_AT_ONCE);
    tdi_row_sum rows[VERSIONS][TDI_ROWS_AT_ONCE] = {0};
    for (int r = 0; r < count; r++) {
        const void *in =
            size < 4 ? guarded(elements * size + slack) : random_floats(elements, slack);
        for (int version = 0; version < VERSIONS; version++) {
            rows[version][r] = (tdi_row_sum){.out = scratch(results * 4), .in = in};
        }
    }
    for (int version = 0; version < VERSIONS; version++) {
        versions[version]->plan_columns(&columns);
        versions[version]->sum_columns(&columns, rows[version], count);
    }
    for (int r = 0; r < count; r++) {
        check_same(rows[0][r].out, rows[1][r].out, columns.kind == TDI_SUM_FIXED ? TD_I32 : TD_F32,
                   results);
    }
}

static void test_float_blends(void)
{
    enum {
        MOST_TAPS = 9
    };
    const int64_t count = random_width();
    const int taps = random_int(1, MOST_TAPS);
    const td_dtype dtype = RANDOM_OF(numbers);
    const float *rows[MOST_TAPS] = {0};
    float weights[MOST_TAPS] = {0};
    for (int k = 0; k < taps; k++) {
        rows[k] = random_floats(count, TDI_ROW_SLACK);
        weights[k] = random_real(-0.2F, 1);
    }
    const float *sums = random_int(0, 1) ? random_floats(count, 0) : NULL;
    COMPARE(dtype, count, 0, blend(out, dtype, rows, weights, taps, count, NULL));
    COMPARE(TD_F32, count, 0, add_scaled(out, sums, rows[0], weights[0], count));
}

static void test_byte_blends(void)
{
    static const int32_t areas[] = {1, 4, 6, 9, 1000, 1 << 23, TDI_MAX_BOX_AREA};
    const int64_t count = random_width();
    const int32_t area = RANDOM_OF(areas);
    const int32_t share = random_int(0, 2048);
    const int32_t weights[2] = {share, 2048 - share};
    int32_t *upper = scratch(count * 4);
    int32_t *lower = scratch(count * 4);
    uint32_t *sums = scratch(count * 4);
    for (int64_t i = 0; i < count; i++) {
        upper[i] = random_int(0, 255 * 2048);
        lower[i] = random_int(0, 255 * 2048);
        sums[i] %= 255U * (uint32_t)area + 1;
    }
    COMPARE(TD_U8, count, 0, blend_bytes(out, upper, lower, weights, count));
    COMPARE(TD_U8, count, 0, box_means(out, sums, area, count));
    COMPARE(TD_I32, count, 0, add_integers(memcpy(out, upper, (size_t)count * 4), sums, count));
}

/* Weights of either sign, whose sum cannot overflow. */
static tdi_split_weights random_split_weights(int64_t count, int64_t taps)
{
    const tdi_split_weights weights = {guarded(2 * count), guarded(2 * count)};
    const int32_t most = (int32_t)((7 << (TDI_ANTIALIAS_BITS - 2)) / taps);
    for (int64_t i = 0; i < count; i++) {
        tdi_set_split_weight(weights, i, random_int(-most / 2, most));
    }
    return weights;
}

static void test_antialias(void)
{
    const int channels = random_int(1, 4);
    const int64_t width = random_width();
    const int64_t taps = (int64_t)tdi_tap_step(channels) * random_int(1, 3);
    int32_t *firsts = guarded(4 * width);
    for (int64_t x = 0; x < width; x++) {
        firsts[x] = x > 0 ? firsts[x - 1] + random_int(0, 3) : 0;
    }
    const tdi_byte_columns columns = {channels, width, taps, firsts,
                                      random_split_weights(width * taps, taps)};
    const uint8_t *in[TDI_ANTIALIAS_ROWS];
    uint8_t *outs[VERSIONS][TDI_ANTIALIAS_ROWS];
    for (int r = 0; r < TDI_ANTIALIAS_ROWS; r++) {
        in[r] = scratch((firsts[width - 1] + taps) * channels);
        outs[0][r] = scratch(width * channels);
        outs[1][r] = scratch(width * channels);
    }
    for (int version = 0; version < VERSIONS; version++) {
        versions[version]->antialias_along(&columns, outs[version], in, (const void *const *)in);
    }
    for (int r = 0; r < TDI_ANTIALIAS_ROWS; r++) {
        check_same(outs[0][r], outs[1][r], TD_U8, width * channels);
    }
    const tdi_split_weights down = random_split_weights(TDI_ANTIALIAS_ROWS, TDI_ANTIALIAS_ROWS);
    COMPARE(TD_U8, width * channels, 0,
            antialias_down(out, (const uint8_t *const *)outs[0], down, TDI_ANTIALIAS_ROWS,
                           width * channels));
}

static void test_halving(void)
{
    const int64_t pixels = random_width();
    const int channels = random_int(1, 4);
    const int64_t count = pixels * channels;
    const uint8_t *bytes[2] = {guarded(2 * count), guarded(2 * count)};
    const uint16_t *words[2] = {guarded(4 * count), guarded(4 * count)};
    const float *floats[2] = {random_floats(2 * count, 0), random_floats(2 * count, 0)};
    COMPARE(TD_U8, count, 0, halve_bytes(out, bytes[0], bytes[1], pixels, channels));
    COMPARE(TD_F32, count, 0, halve_floats(out, floats[0], floats[1], TD_F32, pixels, channels));
    COMPARE(TD_F32, count, 0, halve_floats(out, words[0], words[1], TD_U16, pixels, channels));
}

static void test_byte_filters(void)
{
    enum {
        MOST_RADIUS = 7
    };
    int16_t weights[MOST_RADIUS + 1];
    const tdi_byte_taps taps = {weights, random_int(0, MOST_RADIUS)};
    random_byte_taps(weights, taps.radius);
    const int64_t count = random_width();
    const int64_t step = random_int(1, 4);
    const int64_t padded = count + 2 * taps.radius * step;
    const uint8_t *rows[2 * MOST_RADIUS + 1];
    for (int k = 0; k <= 2 * taps.radius; k++) {
        uint8_t *row = guarded(padded);
        row[0] = 0;
        row[padded - 1] = UINT8_MAX;
        rows[k] = row;
    }
    int16_t *sums = scratch(padded * 2);
    tdi_plain_filter_down(sums, rows + taps.radius, taps, padded);
    COMPARE(TD_I16, padded, 0, filter_down(out, rows + taps.radius, taps, padded));
    COMPARE(TD_U8, count, 0, filter_along(out, sums + taps.radius * step, step, taps, count, NULL));
}

static void test_bilateral(void)
{
    enum {
        MOST_TAPS = 150,
        SPREAD = 200
    };
    const int64_t pixels = random_int(1, 90);
    const float *taps[MOST_TAPS];
    float falloffs[MOST_TAPS];
    const tdi_disc disc = {.channels = random_int(1, 4),
                           .coarse = random_int(0, 1),
                           .plane = pixels + SPREAD + TDI_ROW_SLACK / 4,
                           .guide = random_int(0, 1) ? random_int(1, 99) : 0,
                           .color_scale = exp2f(random_real(-16, 1)),
                           .tap_count = random_int(1, random_int(0, 1) ? 9 : MOST_TAPS),
                           .taps = taps,
                           .falloffs = falloffs};
    float *planes = random_floats(disc.guide + disc.plane * disc.channels, 0);
    for (int64_t i = 0; i < disc.guide + disc.plane * disc.channels; i++) {
        planes[i] = disc.coarse ? (float)random_int(0, UINT8_MAX) : planes[i];
    }
    for (int k = 0; k < disc.tap_count; k++) {
        taps[k] = planes + random_int(0, SPREAD);
        falloffs[k] = random_real(-9, 0);
    }
    float *outs[VERSIONS];
    for (int version = 0; version < VERSIONS; version++) {
        outs[version] = guarded(disc.plane * disc.channels * 4);
        versions[version]->bilateral(&disc, outs[version], pixels);
    }
    for (int c = 0; c < disc.channels; c++) {
        check_same(outs[0] + c * disc.plane, outs[1] + c * disc.plane, TD_F32, pixels);
    }
}

static void test_running_sums(void)
{
    static const td_dtype integers[] = {TD_U8, TD_U16, TD_I16, TD_I32};
    const tdi_format format = {RANDOM_OF(integers), random_int(1, 4)};
    const int32_t width = random_int(1, random_int(0, 1) ? TDI_MAX_SHORT_BOX : 60);
    const int32_t height = random_int(1, 16);
    const int64_t count = random_width() * format.channels;
    const int64_t columns = count + (int64_t)(width - 1) * format.channels;
    const int64_t row_bytes = columns * td_dtype_size(format.dtype);
    const char *image = guarded(row_bytes * (height + 1));
    const void *zeros = memset(guarded(row_bytes), 0, (size_t)row_bytes);
    const bool is_short = format.dtype == TD_U8 && width <= TDI_MAX_SHORT_BOX && random_int(0, 1);
    const bool is_long = format.dtype == TD_I32 || (format.dtype != TD_U8 && random_int(0, 1));
    const int64_t sum_size = is_short ? 2 : is_long ? 8 : 4;
    void *outs[VERSIONS];
    for (int version = 0; version < VERSIONS; version++) {
        const tdi_rows *rows = versions[version];
        void *sums = memset(scratch(columns * sum_size), 0, (size_t)(columns * sum_size));
        for (int32_t y = 0; y <= height; y++) {
            const void *entering = image + y * row_bytes;
            const void *leaving = y == height ? image : zeros;
            if (is_short) {
                rows->slide_short_sums(sums, entering, leaving, columns);
            } else if (is_long) {
                rows->slide_long_sums(sums, entering, leaving, format.dtype, columns);
            } else {
                rows->slide_sums(sums, entering, leaving, format.dtype, columns);
            }
        }
        const tdi_box_row box = {sums,
                                 scratch((columns + format.channels) * sum_size),
                                 format,
                                 width,
                                 tdi_mean_rule_of(width * height),
                                 sums};
        outs[version] = guarded(count * td_dtype_size(format.dtype));
        if (is_short) {
            rows->short_means(outs[version], &box, count);
        } else {
            (is_long ? rows->long_means : rows->running_means)(outs[version], &box, count);
        }
    }
    check_same(outs[0], outs[1], format.dtype, count);
}

static void test_local_thresholds(void)
{
    enum {
        MOST = 6
    };
    const int64_t count = random_width();
    const int radius = random_int(1, MOST);
    const float *rows[2 * MOST + 1];
    float weights[2 * MOST + 1];
    for (int k = 0; k <= 2 * MOST; k++) {
        float *row = scratch(count * 4);
        for (int64_t i = 0; i < count; i++) {
            row[i] = random_real(0, UINT8_MAX);
        }
        rows[k] = row;
        weights[k] = random_real(0, 1) / (float)radius;
    }
    COMPARE(TD_U8, count, 0, blend_pairs(out, rows + MOST, weights, radius, count));
    const uint8_t *pixels = guarded(count);
    const uint8_t *means = guarded(count);
    const tdi_local_threshold threshold = {random_int(-256, 256), 200, 3, true};
    COMPARE(TD_U8, count, 0,
            threshold_locally(memcpy(out, means, (size_t)count), pixels, threshold, count));
}

static void test_locate(void)
{
    tdi_sample_args args = {.mapping = random_int(TDI_MAPPING_AFFINE, TDI_MAPPING_CLIPPED),
                            .taps = 1 << random_int(0, 2)};
    const int32_t side = random_int(1, 99);
    args.from.map = (tdi_map){.view = {(char *)random_floats((int64_t)2 * side * side, 0), 0,
                                       (int64_t)8 * side, 8, 4, side, side},
                              .scale = {1, random_int(0, 1) ? 1 : 0.3F},
                              .gain = {1, 0.7F},
                              .taps = 1 << random_int(0, 2)};
    args.from.map.taps = tdi_map_is_aligned(&args.from.map) ? 1 : args.from.map.taps;
    const tdi_bounds bounds = tdi_sample_bounds(side, random_int(0, TDI_BORDER_REFLECT101));
    tdi_block block = {.args = &args,
                       .bounds = {bounds, bounds},
                       .x = random_int(0, 40),
                       .y = random_int(0, 40),
                       .width = random_int(1, TDI_BLOCK_COLUMNS),
                       .height = random_int(1, 3)};
    memcpy(block.matrix, random_floats(9, 0), sizeof block.matrix);
    for (int version = 0; version < VERSIONS; version++) {
        tdi_footprints *rows = guarded(block.height * (int64_t)sizeof *rows);
        const tdi_tap_extent extent = versions[version]->locate(rows, &block);
        for (int32_t i = 0; i < 2 * block.width * block.height; i++) {
            const int32_t axis = i % 2;
            const int32_t x = i / 2 % block.width;
            const int32_t y = i / 2 / block.width;
            const tdi_coordinates at = tdi_sample_coordinates(&args, args.mapping, block.matrix, 0,
                                                              block.x + x, block.y + y);
            const tdi_axis_taps wanted =
                tdi_sample_footprint(axis ? at.y : at.x, bounds, args.taps);
            CHECK(rows[y].first[axis][x] == wanted.first);
            CHECK(rows[y].fraction[axis][x] == wanted.fraction);
            CHECK(extent.low[axis] <= wanted.first && wanted.first <= extent.high[axis]);
        }
    }
}

static void test_sample(void)
{
    static const td_dtype dtypes[] = {TD_U8, TD_U16, TD_I16, TD_F16, TD_F32};
    const tdi_format format = {RANDOM_OF(dtypes), random_int(1, 4)};
    const int32_t side = random_int(4, 9);
    const int64_t row_bytes = (int64_t)side * tdi_format_bytes(format);
    const int64_t count = (int64_t)side * side * format.channels;
    char *data = guarded(side * row_bytes + 8);
    tdi_plain_store_floats(data, format.dtype, random_floats(count, 0), count);
    const tdi_tap_source patch = {data, (int32_t)row_bytes, {-5, 7}, 1 << random_int(0, 2), format};
    tdi_footprints footprints;
    for (int i = 0; i < 2 * TDI_BLOCK_COLUMNS; i++) {
        footprints.first[i % 2][i / 2] = patch.corner[i % 2] + random_int(0, side - patch.taps);
        footprints.fraction[i % 2][i / 2] = random_int(0, 3) ? random_real(0, 1) : 0.5F;
    }
    const int32_t pixels = random_int(1, TDI_BLOCK_COLUMNS);
    void *outs[VERSIONS];
    for (int version = 0; version < VERSIONS; version++) {
        outs[version] = scratch((int64_t)pixels * tdi_format_bytes(format));
        versions[version]->sample(outs[version], &patch, &footprints, pixels);
    }
    check_same(outs[0], outs[1], format.dtype, (int64_t)pixels * format.channels);
}

static void test_color_points(void)
{
    const int64_t pixels = random_width();
    const int64_t count = 3 * pixels;
    const uint32_t variant = (uint32_t)random_int(0, TDI_COLOR_CONVERSION | 3);
    const uint32_t yuv = (variant | TDI_COLOR_TO_YUV) & ~(uint32_t)TDI_COLOR_FULL_HUE;
    const uint8_t *bytes = guarded(count);
    const uint16_t *words = guarded(2 * count);
    const float *floats = random_floats(count, 0);
    COMPARE(TD_U8, count, 0,
            color_bytes(out, bytes, pixels, variant < TDI_COLOR_TO_YUV ? variant : yuv));
    COMPARE(TD_U16, count, 0, color_words(out, words, pixels, yuv));
    COMPARE(TD_F32, count, 0, color_floats(out, floats, pixels, variant));

    const uint8_t *background = guarded(count);
    const uint8_t *mask = guarded(pixels);
    COMPARE(TD_U8, count, 0, composite_bytes(out, bytes, background, mask, pixels));
}

static void test_adjusting_points(void)
{
    const int64_t pixels = random_width();
    const int channels = random_int(3, 4);
    const int64_t count = pixels * channels;
    const float *floats = random_floats(count, 0);
    tdi_twist_args twist;
    memcpy(twist.narrow, random_floats(12, 0), sizeof twist.narrow);
    COMPARE(TD_F32, count, 0, twist_floats(out, floats, pixels, channels, &twist));
    const uint8_t *bytes = guarded(3 * pixels);
    COMPARE(TD_U8, 3 * pixels, 0, twist_bytes(out, bytes, pixels, &twist));

    float *exponents = guarded(4 * count);
    for (int64_t i = 0; i < count; i++) {
        exponents[i] = random_real(0, 5);
    }
    COMPARE(TD_F32, count, 0, gamma_floats(out, floats, exponents, count, pixels % 2));

    static const td_dtype dtypes[] = {TD_U8, TD_U16, TD_I16, TD_F32, TD_F64};
    const td_dtype dtype = RANDOM_OF(dtypes);
    const void *values = guarded(count * td_dtype_size(dtype));
    const uint32_t rule = 1U << random_int(0, 4);
    const float *levels = random_floats(2, 0);
    COMPARE(dtype, count, 0,
            threshold_values(out, values, dtype, count, rule, levels[0], levels[1]));
}

int main(void)
{
    static void (*const tests[])(void) = {test_move,
                                          test_conversions,
                                          test_grey,
                                          test_columns,
                                          test_float_blends,
                                          test_byte_blends,
                                          test_halving,
                                          test_antialias,
                                          test_byte_filters,
                                          test_running_sums,
                                          test_local_thresholds,
                                          test_locate,
                                          test_sample,
                                          test_bilateral,
                                          test_color_points,
                                          test_adjusting_points};
    versions[0] = &tdi_plain_rows;
    versions[1] = tdi_host_rows();
    if (versions[1] == versions[0]) {
        return CHECK_SKIPPED;
    }
    for (size_t i = 0; i < TDI_COUNT_OF(tests); i++) {
        for (int round = 0; round < ROUNDS; round++) {
            tests[i]();
            free_guarded();
        }
    }
    return 0;
}
