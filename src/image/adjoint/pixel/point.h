/* The derivatives of the point stages. At a kink or a jump they are those of one side. */
#ifndef TDI_IMAGE_ADJOINT_PIXEL_POINT_H
#define TDI_IMAGE_ADJOINT_PIXEL_POINT_H

#include "image/adjoint/pixel/pass.h"

TDI_INLINE float tdi_gamma_slope(float value, float exponent)
{
    if (value > 0 && value <= 1) {
        return exponent * powf(value, exponent - 1);
    }
    return value == 0 && exponent == 1 ? 1.0F : 0.0F;
}

/* For the rules by which each channel depends on itself alone. */
TDI_INLINE float tdi_channel_slope(const tdi_point_adjoint *point, tdi_place place, int channel,
                                   float value)
{
    if (point->rule == TDI_SLOPE_NORMALIZE) {
        const tdi_normalize_args *args = &point->args.normalize;
        const float scale = tdi_operand_at(&args->scale, place.image, place.x, place.y, channel);
        return tdi_normalize_factor(args, scale) * args->global_scale;
    }
    if (point->rule == TDI_SLOPE_GAMMA) {
        return tdi_gamma_slope(value, point->args.gamma.exponents[channel]);
    }
    const float level = (float)tdi_image_number_at(&point->args.threshold.level, place.image);
    return TDI_THRESHOLD(point->variant, 1.0F, value > level, value <= level, 0.0F, 0.0F);
}

TDI_INLINE tdi_slopes tdi_slopes_to_hsv(tdi_color_floats bgr)
{
    const float epsilon = 1.1920929e-7F;
    const float value = tdi_larger(tdi_larger(bgr.v[0], bgr.v[1]), bgr.v[2]);
    const float least = tdi_smaller(tdi_smaller(bgr.v[0], bgr.v[1]), bgr.v[2]);
    const int top = value == bgr.v[2] ? 2 : value == bgr.v[1] ? 1 : 0;
    const int rising = (top + 2) % 3;
    const int falling = (top + 1) % 3;
    const int bottom = least == bgr.v[rising] ? rising : falling;
    const float range = value - least;
    const float divisor = fabsf(value) + epsilon;
    tdi_slopes slopes = {{{0}}};
    slopes.of[2][top] = 1;
    /* A grey has no hue, and the least saturation: neither has a slope there. */
    if (range > 0) {
        const float unit = 60.0F / (range + epsilon);
        const float by_range = -(bgr.v[rising] - bgr.v[falling]) * unit / (range + epsilon);
        slopes.of[0][rising] = unit;
        slopes.of[0][falling] = -unit;
        slopes.of[0][top] = by_range;
        slopes.of[0][bottom] -= by_range;
        slopes.of[1][top] = (1 - copysignf(range, value) / divisor) / divisor;
        slopes.of[1][bottom] = -1 / divisor;
    }
    return slopes;
}

TDI_INLINE tdi_slopes tdi_slopes_from_hsv(tdi_color_floats hsv)
{
    const float turns = hsv.v[0] * (1.0F / 360);
    const float sixths = 6 * (turns - floorf(turns));
    tdi_slopes slopes = {{{0}}};
    for (int c = 0; c < 3; c++) {
        const float offset = sixths - (c == 0 ? 4.0F : c == 1 ? 2.0F : 3.0F);
        const float ramp = c == 2 ? 2 - fabsf(offset) : fabsf(offset) - 1;
        const float direction = (offset < 0) == (c == 2) ? 1.0F : -1.0F;
        const bool is_fading = direction > 0 ? ramp >= 0 && ramp < 1 : ramp > 0 && ramp <= 1;
        const float fade = tdi_within_unit(ramp);
        slopes.of[c][0] = is_fading ? -hsv.v[1] * hsv.v[2] * direction * (6.0F / 360) : 0.0F;
        slopes.of[c][1] = -hsv.v[2] * fade;
        slopes.of[c][2] = 1 - hsv.v[1] * fade;
    }
    return slopes;
}

/* From the order of pixel/color.h to that of the stage's channels. */
TDI_INLINE tdi_slopes tdi_place_color_slopes(uint32_t variant, tdi_slopes slopes)
{
    tdi_slopes placed = {{{0}}};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            placed.of[tdi_color_channel(variant, true, i)][tdi_color_channel(variant, false, j)] =
                slopes.of[i][j];
        }
    }
    return placed;
}

TDI_INLINE tdi_slopes tdi_point_slopes(const tdi_adjoint_pass *pass, const tdi_point_adjoint *point,
                                       tdi_place place)
{
    if (point->rule == TDI_SLOPE_CONSTANT) {
        return point->constants;
    }
    tdi_channels input = {{0}};
    if (pass->values.data) {
        input = tdi_load_channels(&pass->values, place, pass->input_channels);
    }
    if (point->rule == TDI_SLOPE_TO_HSV || point->rule == TDI_SLOPE_FROM_HSV) {
        tdi_color_floats color;
        for (int c = 0; c < 3; c++) {
            color.v[c] = input.v[tdi_color_channel(point->variant, false, c)];
        }
        return tdi_place_color_slopes(point->variant, point->rule == TDI_SLOPE_TO_HSV
                                                          ? tdi_slopes_to_hsv(color)
                                                          : tdi_slopes_from_hsv(color));
    }
    tdi_slopes slopes = {{{0}}};
    for (int c = 0; c < pass->input_channels; c++) {
        slopes.of[c][c] = tdi_channel_slope(point, place, c, input.v[c]);
    }
    return slopes;
}

TDI_INLINE void tdi_point_adjoint_at(const tdi_adjoint_pass *pass, const tdi_adjoint_job *job,
                                     tdi_place place)
{
    const tdi_channels flow = tdi_load_channels(&pass->flow, place, pass->result_channels);
    const tdi_slopes slopes = tdi_point_slopes(pass, &job->args.point, place);
    tdi_channels sum = {{0}};
    for (int i = 0; i < TDI_MAX_CHANNELS; i++) {
        for (int j = 0; j < TDI_MAX_CHANNELS; j++) {
            /* What is not used gives zero, even where the other factor is infinite. */
            sum.v[j] += slopes.of[i][j] != 0 && flow.v[i] != 0 ? slopes.of[i][j] * flow.v[i] : 0.0F;
        }
    }
    tdi_add_channels(&job->target, place, pass->input_channels, 1, sum);
}

#endif
