/* The tuned rows that move, convert and adjust pixels, against the plain ones. */
#include "row_versions.h"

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
    static void (*const tests[])(void) = {test_move, test_conversions, test_grey, test_color_points,
                                          test_adjusting_points};
    return compare_rows(tests, TDI_COUNT_OF(tests));
}
