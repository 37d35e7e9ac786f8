/* Conversions between colour spaces. */
#ifndef TREADLE_IMAGE_COLOR_H
#define TREADLE_IMAGE_COLOR_H

#include "treadle/image/options.h"

/* OpenCV's colour conversion codes. Where only one of two names that exchange BGR and RGB is
 * listed, they are the same code. */
typedef enum td_color_code {
    TD_COLOR_BGR2BGRA = 0,
    TD_COLOR_BGRA2BGR = 1,
    TD_COLOR_BGR2RGBA = 2,
    TD_COLOR_RGBA2BGR = 3,
    TD_COLOR_BGR2RGB = 4,
    TD_COLOR_BGRA2RGBA = 5,
    TD_COLOR_BGR2GRAY = 6,
    TD_COLOR_RGB2GRAY = 7,
    TD_COLOR_GRAY2BGR = 8,
    TD_COLOR_GRAY2BGRA = 9,
    TD_COLOR_BGRA2GRAY = 10,
    TD_COLOR_RGBA2GRAY = 11,
    TD_COLOR_BGR2HSV = 40,
    TD_COLOR_RGB2HSV = 41,
    TD_COLOR_HSV2BGR = 54,
    TD_COLOR_HSV2RGB = 55,
    TD_COLOR_BGR2HSV_FULL = 66,
    TD_COLOR_RGB2HSV_FULL = 67,
    TD_COLOR_HSV2BGR_FULL = 70,
    TD_COLOR_HSV2RGB_FULL = 71,
    TD_COLOR_BGR2YUV = 82,
    TD_COLOR_RGB2YUV = 83,
    TD_COLOR_YUV2BGR = 84,
    TD_COLOR_YUV2RGB = 85,
    /* 4:2:0 is one channel with half as many rows again. 4:2:2 is two channels, or one of twice the
     * width. The values from 140 are CV-CUDA's. */
    TD_COLOR_YUV2RGB_NV12 = 90,
    TD_COLOR_YUV2BGR_NV12 = 91,
    TD_COLOR_YUV2RGB_NV21 = 92,
    TD_COLOR_YUV2BGR_NV21 = 93,
    TD_COLOR_YUV2RGBA_NV12 = 94,
    TD_COLOR_YUV2BGRA_NV12 = 95,
    TD_COLOR_YUV2RGBA_NV21 = 96,
    TD_COLOR_YUV2BGRA_NV21 = 97,
    TD_COLOR_YUV2RGB_YV12 = 98,
    TD_COLOR_YUV2BGR_YV12 = 99,
    TD_COLOR_YUV2RGB_I420 = 100,
    TD_COLOR_YUV2BGR_I420 = 101,
    TD_COLOR_YUV2RGBA_YV12 = 102,
    TD_COLOR_YUV2BGRA_YV12 = 103,
    TD_COLOR_YUV2RGBA_I420 = 104,
    TD_COLOR_YUV2BGRA_I420 = 105,
    TD_COLOR_YUV2GRAY_420 = 106,
    TD_COLOR_YUV2RGB_UYVY = 107,
    TD_COLOR_YUV2BGR_UYVY = 108,
    TD_COLOR_YUV2RGBA_UYVY = 111,
    TD_COLOR_YUV2BGRA_UYVY = 112,
    TD_COLOR_YUV2RGB_YUY2 = 115,
    TD_COLOR_YUV2BGR_YUY2 = 116,
    TD_COLOR_YUV2RGB_YVYU = 117,
    TD_COLOR_YUV2BGR_YVYU = 118,
    TD_COLOR_YUV2RGBA_YUY2 = 119,
    TD_COLOR_YUV2BGRA_YUY2 = 120,
    TD_COLOR_YUV2RGBA_YVYU = 121,
    TD_COLOR_YUV2BGRA_YVYU = 122,
    TD_COLOR_YUV2GRAY_UYVY = 123,
    TD_COLOR_YUV2GRAY_YUY2 = 124,
    TD_COLOR_RGB2YUV_I420 = 127,
    TD_COLOR_BGR2YUV_I420 = 128,
    TD_COLOR_RGBA2YUV_I420 = 129,
    TD_COLOR_BGRA2YUV_I420 = 130,
    TD_COLOR_RGB2YUV_YV12 = 131,
    TD_COLOR_BGR2YUV_YV12 = 132,
    TD_COLOR_RGBA2YUV_YV12 = 133,
    TD_COLOR_BGRA2YUV_YV12 = 134,
    TD_COLOR_RGB2YUV_NV12 = 140,
    TD_COLOR_BGR2YUV_NV12 = 141,
    TD_COLOR_RGB2YUV_NV21 = 142,
    TD_COLOR_BGR2YUV_NV21 = 143,
    TD_COLOR_RGBA2YUV_NV12 = 144,
    TD_COLOR_BGRA2YUV_NV12 = 145,
    TD_COLOR_RGBA2YUV_NV21 = 146,
    TD_COLOR_BGRA2YUV_NV21 = 147,
} td_color_code;

typedef struct td_cvtcolor_opts {
    TD_OPTS_HEADER;
    td_color_code code;
} td_cvtcolor_opts;

/* Converts colours, as OpenCV's cvtColor does. Grey keeps a channel axis of 1. Added alpha is the
 * type's maximum, or 1.0. */
TD_API td_status td_cvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                             const td_cvtcolor_opts *opts);

typedef enum td_color_spec {
    TD_COLOR_SPEC_BT601,
    TD_COLOR_SPEC_BT709,
    TD_COLOR_SPEC_BT2020,
} td_color_spec;

typedef struct td_advcvtcolor_opts {
    TD_OPTS_HEADER;
    td_color_code code; /* one that reads or writes YUV 4:2:0 or 4:2:2 */
    td_color_spec spec;
    int32_t full_range; /* 1 if YUV spans 0 to 255; 0 if Y spans 16 to 235 */
} td_advcvtcolor_opts;

/* Converts bytes to and from subsampled YUV, with a chosen matrix and range. Chroma is the mean of
 * each 2 x 2 pixels, and is repeated when it is read. */
TD_API td_status td_advcvtcolor(td_stream *stream, td_array **dst, const td_array *src,
                                const td_advcvtcolor_opts *opts);

#endif
