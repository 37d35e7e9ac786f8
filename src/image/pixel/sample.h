/* The sample stage: each output pixel is the source, interpolated at a point that a matrix or a map
 * gives. Whole coordinates are pixel centres. All is in float, with no quantising of fractions.
 *
 * Rows of taps are combined first, and then their results: by tdi_lerp, or by tdi_cubic_sum. Each
 * tap applies the border rule itself. */
#ifndef TDI_IMAGE_PIXEL_SAMPLE_H
#define TDI_IMAGE_PIXEL_SAMPLE_H

#include "image/pixel/border.h"
#include "image/pixel/point.h"

typedef enum tdi_mapping {
    TDI_MAPPING_AFFINE,
    TDI_MAPPING_PERSPECTIVE,
    TDI_MAPPING_MAP,     /* the affine point, moved by a map's value */
    TDI_MAPPING_CLIPPED, /* affine, but the backdrop shows where tdi_is_covered is false */
} tdi_mapping;

/* Matrices in memory. Strides are in bytes. */
typedef struct tdi_matrix_view {
    const char *data;
    int64_t image_stride;
    int64_t row_stride;
    int64_t column_stride;
    int32_t is_double;
    int32_t is_forward; /* it takes the source to the result, so its inverse is needed */
} tdi_matrix_view;

/* Output pixel p reads a pair of floats at (p + shift) * scale, and multiplies it by `gain`. */
typedef struct tdi_map {
    tdi_view view;
    float scale[2];
    float gain[2];
    float shift;
    int32_t taps;
} tdi_map;

typedef struct tdi_sample_args {
    int32_t mapping;
    int32_t taps; /* on each axis: 1 for nearest, 2 for linear, 4 for cubic */
    int32_t border;
    float matrix[9];                      /* from the result to the source */
    float border_value[TDI_MAX_CHANNELS]; /* values that the pixels' type can hold */
    union {
        tdi_matrix_view matrices; /* affine, perspective: replaces `matrix` unless data is NULL */
        tdi_map map;
        tdi_view backdrop; /* clipped: the size of the result; zeros if data is NULL */
    } from;
} tdi_sample_args;

typedef struct tdi_coordinates {
    float x;
    float y;
} tdi_coordinates;

/* As in OpenCV, a singular matrix gives zeros. The last row of an affine one is not used. */
TDI_INLINE void tdi_invert_matrix(const double m[9], int32_t mapping, double inverse[9])
{
    const bool is_affine = mapping != TDI_MAPPING_PERSPECTIVE;
    const double g = is_affine ? 0 : m[6];
    const double h = is_affine ? 0 : m[7];
    const double i = is_affine ? 1 : m[8];
    const double adjugate[9] = {
        m[4] * i - m[5] * h, m[2] * h - m[1] * i, m[1] * m[5] - m[2] * m[4],
        m[5] * g - m[3] * i, m[0] * i - m[2] * g, m[2] * m[3] - m[0] * m[5],
        m[3] * h - m[4] * g, m[1] * g - m[0] * h, m[0] * m[4] - m[1] * m[3]};
    const double determinant = g * adjugate[2] + h * adjugate[5] + i * adjugate[8];
    const double reciprocal = determinant != 0 ? 1 / determinant : 0;
    for (int k = 0; k < 9; k++) {
        inverse[k] = adjugate[k] * reciprocal;
    }
}

/* What the stage works with, from a matrix as it was given. */
TDI_INLINE void tdi_backward_matrix(const double given[9], int32_t mapping, bool is_forward,
                                    float matrix[9])
{
    double inverse[9];
    tdi_invert_matrix(given, mapping, inverse);
    for (int k = 0; k < 9; k++) {
        matrix[k] = (float)(is_forward ? inverse[k] : given[k]);
    }
}

TDI_INLINE void tdi_read_matrix(const tdi_matrix_view *view, int32_t mapping, int64_t image,
                                double given[9])
{
    for (int k = 0; k < 9; k++) {
        given[k] = k == 8;
        if (k < 6 || mapping == TDI_MAPPING_PERSPECTIVE) {
            const char *at = view->data + (image * view->image_stride + k / 3 * view->row_stride +
                                           k % 3 * view->column_stride);
            given[k] = view->is_double ? *(const double *)at : *(const float *)at;
        }
    }
}

