/* Which stages can share a pass. */
#include "image/plan/segment.h"

void tdi_segment_start(tdi_segment *segment, const tdi_stage *const *stages, tdi_format format)
{
    *segment =
        (tdi_segment){.stages = stages, .pass = {.src = format, .inner = format, .dst = format}};
}

static const char *reason_from_subsampling(const tdi_segment *segment, const tdi_stage *stage)
{
    const tdi_pass *pass = &segment->pass;
    if (pass->heavy == TDI_HEAVY_ENCODE && stage->kind != TDI_STAGE_COPY) {
        return "a subsampled result ends its kernel";
    }
    if (stage->kind == TDI_STAGE_DECODE) {
        for (int i = 0; i < segment->stage_count; i++) {
            if (segment->stages[i]->kind != TDI_STAGE_COPY) {
                return "a subsampled source starts its kernel";
            }
        }
    }
    if (tdi_decodes(pass) && stage->kind == TDI_STAGE_HEAVY && stage->heavy != TDI_HEAVY_RESAMPLE) {
        return "a filter or a warp would decode each pixel several times";
    }
    return NULL;
}

static const char *reason_from_padding(const tdi_segment *segment, const tdi_stage *stage)
{
    const tdi_pass *pass = &segment->pass;
    const bool is_positional = segment->is_positional || (stage->kind == TDI_STAGE_POINT &&
                                                          tdi_point_is_positional(&stage->point));
    if (segment->pad != NULL &&
        (stage->kind == TDI_STAGE_HEAVY || stage->kind == TDI_STAGE_PAD || is_positional)) {
        return "only crops, flips and plain point stages follow padding in its kernel";
    }
    if (stage->kind != TDI_STAGE_PAD) {
        return NULL;
    }
    if (is_positional || (pass->heavy != TDI_HEAVY_NONE && pass->heavy != TDI_HEAVY_RESAMPLE)) {
        return "only a kernel that copies or resizes can pad its result";
    }
    if (stage->fill->border != TDI_BORDER_CONSTANT &&
        (pass->heavy != TDI_HEAVY_NONE || tdi_decodes(pass))) {
        return "a border that repeats pixels reads them from memory";
    }
    return NULL;
}

static const char *reason_to_cut(const tdi_segment *segment, const tdi_stage *stage)
{
    const bool has_heavy = segment->pass.heavy != TDI_HEAVY_NONE;
    const bool is_point = stage->kind == TDI_STAGE_POINT;
    const bool moves_pixels = stage->kind == TDI_STAGE_INDEX || stage->kind == TDI_STAGE_HEAVY;
    if (stage->kind == TDI_STAGE_HEAVY && has_heavy) {
        return "one kernel holds one resampling or filtering stage";
    }
    if ((moves_pixels && segment->is_positional) ||
        (is_point && has_heavy && tdi_point_is_positional(&stage->point))) {
        return "parameters that vary within the image need their pixels to stay in place";
    }
    if (is_point && segment->pass.point_count == TDI_MAX_POINTS) {
        return "one kernel holds eight point stages";
    }
    return NULL;
}

const char *tdi_segment_extend(tdi_segment *segment)
{
    const tdi_stage *stage = segment->stages[segment->stage_count];
    const char *reason = reason_from_subsampling(segment, stage);
    reason = reason != NULL ? reason : reason_from_padding(segment, stage);
    reason = reason != NULL ? reason : reason_to_cut(segment, stage);
    if (reason != NULL) {
        return reason;
    }
    tdi_pass *pass = &segment->pass;
    if (stage->kind == TDI_STAGE_POINT) {
        pass->points[pass->point_count++] = stage->point;
        pass->dst = stage->point.to;
        segment->is_positional |= tdi_point_is_positional(&stage->point);
    } else if (stage->kind == TDI_STAGE_HEAVY) {
        pass->heavy = stage->heavy;
        pass->interp = stage->interp;
        pass->head_count = pass->point_count;
        pass->inner = pass->dst;
        pass->dst.channels = stage->heavy == TDI_HEAVY_ENCODE ? 1 : pass->dst.channels;
    } else if (stage->kind == TDI_STAGE_PAD) {
        segment->pad = stage;
        pass->fill = *stage->fill;
        pass->unpadded_count = pass->point_count;
    } else if (stage->kind == TDI_STAGE_DECODE) {
        pass->src_coding = stage->coding;
        pass->src = pass->inner = pass->dst = stage->point.to;
    }
    segment->stage_count++;
    return NULL;
}
