/* The rows of color_rows.h that compilers vectorise well enough, built as loops.h is. */
#include "image/cpu/rows.h"

/* Pixels are split into planes a block at a time, which also lets `out` be `in`. */
enum {
    BLOCK = 128
};

/* Calls an inlined function with the variant's conversion and hue as a constant last argument. */
#define WITH_CONVERSION(variant, function, ...)                                                    \
    switch ((variant) & ~(uint32_t)TDI_COLOR_RED_FIRST) {                                          \
    case TDI_COLOR_TO_HSV:                                                                         \
        function(__VA_ARGS__, TDI_COLOR_TO_HSV);                                                   \
        break;                                                                                     \
    case TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE:                                                    \
        function(__VA_ARGS__, TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE);                              \
        break;                                                                                     \
    case TDI_COLOR_FROM_HSV:                                                                       \
        function(__VA_ARGS__, TDI_COLOR_FROM_HSV);                                                 \
        break;                                                                                     \
    case TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE:                                                  \
        function(__VA_ARGS__, TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE);                            \
        break;                                                                                     \
    case TDI_COLOR_TO_YUV:                                                                         \
        function(__VA_ARGS__, TDI_COLOR_TO_YUV);                                                   \
        break;                                                                                     \
    default:                                                                                       \
        function(__VA_ARGS__, TDI_COLOR_FROM_YUV);                                                 \
    }

