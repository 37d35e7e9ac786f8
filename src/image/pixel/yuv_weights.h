/* The arithmetic between RGB and the YUV of video, in fixed point. */
#ifndef TDI_IMAGE_PIXEL_YUV_WEIGHTS_H
#define TDI_IMAGE_PIXEL_YUV_WEIGHTS_H

#include "array/view.h"

typedef enum tdi_yuv_matrix {
    /* BT.601 with limited range, as cvtColor has it: its weights are short, luma below black counts
     * as black, and chroma is that of the top left pixel of each 2 x 2. The others take the mean.
     */
    TDI_YUV_OPENCV,
    TDI_YUV_BT601,
    TDI_YUV_BT709,
    TDI_YUV_BT2020,
} tdi_yuv_matrix;

enum {
    TDI_VIDEO_SHIFT = 20,
    TDI_VIDEO_HALF = 1 << (TDI_VIDEO_SHIFT - 1),
    TDI_CHROMA_ZERO = 128,
    /* Chroma is made from sums of four pixels. */
    TDI_CHROMA_SHIFT = TDI_VIDEO_SHIFT + 2,
    TDI_CHROMA_BIAS = (TDI_CHROMA_ZERO << TDI_CHROMA_SHIFT) + (1 << (TDI_CHROMA_SHIFT - 1)),
};

typedef struct tdi_yuv_weights {
    int32_t black;
    int32_t least_luma;
    int32_t colour_from_y;
    int32_t red_from_v;
    int32_t green_from_u;
    int32_t green_from_v;
    int32_t blue_from_u;
    int32_t y[3]; /* from blue, green and red */
    int32_t u[3];
    int32_t v[3];
    bool averages_chroma;
} tdi_yuv_weights;

TDI_INLINE int32_t tdi_yuv_weight(double positive)
{
    return (int32_t)(positive * (1 << (TDI_VIDEO_SHIFT + 1)) + 1) >> 1;
}

/* A kernel's arguments are constants, so there this costs nothing. */
TDI_INLINE tdi_yuv_weights tdi_yuv_weights_of(int32_t matrix, bool is_full_range)
{
    if (matrix == TDI_YUV_OPENCV) {
        const tdi_yuv_weights opencv = {16,
                                        16,
                                        1220542,
                                        1673527,
                                        -409993,
                                        -852492,
                                        2116026,
                                        {102760, 528482, 269484},
                                        {460324, -305135, -155188},
                                        {-74448, -385875, 460324},
                                        false};
        return opencv;
    }
    const bool is_601 = matrix == TDI_YUV_BT601;
    const bool is_709 = matrix == TDI_YUV_BT709;
    const double red = is_601 ? 0.299 : (is_709 ? 0.2126 : 0.2627);
    const double blue = is_601 ? 0.114 : (is_709 ? 0.0722 : 0.0593);
    const double green = 1 - red - blue;
    const double y = is_full_range ? 1 : 219.0 / 255;
    const double chroma = is_full_range ? 0.5 : 112.0 / 255;
    const double u = chroma / (1 - blue); /* for each level of blue less luma */
    const double v = chroma / (1 - red);
    const tdi_yuv_weights weights = {
        is_full_range ? 0 : 16,
        0,
        tdi_yuv_weight(1 / y),
        tdi_yuv_weight(1 / v),
        -tdi_yuv_weight(blue / (green * u)),
        -tdi_yuv_weight(red / (green * v)),
        tdi_yuv_weight(1 / u),
        {tdi_yuv_weight(y * blue), tdi_yuv_weight(y * green), tdi_yuv_weight(y * red)},
        {tdi_yuv_weight(chroma), -tdi_yuv_weight(u * green), -tdi_yuv_weight(u * red)},
        {-tdi_yuv_weight(v * blue), -tdi_yuv_weight(v * green), tdi_yuv_weight(chroma)},
        true};
    return weights;
}

TDI_INLINE int32_t tdi_yuv_byte(int32_t sum)
{
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900
    int32_t clamped;
    asm("min.relu.s32 %0, %1, 255;" : "=r"(clamped) : "r"(sum >> TDI_VIDEO_SHIFT));
    return clamped;
#else
    return tdi_clamp(sum >> TDI_VIDEO_SHIFT, 0, 255);
#endif
}

/* Channel `c` of a pixel with `channels`: one is Y alone, and a fourth is opaque. */
TDI_INLINE int32_t tdi_decoded_channel(const tdi_yuv_weights *weights, int32_t y, int32_t u,
                                       int32_t v, int c, int channels, int blue)
{
    if (channels == 1 || c == 3) {
        return channels == 1 ? y : 255;
    }
    const int32_t luma =
        (tdi_max(y, weights->least_luma) - weights->black) * weights->colour_from_y +
        TDI_VIDEO_HALF;
    u -= TDI_CHROMA_ZERO;
    v -= TDI_CHROMA_ZERO;
    if (c == 1) {
        return tdi_yuv_byte(luma + weights->green_from_u * u + weights->green_from_v * v);
    }
    return tdi_yuv_byte(luma + (c == blue ? weights->blue_from_u * u : weights->red_from_v * v));
}

TDI_INLINE int32_t tdi_luma_bias(const tdi_yuv_weights *weights)
{
    return (weights->black << TDI_VIDEO_SHIFT) + TDI_VIDEO_HALF;
}

TDI_INLINE int32_t tdi_encoded_luma(const tdi_yuv_weights *weights, int32_t blue, int32_t green,
                                    int32_t red)
{
    const int32_t sum = weights->y[0] * blue + weights->y[1] * green + weights->y[2] * red;
    return (sum + tdi_luma_bias(weights)) >> TDI_VIDEO_SHIFT;
}

/* What one channel of a block of 2 x 2 gives to its chroma. */
TDI_INLINE int32_t tdi_block_sum(const tdi_yuv_weights *weights, int32_t top_left,
                                 int32_t other_three)
{
    return weights->averages_chroma ? top_left + other_three : 4 * top_left;
}

/* U or V, from block sums. With full range, pure blue and pure red round to 256. */
TDI_INLINE int32_t tdi_encoded_chroma(const int32_t weights[3], int32_t blue, int32_t green,
                                      int32_t red)
{
    const int32_t sum = weights[0] * blue + weights[1] * green + weights[2] * red;
    return tdi_min((sum + TDI_CHROMA_BIAS) >> TDI_CHROMA_SHIFT, 255);
}

#endif