/* The matrix of one image of the batch. Here and below, `mapping` and `taps` repeat those of
 * `args`, so that a kernel can pass constants. */
TDI_INLINE void tdi_sample_matrix(const tdi_sample_args *args, int32_t mapping, int64_t image,
                                  float matrix[9])
{
    for (int k = 0; k < 9; k++) {
        matrix[k] = args->matrix[k];
    }
    if (mapping <= TDI_MAPPING_PERSPECTIVE && args->from.matrices.data) {
        double given[9];
        tdi_read_matrix(&args->from.matrices, mapping, image, given);
        tdi_backward_matrix(given, mapping, args->from.matrices.is_forward != 0, matrix);
    }
}

TDI_INLINE float tdi_linear_form(const float row[3], float x, float y)
{
    return fmaf(x, row[0], y * row[1] + row[2]);
}

TDI_INLINE tdi_coordinates tdi_transform(const float matrix[9], int32_t mapping, float x, float y)
{
    tdi_coordinates at = {tdi_linear_form(matrix, x, y), tdi_linear_form(matrix + 3, x, y)};
    if (mapping == TDI_MAPPING_PERSPECTIVE) {
        const float reciprocal = 1.0F / tdi_linear_form(matrix + 6, x, y);
        at.x *= reciprocal;
        at.y *= reciprocal;
    }
    return at;
}

/* Whether an affine matrix gives only finite coordinates. Rounding then keeps each monotonic in x
 * and in y, so the corners of a rectangle bound them. */
TDI_INLINE bool tdi_affine_is_tame(const float matrix[9])
{
    float total = 0;
    for (int k = 0; k < 6; k++) {
        total += fabsf(matrix[k]);
    }
    return total < 0x1p100F;
}

/* The coordinates that are told apart on an axis. Past them a constant or replicated border gives
 * the same taps, and for the others an index would overflow. */
typedef struct tdi_bounds {
    float low;
    float high;
} tdi_bounds;

TDI_INLINE tdi_bounds tdi_sample_bounds(int32_t size, int32_t border)
{
    const bool is_flat = border == TDI_BORDER_CONSTANT || border == TDI_BORDER_REPLICATE;
    const tdi_bounds bounds = {is_flat ? -2.0F : -0x1p29F, is_flat ? (float)(size + 1) : 0x1p29F};
    return bounds;
}

/* NaN counts as far before the image. */
TDI_INLINE float tdi_bound_coordinate(float coordinate, tdi_bounds bounds)
{
#ifdef __CUDACC_RTC__
    return fminf(fmaxf(coordinate, bounds.low), bounds.high);
#else
    const float raised = coordinate > bounds.low ? coordinate : bounds.low;
    return raised < bounds.high ? raised : bounds.high;
#endif
}

/* The taps on one axis. */
typedef struct tdi_axis_taps {
    int32_t first;  /* before the border rule */
    float fraction; /* of the way between the middle two */
} tdi_axis_taps;

/* Any coordinate is safe. Nearest ties go to even. */
TDI_INLINE tdi_axis_taps tdi_sample_footprint(float coordinate, tdi_bounds bounds, int32_t taps)
{
    const float bounded = tdi_bound_coordinate(coordinate, bounds);
    const float whole = taps == 1 ? rintf(bounded) : floorf(bounded);
    const tdi_axis_taps footprint = {(int32_t)whole - (taps == 4), bounded - whole};
    return footprint;
}

TDI_INLINE float tdi_lerp(float fraction, float first, float second)
{
    return fmaf(fraction, second - first, first);
}

/* The weight of one of the four taps: Keys's kernel with a = -0.75, as in OpenCV. */
TDI_INLINE float tdi_cubic_weight(float fraction, int tap)
{
    const float own = tap < 2 ? fraction : 1.0F - fraction;
    const float other = tap < 2 ? 1.0F - fraction : fraction;
    return tap == 0 || tap == 3 ? -0.75F * own * (other * other)
                                : fmaf(fmaf(1.25F, own, -2.25F), own * own, 1.0F);
}

TDI_INLINE float tdi_cubic_sum(float fraction, const float values[4])
{
    float sum = tdi_cubic_weight(fraction, 0) * values[0];
    for (int tap = 1; tap < 4; tap++) {
        sum = fmaf(tdi_cubic_weight(fraction, tap), values[tap], sum);
    }
    return sum;
}

