/* The adjoint of each kind of point stage. Most are affine, and so are one matrix of slopes. */
#include "image/adjoint/pixel/point.h"
#include "image/adjoint/rules.h"

static void set_shuffle(const tdi_point *point, uint32_t sources, tdi_slopes *slopes)
{
    for (int c = 0; c < point->to.channels; c++) {
        const int source = tdi_shuffle_source(sources, c);
        if (source < point->from.channels) {
            slopes->of[c][source] = 1;
        }
    }
}

/* Each column is what one unit of a channel adds, so the constants are written only once. */
static tdi_slopes slopes_of_affine_color(uint32_t variant)
{
    const tdi_color_floats origin = tdi_convert_color_floats(variant, (tdi_color_floats){{0}});
    tdi_slopes slopes = {{{0}}};
    for (int j = 0; j < 3; j++) {
        tdi_color_floats unit = {{0}};
        unit.v[j] = 1;
        const tdi_color_floats moved = tdi_convert_color_floats(variant, unit);
        for (int i = 0; i < 3; i++) {
            slopes.of[i][j] = moved.v[i] - origin.v[i];
        }
    }
    return tdi_place_color_slopes(variant, slopes);
}

static bool set_color(uint32_t variant, tdi_point_adjoint *out)
{
    switch (variant & TDI_COLOR_CONVERSION) {
    case TDI_COLOR_TO_HSV:
        out->rule = TDI_SLOPE_TO_HSV;
        return true;
    case TDI_COLOR_FROM_HSV:
        out->rule = TDI_SLOPE_FROM_HSV;
        return true;
    case TDI_COLOR_TO_YUV:
    case TDI_COLOR_FROM_YUV:
        out->constants = slopes_of_affine_color(variant);
        return true;
    default:
        return false;
    }
}

/* Whether the kind has an adjoint. `out` starts with the stage's variant and arguments. */
static bool set_rule(const tdi_point *point, tdi_point_adjoint *out)
{
    tdi_slopes *slopes = &out->constants;
    switch (point->kind) {
    case TDI_POINT_SHUFFLE:
        set_shuffle(point, point->variant, slopes);
        return true;
    case TDI_POINT_REORDER:
        set_shuffle(point, out->args.reorder.sources, slopes);
        return true;
    case TDI_POINT_GREY:
        slopes->of[0][point->variant] = tdi_grey_float(1, 0, 0);
        slopes->of[0][1] = tdi_grey_float(0, 1, 0);
        slopes->of[0][2 - point->variant] = tdi_grey_float(0, 0, 1);
        return true;
    case TDI_POINT_CONVERT:
        for (int c = 0; c < TDI_MAX_CHANNELS; c++) {
            slopes->of[c][c] = (float)out->args.convert.scale;
        }
        return true;
    case TDI_POINT_TWIST:
        for (int c = 0; c < 3; c++) {
            memcpy(slopes->of[c], out->args.twist.narrow[c], 3 * sizeof(float));
        }
        slopes->of[3][3] = 1;
        return true;
    case TDI_POINT_COLOR:
        return set_color(point->variant, out);
    case TDI_POINT_NORMALIZE:
        out->rule = TDI_SLOPE_NORMALIZE;
        return true;
    case TDI_POINT_GAMMA:
        out->rule = TDI_SLOPE_GAMMA;
        return true;
    case TDI_POINT_THRESHOLD:
        out->rule = TDI_SLOPE_THRESHOLD;
        return true;
    default:
        return false;
    }
}

td_status tdi_differentiate_point(const tdi_differentiation *self)
{
    const tdi_point *point = &self->stage->point;
    tdi_adjoint *adjoint = NULL;
    TDI_TRY(tdi_add_adjoint_pass(self, TDI_ADJOINT_POINT, &adjoint));
    for (int64_t i = 0; i < self->stage->args_count; i++) {
        tdi_point_adjoint *own = &tdi_jobs_of(adjoint)[i].args.point;
        own->variant = point->variant;
        if (point->args != NULL) {
            own->args = *tdi_point_args_of(point, i);
        }
        if (!set_rule(point, own)) {
            return tdi_refuse_gradient();
        }
    }
    switch (tdi_jobs_of(adjoint)->args.point.rule) {
    case TDI_SLOPE_CONSTANT:
        return TD_OK;
    case TDI_SLOPE_NORMALIZE:
        return tdi_use_operand(
            self, adjoint, offsetof(tdi_adjoint_job, args.point.args.normalize.scale.view.data));
    case TDI_SLOPE_THRESHOLD:
        TDI_TRY(tdi_use_operand(self, adjoint,
                                offsetof(tdi_adjoint_job, args.point.args.threshold.level.data)));
        return tdi_use_values(self);
    default:
        return tdi_use_values(self);
    }
}
