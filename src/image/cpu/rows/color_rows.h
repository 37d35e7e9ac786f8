/* The rows of the stages in pixel/color.h and pixel/adjust.h. In each, `out` may be `in`. */
#ifndef TDI_IMAGE_CPU_ROWS_COLOR_ROWS_H
#define TDI_IMAGE_CPU_ROWS_COLOR_ROWS_H

#include "image/pass.h"

enum {
    TDI_COLOR_BLOCK = 32
};

static inline bool tdi_is_red_first(uint32_t variant)
{
    return (variant & TDI_COLOR_RED_FIRST) != 0;
}

/* Calls an inlined function with the variant's conversion and hue as a constant last argument. */
#define TDI_WITH_CONVERSION(variant, function, ...)                                                \
    do {                                                                                           \
        switch ((variant) & ~(uint32_t)TDI_COLOR_RED_FIRST) {                                      \
        case TDI_COLOR_TO_HSV:                                                                     \
            function(__VA_ARGS__, TDI_COLOR_TO_HSV);                                               \
            break;                                                                                 \
        case TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE:                                                \
            function(__VA_ARGS__, TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE);                          \
            break;                                                                                 \
        case TDI_COLOR_FROM_HSV:                                                                   \
            function(__VA_ARGS__, TDI_COLOR_FROM_HSV);                                             \
            break;                                                                                 \
        case TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE:                                              \
            function(__VA_ARGS__, TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE);                        \
            break;                                                                                 \
        case TDI_COLOR_TO_YUV:                                                                     \
            function(__VA_ARGS__, TDI_COLOR_TO_YUV);                                               \
            break;                                                                                 \
        default:                                                                                   \
            function(__VA_ARGS__, TDI_COLOR_FROM_YUV);                                             \
        }                                                                                          \
    } while (0)

/* Pixels of three channels, by a colour stage's variant. */
typedef void tdi_color_bytes_row(uint8_t *out, const uint8_t *in, int64_t pixels, uint32_t variant);
typedef void tdi_color_words_row(uint16_t *out, const uint16_t *in, int64_t pixels,
                                 uint32_t variant);
typedef void tdi_color_floats_row(float *out, const float *in, int64_t pixels, uint32_t variant);

/* Pixels of three channels. */
typedef void tdi_twist_bytes_row(uint8_t *out, const uint8_t *in, int64_t pixels,
                                 const tdi_twist_args *args);
/* Pixels of three or four channels. */
typedef void tdi_twist_floats_row(float *out, const float *in, int64_t pixels, int channels,
                                  const tdi_twist_args *args);

/* Each value has its own exponent. With `are_bytes`, the values are from 0 to 255. */
typedef void tdi_gamma_floats_row(float *out, const float *in, const float *exponents,
                                  int64_t count, bool are_bytes);

/* Of TD_U8, TD_U16, TD_I16, TD_F32 or TD_F64. */
typedef void tdi_threshold_values_row(void *out, const void *in, td_dtype dtype, int64_t count,
                                      uint32_t variant, double level, double maximum);

/* Pixels of three channels, with one byte of `mask` for each. */
typedef void tdi_composite_bytes_row(uint8_t *out, const uint8_t *in, const uint8_t *background,
                                     const uint8_t *mask, int64_t pixels);

#define TDI_COLOR_ROWS(X)                                                                          \
    X(color_bytes)                                                                                 \
    X(color_words)                                                                                 \
    X(color_floats)                                                                                \
    X(twist_bytes)                                                                                 \
    X(twist_floats)                                                                                \
    X(gamma_floats)                                                                                \
    X(threshold_values)                                                                            \
    X(composite_bytes)

#endif