/* `convert` is an expression of `color`, a struct of type `colors`, and of `conversion`. */
#define DEFINE_COLOR_LOOP(name, type, colors, convert)                                             \
    TDI_ALWAYS_INLINE void name(type out[], const type in[], int64_t pixels, uint32_t variant,     \
                                uint32_t conversion)                                               \
    {                                                                                              \
        const int first = tdi_color_channel(variant, false, 0);                                    \
        const bool swaps = tdi_color_makes_bgr(conversion) && (variant & TDI_COLOR_RED_FIRST);     \
        for (int64_t done = 0; done < pixels; done += BLOCK) {                                     \
            const int64_t length = tdi_least(pixels - done, BLOCK);                                \
            type planes[3][BLOCK];                                                                 \
            for (int64_t i = 0; i < length; i++) {                                                 \
                for (int c = 0; c < 3; c++) {                                                      \
                    planes[c][i] = in[3 * (done + i) + c];                                         \
                }                                                                                  \
            }                                                                                      \
            for (int64_t i = 0; i < length; i++) {                                                 \
                const colors color = {{planes[first][i], planes[1][i], planes[2 - first][i]}};     \
                const colors result = convert;                                                     \
                out[3 * (done + i)] = (type)(swaps ? result.v[2] : result.v[0]);                   \
                out[3 * (done + i) + 1] = (type)result.v[1];                                       \
                out[3 * (done + i) + 2] = (type)(swaps ? result.v[0] : result.v[2]);               \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_COLOR_LOOP(byte_loop, uint8_t, tdi_color_ints,
                  tdi_convert_color_ints(conversion, color, UINT8_MAX))
DEFINE_COLOR_LOOP(word_loop, uint16_t, tdi_color_ints,
                  tdi_convert_color_ints(conversion, color, UINT16_MAX))
DEFINE_COLOR_LOOP(float_loop, float, tdi_color_floats, tdi_convert_color_floats(conversion, color))

void TDI_ROW(color_words)(uint16_t *out, const uint16_t *in, int64_t pixels, uint32_t variant)
{
    if (tdi_color_makes_bgr(variant)) {
        word_loop(out, in, pixels, variant, TDI_COLOR_FROM_YUV);
    } else {
        word_loop(out, in, pixels, variant, TDI_COLOR_TO_YUV);
    }
}

void TDI_ROW(color_floats)(float *out, const float *in, int64_t pixels, uint32_t variant){
    WITH_CONVERSION(variant & ~(uint32_t)TDI_COLOR_FULL_HUE, float_loop, out, in, pixels, variant)}

TDI_ALWAYS_INLINE
    void twist_loop(float *out, const float *in, int64_t pixels, tdi_twist_args args, int channels)
{
    for (int64_t done = 0; done < pixels; done += BLOCK) {
        const int64_t length = tdi_least(pixels - done, BLOCK);
        float planes[4][BLOCK];
        for (int64_t i = 0; i < length; i++) {
            for (int c = 0; c < channels; c++) {
                planes[c][i] = in[channels * (done + i) + c];
            }
        }
        for (int64_t i = 0; i < length; i++) {
            for (int c = 0; c < channels; c++) {
                out[channels * (done + i) + c] =
                    c < 3
                        ? tdi_twist_float(args.narrow[c], planes[0][i], planes[1][i], planes[2][i])
                        : planes[c][i];
            }
        }
    }
}

void TDI_ROW(twist_floats)(float *out, const float *in, int64_t pixels, int channels,
                           const tdi_twist_args *args)
{
    if (channels == 3) {
        twist_loop(out, in, pixels, *args, 3);
    } else {
        twist_loop(out, in, pixels, *args, 4);
    }
}

void TDI_ROW(gamma_floats)(float *out, const float *in, const float *exponents, int64_t count,
                           bool are_bytes)
{
    for (int64_t i = 0; are_bytes && i < count; i++) {
        out[i] = tdi_gamma_byte(in[i], exponents[i]);
    }
    for (int64_t i = 0; !are_bytes && i < count; i++) {
        out[i] = tdi_gamma_value(in[i], exponents[i]);
    }
}

#define THRESHOLD_CASE(type, variant)                                                              \
    case variant:                                                                                  \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const type value = in[i];                                                              \
            out[i] = TDI_THRESHOLD(variant, value, value > level, value <= level, level, maximum); \
        }                                                                                          \
        break;

#define DEFINE_THRESHOLD_LOOP(name, type)                                                          \
    static void name(type out[], const type in[], int64_t count, uint32_t variant, type level,     \
                     type maximum)                                                                 \
    {                                                                                              \
        switch (variant) {                                                                         \
            THRESHOLD_CASE(type, TDI_THRESHOLD_BINARY)                                             \
            THRESHOLD_CASE(type, TDI_THRESHOLD_BINARY_INV)                                         \
            THRESHOLD_CASE(type, TDI_THRESHOLD_TRUNC)                                              \
            THRESHOLD_CASE(type, TDI_THRESHOLD_TOZERO)                                             \
        default:                                                                                   \
            THRESHOLD_CASE(type, TDI_THRESHOLD_TOZERO_INV)                                         \
        }                                                                                          \
    }

/* Comparing in the type itself fills the vectors, but leaves no level under all its values. */
#define DEFINE_INTEGER_THRESHOLD(name, type, low, high)                                            \
    DEFINE_THRESHOLD_LOOP(name##_loop, type)                                                       \
    static void name(type out[], const type in[], int64_t count, uint32_t variant, double level,   \
                     double maximum)                                                               \
    {                                                                                              \
        const tdi_integer_threshold args = tdi_integer_threshold_of(level, maximum, low, high);    \
        if (!args.is_below_all) {                                                                  \
            name##_loop(out, in, count, variant, (type)args.level, (type)args.maximum);            \
            return;                                                                                \
        }                                                                                          \
        for (int64_t i = 0; i < count; i++) {                                                      \
            out[i] = (type)TDI_THRESHOLD(variant, in[i], true, false, args.level, args.maximum);   \
        }                                                                                          \
    }

/* NOLINTBEGIN(readability-function-cognitive-complexity): the macro's branches are constants. */
DEFINE_INTEGER_THRESHOLD(threshold_bytes, uint8_t, 0, UINT8_MAX)
DEFINE_INTEGER_THRESHOLD(threshold_words, uint16_t, 0, UINT16_MAX)
DEFINE_INTEGER_THRESHOLD(threshold_shorts, int16_t, INT16_MIN, INT16_MAX)
DEFINE_THRESHOLD_LOOP(threshold_floats, float)
DEFINE_THRESHOLD_LOOP(threshold_doubles, double)
/* NOLINTEND(readability-function-cognitive-complexity) */

void TDI_ROW(threshold_values)(void *out, const void *in, td_dtype dtype, int64_t count,
                               uint32_t variant, double level, double maximum)
{
    switch (dtype) {
    case TD_U8:
        threshold_bytes(out, in, count, variant, level, maximum);
        break;
    case TD_U16:
        threshold_words(out, in, count, variant, level, maximum);
        break;
    case TD_I16:
        threshold_shorts(out, in, count, variant, level, maximum);
        break;
    case TD_F32:
        threshold_floats(out, in, count, variant, (float)level, (float)maximum);
        break;
    default:
        threshold_doubles(out, in, count, variant, level, maximum);
    }
}

void TDI_ROW(composite_bytes)(uint8_t *out, const uint8_t *in, const uint8_t *background,
                              const uint8_t *mask, int64_t pixels)
{
    for (int64_t done = 0; done < pixels; done += BLOCK) {
        const int64_t length = tdi_least(pixels - done, BLOCK);
        uint8_t masks[3 * BLOCK];
        for (int64_t i = 0; i < length; i++) {
            masks[3 * i] = masks[3 * i + 1] = masks[3 * i + 2] = mask[done + i];
        }
        for (int64_t i = 0; i < 3 * length; i++) {
            out[3 * done + i] =
                tdi_composite_byte(in[3 * done + i], background[3 * done + i], masks[i]);
        }
    }
}
