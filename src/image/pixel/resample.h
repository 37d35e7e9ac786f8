/* Resampling: which source pixels an output pixel reads, and with what weights.
 *
 * Rows are filtered first, then columns. Bytes follow OpenCV's fixed-point arithmetic. Other types
 * are computed in float: linear and cubic sums start with the first tap's product and add the rest
 * in order by fmaf, on both axes. */
#ifndef TDI_IMAGE_PIXEL_RESAMPLE_H
#define TDI_IMAGE_PIXEL_RESAMPLE_H

#include "image/pixel/scalar.h"

typedef enum tdi_resample_method {
    TDI_RESAMPLE_NEAREST,
    TDI_RESAMPLE_NEAREST_FLOOR,
    TDI_RESAMPLE_LINEAR,
    TDI_RESAMPLE_CUBIC,
    TDI_RESAMPLE_AREA,         /* neither axis grows */
    TDI_RESAMPLE_AREA_GROWING, /* linear arithmetic with its own taps */
    TDI_RESAMPLE_BOX,          /* bytes reduced by a whole factor on both axes */
} tdi_resample_method;

/* The functions below take and give indices in the whole target and source. A job's source view may
 * hold only the part that its window reads, which starts at source index `origin`. */
typedef struct tdi_axis {
    double scale; /* 1 / (target / source), rounded as OpenCV rounds it */
    int32_t source;
    int32_t target;
    int32_t origin;
} tdi_axis;

typedef struct tdi_resample_args {
    tdi_axis x;
    tdi_axis y;
    int32_t method; /* a tdi_resample_method */
} tdi_resample_args;

/* The sum that `count` rounded additions of `step` to `sum` reach. Between two powers of two every
 * addition after the first rounds alike, so those are taken in one stride. */
TDI_INLINE double tdi_repeat_addition(double sum, double step, int32_t count)
{
    double ceiling = 0x1p-26;
    while (count > 0) {
        while (ceiling <= sum) {
            ceiling *= 2;
        }
        sum += step;
        count--;
        const double increment = (sum + step) - sum;
        const double room = floor((ceiling - sum) / increment) - 2;
        if (room > 0) {
            const int32_t skipped = room < count ? (int32_t)room : count;
            sum += skipped * increment;
            count -= skipped;
        }
    }
    return sum;
}

/* OpenCV and Pillow add source / target once for each pixel. The rounding errors of that sum decide
 * the pixel only where its centre is next to a boundary, so only there are they reproduced. */
TDI_INLINE int32_t tdi_nearest_index(const tdi_axis *axis, int32_t index)
{
    double centre = (index + 0.5) * axis->scale;
    if (fabs(centre - rint(centre)) <= centre * (index + 8) * 0x1p-52) {
        const double step = (double)axis->source / axis->target;
        centre = tdi_repeat_addition(step * 0.5, step, index);
    }
    return tdi_min((int32_t)centre, axis->source - 1);
}

TDI_INLINE int32_t tdi_nearest_floor_index(const tdi_axis *axis, int32_t index)
{
    return tdi_min((int32_t)(index * axis->scale), axis->source - 1);
}

/* A place between source pixels `index` and `index` + 1, either of which may be outside. */
typedef struct tdi_position {
    int32_t index;
    float fraction;
} tdi_position;

/* For the linear, cubic and growing area methods. Taps outside the source take its edge. */
TDI_INLINE tdi_position tdi_resample_position(const tdi_axis *axis, int32_t method, int32_t index)
{
    tdi_position position;
    if (method == TDI_RESAMPLE_AREA_GROWING) {
        position.index = (int32_t)(index * axis->scale);
        const double growth = (double)axis->target / axis->source;
        const float beyond = (float)((index + 1) - (position.index + 1) * growth);
        position.fraction = beyond <= 0 ? 0.0F : beyond - floorf(beyond);
    } else {
        const float centre = (float)((index + 0.5) * axis->scale - 0.5);
        position.index = (int32_t)floorf(centre);
        position.fraction = centre - floorf(centre);
    }
    return position;
}

/* Along a row, but not down a column, linear taps at an edge give it all the weight. */
TDI_INLINE tdi_position tdi_linear_column(const tdi_axis *axis, int32_t method, int32_t index)
{
    tdi_position position = tdi_resample_position(axis, method, index);
    if (position.index < 0 || position.index >= axis->source - 1) {
        position.index = tdi_clamp(position.index, 0, axis->source - 1);
        position.fraction = 0;
    }
    return position;
}

