#include "image/adjoint/rules.h"

#include <stdlib.h>

td_status tdi_refuse_gradient(void)
{
    return tdi_fail(TD_UNSUPPORTED, "this operation has no gradient");
}

td_status tdi_add_table(tdi_adjoint *adjoint, int64_t bytes, int64_t *offset)
{
    const int64_t end = adjoint->bytes + tdi_ceil_div(bytes, 8) * 8;
    if (end > adjoint->capacity) {
        const int64_t capacity = end + adjoint->capacity;
        tdi_adjoint_pass *larger = realloc(adjoint->pass, (size_t)capacity);
        if (larger == NULL) {
            return tdi_no_memory();
        }
        adjoint->pass = larger;
        adjoint->capacity = capacity;
    }
    *offset = adjoint->bytes;
    memset(tdi_table_at(adjoint, *offset), 0, (size_t)(end - *offset));
    adjoint->bytes = end;
    return TD_OK;
}

static void set_sizes(const tdi_differentiation *self, int64_t image, tdi_adjoint_job *job)
{
    const tdi_call *call = self->call;
    if (self->stage == call->stages) {
        const tdi_view source = tdi_image_view(call->src, call->src_axes, image);
        job->target = (tdi_view){.width = source.width, .height = source.height};
    } else {
        const tdi_region *input = &self->stage[-1].args[image].region;
        job->target = (tdi_view){.width = input->x.length, .height = input->y.length};
    }
    job->width = self->stage->args[image].region.x.length;
    job->height = self->stage->args[image].region.y.length;
}

static int32_t result_channels(const tdi_differentiation *self)
{
    return self->stage->kind == TDI_STAGE_POINT ? self->stage->point.to.channels : self->channels;
}

td_status tdi_add_adjoint_pass(const tdi_differentiation *self, tdi_adjoint_kind kind,
                               tdi_adjoint **out)
{
    tdi_adjoint *adjoint = &self->plan->adjoints[self->plan->count++];
    const int64_t count = self->stage->args_count;
    int64_t start = 0;
    TDI_TRY(tdi_add_table(
        adjoint, (int64_t)sizeof(tdi_adjoint_pass) + count * (int64_t)sizeof(tdi_adjoint_job),
        &start));
    *adjoint->pass = (tdi_adjoint_pass){
        .kind = kind,
        .input_channels = self->channels,
        .result_channels = result_channels(self),
        .image_count = tdi_axis_extent(self->call->src, self->call->src_axes.image),
        .job_count = count};
    for (int64_t i = 0; i < count; i++) {
        set_sizes(self, i, &tdi_jobs_of(adjoint)[i]);
    }
    *out = adjoint;
    return TD_OK;
}

td_status tdi_use_operand(const tdi_differentiation *self, tdi_adjoint *adjoint, size_t field)
{
    for (int64_t i = 0; i < adjoint->pass->job_count; i++) {
        const char *address = NULL;
        memcpy((void *)&address, (const char *)&tdi_jobs_of(adjoint)[i] + field, sizeof address);
        if (address == NULL) {
            continue;
        }
        if (self->plan->operand != NULL && self->plan->operand != address) {
            return tdi_fail(TD_UNSUPPORTED, "there is no gradient with a ragged parameter");
        }
        self->plan->operand = address;
        adjoint->operand_field = field;
    }
    return TD_OK;
}

td_status tdi_use_values(const tdi_differentiation *self)
{
    self->plan->needs_values = true;
    return self->stage == self->call->stages ? TD_OK : tdi_refuse_gradient();
}

static td_status differentiate_stencil(const tdi_differentiation *self)
{
    tdi_adjoint *adjoint = NULL;
    TDI_TRY(tdi_add_adjoint_pass(self, TDI_ADJOINT_STENCIL, &adjoint));
    for (int64_t i = 0; i < self->stage->args_count; i++) {
        tdi_stencil_adjoint stencil = {self->stage->args[i].heavy.stencil, 0};
        if (stencil.args.table != NULL) {
            const size_t bytes = sizeof(float) * (size_t)stencil.args.footprint.width *
                                 (size_t)stencil.args.footprint.height;
            TDI_TRY(tdi_add_table(adjoint, (int64_t)bytes, &stencil.table));
            memcpy(tdi_table_at(adjoint, stencil.table), stencil.args.table, bytes);
            stencil.args.table = NULL;
        }
        tdi_jobs_of(adjoint)[i].args.stencil = stencil;
    }
    return tdi_use_operand(self, adjoint, offsetof(tdi_adjoint_job, args.stencil.args.kernel.data));
}

static td_status differentiate_sample(const tdi_differentiation *self)
{
    /* The gradients of its operands need the call's source and destination to be its own. */
    if (self->call->stage_count != 1) {
        return tdi_refuse_gradient();
    }
    tdi_adjoint *adjoint = NULL;
    TDI_TRY(tdi_add_adjoint_pass(self, TDI_ADJOINT_SAMPLE, &adjoint));
    for (int64_t i = 0; i < self->stage->args_count; i++) {
        tdi_jobs_of(adjoint)[i].args.sample = self->stage->args[i].heavy.sample;
    }
    const tdi_sample_args *first = &self->stage->args[0].heavy.sample;
    switch (first->mapping) {
    case TDI_MAPPING_AFFINE:
    case TDI_MAPPING_PERSPECTIVE:
        self->plan->role =
            first->mapping == TDI_MAPPING_AFFINE ? TDI_OPERAND_AFFINE : TDI_OPERAND_PERSPECTIVE;
        return tdi_use_operand(self, adjoint,
                               offsetof(tdi_adjoint_job, args.sample.from.matrices.data));
    case TDI_MAPPING_MAP:
        self->plan->role = TDI_OPERAND_MAP;
        return tdi_use_operand(self, adjoint,
                               offsetof(tdi_adjoint_job, args.sample.from.map.view.data));
    case TDI_MAPPING_CLIPPED:
        self->plan->keeps_dst = first->from.backdrop.data != NULL;
        return TD_OK;
    default:
        return tdi_refuse_gradient();
    }
}

static td_status differentiate(const tdi_differentiation *self)
{
    const tdi_stage *stage = self->stage;
    if (stage->kind == TDI_STAGE_POINT) {
        return tdi_differentiate_point(self);
    }
    if (stage->kind == TDI_STAGE_HEAVY && stage->heavy == TDI_HEAVY_STENCIL) {
        return differentiate_stencil(self);
    }
    if (stage->kind == TDI_STAGE_HEAVY && stage->heavy == TDI_HEAVY_SAMPLE) {
        return differentiate_sample(self);
    }
    return tdi_differentiate_by_axes(self);
}

td_status tdi_plan_adjoints(const tdi_call *call, tdi_adjoint_plan *plan)
{
    tdi_differentiation self = {plan, call, call->stages,
                                (int32_t)tdi_axis_extent(call->src, call->src_axes.channel)};
    plan->is_float32 = call->src->dtype == TD_F32;
    for (; self.stage < call->stages + call->stage_count; self.stage++) {
        TDI_TRY(differentiate(&self));
        self.channels = result_channels(&self);
        plan->is_float32 &=
            self.stage->kind != TDI_STAGE_POINT || self.stage->point.to.dtype == TD_F32;
    }
    return plan->count > 0 ? TD_OK : tdi_refuse_gradient();
}

void tdi_adjoint_plan_free(tdi_adjoint_plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        free(plan->adjoints[i].pass);
    }
}
