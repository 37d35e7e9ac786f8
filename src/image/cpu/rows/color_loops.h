/* The rows of color_rows.h that compilers vectorise well enough, built as loops.h is. The includer
 * first defines split_words, merge_words, split_floats and merge_floats, which take TDI_COLOR_BLOCK
 * pixels to planes and back. The first channel goes with plane `first`, 0 or 2. */
#include "image/cpu/rows/rows.h"

/* Defines a loop over pixels of three channels. `work` is an expression that makes a struct of type
 * `colors` from `color`, which is another, and from `args` and `conversion`. */
#define DEFINE_COLOR_LOOP(name, type, kind, colors, args_type, work)                               \
    TDI_ALWAYS_INLINE void name##_block(type out[], const type in[], args_type args,               \
                                        bool is_red_first, uint32_t conversion)                    \
    {                                                                                              \
        (void)args;                                                                                \
        const bool makes_bgr = tdi_color_makes_bgr(conversion);                                    \
        _Alignas(32) type planes[3][TDI_COLOR_BLOCK];                                              \
        split_##kind(planes, in, is_red_first && !makes_bgr ? 2 : 0);                              \
        for (int i = 0; i < TDI_COLOR_BLOCK; i++) {                                                \
            const colors color = {{planes[0][i], planes[1][i], planes[2][i]}};                     \
            const colors result = work;                                                            \
            for (int c = 0; c < 3; c++) {                                                          \
                planes[c][i] = (type)result.v[c];                                                  \
            }                                                                                      \
        }                                                                                          \
        merge_##kind(out, planes, is_red_first && makes_bgr ? 2 : 0);                              \
    }                                                                                              \
    TDI_ALWAYS_INLINE void name(type out[], const type in[], int64_t pixels, args_type args,       \
                                bool is_red_first, uint32_t conversion)                            \
    {                                                                                              \
        for (int64_t x = 0; x < pixels; x += TDI_COLOR_BLOCK) {                                    \
            type rest[3 * TDI_COLOR_BLOCK];                                                        \
            const bool is_whole = pixels - x >= TDI_COLOR_BLOCK;                                   \
            const size_t bytes = 3 * sizeof(type) * (size_t)(pixels - x);                          \
            if (!is_whole) {                                                                       \
                memcpy(memset(rest, 0, sizeof rest), in + 3 * x, bytes);                           \
            }                                                                                      \
            name##_block(is_whole ? out + 3 * x : rest, is_whole ? in + 3 * x : rest, args,        \
                         is_red_first, conversion);                                                \
            if (!is_whole) {                                                                       \
                memcpy(out + 3 * x, rest, bytes);                                                  \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_COLOR_LOOP(word_loop, uint16_t, words, tdi_color_ints, int32_t,
                  tdi_convert_color_ints(conversion, color, args))
DEFINE_COLOR_LOOP(float_loop, float, floats, tdi_color_floats, int32_t,
                  tdi_convert_color_floats(conversion, color))
DEFINE_COLOR_LOOP(twist_loop, float, floats, tdi_color_floats, tdi_twist_args,
                  tdi_twist_color(&args, color))

void TDI_ROW(color_words)(uint16_t *out, const uint16_t *in, int64_t pixels, uint32_t variant)
{
    if (tdi_color_makes_bgr(variant)) {
        word_loop(out, in, pixels, UINT16_MAX, tdi_is_red_first(variant), TDI_COLOR_FROM_YUV);
    } else {
        word_loop(out, in, pixels, UINT16_MAX, tdi_is_red_first(variant), TDI_COLOR_TO_YUV);
    }
}

void TDI_ROW(color_floats)(float *out, const float *in, int64_t pixels, uint32_t variant)
{
    TDI_WITH_CONVERSION(variant & ~(uint32_t)TDI_COLOR_FULL_HUE, float_loop, out, in, pixels, 0,
                        tdi_is_red_first(variant));
}

void TDI_ROW(twist_floats)(float *out, const float *in, int64_t pixels, int channels,
                           const tdi_twist_args *args)
{
    const tdi_twist_args matrix = *args;
    if (channels == 3) {
        twist_loop(out, in, pixels, matrix, false, 0);
        return;
    }
    for (int64_t i = 0; i < 4 * pixels; i += 4) {
        const tdi_color_floats color =
            tdi_twist_color(&matrix, (tdi_color_floats){{in[i], in[i + 1], in[i + 2]}});
        for (int c = 0; c < 4; c++) {
            out[i + c] = c < 3 ? color.v[c] : in[i + 3];
        }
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
    enum {
        BLOCK = 128
    };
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
