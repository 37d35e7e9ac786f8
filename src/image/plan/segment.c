/* Which stages can share a pass. */
#include "image/plan/segment.h"

void tdi_segment_start(tdi_segment *segment, const tdi_stage *const *stages, tdi_format format)
{
    *segment =
        (tdi_segment){.stages = stages, .pass = {.src = format, .inner = format, .dst = format}};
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
    const char *reason = reason_to_cut(segment, stage);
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
    }
    segment->stage_count++;
    return NULL;
}