TDI_INLINE void tdi_linear_weights(float fraction, float weights[2])
{
    weights[0] = 1.0F - fraction;
    weights[1] = fraction;
}

/* Keys' kernel with a = -0.75, for the taps from index - 1 to index + 2. */
TDI_INLINE void tdi_cubic_weights(float fraction, float weights[4])
{
    const float a = -0.75F;
    const float before = fraction + 1.0F;
    const float after = 1.0F - fraction;
    weights[0] = ((a * before - 5 * a) * before + 8 * a) * before - 4 * a;
    weights[1] = ((a + 2) * fraction - (a + 3)) * fraction * fraction + 1.0F;
    weights[2] = ((a + 2) * after - (a + 3)) * after * after + 1.0F;
    weights[3] = 1.0F - weights[0] - weights[1] - weights[2];
}

/* A linear or cubic weight for bytes, in 2048ths. Row sums of bytes are exact integers. */
TDI_INLINE int32_t tdi_fixed_weight(float weight)
{
    return (int32_t)rintf(weight * 2048.0F);
}

TDI_INLINE int32_t tdi_linear_byte(int32_t upper_sum, int32_t lower_sum, int32_t upper_weight,
                                   int32_t lower_weight)
{
    const int32_t upper = (upper_weight * (upper_sum >> 4) + (2 << 16)) >> 16;
    const int32_t lower = (lower_weight * (lower_sum >> 4)) >> 16;
    return (upper + lower) >> 2;
}

/* Cubic bytes go down a column in float, with these weights. */
TDI_INLINE float tdi_cubic_byte_weight(float weight)
{
    return (float)tdi_fixed_weight(weight) * 0x1p-22F;
}

/* From the last row to the first, as OpenCV adds them. The caller rounds and saturates. */
TDI_INLINE float tdi_cubic_byte(const float sums[4], const float weights[4])
{
    const float lower = fmaf(sums[2], weights[2], sums[3] * weights[3]);
    return fmaf(sums[0], weights[0], fmaf(sums[1], weights[1], lower));
}

/* The source pixels that one output pixel covers. Area sums of every type multiply, then add, in
 * float and in index order, on both axes. */
typedef struct tdi_span {
    int32_t first;
    int32_t count;
    float first_weight;
    float inner_weight;
    float last_weight;
} tdi_span;

TDI_INLINE tdi_span tdi_area_span(const tdi_axis *axis, int32_t index)
{
    const double begin = index * axis->scale;
    const double end = begin + axis->scale;
    const double cell = fmin(axis->scale, axis->source - begin);
    const int32_t inner_end = tdi_min((int32_t)end, axis->source - 1);
    const int32_t inner_begin = tdi_min((int32_t)ceil(begin), inner_end);
    const double lead = inner_begin - begin;
    const double trail = end - inner_end;
    const bool has_lead = lead > 1e-3;
    const bool has_trail = trail > 1e-3;

    tdi_span span;
    span.first = inner_begin - has_lead;
    span.count = inner_end + has_trail - span.first;
    span.inner_weight = (float)(1.0 / cell);
    span.last_weight = has_trail ? (float)(fmin(fmin(trail, 1.0), cell) / cell) : span.inner_weight;
    span.first_weight = span.count == 1 ? span.last_weight : span.inner_weight;
    if (has_lead) {
        span.first_weight = (float)(lead / cell);
    }
    return span;
}

TDI_INLINE float tdi_span_weight(const tdi_span *span, int32_t tap)
{
    if (tap == 0) {
        return span->first_weight;
    }
    return tap == span->count - 1 ? span->last_weight : span->inner_weight;
}

/* A box's row sums are exact in float, and its whole sum fits 32 bits. Larger ones use the area
 * method. */
enum {
    TDI_MAX_BOX_WIDTH = 1 << 16,
    TDI_MAX_BOX_AREA = 1 << 24,
};

/* Whether a box mean is (sum + 2) >> 2. The others are tdi_box_mean, rounded to even. */
TDI_INLINE bool tdi_box_halves(int32_t box_width, int32_t box_height, int channels)
{
    return box_width == 2 && box_height == 2 && channels != 2;
}

TDI_INLINE float tdi_box_mean(uint32_t sum, int32_t area)
{
    return (float)sum * (1.0F / (float)area);
}

#endif