TDI_INLINE float tdi_interpolate(float fraction, const float *values, int32_t taps)
{
    return taps == 1   ? values[0]
           : taps == 2 ? tdi_lerp(fraction, values[0], values[1])
                       : tdi_cubic_sum(fraction, values);
}

TDI_INLINE bool tdi_is_past_start(float coordinate)
{
    return coordinate > -0.5F;
}

TDI_INLINE bool tdi_is_before_end(float coordinate, int32_t size)
{
    return coordinate < (float)size;
}

TDI_INLINE bool tdi_is_covered(tdi_coordinates at, int32_t width, int32_t height)
{
    return tdi_is_past_start(at.x) && tdi_is_before_end(at.x, width) && tdi_is_past_start(at.y) &&
           tdi_is_before_end(at.y, height);
}

/* Whether each output pixel reads the map's pixel of the same place. */
TDI_INLINE bool tdi_map_is_aligned(const tdi_map *map)
{
    return map->scale[0] == 1 && map->scale[1] == 1 && map->shift == 0;
}

/* Where a map is read on axis 0 (x) or 1 (y). Its edges are replicated. Nearest ties go up, so that
 * a map of half the size is read evenly. */
TDI_INLINE tdi_axis_taps tdi_map_footprint(const tdi_map *map, int axis, int32_t index,
                                           int32_t taps)
{
    const float position = ((float)index + map->shift) * map->scale[axis];
    const float below = floorf(position);
    const float fraction = position - below;
    const tdi_axis_taps footprint = {(int32_t)below + (taps == 1 ? fraction >= 0.5F : -(taps == 4)),
                                     fraction};
    return footprint;
}

TDI_INLINE tdi_coordinates tdi_interpolate_map(const tdi_map *map, int64_t image, int32_t x,
                                               int32_t y, int32_t taps)
{
    const tdi_view *view = &map->view;
    const tdi_axis_taps across = tdi_map_footprint(map, 0, x, taps);
    const tdi_axis_taps down = tdi_map_footprint(map, 1, y, taps);
    float rows[2][4];
    for (int j = 0; j < taps; j++) {
        float values[2][4];
        for (int i = 0; i < taps; i++) {
            const char *pair =
                tdi_view_at(view, image, tdi_clamp(across.first + i, 0, view->width - 1),
                            tdi_clamp(down.first + j, 0, view->height - 1));
            values[0][i] = *(const float *)pair;
            values[1][i] = *(const float *)(pair + view->channel_stride);
        }
        rows[0][j] = tdi_interpolate(across.fraction, values[0], taps);
        rows[1][j] = tdi_interpolate(across.fraction, values[1], taps);
    }
    const tdi_coordinates value = {tdi_interpolate(down.fraction, rows[0], taps),
                                   tdi_interpolate(down.fraction, rows[1], taps)};
    return value;
}

TDI_INLINE tdi_coordinates tdi_map_value(const tdi_map *map, int64_t image, int32_t x, int32_t y)
{
    return map->taps == 1   ? tdi_interpolate_map(map, image, x, y, 1)
           : map->taps == 2 ? tdi_interpolate_map(map, image, x, y, 2)
                            : tdi_interpolate_map(map, image, x, y, 4);
}

TDI_INLINE tdi_coordinates tdi_move_by_map(const tdi_map *map, tdi_coordinates at,
                                           tdi_coordinates value)
{
    const tdi_coordinates moved = {fmaf(value.x, map->gain[0], at.x),
                                   fmaf(value.y, map->gain[1], at.y)};
    return moved;
}

/* The point of the source that pixel (x, y) of the whole result takes. */
TDI_INLINE tdi_coordinates tdi_sample_coordinates(const tdi_sample_args *args, int32_t mapping,
                                                  const float matrix[9], int64_t image, int32_t x,
                                                  int32_t y)
{
    const tdi_coordinates at = tdi_transform(matrix, mapping, (float)x, (float)y);
    if (mapping != TDI_MAPPING_MAP) {
        return at;
    }
    return tdi_move_by_map(&args->from.map, at, tdi_map_value(&args->from.map, image, x, y));
}

#endif
