/* The tuned rows that filter, against the plain ones. */
#include "row_versions.h"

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

int main(void)
{
    static void (*const tests[])(void) = {test_byte_filters, test_bilateral, test_running_sums,
                                          test_local_thresholds};
    return compare_rows(tests, TDI_COUNT_OF(tests));
}
