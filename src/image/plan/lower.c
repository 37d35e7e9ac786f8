#include "image/plan/lower.h"

#include "base/text.h"
#include "image/cpu/rows/rows.h"

#include <assert.h>
#include <float.h>

td_status tdi_add_stage(tdi_lowering *image, tdi_stage stage, const tdi_stage_args *args)
{
    tdi_call *call = image->call;
    assert(image->next_stage < TDI_MAX_STAGES);
    tdi_stage *slot = &call->stages[image->next_stage++];
    if (image->index == 0) {
        *slot = stage;
        slot->args_count = image->count;
        slot->args = tdi_arena_alloc(&call->arena, (size_t)image->count, sizeof *slot->args);
        if (slot->args == NULL) {
            return tdi_no_memory();
        }
        call->stage_count++;
    }
    assert(slot->kind == stage.kind && slot->heavy == stage.heavy);
    slot->args[image->index] = *args;
    image->width = args->region.x.length;
    image->height = args->region.y.length;
    return TD_OK;
}

static tdi_stage_args same_size(const tdi_lowering *image)
{
    return (tdi_stage_args){.region = {{.length = image->width}, {.length = image->height}}};
}

td_status tdi_add_copy(tdi_lowering *image)
{
    const tdi_stage_args args = same_size(image);
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_COPY}, &args);
}

td_status tdi_add_layout(tdi_lowering *image, const char *layout)
{
    const tdi_axes from = image->call->src_axes;
    tdi_axes to = {0};
    if (!tdi_axes_of(layout, 0, &to) || (to.image >= 0) != (from.image >= 0) || to.channel < 0) {
        return tdi_fail(TD_INVALID, "layout must be %s for a src of layout %s, got '%s'",
                        from.image >= 0 ? "NHWC or NCHW" : "HWC or CHW", tdi_axes_layout(from),
                        layout);
    }
    image->call->dst_axes = to;
    image->sets_layout = true;
    return tdi_add_copy(image);
}

td_status tdi_add_crop(tdi_lowering *image, int32_t x, int32_t y, int32_t width, int32_t height)
{
    const tdi_stage_args args = {.region = {{x, width, false}, {y, height, false}}};
    image->sets_size = true;
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_INDEX}, &args);
}

td_status tdi_add_padded_crop(tdi_lowering *image, int32_t x, int32_t y, int32_t width,
                              int32_t height, td_border border, const double *value)
{
    const bool overhangs = x < 0 || y < 0 || x + width > image->width || y + height > image->height;
    tdi_stage *slot = &image->call->stages[image->next_stage];
    tdi_stage stage = {.kind = image->index == 0 ? TDI_STAGE_INDEX : slot->kind};
    if (image->index == 0) {
        tdi_fill *fill = tdi_arena_alloc(&image->call->arena, 1, sizeof *fill);
        if (fill == NULL) {
            return tdi_no_memory();
        }
        *fill = (tdi_fill){.border = (int32_t)border};
        tdi_plain_store_doubles(fill->pixel, image->format.dtype, value, image->format.channels);
        stage.fill = fill;
    }
    const tdi_stage_args args = {.region = {{x, width, false}, {y, height, false}}};
    image->sets_size = true;
    TDI_TRY(tdi_add_stage(image, stage, &args));
    slot->kind = overhangs ? TDI_STAGE_PAD : slot->kind;
    return TD_OK;
}

td_status tdi_add_decode(tdi_lowering *image, tdi_coding coding, int32_t width, int32_t height,
                         int32_t channels)
{
    const tdi_stage_args args = {.region = {{.length = width}, {.length = height}}};
    image->format.channels = channels;
    const tdi_stage stage = {.kind = TDI_STAGE_DECODE, .point.to = image->format, .coding = coding};
    return tdi_add_stage(image, stage, &args);
}

td_status tdi_add_encode(tdi_lowering *image, tdi_coding coding)
{
    const tdi_stage_args args = {
        .region = {{.length = image->width}, {.length = image->height / 2 * 3}},
        .heavy.encode = coding};
    image->format.channels = 1;
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_HEAVY, .heavy = TDI_HEAVY_ENCODE},
                         &args);
}

td_status tdi_add_flip(tdi_lowering *image, bool left_right, bool top_bottom)
{
    tdi_stage_args args = same_size(image);
    args.region.x.is_flipped = left_right;
    args.region.y.is_flipped = top_bottom;
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_INDEX}, &args);
}

td_status tdi_add_point(tdi_lowering *image, tdi_point_kind kind, uint32_t variant, tdi_format to,
                        const tdi_point_args *args)
{
    tdi_point point = {.kind = kind, .variant = variant, .from = image->format, .to = to};
    if (args != NULL && image->index == 0) {
        tdi_point_args *kept = tdi_arena_alloc(&image->call->arena, 1, sizeof *kept);
        if (kept == NULL) {
            return tdi_no_memory();
        }
        *kept = *args;
        point.args = kept;
    }
    image->format = to;
    const tdi_stage_args size = same_size(image);
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_POINT, .point = point}, &size);
}

