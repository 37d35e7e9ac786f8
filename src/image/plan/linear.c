#include "image/plan/linear.h"

enum {
    MAX_TABLED_SIZE = 9
};

td_status tdi_place_anchor(int32_t width, int32_t height, const int32_t anchor[2], tdi_patch *out)
{
    if (anchor[0] >= width || anchor[1] >= height) {
        return tdi_fail(TD_INVALID,
                        "kernel_anchor must be inside the %dx%d kernel, or -1 for its middle, got "
                        "(%d, %d)",
                        width, height, anchor[0], anchor[1]);
    }
    *out = (tdi_patch){width, height, anchor[0] < 0 ? width / 2 : anchor[0],
                       anchor[1] < 0 ? height / 2 : anchor[1]};
    return TD_OK;
}

/* With no sigma, OpenCV's small windows are these 256ths, from the edge to the centre. */
static const uint16_t tabled[][5] = {
    {256}, {64, 128}, {16, 64, 96}, {8, 28, 56, 72}, {4, 13, 30, 51, 60}};

void tdi_sample_bell(int32_t radius, double sigma, double *weights)
{
    const int32_t size = 2 * radius + 1;
    if (sigma <= 0 && size <= MAX_TABLED_SIZE) {
        for (int32_t i = 0; i <= radius; i++) {
            weights[i] = tabled[radius][i] / 256.0;
        }
        return;
    }
    sigma = sigma > 0 ? sigma : 0.15 * size + 0.35;
    double side = 0;
    for (int32_t i = 0; i < radius; i++) {
        weights[i] = exp((radius - i) * (radius - i) * (-0.5 / (sigma * sigma)));
        side += weights[i];
    }
    weights[radius] = 1;
    for (int32_t i = 0; i <= radius; i++) {
        weights[i] *= 1 / (2 * side + 1);
    }
}

static tdi_window window_around(tdi_patch footprint, td_border border)
{
    return (tdi_window){tdi_max(footprint.anchor_x, footprint.width - 1 - footprint.anchor_x),
                        tdi_max(footprint.anchor_y, footprint.height - 1 - footprint.anchor_y),
                        border};
}

static td_status make_equal_taps(tdi_lowering *image, int32_t radius, int32_t size, int32_t anchor,
                                 tdi_taps *taps)
{
    TDI_TRY(tdi_new_taps(image, radius, taps));
    const int32_t first = radius - anchor;
    for (int32_t i = 0; i <= 2 * radius; i++) {
        taps->weights[i] = i >= first && i < first + size ? 1.0F / (float)size : 0;
    }
    taps->gap = first > 0 ? first : size - (2 * radius + 1);
    return TD_OK;
}

td_status tdi_add_mean(tdi_lowering *image, tdi_patch footprint, td_border border,
                       tdi_local_threshold threshold)
{
    const tdi_window window = window_around(footprint, border);
    if ((TDI_DTYPE(image->format.dtype) & TDI_FLOATS) == 0) {
        const tdi_mean_rule rule = tdi_mean_rule_of(footprint.width * footprint.height);
        const tdi_heavy_args args = {.mean = {window, footprint, rule, threshold}};
        return tdi_add_filter(image, TDI_HEAVY_MEAN, &args);
    }
    /* A running sum of floats would depend on where it began, and would never lose a NaN. */
    tdi_taps x = {0};
    tdi_taps y = {0};
    TDI_TRY(make_equal_taps(image, window.radius_x, footprint.width, footprint.anchor_x, &x));
    TDI_TRY(make_equal_taps(image, window.radius_y, footprint.height, footprint.anchor_y, &y));
    return tdi_add_separable(image, x, y, border);
}

td_status tdi_new_stencil_table(tdi_lowering *image, tdi_patch footprint, float **out)
{
    const size_t count = (size_t)footprint.width * (size_t)footprint.height;
    *out = tdi_arena_alloc(&image->call->arena, count, sizeof **out);
    return *out != NULL ? TD_OK : tdi_no_memory();
}

td_status tdi_add_stencil(tdi_lowering *image, tdi_stencil_args args, td_border border)
{
    args.window = window_around(args.footprint, border);
    return tdi_add_filter(image, TDI_HEAVY_STENCIL, &(tdi_heavy_args){.stencil = args});
}

td_status tdi_shape_bilateral(int32_t diameter, double sigma_color, double sigma_space,
                              tdi_bilateral_args *args)
{
    const double radius = diameter > 0 ? floor(diameter / 2.0) : rint(1.5 * sigma_space);
    if (radius > TDI_MAX_BILATERAL_RADIUS) {
        return tdi_fail(TD_INVALID, "sigma_space %g needs a diameter of %g, and the most is %d",
                        sigma_space, 2 * radius + 1, 2 * TDI_MAX_BILATERAL_RADIUS + 1);
    }
    args->window.radius_x = args->window.radius_y = tdi_max((int32_t)radius, 1);
    args->color_scale = (float)(sqrt(0.5 * M_LOG2E) / sigma_color);
    args->space_scale = (float)(0.5 * M_LOG2E / (sigma_space * sigma_space));
    return TD_OK;
}
