/* What a pass means, computed a pixel at a time from the pixel headers, with no tiles or tables. */
#ifndef TREADLE_TESTS_PASS_MODEL_H
#define TREADLE_TESTS_PASS_MODEL_H

#include "guarded.h"
#include "image/pass.h"

typedef struct pixel {
    double at[TDI_MAX_CHANNELS];
} pixel;

/* One image of a pass. */
typedef struct model {
    const tdi_pass *pass;
    const tdi_job *job;
    int64_t image;
} model;

static inline bool is_real(td_dtype dtype)
{
    return dtype == TD_F16 || dtype == TD_F32 || dtype == TD_F64;
}

/* The value that `dtype` stores for `value`. */
static inline double stored(double value, td_dtype dtype)
{
    if (is_real(dtype)) {
        const float single = (float)value;
        return dtype == TD_F64   ? value
               : dtype == TD_F32 ? single
                                 : tdi_half_to_float(tdi_float_to_half(single));
    }
    const double range = exp2(8 * td_dtype_size(dtype));
    const double low = dtype == TD_U8 || dtype == TD_U16 ? 0 : -range / 2;
    return tdi_round_f64(value, low, low + range - 1);
}

static inline double point_value(const model *m, const tdi_point *point, const double *in, int c,
                                 int32_t x, int32_t y)
{
    const int blue = (int)point->variant;
    switch (point->kind) {
    case TDI_POINT_SHUFFLE:
        if (tdi_shuffle_source(point->variant, c) == TDI_SHUFFLE_OPAQUE) {
            return is_real(point->to.dtype) ? 1 : INFINITY;
        }
        return in[tdi_shuffle_source(point->variant, c)];
    case TDI_POINT_GREY:
        if (is_real(point->from.dtype)) {
            return tdi_grey_float((float)in[blue], (float)in[1], (float)in[2 - blue]);
        }
        return tdi_grey_integer((uint32_t)in[blue], (uint32_t)in[1], (uint32_t)in[2 - blue]);
    case TDI_POINT_CONVERT: {
        const tdi_convert_args *args = &point->args->convert;
        return point->variant == TDI_CONVERT_WIDE
                   ? fma(in[c], args->scale, args->offset)
                   : fmaf((float)in[c], (float)args->scale, (float)args->offset);
    }
    default: {
        const tdi_normalize_args *args = &point->args->normalize;
        const float scale = tdi_operand_at(&args->scale, m->image, x, y, c);
        return tdi_normalize_value(args, (float)in[c],
                                   tdi_operand_at(&args->base, m->image, x, y, c),
                                   tdi_normalize_factor(args, scale));
    }
    }
}

static inline pixel through_points(const model *m, pixel in, int first, int end, int32_t x,
                                   int32_t y)
{
    for (const tdi_point *point = m->pass->points + first; point < m->pass->points + end; point++) {
        pixel out = {0};
        for (int c = 0; c < point->to.channels; c++) {
            out.at[c] = stored(point_value(m, point, in.at, c, x, y), point->to.dtype);
        }
        in = out;
    }
    return in;
}

static inline pixel read_pixel(const tdi_view *view, tdi_format format, int64_t image, int32_t x,
                               int32_t y)
{
    CHECK(x >= 0 && x < view->width && y >= 0 && y < view->height);
    pixel out = {0};
    for (int c = 0; c < format.channels; c++) {
        out.at[c] =
            read_number(tdi_view_at(view, image, x, y) + c * view->channel_stride, format.dtype);
    }
    return out;
}

static inline pixel inner_pixel(const model *m, int32_t x, int32_t y)
{
    const pixel in = read_pixel(&m->job->src, m->pass->src, m->image, x, y);
    return through_points(m, in, 0, m->pass->head_count, 0, 0);
}

static inline pixel bordered_pixel(const model *m, int32_t x, int32_t y)
{
    const int32_t column = tdi_border_index(x, m->job->src.width, m->job->heavy.window.border);
    const int32_t row = tdi_border_index(y, m->job->src.height, m->job->heavy.window.border);
    return column < 0 || row < 0 ? (pixel){0} : inner_pixel(m, column, row);
}

static inline float add_fused(float sum, float value, float weight, int tap)
{
    return tap == 0 ? value * weight : fmaf(value, weight, sum);
}

static inline double separable_value(const model *m, int32_t x, int32_t y, int c)
{
    const tdi_separable_args *args = &m->job->heavy.separable;
    const tdi_window *window = &args->window;
    float total = 0;
    for (int j = 0; j <= 2 * window->radius_y; j++) {
        float sum = 0;
        for (int i = 0; i <= 2 * window->radius_x; i++) {
            const pixel tap = bordered_pixel(m, x + i - window->radius_x, y + j - window->radius_y);
            sum = add_fused(sum, (float)tap.at[c], args->taps_x[i], i);
        }
        total = add_fused(total, sum, args->taps_y[j], j);
    }
    return m->pass->inner.dtype == TD_U8 ? floor(total + 0.5) : total;
}

