/* Colour stages: three channels to and from HSV and YUV, with OpenCV's constants. */
#ifndef TDI_IMAGE_PIXEL_COLOR_H
#define TDI_IMAGE_PIXEL_COLOR_H

#include "image/pixel/scalar.h"

/* A variant is one conversion, with either of the two flags. */
enum {
    TDI_COLOR_FULL_HUE = 1, /* a byte's whole range, instead of 0 to 179 */
    TDI_COLOR_RED_FIRST = 2,
    TDI_COLOR_TO_HSV = 0 << 2,
    TDI_COLOR_FROM_HSV = 1 << 2,
    TDI_COLOR_TO_YUV = 2 << 2,
    TDI_COLOR_FROM_YUV = 3 << 2,
    TDI_COLOR_CONVERSION = 3 << 2,
};

enum {
    TDI_HSV_SHIFT = 12,
    TDI_YUV_SHIFT = 14,
    TDI_Y_BLUE = 1868,
    TDI_Y_GREEN = 9617,
    TDI_Y_RED = 4899,
    TDI_U_BLUE = 8061,
    TDI_V_RED = 14369,
    TDI_BLUE_U = 33292,
    TDI_GREEN_U = -6472,
    TDI_GREEN_V = -9519,
    TDI_RED_V = 18678,
};

/* Blue, green and red; or hue, saturation and value; or Y, U and V. */
typedef struct tdi_color_ints {
    int32_t v[3];
} tdi_color_ints;

typedef struct tdi_color_floats {
    float v[3];
} tdi_color_floats;

TDI_INLINE bool tdi_color_makes_bgr(uint32_t variant)
{
    return (variant & TDI_COLOR_FROM_HSV) != 0;
}

/* Where channel `c` of the functions below is, in a stage's input or in its result. */
TDI_INLINE int tdi_color_channel(uint32_t variant, bool is_result, int c)
{
    const bool is_reversed =
        (variant & TDI_COLOR_RED_FIRST) != 0 && tdi_color_makes_bgr(variant) == is_result;
    return is_reversed ? 2 - c : c;
}

/* OpenCV's full hue is a turn of 256 on the way there, and of 255 on the way back. */
TDI_INLINE int32_t tdi_byte_hue_turn(uint32_t variant)
{
    if ((variant & TDI_COLOR_FULL_HUE) == 0) {
        return 180;
    }
    return tdi_color_makes_bgr(variant) ? 255 : 256;
}

TDI_INLINE int32_t tdi_descale(int32_t value, int shift)
{
    return (value + (1 << (shift - 1))) >> shift;
}

/* The nearest integer to numerator / divisor, or anything for a divisor of 0. HSV's quotients are
 * more than 2^-21 of themselves from a tie, so a rough division will do. */
TDI_INLINE int32_t tdi_hsv_quotient(int32_t numerator, int32_t divisor)
{
#ifdef __CUDACC_RTC__
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"((float)divisor));
    /* A subnormal's bits count whole units, so this product rounds with no conversion. */
    return __float_as_int(reciprocal * __int_as_float(numerator));
#else
    return (int32_t)((float)numerator / (float)tdi_max(divisor, 1) + 0.5F);
#endif
}

TDI_INLINE tdi_color_ints tdi_bytes_to_hsv(tdi_color_ints bgr, int32_t turn)
{
    const int32_t blue = bgr.v[0];
    const int32_t green = bgr.v[1];
    const int32_t red = bgr.v[2];
    const int32_t value = tdi_max(tdi_max(blue, green), red);
    const int32_t range = value - tdi_min(tdi_min(blue, green), red);
    const int32_t not_red = value == green ? blue - red + 2 * range : red - green + 4 * range;
    const int32_t angle = value == red ? green - blue : not_red;
    const int32_t hue_unit = turn % 3 == 0
                                 ? tdi_hsv_quotient((turn << TDI_HSV_SHIFT) / 6, range)
                                 : tdi_hsv_quotient((turn << TDI_HSV_SHIFT) / 2, 3 * range);
    const uint32_t hue = (uint32_t)tdi_descale(angle * hue_unit, TDI_HSV_SHIFT);
    const uint32_t turned = hue + (uint32_t)turn;
    const tdi_color_ints hsv = {
        {(int32_t)(turned < hue ? turned : hue),
         tdi_descale(range * tdi_hsv_quotient(255 << TDI_HSV_SHIFT, value), TDI_HSV_SHIFT), value}};
    return hsv;
}

TDI_INLINE float tdi_larger(float a, float b)
{
    return a > b ? a : b;
}

TDI_INLINE float tdi_smaller(float a, float b)
{
    return a < b ? a : b;
}

/* NaN gives 0. */
TDI_INLINE float tdi_within_unit(float value)
{
#ifdef __CUDACC_RTC__
    return __saturatef(value);
#else
    return tdi_smaller(tdi_larger(value, 0.0F), 1.0F);
#endif
}

/* Hue is in degrees. */
TDI_INLINE tdi_color_floats tdi_floats_to_hsv(tdi_color_floats bgr)
{
    const float epsilon = 1.1920929e-7F;
    const float blue = bgr.v[0];
    const float green = bgr.v[1];
    const float red = bgr.v[2];
    const float value = tdi_larger(tdi_larger(blue, green), red);
    const float range = value - tdi_smaller(tdi_smaller(blue, green), red);
    const float not_red = value == green ? blue - red : red - green;
    const float start = value == green ? 120.0F : 240.0F;
    const float hue = fmaf(value == red ? green - blue : not_red, 60.0F / (range + epsilon),
                           value == red ? 0.0F : start);
    const tdi_color_floats hsv = {
        {hue < 0 ? hue + 360.0F : hue, range / (fabsf(value) + epsilon), value}};
    return hsv;
}

