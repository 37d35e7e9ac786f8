#include "image/ops/cvtcolor_subsampled.h"

/* X(code, source channels, result channels, stage, variant). In a shuffle's variant each
 * hexadecimal digit, from the right, names the source of a channel; 4 is opaque alpha. */
#define CODES(X)                                                                                   \
    X(BGR2BGRA, 3, 4, SHUFFLE, 0x4210)                                                             \
    X(BGRA2BGR, 4, 3, SHUFFLE, 0x210)                                                              \
    X(BGR2RGBA, 3, 4, SHUFFLE, 0x4012)                                                             \
    X(RGBA2BGR, 4, 3, SHUFFLE, 0x012)                                                              \
    X(BGR2RGB, 3, 3, SHUFFLE, 0x012)                                                               \
    X(BGRA2RGBA, 4, 4, SHUFFLE, 0x3012)                                                            \
    X(BGR2GRAY, 3, 1, GREY, 0)                                                                     \
    X(RGB2GRAY, 3, 1, GREY, 2)                                                                     \
    X(GRAY2BGR, 1, 3, SHUFFLE, 0x000)                                                              \
    X(GRAY2BGRA, 1, 4, SHUFFLE, 0x4000)                                                            \
    X(BGRA2GRAY, 4, 1, GREY, 0)                                                                    \
    X(RGBA2GRAY, 4, 1, GREY, 2)                                                                    \
    X(BGR2HSV, 3, 3, COLOR, TDI_COLOR_TO_HSV)                                                      \
    X(RGB2HSV, 3, 3, COLOR, TDI_COLOR_TO_HSV | TDI_COLOR_RED_FIRST)                                \
    X(HSV2BGR, 3, 3, COLOR, TDI_COLOR_FROM_HSV)                                                    \
    X(HSV2RGB, 3, 3, COLOR, TDI_COLOR_FROM_HSV | TDI_COLOR_RED_FIRST)                              \
    X(BGR2HSV_FULL, 3, 3, COLOR, TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE)                            \
    X(RGB2HSV_FULL, 3, 3, COLOR, TDI_COLOR_TO_HSV | TDI_COLOR_FULL_HUE | TDI_COLOR_RED_FIRST)      \
    X(HSV2BGR_FULL, 3, 3, COLOR, TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE)                          \
    X(HSV2RGB_FULL, 3, 3, COLOR, TDI_COLOR_FROM_HSV | TDI_COLOR_FULL_HUE | TDI_COLOR_RED_FIRST)    \
    X(BGR2YUV, 3, 3, COLOR, TDI_COLOR_TO_YUV)                                                      \
    X(RGB2YUV, 3, 3, COLOR, TDI_COLOR_TO_YUV | TDI_COLOR_RED_FIRST)                                \
    X(YUV2BGR, 3, 3, COLOR, TDI_COLOR_FROM_YUV)                                                    \
    X(YUV2RGB, 3, 3, COLOR, TDI_COLOR_FROM_YUV | TDI_COLOR_RED_FIRST)

#define CHOICE(code, ...) {#code, TD_COLOR_##code},
#define CONVERSION(code, from, to, kind, variant)                                                  \
    [TD_COLOR_##code] = {#code, from, to, TDI_POINT_##kind, variant},

static const tdi_enum codes = {
    "ColorConversion", (const tdi_choice[]){CODES(CHOICE) TDI_SUBSAMPLED_CODES(CHOICE){NULL, 0}}};

static const struct conversion {
    const char *name;
    int32_t from;
    int32_t to;
    tdi_point_kind kind;
    uint32_t variant;
} conversions[] = {CODES(CONVERSION)};

static const tdi_param params[] = {
    TDI_ENUM(td_cvtcolor_opts, code, codes, "The conversion."),
    {0},
};

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_color_code code = ((const td_cvtcolor_opts *)options)->code;
    if (tdi_is_subsampled_code(code)) {
        return tdi_lower_subsampled(image, code, TDI_YUV_OPENCV, false);
    }
    const struct conversion *conversion = &conversions[code];
    const tdi_format format = image->format;
    if (format.channels != conversion->from) {
        return tdi_fail(TD_INVALID, "src must have %d channels for code %s, got %d",
                        conversion->from, conversion->name, format.channels);
    }
    const bool is_hsv =
        conversion->kind == TDI_POINT_COLOR && conversion->variant < TDI_COLOR_TO_YUV;
    const uint32_t dtypes = TDI_DTYPE(TD_U8) | (is_hsv ? 0 : TDI_DTYPE(TD_U16)) | TDI_FLOATS;
    if (conversion->kind != TDI_POINT_SHUFFLE && (dtypes & TDI_DTYPE(format.dtype)) == 0) {
        return tdi_fail(TD_INVALID, "src must be uint8, %sfloat16 or float32 for code %s, got %s",
                        is_hsv ? "" : "uint16, ", conversion->name, td_dtype_name(format.dtype));
    }
    return tdi_add_point(image, conversion->kind, conversion->variant,
                         (tdi_format){format.dtype, conversion->to}, NULL);
}

const tdi_op tdi_op_cvtcolor = {
    .name = "cvtcolor",
    .doc = "Converts colours. Grey keeps a channel axis of 1. Grey and YUV need an unsigned type, "
           "float16 or float32; so does HSV, but not uint16. Hue runs from 0 to 179 in uint8, or "
           "to 255 with _FULL, and to 360 in floats. Added alpha is the type's maximum, or 1.0. "
           "YUV 4:2:0 is uint8 of shape (H * 3 / 2, W, 1), and 4:2:2 of shape (H, W, 2) or (H, 2 * "
           "W, 1); both are BT.601 with limited range, and their subsampled sides are even.",
    .promise = "cv2.cvtColor: exact on integers, but from HSV within 1 level. Floats are within "
               "1e-6 of the result's range.",
    .params = params,
    .opts_size = sizeof(td_cvtcolor_opts),
    .dtypes = TDI_NUMBER_DTYPES,
    .lower = lower,
};

td_status td_cvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                      const td_cvtcolor_opts *opts)
{
    return tdi_apply(&tdi_op_cvtcolor, stream, dst, src, opts);
}
