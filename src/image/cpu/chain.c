#include "image/cpu/chain.h"

#include <stdlib.h>

enum {
    /* Two strips and a step's own values fit the first-level cache together. */
    STRIP_BYTES = 6144,
    /* A strip is a multiple of this many pixels, which every row takes in whole vectors. */
    STRIP_UNIT = 64,
};

static void move_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                      tdi_place place)
{
    (void)place;
    step->rows->move(&step->move, out, in, pixels);
}

static tdi_step_fn *const step_of_kind[] = {
    [TDI_POINT_SHUFFLE] = move_step,
    [TDI_POINT_GREY] = tdi_grey_step,
    [TDI_POINT_CONVERT] = tdi_convert_step,
    [TDI_POINT_NORMALIZE] = tdi_normalize_step,
};

static tdi_spacing spacing_of(tdi_port port)
{
    const int64_t size = td_dtype_size(port.format.dtype);
    const int channels = port.format.channels;
    if (port.view == NULL) {
        return (tdi_spacing){size * channels, size, channels};
    }
    return (tdi_spacing){port.view->pixel_stride, channels > 1 ? port.view->channel_stride : size,
                         channels};
}

static bool is_dense_and_aligned(tdi_port port)
{
    if (port.view == NULL) {
        return true;
    }
    const int64_t size = td_dtype_size(port.format.dtype);
    const tdi_spacing spacing = spacing_of(port);
    const uint64_t addresses = (uintptr_t)port.view->data | (uint64_t)port.view->row_stride |
                               (uint64_t)port.view->image_stride;
    return spacing.channel == size && spacing.pixel == size * spacing.channels &&
           (addresses & (uint64_t)(size - 1)) == 0;
}

/* Whole rows ahead: the processor's own prefetching loses its way in a mirrored row. */
static int64_t distance_ahead(const tdi_view *view)
{
    const int64_t row_bytes = llabs(view->row_stride);
    return row_bytes > 0 ? view->row_stride * tdi_ceil_div(TDI_PREFETCH_BYTES, row_bytes) : 0;
}

static void set_move(tdi_step *step, tdi_format from, tdi_format to, uint32_t sources)
{
    step->move.from = spacing_of((tdi_port){.format = from});
    step->move.to = spacing_of((tdi_port){.format = to});
    step->move.size = td_dtype_size(to.dtype);
    step->move.sources = sources;
    step->move.ahead = 0;
    step->move.streams = false;
}

static tdi_step *add_step(tdi_chain *chain, const tdi_rows *rows, tdi_step_fn *run,
                          const tdi_point *point)
{
    tdi_step *step = &chain->steps[chain->step_count++];
    step->run = run;
    step->rows = rows;
    step->point = point;
    return step;
}

static void add_point(tdi_chain *chain, const tdi_rows *rows, const tdi_point *point)
{
    tdi_step *step = add_step(chain, rows, step_of_kind[point->kind], point);
    if (point->kind == TDI_POINT_SHUFFLE) {
        const td_dtype dtype = point->to.dtype;
        const bool is_real = dtype == TD_F16 || dtype == TD_F32 || dtype == TD_F64;
        const double brightest = is_real ? 1.0 : INFINITY;
        double element = 0;
        rows->store_doubles(&element, dtype, &brightest, 1);
        memcpy(step->move.opaque, &element, sizeof element);
        set_move(step, point->from, point->to, point->variant);
    }
}

static void add_copy(tdi_chain *chain, const tdi_rows *rows, tdi_format format)
{
    set_move(add_step(chain, rows, move_step, NULL), format, format, TDI_SAME_CHANNELS);
}

void tdi_chain_init(tdi_chain *chain, const tdi_rows *rows, tdi_port from, tdi_port to,
                    const tdi_point *points, int point_count)
{
    const bool gathers = !is_dense_and_aligned(from);
    const bool scatters = !is_dense_and_aligned(to);
    const tdi_spacing in = spacing_of(from);
    const tdi_spacing out = spacing_of(to);
    chain->step_count = 0;
    chain->is_copy = point_count == 0 && !gathers && !scatters;
    /* Streaming may take a step of its own, which a result smaller than its source does not repay.
     */
    chain->streams = to.is_uncached && !chain->is_copy &&
                     tdi_format_bytes(to.format) >= tdi_format_bytes(from.format);
    chain->in_stride = in.pixel;
    chain->out_stride = out.pixel;

    /* A shuffle at either end does the gathering or scattering as well. */
    if (point_count == 0 || (gathers && points[0].kind != TDI_POINT_SHUFFLE)) {
        add_copy(chain, rows, from.format);
    }
    int widest = tdi_format_bytes(from.format);
    for (int i = 0; i < point_count; i++) {
        add_point(chain, rows, &points[i]);
        widest = tdi_max(widest, tdi_format_bytes(points[i].to));
    }
    if ((scatters || chain->streams) && chain->steps[chain->step_count - 1].run != move_step) {
        add_copy(chain, rows, to.format);
    }
    chain->steps[0].move.from = in;
    chain->steps[0].move.ahead = from.view != NULL ? distance_ahead(from.view) : 0;
    chain->steps[chain->step_count - 1].move.to = out;
    chain->steps[chain->step_count - 1].move.streams = chain->streams;
    chain->strip =
        chain->step_count == 1 ? INT64_MAX : STRIP_BYTES / widest / STRIP_UNIT * STRIP_UNIT;

    const tdi_view *view = to.view != NULL ? to.view : from.view;
    for (int i = 0; i < chain->step_count; i++) {
        if (chain->steps[i].run == move_step) {
            rows->plan_move(&chain->steps[i].move, (int64_t)view->width * view->height);
        }
    }
}

void tdi_chain_run(const tdi_chain *chain, void *out, const void *in, int64_t pixels,
                   tdi_place place)
{
    _Alignas(64) char strips[2][STRIP_BYTES];
    const int last = chain->step_count - 1;
    for (int64_t done = 0; done < pixels;) {
        const int64_t length = tdi_least(pixels - done, chain->strip);
        const tdi_place here = {place.image, (int32_t)(place.x + done), place.y};
        const void *source = (const char *)in + done * chain->in_stride;
        for (int i = 0; i <= last; i++) {
            void *target = i == last ? (char *)out + done * chain->out_stride : strips[i & 1];
            chain->steps[i].run(&chain->steps[i], target, source, length, here);
            source = target;
        }
        done += length;
    }
}