/* `sixths` is the hue, from 0 to 6. A channel fades linearly between one and two sixths from its
 * own hue. */
TDI_INLINE tdi_color_floats tdi_hue_to_bgr(float sixths, float saturation, float value)
{
    const float fall = -(value * saturation);
    const tdi_color_floats bgr = {
        {fmaf(fall, tdi_within_unit(fabsf(sixths - 4.0F) - 1.0F), value),
         fmaf(fall, tdi_within_unit(fabsf(sixths - 2.0F) - 1.0F), value),
         fmaf(fall, tdi_within_unit(2.0F - fabsf(sixths - 3.0F)), value)}};
    return bgr;
}

TDI_INLINE tdi_color_floats tdi_floats_from_hsv(tdi_color_floats hsv)
{
    const float sixths = hsv.v[0] * (6.0F / 360);
    return tdi_hue_to_bgr(fmaf(floorf(sixths * (1.0F / 6)), -6.0F, sixths), hsv.v[1], hsv.v[2]);
}

TDI_INLINE tdi_color_ints tdi_bytes_from_hsv(tdi_color_ints hsv, int32_t turn)
{
    const int32_t hue = hsv.v[0] < turn ? hsv.v[0] : hsv.v[0] - turn;
    const tdi_color_floats bgr = tdi_hue_to_bgr((float)hue * (6.0F / (float)turn),
                                                (float)hsv.v[1] * (1.0F / 255), (float)hsv.v[2]);
    const tdi_color_ints rounded = {
        {(int32_t)(bgr.v[0] + 0.5F), (int32_t)(bgr.v[1] + 0.5F), (int32_t)(bgr.v[2] + 0.5F)}};
    return rounded;
}

/* `top` is the largest value of the type. */
TDI_INLINE tdi_color_ints tdi_ints_to_yuv(tdi_color_ints bgr, int32_t top)
{
    const int32_t y = tdi_descale(
        TDI_Y_BLUE * bgr.v[0] + TDI_Y_GREEN * bgr.v[1] + TDI_Y_RED * bgr.v[2], TDI_YUV_SHIFT);
    const int32_t u = tdi_descale(TDI_U_BLUE * (bgr.v[0] - y), TDI_YUV_SHIFT);
    const int32_t v = tdi_descale(TDI_V_RED * (bgr.v[2] - y), TDI_YUV_SHIFT);
    const tdi_color_ints yuv = {{y, top / 2 + 1 + u, tdi_clamp(top / 2 + 1 + v, 0, top)}};
    return yuv;
}

TDI_INLINE tdi_color_ints tdi_ints_from_yuv(tdi_color_ints yuv, int32_t top)
{
    const int32_t y = yuv.v[0];
    const int32_t u = yuv.v[1] - (top / 2 + 1);
    const int32_t v = yuv.v[2] - (top / 2 + 1);
    const tdi_color_ints bgr = {
        {tdi_clamp(y + tdi_descale(TDI_BLUE_U * u, TDI_YUV_SHIFT), 0, top),
         tdi_clamp(y + tdi_descale(TDI_GREEN_U * u + TDI_GREEN_V * v, TDI_YUV_SHIFT), 0, top),
         tdi_clamp(y + tdi_descale(TDI_RED_V * v, TDI_YUV_SHIFT), 0, top)}};
    return bgr;
}

TDI_INLINE tdi_color_floats tdi_floats_to_yuv(tdi_color_floats bgr)
{
    const float y = fmaf(bgr.v[2], 0.299F, fmaf(bgr.v[1], 0.587F, bgr.v[0] * 0.114F));
    const tdi_color_floats yuv = {
        {y, fmaf(bgr.v[0] - y, 0.492F, 0.5F), fmaf(bgr.v[2] - y, 0.877F, 0.5F)}};
    return yuv;
}

TDI_INLINE tdi_color_floats tdi_floats_from_yuv(tdi_color_floats yuv)
{
    const float y = yuv.v[0];
    const float u = yuv.v[1] - 0.5F;
    const float v = yuv.v[2] - 0.5F;
    const tdi_color_floats bgr = {
        {fmaf(u, 2.032F, y), fmaf(v, -0.581F, fmaf(u, -0.395F, y)), fmaf(v, 1.140F, y)}};
    return bgr;
}

/* HSV takes only bytes. */
TDI_INLINE tdi_color_ints tdi_convert_color_ints(uint32_t variant, tdi_color_ints color,
                                                 int32_t top)
{
    switch (variant & TDI_COLOR_CONVERSION) {
    case TDI_COLOR_TO_HSV:
        return tdi_bytes_to_hsv(color, tdi_byte_hue_turn(variant));
    case TDI_COLOR_FROM_HSV:
        return tdi_bytes_from_hsv(color, tdi_byte_hue_turn(variant));
    case TDI_COLOR_TO_YUV:
        return tdi_ints_to_yuv(color, top);
    default:
        return tdi_ints_from_yuv(color, top);
    }
}

TDI_INLINE tdi_color_floats tdi_convert_color_floats(uint32_t variant, tdi_color_floats color)
{
    switch (variant & TDI_COLOR_CONVERSION) {
    case TDI_COLOR_TO_HSV:
        return tdi_floats_to_hsv(color);
    case TDI_COLOR_FROM_HSV:
        return tdi_floats_from_hsv(color);
    case TDI_COLOR_TO_YUV:
        return tdi_floats_to_yuv(color);
    default:
        return tdi_floats_from_yuv(color);
    }
}

#endif