td_status tdi_add_image_point(tdi_lowering *image, tdi_point_kind kind, uint32_t variant,
                              tdi_format to, const tdi_point_args *args)
{
    TDI_TRY(tdi_add_point(image, kind, variant, to, NULL));
    tdi_point *point = &image->call->stages[image->next_stage - 1].point;
    if (image->index == 0) {
        point->is_per_image = image->count > 1;
        point->args = tdi_arena_alloc(&image->call->arena, (size_t)image->count, sizeof *args);
        if (point->args == NULL) {
            return tdi_no_memory();
        }
    }
    ((tdi_point_args *)point->args)[image->index] = *args;
    return TD_OK;
}

static bool is_whole(double scale)
{
    return fabs(scale - rint(scale)) < DBL_EPSILON;
}

static tdi_resample_method choose_method(const tdi_resample_args *args, td_interp interp,
                                         td_dtype dtype)
{
    const double x = args->x.scale;
    const double y = args->y.scale;
    if ((x == 1 && y == 1) || interp == TD_INTERP_NEAREST_FLOOR) {
        return TDI_RESAMPLE_NEAREST_FLOOR;
    }
    if (interp == TD_INTERP_NEAREST) {
        return TDI_RESAMPLE_NEAREST;
    }
    if (interp == TD_INTERP_CUBIC) {
        return TDI_RESAMPLE_CUBIC;
    }
    const bool is_box = dtype == TD_U8 && is_whole(x) && is_whole(y) && x <= TDI_MAX_BOX_WIDTH &&
                        x * y <= TDI_MAX_BOX_AREA;
    if (interp == TD_INTERP_LINEAR) {
        return is_box && x == 2 && y == 2 ? TDI_RESAMPLE_BOX : TDI_RESAMPLE_LINEAR;
    }
    if (x < 1 || y < 1) {
        return TDI_RESAMPLE_AREA_GROWING;
    }
    return is_box ? TDI_RESAMPLE_BOX : TDI_RESAMPLE_AREA;
}

static tdi_axis make_axis(int32_t source, int32_t target)
{
    return (tdi_axis){.scale = 1.0 / ((double)target / source), .source = source, .target = target};
}

td_status tdi_add_resample(tdi_lowering *image, int32_t width, int32_t height, td_interp interp)
{
    tdi_stage_args args = {.region = {{.length = width}, {.length = height}},
                           .heavy.resample = {.x = make_axis(image->width, width),
                                              .y = make_axis(image->height, height)}};
    args.heavy.resample.method = choose_method(&args.heavy.resample, interp, image->format.dtype);
    image->sets_size = true;
    const tdi_stage stage = {
        .kind = TDI_STAGE_HEAVY, .heavy = TDI_HEAVY_RESAMPLE, .interp = interp};
    return tdi_add_stage(image, stage, &args);
}

td_status tdi_add_antialias(tdi_lowering *image, int32_t width, int32_t height,
                            tdi_antialias_args args)
{
    args.x = (tdi_axis){(double)image->width / width, image->width, width, 0};
    args.y = (tdi_axis){(double)image->height / height, image->height, height, 0};
    const tdi_stage_args stage_args = {.region = {{.length = width}, {.length = height}},
                                       .heavy.antialias = args};
    image->sets_size = true;
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_HEAVY, .heavy = TDI_HEAVY_ANTIALIAS},
                         &stage_args);
}

td_status tdi_new_taps(tdi_lowering *image, int32_t radius, tdi_taps *out)
{
    out->radius = radius;
    out->weights = tdi_arena_alloc(&image->call->arena, 2 * (size_t)radius + 1, sizeof(float));
    return out->weights != NULL ? TD_OK : tdi_no_memory();
}

/* A narrow bell in a wide window ends in taps of zero, which cost time and add nothing. */
static tdi_taps without_zero_ends(tdi_taps taps)
{
    while (taps.radius > 0 && taps.gap == 0 && taps.weights[0] == 0) {
        taps = (tdi_taps){taps.radius - 1, taps.weights + 1, 0};
    }
    return taps;
}

td_status tdi_add_filter(tdi_lowering *image, tdi_heavy_kind kind, const tdi_heavy_args *args)
{
    tdi_stage_args stage_args = same_size(image);
    stage_args.heavy = *args;
    return tdi_add_stage(image, (tdi_stage){.kind = TDI_STAGE_HEAVY, .heavy = kind}, &stage_args);
}

td_status tdi_add_separable(tdi_lowering *image, tdi_taps x, tdi_taps y, td_border border)
{
    x = without_zero_ends(x);
    y = without_zero_ends(y);
    const tdi_heavy_args args = {
        .separable = {{x.radius, y.radius, border}, x.weights, y.weights, x.gap, y.gap}};
    return tdi_add_filter(image, TDI_HEAVY_SEPARABLE, &args);
}

td_status tdi_add_bilateral(tdi_lowering *image, tdi_bilateral_args args)
{
    return tdi_add_filter(image, TDI_HEAVY_BILATERAL, &(tdi_heavy_args){.bilateral = args});
}
