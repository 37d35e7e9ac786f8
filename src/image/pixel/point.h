/* Point stages: each output pixel is a function of one input pixel. */
#ifndef TDI_IMAGE_PIXEL_POINT_H
#define TDI_IMAGE_PIXEL_POINT_H

#include "array/view.h"
#include "image/pixel/adjust.h"

enum {
    TDI_MAX_CHANNELS = 4,
    TDI_MAX_POINTS = 8, /* in one pass */
};

/* A shuffle's variant has four bits for each output channel, from the lowest: the input channel to
 * take, or TDI_SHUFFLE_OPAQUE for the type's maximum (1.0 in floating point). */
enum {
    TDI_SHUFFLE_OPAQUE = 4
};

TDI_INLINE int tdi_shuffle_source(uint32_t variant, int channel)
{
    return (int)(variant >> (4 * channel) & 15U);
}

/* A function stage's variant is the number of a user's function (image/function.h), which is odd if
 * the function reads other images. */
enum {
    TDI_MAX_OTHER_IMAGES = 2
};

typedef struct tdi_function_args {
    int64_t words[12]; /* its parameters other than the pixels, laid out as a struct */
    tdi_view others[TDI_MAX_OTHER_IMAGES];
} tdi_function_args;

/* A grey stage's variant is the index of blue: 0 or 2. */
enum {
    TDI_GREY_BLUE = 3735,
    TDI_GREY_GREEN = 19235,
    TDI_GREY_RED = 9798,
    TDI_GREY_SHIFT = 15
};

TDI_INLINE uint32_t tdi_grey_integer(uint32_t blue, uint32_t green, uint32_t red)
{
    const uint32_t sum = TDI_GREY_BLUE * blue + TDI_GREY_GREEN * green + TDI_GREY_RED * red;
    return (sum + (1U << (TDI_GREY_SHIFT - 1))) >> TDI_GREY_SHIFT;
}

TDI_INLINE float tdi_grey_float(float blue, float green, float red)
{
    return fmaf(red, 0.299F, fmaf(green, 0.587F, blue * 0.114F));
}

/* A convert stage computes fmaf(value, (float)scale, (float)offset), or fma in double if its
 * variant is TDI_CONVERT_WIDE. A double reaches float16 by way of float. */
enum {
    TDI_CONVERT_WIDE = 1
};

typedef struct tdi_convert_args {
    double scale;
    double offset;
} tdi_convert_args;

/* Float32 values that go with the pixels. Where `view.data` is NULL they are the constants. */
typedef struct tdi_operand {
    tdi_view view;
    float constants[TDI_MAX_CHANNELS];
} tdi_operand;

TDI_INLINE float tdi_operand_at(const tdi_operand *operand, int64_t image, int32_t x, int32_t y,
                                int channel)
{
    if (!operand->view.data) {
        return operand->constants[channel];
    }
    const char *pixel = tdi_view_at(&operand->view, image, x, y);
    return *(const float *)(pixel + channel * operand->view.channel_stride);
}

/* A normalize stage's variant is TDI_NORMALIZE_POSITIONAL if an operand varies within an image. */
enum {
    TDI_NORMALIZE_POSITIONAL = 1
};

typedef struct tdi_normalize_args {
    tdi_operand base;
    tdi_operand scale;
    float global_scale;
    float global_shift;
    float epsilon;
    int32_t scale_is_stddev;
} tdi_normalize_args;

TDI_INLINE float tdi_normalize_factor(const tdi_normalize_args *args, float scale)
{
    return args->scale_is_stddev ? 1.0F / sqrtf(scale * scale + args->epsilon) : scale;
}

TDI_INLINE float tdi_normalize_value(const tdi_normalize_args *args, float value, float base,
                                     float factor)
{
    return (value - base) * factor * args->global_scale + args->global_shift;
}

/* The values of a point stage that may change without compiling anything. */
typedef union tdi_point_args {
    tdi_function_args function;
    tdi_convert_args convert;
    tdi_normalize_args normalize;
    tdi_gamma_args gamma;
    tdi_twist_args twist;
    tdi_reorder_args reorder;
    tdi_threshold_args threshold;
    tdi_composite_args composite;
    const union tdi_point_args *each; /* in a GPU launch: a table with an entry for each image */
} tdi_point_args;

#endif
