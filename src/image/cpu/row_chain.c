#include "image/cpu/row_chain.h"

#include <stdlib.h>

enum {
    /* A strip is a multiple of this many pixels, which every row takes in whole vectors. */
    STRIP_UNIT = 192,
    STREAM_ALIGNMENT = 16,
    /* A cache line that is only partly streamed is slow; a run this long repays one. */
    LONG_RUN_BYTES = 64 * 1024,
};

static void move_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                      const tdi_place *place)
{
    (void)place;
    step->rows->move(&step->move, out, in, pixels);
}

static const struct {
    tdi_step_fn *run;
    bool is_channelwise; /* each channel depends only on itself */
} kinds[] = {
    [TDI_POINT_SHUFFLE] = {move_step, false},
    [TDI_POINT_FUNCTION] = {tdi_function_step, false},
    [TDI_POINT_GREY] = {tdi_grey_step, false},
    [TDI_POINT_CONVERT] = {tdi_convert_step, true},
    [TDI_POINT_NORMALIZE] = {tdi_normalize_step, true},
    [TDI_POINT_COLOR] = {tdi_color_step, false},
    [TDI_POINT_GAMMA] = {tdi_gamma_step, true},
    [TDI_POINT_TWIST] = {tdi_twist_step, false},
    [TDI_POINT_REORDER] = {move_step, false},
    [TDI_POINT_THRESHOLD] = {tdi_threshold_step, true},
    [TDI_POINT_COMPOSITE] = {tdi_composite_step, false},
};

static tdi_spacing spacing_of(tdi_format format, const tdi_view *view)
{
    const int64_t size = td_dtype_size(format.dtype);
    if (view == NULL) {
        return (tdi_spacing){size * format.channels, size, format.channels};
    }
    return (tdi_spacing){view->pixel_stride, format.channels > 1 ? view->channel_stride : size,
                         format.channels};
}

/* What steps other than moves can work on: aligned elements, side by side in one of two ways. */
typedef enum layout {
    LAYOUT_PACKED,
    LAYOUT_PLANAR,
    LAYOUT_OTHER
} layout;

static layout layout_of(tdi_port port)
{
    if (port.view == NULL) {
        return LAYOUT_PACKED;
    }
    const int64_t size = td_dtype_size(port.format.dtype);
    const tdi_spacing spacing = spacing_of(port.format, port.view);
    const uint64_t addresses = (uintptr_t)port.view->data | (uint64_t)port.view->row_stride |
                               (uint64_t)port.view->image_stride | (uint64_t)spacing.channel;
    if ((addresses & (uint64_t)(size - 1)) != 0) {
        return LAYOUT_OTHER;
    }
    if (spacing.channel == size && spacing.pixel == size * spacing.channels) {
        return LAYOUT_PACKED;
    }
    return spacing.pixel == size ? LAYOUT_PLANAR : LAYOUT_OTHER;
}

static tdi_step *last_step(tdi_row_chain *chain)
{
    return &chain->steps[chain->step_count - 1];
}

static tdi_step *add_step(tdi_row_chain *chain, const tdi_rows *rows, tdi_format from,
                          tdi_format to)
{
    tdi_step *step = &chain->steps[chain->step_count++];
    step->run = move_step;
    step->rows = rows;
    step->from = from;
    step->to = to;
    step->point = NULL;
    step->convert = NULL;
    step->move.from = spacing_of(from, NULL);
    step->move.to = spacing_of(to, NULL);
    step->move.size = (int)step->move.to.channel;
    step->move.sources = TDI_SAME_CHANNELS;
    step->move.ahead = 0;
    step->move.streams = false;
    return step;
}

/* Any shuffle can gather or scatter as well. */
static tdi_move *end_with_move(tdi_row_chain *chain, const tdi_rows *rows, tdi_format format)
{
    if (chain->step_count == 0 || last_step(chain)->run != move_step) {
        add_step(chain, rows, format, format);
    }
    return &last_step(chain)->move;
}

static void set_shuffle(tdi_step *step)
{
    const td_dtype dtype = step->to.dtype;
    const bool is_real = dtype == TD_F16 || dtype == TD_F32 || dtype == TD_F64;
    const double brightest = is_real ? 1.0 : INFINITY;
    double element = 0;
    step->rows->store_doubles(&element, dtype, &brightest, 1);
    memcpy(step->move.opaque, &element, sizeof element);
    step->move.sources = step->point->variant;
}

static bool converts_for_normalize(const tdi_point *point, const tdi_point *end)
{
    return point->kind == TDI_POINT_CONVERT && point->variant != TDI_CONVERT_WIDE &&
           point->to.dtype == TD_F32 && point + 1 < end && point[1].kind == TDI_POINT_NORMALIZE;
}

static void add_points(tdi_row_chain *chain, const tdi_rows *rows, const tdi_point *point,
                       const tdi_point *end, bool on_planes)
{
    for (; point < end; point++) {
        tdi_format from = point->from;
        const tdi_convert_args *convert = NULL;
        if (converts_for_normalize(point, end)) {
            convert = &point->args->convert;
            point++;
        }
        tdi_format to = point->to;
        if (on_planes) {
            from.channels = to.channels = 1;
        }
        tdi_step *step = add_step(chain, rows, from, to);
        step->run = kinds[point->kind].run;
        step->point = point;
        step->convert = convert;
        if (point->kind == TDI_POINT_SHUFFLE) {
            set_shuffle(step);
        } else if (point->kind == TDI_POINT_REORDER) {
            memset(step->move.opaque, 0, sizeof step->move.opaque);
            step->move.sources = point->args->reorder.sources;
        }
    }
}