/* In double, so only close to a device's. */
static inline double bilateral_value(const model *m, int32_t x, int32_t y, int c)
{
    const tdi_bilateral_args *args = &m->job->heavy.bilateral;
    const int radius = args->window.radius_x;
    const pixel centre = inner_pixel(m, x, y);
    double sum = 0;
    double total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        const int reach = (int)sqrt(radius * radius - dy * dy);
        for (int dx = -reach; dx <= reach; dx++) {
            const pixel tap = bordered_pixel(m, x + dx, y + dy);
            double distance = 0;
            for (int i = 0; i < TDI_MAX_CHANNELS; i++) {
                distance += fabs(tap.at[i] - centre.at[i]) * args->color_scale;
            }
            const double weight =
                exp2(-distance * distance - (dx * dx + dy * dy) * (double)args->space_scale);
            sum += weight * tap.at[c];
            total += weight;
        }
    }
    return sum / total;
}

/* The taps of one target index. Those outside the source take its edge. */
typedef struct taps {
    tdi_span span;
    float weights[4]; /* of the linear and cubic methods */
} taps;

static inline taps taps_of(const tdi_resample_args *args, const tdi_axis *axis, int32_t index)
{
    const int32_t side = axis->source / axis->target;
    const tdi_position at = axis == &args->x && args->method != TDI_RESAMPLE_CUBIC
                                ? tdi_linear_column(axis, args->method, index)
                                : tdi_resample_position(axis, args->method, index);
    taps out = {.span = {.first = at.index, .count = 2}};
    switch (args->method) {
    case TDI_RESAMPLE_NEAREST:
        return (taps){.span = {tdi_nearest_index(axis, index), 1, 1, 1, 1}};
    case TDI_RESAMPLE_NEAREST_FLOOR:
        return (taps){.span = {tdi_nearest_floor_index(axis, index), 1, 1, 1, 1}};
    case TDI_RESAMPLE_AREA:
        return (taps){.span = tdi_area_span(axis, index)};
    case TDI_RESAMPLE_BOX:
        return (taps){.span = {index * side, side, 1, 1, 1}};
    case TDI_RESAMPLE_CUBIC:
        out.span = (tdi_span){.first = at.index - 1, .count = 4};
        tdi_cubic_weights(at.fraction, out.weights);
        return out;
    default:
        tdi_linear_weights(at.fraction, out.weights);
        return out;
    }
}

static inline int32_t tap_index(const tdi_axis *axis, const taps *along, int32_t tap)
{
    return tdi_clamp(along->span.first + tap, 0, axis->source - 1) - axis->origin;
}

static inline double resample_value(const model *m, int32_t x, int32_t y, int c)
{
    const tdi_resample_args *args = &m->job->heavy.resample;
    const taps along = taps_of(args, &args->x, x);
    const taps down = taps_of(args, &args->y, y);
    const bool by_spans = along.span.first_weight != 0;
    const bool is_bytes = m->pass->inner.dtype == TD_U8;
    float sums[4] = {0};
    float weights[4] = {0};
    float total = 0;
    for (int32_t j = 0; j < down.span.count; j++) {
        float sum = 0;
        for (int32_t i = 0; i < along.span.count; i++) {
            const pixel tap =
                inner_pixel(m, tap_index(&args->x, &along, i), tap_index(&args->y, &down, j));
            if (args->method == TDI_RESAMPLE_NEAREST ||
                args->method == TDI_RESAMPLE_NEAREST_FLOOR) {
                return tap.at[c];
            }
            if (by_spans) {
                sum += (float)tap.at[c] * tdi_span_weight(&along.span, i);
            } else {
                const float weight = along.weights[i];
                sum = add_fused(sum, (float)tap.at[c],
                                is_bytes ? (float)tdi_fixed_weight(weight) : weight, i);
            }
        }
        if (by_spans) {
            total += sum * tdi_span_weight(&down.span, j);
        } else {
            total = add_fused(total, sum, down.weights[j], j);
            sums[j] = sum;
            weights[j] = tdi_cubic_byte_weight(down.weights[j]);
        }
    }
    if (args->method == TDI_RESAMPLE_BOX) {
        return tdi_box_halves(along.span.count, down.span.count, m->pass->inner.channels)
                   ? floorf((total + 2) / 4)
                   : tdi_box_mean((uint32_t)total, along.span.count * down.span.count);
    }
    if (by_spans || !is_bytes) {
        return total;
    }
    if (args->method == TDI_RESAMPLE_CUBIC) {
        return tdi_cubic_byte(sums, weights);
    }
    return tdi_linear_byte((int32_t)sums[0], (int32_t)sums[1], tdi_fixed_weight(down.weights[0]),
                           tdi_fixed_weight(down.weights[1]));
}

/* Pixel (x, y) of the destination. */
static inline pixel expected_pixel(const model *m, int32_t x, int32_t y)
{
    static double (*const heavy[])(const model *, int32_t, int32_t, int) = {
        [TDI_HEAVY_RESAMPLE] = resample_value,
        [TDI_HEAVY_SEPARABLE] = separable_value,
        [TDI_HEAVY_BILATERAL] = bilateral_value,
    };
    const tdi_pass *pass = m->pass;
    pixel inner = {0};
    if (pass->heavy == TDI_HEAVY_NONE) {
        inner = inner_pixel(m, x, y);
    } else {
        for (int c = 0; c < pass->inner.channels; c++) {
            const double value = heavy[pass->heavy](m, m->job->x + x, m->job->y + y, c);
            inner.at[c] = stored(value, pass->inner.dtype);
        }
    }
    return through_points(m, inner, pass->head_count, pass->point_count, x, y);
}

#endif
