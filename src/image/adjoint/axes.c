/* Stages that treat rows and columns apart are a sparse matrix on each axis. A kind only lists the
 * taps of a result index; they are transposed here, so that the adjoint gathers. */
#include "image/adjoint/rules.h"

/* One axis of one image. Its taps are listed twice: to count them, and to place them. */
typedef struct transposer {
    const tdi_stage *stage;
    const tdi_stage_args *args;
    bool is_y;
    int32_t inputs;
    int32_t results;
    int32_t result; /* the one being listed */
    int64_t *cursors;
    tdi_tap *taps; /* NULL while counting */
} transposer;

typedef void (*list_taps_fn)(const transposer *self);

static void add_tap(const transposer *self, int32_t input, int32_t border, float weight)
{
    const int32_t index = tdi_border_index(input, self->inputs, border);
    if (index >= 0 && weight != 0) {
        const int64_t slot = self->cursors[index]++;
        if (self->taps != NULL) {
            self->taps[slot] = (tdi_tap){self->result, weight};
        }
    }
}

static void list_identity(const transposer *self)
{
    add_tap(self, self->result, TDI_BORDER_CONSTANT, 1);
}

static void list_index(const transposer *self)
{
    const tdi_range *range = self->is_y ? &self->args->region.y : &self->args->region.x;
    const int32_t offset = range->is_flipped ? range->length - 1 - self->result : self->result;
    const bool pads = self->stage->kind == TDI_STAGE_PAD;
    add_tap(self, range->start + offset, pads ? self->stage->fill->border : TDI_BORDER_CONSTANT, 1);
}

static void list_interpolation(const transposer *self, const tdi_axis *axis, int32_t method)
{
    const tdi_position position = tdi_resample_position(axis, method, self->result);
    const bool is_cubic = method == TDI_RESAMPLE_CUBIC;
    float weights[4] = {0};
    (is_cubic ? tdi_cubic_weights : tdi_linear_weights)(position.fraction, weights);
    for (int tap = 0; tap < 4; tap++) {
        add_tap(self, position.index - is_cubic + tap, TDI_BORDER_REPLICATE, weights[tap]);
    }
}

static void list_resample(const transposer *self)
{
    const tdi_resample_args *args = &self->args->heavy.resample;
    const tdi_axis *axis = self->is_y ? &args->y : &args->x;
    switch ((tdi_resample_method)args->method) {
    case TDI_RESAMPLE_NEAREST:
        add_tap(self, tdi_nearest_index(axis, self->result), TDI_BORDER_REPLICATE, 1);
        break;
    case TDI_RESAMPLE_NEAREST_FLOOR:
        add_tap(self, tdi_nearest_floor_index(axis, self->result), TDI_BORDER_REPLICATE, 1);
        break;
    case TDI_RESAMPLE_LINEAR:
    case TDI_RESAMPLE_CUBIC:
    case TDI_RESAMPLE_AREA_GROWING:
        list_interpolation(self, axis, args->method);
        break;
    case TDI_RESAMPLE_AREA:
    case TDI_RESAMPLE_BOX: {
        const tdi_span span = tdi_area_span(axis, self->result);
        for (int32_t tap = 0; tap < span.count; tap++) {
            add_tap(self, span.first + tap, TDI_BORDER_REPLICATE, tdi_span_weight(&span, tap));
        }
    }
    }
}

static void list_antialias(const transposer *self)
{
    const tdi_antialias_args *args = &self->args->heavy.antialias;
    const tdi_footprint footprint =
        tdi_footprint_of(self->is_y ? &args->y : &args->x, args->filter, self->result);
    const double total = tdi_footprint_total(&footprint, args->filter);
    for (int32_t tap = 0; tap < footprint.count; tap++) {
        const double height = tdi_footprint_height(&footprint, args->filter, tap);
        add_tap(self, footprint.first + tap, TDI_BORDER_CONSTANT, (float)(height / total));
    }
}

