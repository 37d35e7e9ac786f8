/* Point stages that adjust values: gamma, colour matrices, thresholds and compositing. */
#ifndef TDI_IMAGE_PIXEL_ADJUST_H
#define TDI_IMAGE_PIXEL_ADJUST_H

#include "array/view.h"
#include "image/pixel/color.h"

typedef struct tdi_gamma_args {
    float exponents[4]; /* one for each channel; not negative */
} tdi_gamma_args;

/* The logarithm and the power below are polynomials, so that every device gives the same bits. */
TDI_INLINE float tdi_log2_of_unit(float value)
{
    const float normal = value * 16777216.0F;
    int32_t bits;
    memcpy(&bits, &normal, sizeof bits);
    const int32_t exponent = (bits - 0x3F3504F3) >> 23; /* which centres the mantissa on 1 */
    bits -= exponent * (1 << 23);
    float mantissa;
    memcpy(&mantissa, &bits, sizeof bits);
    const float t = mantissa - 1.0F;
    float sum = 0.12614846F;
    sum = fmaf(sum, t, -0.20742103F);
    sum = fmaf(sum, t, 0.21566986F);
    sum = fmaf(sum, t, -0.23892035F);
    sum = fmaf(sum, t, 0.28791833F);
    sum = fmaf(sum, t, -0.36070484F);
    sum = fmaf(sum, t, 0.4809106F);
    sum = fmaf(sum, t, -0.72134733F);
    sum = fmaf(sum, t, 1.442695F);
    return fmaf(sum, t, (float)(exponent - 24));
}

/* For a power that is not positive. Under -126 it gives 0. */
TDI_INLINE float tdi_exp2_to_unit(float power)
{
    const float bounded = tdi_larger(power, -127.0F);
    const float biased = bounded + 12583039.0F; /* 1.5 * 2^23 rounds, and 127 is the bias */
    const float t = bounded - (biased - 12583039.0F);
    uint32_t bits;
    memcpy(&bits, &biased, sizeof bits);
    bits <<= 23;
    float whole;
    memcpy(&whole, &bits, sizeof bits);
    float sum = 0.00015461448F;
    sum = fmaf(sum, t, 0.0013390867F);
    sum = fmaf(sum, t, 0.009618057F);
    sum = fmaf(sum, t, 0.05550357F);
    sum = fmaf(sum, t, 0.2402265F);
    sum = fmaf(sum, t, 0.6931472F);
    return fmaf(sum, t, 1.0F) * whole;
}

/* Of a value cut to 0..1. As in C, 0 to the power 0 is 1. */
TDI_INLINE float tdi_gamma_value(float value, float exponent)
{
    const float base = tdi_within_unit(value);
    const float power = tdi_exp2_to_unit(exponent * tdi_log2_of_unit(base));
    const float of_zero = exponent > 0 ? 0.0F : 1.0F;
    return base > 0 ? power : of_zero;
}

/* Before rounding. */
TDI_INLINE float tdi_gamma_byte(float value, float exponent)
{
    return 255.0F * tdi_gamma_value(value * (1.0F / 255), exponent);
}

/* A twist's variant is TDI_TWIST_WIDE if it computes in double. A fourth channel is copied. */
enum {
    TDI_TWIST_WIDE = 1
};

/* A row has the weights of three channels, then an offset. */
typedef union tdi_twist_args {
    float narrow[3][4];
    double wide[3][4];
} tdi_twist_args;

TDI_INLINE float tdi_twist_float(const float *row, float a, float b, float c)
{
    return fmaf(c, row[2], fmaf(b, row[1], fmaf(a, row[0], row[3])));
}

TDI_INLINE tdi_color_floats tdi_twist_color(const tdi_twist_args *args, tdi_color_floats color)
{
    tdi_color_floats result;
    for (int c = 0; c < 3; c++) {
        result.v[c] = tdi_twist_float(args->narrow[c], color.v[0], color.v[1], color.v[2]);
    }
    return result;
}

TDI_INLINE double tdi_twist_double(const double *row, double a, double b, double c)
{
    return fma(c, row[2], fma(b, row[1], fma(a, row[0], row[3])));
}

/* A reorder stage is a shuffle whose sources are arguments, and in which TDI_SHUFFLE_OPAQUE is 0.
 */
typedef struct tdi_reorder_args {
    uint32_t sources;
} tdi_reorder_args;

/* A number for each image: `constant`, unless the device holds an array of them. */
typedef struct tdi_image_number {
    char *data;
    int64_t stride;
    double constant;
    int32_t is_float32; /* the array's type, instead of float64 */
} tdi_image_number;

TDI_INLINE double tdi_image_number_at(const tdi_image_number *number, int64_t image)
{
    if (!number->data) {
        return number->constant;
    }
    const char *entry = number->data + image * number->stride;
    return number->is_float32 ? (double)*(const float *)entry : *(const double *)entry;
}

/* A threshold's variant is one of these, which are td_threshold_type's. */
enum {
    TDI_THRESHOLD_BINARY = 1,
    TDI_THRESHOLD_BINARY_INV = 2,
    TDI_THRESHOLD_TRUNC = 4,
    TDI_THRESHOLD_TOZERO = 8,
    TDI_THRESHOLD_TOZERO_INV = 16,
};

typedef struct tdi_threshold_args {
    tdi_image_number level;
    tdi_image_number maximum;
} tdi_threshold_args;

/* The arguments of a threshold, as values of an integer type. */
typedef struct tdi_integer_threshold {
    int32_t level;
    int32_t maximum;
    bool is_below_all; /* `level` was raised to the type's lowest value */
} tdi_integer_threshold;

TDI_INLINE tdi_integer_threshold tdi_integer_threshold_of(double level, double maximum, double low,
                                                          double high)
{
    const tdi_integer_threshold found = {tdi_round_f64(floor(level), low, high),
                                         tdi_round_f64(maximum, low, high), level < low};
    return found;
}

/* For values of any one type. NaN is neither above the level nor under it. */
#define TDI_THRESHOLD(variant, value, is_above, is_under, level, maximum)                          \
    ((variant) == TDI_THRESHOLD_BINARY       ? ((is_above) ? (maximum) : 0)                        \
     : (variant) == TDI_THRESHOLD_BINARY_INV ? ((is_under) ? (maximum) : 0)                        \
     : (variant) == TDI_THRESHOLD_TRUNC      ? ((is_above) ? (level) : (value))                    \
     : (variant) == TDI_THRESHOLD_TOZERO     ? ((is_above) ? (value) : 0)                          \
                                             : ((is_under) ? (value) : 0))

/* The stage's input is the foreground. All three are bytes, and the mask has one channel. */
typedef struct tdi_composite_args {
    tdi_view background;
    tdi_view mask;
} tdi_composite_args;

/* Rounds to nearest; there are no ties. Every step fits 16 bits. */
TDI_INLINE uint8_t tdi_composite_byte(uint8_t foreground, uint8_t background, uint8_t mask)
{
    const uint16_t sum = (uint16_t)(foreground * mask + background * (uint8_t)~mask + 127);
    return (uint8_t)(sum / 255);
}

#endif
