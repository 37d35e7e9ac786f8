/* The codes of cvtcolor and advcvtcolor that read or write YUV 4:2:0 and 4:2:2. */
#ifndef TDI_IMAGE_OPS_CVTCOLOR_SUBSAMPLED_H
#define TDI_IMAGE_OPS_CVTCOLOR_SUBSAMPLED_H

#include "image/plan/lower.h"

/* X(code, packing, channels of the colour side, index of blue, whether it encodes). */
#define TDI_DECODING_CODES(X, packing)                                                             \
    X(YUV2RGB_##packing, packing, 3, 2, false)                                                     \
    X(YUV2BGR_##packing, packing, 3, 0, false)                                                     \
    X(YUV2RGBA_##packing, packing, 4, 2, false)                                                    \
    X(YUV2BGRA_##packing, packing, 4, 0, false)

#define TDI_420_CODES(X, packing)                                                                  \
    TDI_DECODING_CODES(X, packing)                                                                 \
    X(RGB2YUV_##packing, packing, 3, 2, true)                                                      \
    X(BGR2YUV_##packing, packing, 3, 0, true)                                                      \
    X(RGBA2YUV_##packing, packing, 4, 2, true)                                                     \
    X(BGRA2YUV_##packing, packing, 4, 0, true)

#define TDI_SUBSAMPLED_CODES(X)                                                                    \
    TDI_420_CODES(X, NV12)                                                                         \
    TDI_420_CODES(X, NV21)                                                                         \
    TDI_420_CODES(X, I420)                                                                         \
    TDI_420_CODES(X, YV12)                                                                         \
    TDI_DECODING_CODES(X, UYVY)                                                                    \
    TDI_DECODING_CODES(X, YUY2)                                                                    \
    TDI_DECODING_CODES(X, YVYU)                                                                    \
    X(YUV2GRAY_420, NV12, 1, 0, false)                                                             \
    X(YUV2GRAY_UYVY, UYVY, 1, 0, false)                                                            \
    X(YUV2GRAY_YUY2, YUY2, 1, 0, false)

/* `code` is one that cvtcolor takes. */
bool tdi_is_subsampled_code(td_color_code code);

td_status tdi_lower_subsampled(tdi_lowering *image, td_color_code code, tdi_yuv_matrix matrix,
                               bool is_full_range);

#endif
