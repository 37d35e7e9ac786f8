/* The tuned rows that resize and warp, against the plain ones. */
#include "row_versions.h"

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

int main(void)
{
    static void (*const tests[])(void) = {test_columns,   test_float_blends, test_byte_blends,
                                          test_antialias, test_halving,      test_locate,
                                          test_sample};
    return compare_rows(tests, TDI_COUNT_OF(tests));
}