/* Whole rows ahead: the processor's own prefetching loses its way in a mirrored row. */
static int64_t distance_ahead(const tdi_view *view)
{
    const int64_t row_bytes = view != NULL ? llabs(view->row_stride) : 0;
    return row_bytes > 0 ? view->row_stride * tdi_ceil_div(TDI_PREFETCH_BYTES, row_bytes) : 0;
}

static int64_t strip_of(const tdi_row_chain *chain)
{
    int widest = 0;
    for (int i = 0; i + 1 < chain->step_count; i++) {
        widest = tdi_max(widest, tdi_format_bytes(chain->steps[i].to));
    }
    return widest == 0 ? INT64_MAX : TDI_STRIP_BYTES / (widest * STRIP_UNIT) * STRIP_UNIT;
}

void tdi_row_chain_init(tdi_row_chain *chain, const tdi_rows *rows, tdi_port from, tdi_port to,
                        const tdi_point *points, int point_count)
{
    const layout in = layout_of(from);
    const layout out = layout_of(to);
    const tdi_point *end = point_count > 0 ? points + point_count : points; /* which may be NULL */
    const tdi_point *planar = end;
    while (out == LAYOUT_PLANAR && planar > points && kinds[planar[-1].kind].is_channelwise) {
        planar--;
    }
    const bool stays_planar = planar < end && planar == points && in == LAYOUT_PLANAR;
    chain->step_count = 0;
    chain->in = spacing_of(from.format, from.view);
    chain->out = spacing_of(to.format, to.view);
    chain->is_copy = point_count == 0 && in == LAYOUT_PACKED && out == LAYOUT_PACKED;
    /* Streaming may take a step of its own, which a result smaller than its source does not repay.
     */
    chain->streams = to.is_uncached && !chain->is_copy && planar == end &&
                     tdi_format_bytes(to.format) >= tdi_format_bytes(from.format);

    if (in != LAYOUT_PACKED && planar > points && kinds[points->kind].run != move_step) {
        add_step(chain, rows, from.format, from.format);
    }
    add_points(chain, rows, points, planar, false);
    tdi_move *split =
        planar < end && !stays_planar ? end_with_move(chain, rows, planar->from) : NULL;
    if (planar == end && (point_count == 0 || out != LAYOUT_PACKED || chain->streams)) {
        tdi_move *scatter = end_with_move(chain, rows, to.format);
        scatter->to = chain->out;
        scatter->streams = chain->streams;
    }
    chain->first_planar = chain->step_count;
    add_points(chain, rows, planar, end, true);

    chain->strip = strip_of(chain);
    if (split != NULL) {
        split->to = (tdi_spacing){split->size, chain->strip * split->size, to.format.channels};
    }
    chain->steps[0].move.from = chain->in;
    chain->steps[0].move.ahead = distance_ahead(from.view);
    const tdi_view *view = to.view != NULL ? to.view : from.view;
    for (int i = 0; i < chain->step_count; i++) {
        if (chain->steps[i].run == move_step) {
            rows->plan_move(&chain->steps[i].move, (int64_t)view->width * view->height);
        }
    }
}

static void run_steps(const tdi_step *steps, int count, char *out, const char *in, int64_t pixels,
                      const tdi_place *place)
{
    _Alignas(64) char strips[2][TDI_STRIP_BYTES];
    for (int i = 0; i < count; i++) {
        char *target = i + 1 == count ? out : strips[i & 1];
        steps[i].run(&steps[i], target, in, pixels, place);
        in = target;
    }
}

static void run_planes(const tdi_row_chain *chain, char *out, const char *in, int64_t pixels,
                       const tdi_place *place)
{
    _Alignas(64) char planes[TDI_STRIP_BYTES];
    const int first = chain->first_planar;
    int64_t plane_bytes = chain->in.channel;
    if (first > 0) {
        run_steps(chain->steps, first, planes, in, pixels, place);
        in = planes;
        plane_bytes = chain->steps[first - 1].move.to.channel;
    }
    for (int c = 0; c < chain->out.channels; c++) {
        const tdi_place plane = {place->image, place->x, place->y, c};
        run_steps(chain->steps + first, chain->step_count - first, out + c * chain->out.channel,
                  in + c * plane_bytes, pixels, &plane);
    }
}

/* Streaming needs an aligned start, so a long run begins with the few pixels before one. */
static int64_t first_strip(const tdi_row_chain *chain, const char *out, int64_t pixels)
{
    const bool pays = chain->streams && pixels * chain->out.pixel >= LONG_RUN_BYTES;
    for (int64_t x = 0; pays && x < STREAM_ALIGNMENT; x++) {
        if ((uintptr_t)(out + x * chain->out.pixel) % STREAM_ALIGNMENT == 0) {
            return x > 0 ? x : chain->strip;
        }
    }
    return chain->strip;
}

void tdi_row_chain_run(const tdi_row_chain *chain, void *out, const void *in, int64_t pixels,
                       const tdi_place *place)
{
    if (chain->is_copy) {
        memmove(out, in, (size_t)(pixels * chain->out.pixel));
        return;
    }
    int64_t strip = first_strip(chain, out, pixels);
    for (int64_t done = 0; done < pixels; strip = chain->strip) {
        const int64_t length = tdi_least(pixels - done, strip);
        const tdi_place here = {
            .image = place->image, .x = (int32_t)(place->x + done), .y = place->y};
        char *target = (char *)out + done * chain->out.pixel;
        const char *source = (const char *)in + done * chain->in.pixel;
        if (chain->first_planar < chain->step_count) {
            run_planes(chain, target, source, length, &here);
        } else {
            run_steps(chain->steps, chain->step_count, target, source, length, &here);
        }
        done += length;
    }
}