static void list_separable(const transposer *self)
{
    const tdi_separable_args *args = &self->args->heavy.separable;
    const int32_t radius = self->is_y ? args->window.radius_y : args->window.radius_x;
    const float *weights = self->is_y ? args->taps_y : args->taps_x;
    for (int32_t tap = 0; tap <= 2 * radius; tap++) {
        add_tap(self, self->result - radius + tap, args->window.border, weights[tap]);
    }
}

static const struct rule {
    tdi_stage_kind kind;
    tdi_heavy_kind heavy;
    list_taps_fn list;
} rules[] = {
    {TDI_STAGE_COPY, TDI_HEAVY_NONE, list_identity},
    {TDI_STAGE_INDEX, TDI_HEAVY_NONE, list_index},
    {TDI_STAGE_PAD, TDI_HEAVY_NONE, list_index},
    {TDI_STAGE_HEAVY, TDI_HEAVY_RESAMPLE, list_resample},
    {TDI_STAGE_HEAVY, TDI_HEAVY_ANTIALIAS, list_antialias},
    {TDI_STAGE_HEAVY, TDI_HEAVY_SEPARABLE, list_separable},
};

static void list_all(transposer *self, list_taps_fn list)
{
    for (self->result = 0; self->result < self->results; self->result++) {
        list(self);
    }
}

/* A counting sort. The cursor of input i is starts[i + 1], where it ends up. */
static td_status transpose(transposer *self, list_taps_fn list, tdi_adjoint *adjoint,
                           tdi_transposed_axis *out)
{
    TDI_TRY(tdi_add_table(adjoint, (self->inputs + 1) * (int64_t)sizeof(int64_t), &out->starts));
    self->cursors = (int64_t *)tdi_table_at(adjoint, out->starts) + 1;
    list_all(self, list);
    int64_t total = 0;
    for (int32_t i = 0; i < self->inputs; i++) {
        const int64_t count = self->cursors[i];
        self->cursors[i] = total;
        total += count;
    }
    TDI_TRY(tdi_add_table(adjoint, total * (int64_t)sizeof(tdi_tap), &out->taps));
    self->cursors = (int64_t *)tdi_table_at(adjoint, out->starts) + 1;
    self->taps = tdi_table_at(adjoint, out->taps);
    list_all(self, list);
    return TD_OK;
}

/* An axis with no list is left as it is; rows come first. */
static td_status add_gather(const tdi_differentiation *self, list_taps_fn x, list_taps_fn y)
{
    tdi_adjoint *adjoint = NULL;
    TDI_TRY(tdi_add_adjoint_pass(self, TDI_ADJOINT_GATHER, &adjoint));
    for (int64_t i = 0; i < self->stage->args_count; i++) {
        tdi_adjoint_job job = tdi_jobs_of(adjoint)[i];
        job.target.width = x != NULL ? job.target.width : job.width;
        job.height = y != NULL ? job.height : job.target.height;
        const tdi_stage_args *args = &self->stage->args[i];
        transposer across = {self->stage, args, false, job.target.width, .results = job.width};
        transposer down = {self->stage, args, true, job.target.height, .results = job.height};
        TDI_TRY(transpose(&across, x != NULL ? x : list_identity, adjoint, &job.args.axes[0]));
        TDI_TRY(transpose(&down, y != NULL ? y : list_identity, adjoint, &job.args.axes[1]));
        tdi_jobs_of(adjoint)[i] = job;
    }
    return TD_OK;
}

td_status tdi_differentiate_by_axes(const tdi_differentiation *self)
{
    for (const struct rule *rule = rules; rule < rules + TDI_COUNT_OF(rules); rule++) {
        if (rule->kind != self->stage->kind || rule->heavy != self->stage->heavy) {
            continue;
        }
        if (rule->kind != TDI_STAGE_HEAVY) {
            return add_gather(self, rule->list, rule->list);
        }
        /* A pass for each axis, so that the cost does not grow with a window's area. */
        TDI_TRY(add_gather(self, rule->list, NULL));
        return add_gather(self, NULL, rule->list);
    }
    return tdi_refuse_gradient();
}
