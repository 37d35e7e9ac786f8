#include "image/plan/traffic.h"

#include "image/plan/account.h"

#include <math.h>

static double area(const tdi_view *view)
{
    return (double)view->width * view->height;
}

/* Each of these gives the source pixels along one axis that `length` results from `start` need. */

static double window_span(int32_t start, int32_t length, int32_t radius, int32_t size)
{
    return tdi_min(start + length + radius, size) - tdi_max(start - radius, 0);
}

static double resample_span(const tdi_axis *axis, td_interp interp, int32_t length, int32_t size)
{
    const double taps = interp == TD_INTERP_AREA     ? INFINITY
                        : interp == TD_INTERP_CUBIC  ? 4
                        : interp == TD_INTERP_LINEAR ? 2
                                                     : 1;
    return fmin(round(length * fmin(axis->scale, taps)), size);
}

static double antialias_span(const tdi_axis *axis, int32_t filter, int32_t start, int32_t length)
{
    const tdi_footprint last = tdi_footprint_of(axis, filter, start + length - 1);
    return last.first + last.count - tdi_footprint_of(axis, filter, start).first;
}

/* The source view of a chain's first pass is not cut down to what a later crop leaves. */
static double pixels_read(const tdi_pass *pass, const tdi_job *job)
{
    const tdi_view *src = &job->src;
    const tdi_view *dst = &job->dst;
    const tdi_heavy_args *args = &job->heavy;
    switch (pass->heavy) {
    case TDI_HEAVY_NONE:
    case TDI_HEAVY_ENCODE:
        return area(src);
    case TDI_HEAVY_SAMPLE:
        /* Where a warp reads may be known only to the device. */
        return fmin(area(src), area(dst));
    case TDI_HEAVY_RESAMPLE:
        return resample_span(&args->resample.x, pass->interp, dst->width, src->width) *
               resample_span(&args->resample.y, pass->interp, dst->height, src->height);
    case TDI_HEAVY_ANTIALIAS:
        return antialias_span(&args->antialias.x, args->antialias.filter, job->x, dst->width) *
               antialias_span(&args->antialias.y, args->antialias.filter, job->y, dst->height);
    default:
        return window_span(job->x, dst->width, args->window.radius_x, src->width) *
               window_span(job->y, dst->height, args->window.radius_y, src->height);
    }
}

static double pixel_bytes(const tdi_pass *pass)
{
    const double source = !tdi_decodes(pass)                     ? tdi_format_bytes(pass->src)
                          : tdi_is_422(pass->src_coding.packing) ? 2
                                                                 : 1.5;
    double bytes = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_job *job = &pass->jobs[i];
        bytes += tdi_job_is_hidden(pass, i) ? 0 : source * pixels_read(pass, job);
        bytes += tdi_format_bytes(pass->dst) *
                 area(pass->frames != NULL ? &pass->frames[i].dst : &job->dst);
    }
    return bytes * (double)(pass->job_count == 1 ? pass->image_count : 1);
}

/* Masks, maps and the like count for the part of their operator's result that the pass makes. */
static double operand_bytes(const tdi_call *call, const tdi_pass *pass)
{
    double made = 0;
    double whole = 0;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_region *region = &tdi_stage_args_of(call->stages, i)->region;
        made += area(&pass->jobs[i].dst);
        whole += (double)region->x.length * region->y.length;
    }
    double bytes = 0;
    for (int i = 0; i < call->operand_count; i++) {
        bytes += (double)tdi_array_bytes(call->operands[i]);
    }
    return bytes * fmin(made / whole, 1);
}

void tdi_segment_span_begin(const tdi_chain *chain, const tdi_segment *segment, td_stream *stream)
{
    double bytes = pixel_bytes(&segment->pass);
    for (int i = 0; i < chain->call_count; i++) {
        const tdi_call *call = chain->calls[i];
        for (int j = 0; call->operand_count > 0 && j < segment->stage_count; j++) {
            bytes += segment->stages[j] == call->stages ? operand_bytes(call, &segment->pass) : 0;
        }
    }
    tdi_text name = {0};
    tdi_segment_name(segment, &name);
    tdi_span_begin(TDI_SPAN_OPERATOR, name.failed ? "operators" : name.data, stream,
                   llround(bytes));
    tdi_text_discard(&name);
}
