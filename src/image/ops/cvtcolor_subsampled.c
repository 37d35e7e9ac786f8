#include "image/ops/cvtcolor_subsampled.h"

#define CONVERSION(code, packing, channels, blue, encodes)                                         \
    [TD_COLOR_##code] = {#code, {TDI_##packing, blue, TDI_YUV_OPENCV, false}, channels, encodes},

static const struct conversion {
    const char *name;
    tdi_coding coding;
    int32_t channels;
    bool encodes;
} conversions[] = {TDI_SUBSAMPLED_CODES(CONVERSION)};

bool tdi_is_subsampled_code(td_color_code code)
{
    return code < TDI_COUNT_OF(conversions) && conversions[code].name != NULL;
}

static td_status refuse(const tdi_lowering *image, const struct conversion *conversion,
                        const char *wanted)
{
    return tdi_fail(TD_INVALID, "src must be %s for code %s, got (%d, %d, %d) of %s", wanted,
                    conversion->name, image->height, image->width, image->format.channels,
                    td_dtype_name(image->format.dtype));
}

static td_status encode(tdi_lowering *image, const struct conversion *conversion)
{
    if (image->format.dtype != TD_U8 || image->format.channels != conversion->channels ||
        image->width % 2 != 0 || image->height % 2 != 0) {
        return refuse(image, conversion,
                      conversion->channels == 3 ? "(H, W, 3) of uint8 with even H and W"
                                                : "(H, W, 4) of uint8 with even H and W");
    }
    if (image->height / 2 * 3 > TD_MAX_IMAGE_SIDE) {
        return tdi_fail(TD_INVALID, "the result would have more than %d rows", TD_MAX_IMAGE_SIDE);
    }
    return tdi_add_encode(image, conversion->coding);
}

static td_status decode_420(tdi_lowering *image, const struct conversion *conversion)
{
    if (image->format.dtype != TD_U8 || image->format.channels != 1 || image->width % 2 != 0 ||
        image->height % 3 != 0) {
        return refuse(image, conversion, "(H * 3 / 2, W, 1) of uint8 with even H and W");
    }
    const int32_t height = image->height / 3 * 2;
    return conversion->channels == 1 ? tdi_add_crop(image, 0, 0, image->width, height)
                                     : tdi_add_decode(image, conversion->coding, image->width,
                                                      height, conversion->channels);
}

static td_status decode_422(tdi_lowering *image, const struct conversion *conversion)
{
    const int32_t row_bytes = image->width * image->format.channels;
    if (image->format.dtype != TD_U8 || image->format.channels > 2 || row_bytes % 4 != 0) {
        return refuse(image, conversion, "(H, W, 2) or (H, 2 * W, 1) of uint8 with even W");
    }
    return tdi_add_decode(image, conversion->coding, row_bytes / 2, image->height,
                          conversion->channels);
}

td_status tdi_lower_subsampled(tdi_lowering *image, td_color_code code, tdi_yuv_matrix matrix,
                               bool is_full_range)
{
    struct conversion conversion = conversions[code];
    conversion.coding.matrix = (int32_t)matrix;
    conversion.coding.is_full_range = is_full_range;
    if (conversion.encodes) {
        return encode(image, &conversion);
    }
    return tdi_is_422(conversion.coding.packing) ? decode_422(image, &conversion)
                                                 : decode_420(image, &conversion);
}
