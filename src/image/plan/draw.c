#include "image/plan/draw.h"

#include "device/capture.h"
#include "device/memory.h"
#include "image/opaque.h"
#include "image/plan/chain.h"
#include "image/plan/fuse.h"
#include "image/plan/lower.h"
#include "image/plan/options.h"
#include "profile/span.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_MARKS = 1 << 30
};

td_status tdi_sketch_extent(const tdi_sketch *sketch, const char *name, double image, tdi_rect *out)
{
    const int64_t count = tdi_axis_extent(sketch->src, sketch->axes.image);
    if (!(image >= 0 && image < (double)count)) {
        return tdi_fail(TD_INVALID, "%s names image %.0f, but src has %" PRId64, name, image,
                        count);
    }
    const tdi_view view = tdi_image_view(sketch->src, sketch->axes, (int64_t)image);
    *out = (tdi_rect){0, 0, view.width, view.height};
    return TD_OK;
}

tdi_rect tdi_box_edges(const int32_t box[4], tdi_rect extent)
{
    const int32_t left = tdi_clamp(box[0], 0, extent.right - 1);
    const int32_t top = tdi_clamp(box[1], 0, extent.bottom - 1);
    return (tdi_rect){left, top, left + tdi_clamp(box[2], 1, extent.right - left) - 1,
                      top + tdi_clamp(box[3], 1, extent.bottom - top) - 1};
}

td_status tdi_add_mark(tdi_sketch *sketch, tdi_mark mark)
{
    if (tdi_rect_is_empty(mark.bounds)) {
        return TD_OK;
    }
    if (sketch->count == sketch->capacity) {
        const int64_t capacity = 2 * sketch->capacity + 16;
        tdi_mark *marks =
            capacity <= MAX_MARKS ? realloc(sketch->marks, (size_t)capacity * sizeof *marks) : NULL;
        if (marks == NULL) {
            return tdi_no_memory();
        }
        sketch->marks = marks;
        sketch->capacity = capacity;
    }
    mark.order = sketch->count;
    sketch->marks[sketch->count++] = mark;
    return TD_OK;
}

static int compare_marks(const void *first, const void *second)
{
    const tdi_mark *a = first;
    const tdi_mark *b = second;
    const int64_t difference = a->image != b->image ? a->image - b->image : a->order - b->order;
    return (difference > 0) - (difference < 0);
}

/* Returns the number of images that have marks. */
static int32_t sort_marks(const tdi_sketch *sketch)
{
    int32_t images = 1;
    for (int64_t i = 1; i < sketch->count; i++) {
        if (sketch->marks[i].image < sketch->marks[i - 1].image) {
            qsort(sketch->marks, (size_t)sketch->count, sizeof(tdi_mark), compare_marks);
            break;
        }
    }
    for (int64_t i = 1; i < sketch->count; i++) {
        images += sketch->marks[i].image != sketch->marks[i - 1].image;
    }
    return images;
}

static tdi_rect around(tdi_rect a, tdi_rect b)
{
    return (tdi_rect){tdi_min(a.left, b.left), tdi_min(a.top, b.top), tdi_max(a.right, b.right),
                      tdi_max(a.bottom, b.bottom)};
}

static int64_t tiles_of(tdi_rect bounds, bool by_kernel)
{
    const int32_t height = bounds.bottom - bounds.top;
    return by_kernel ? tdi_ceil_div(bounds.right - bounds.left, TDI_MARK_TILE_WIDTH) *
                           tdi_ceil_div(height, TDI_MARK_TILE_ROWS)
                     : tdi_ceil_div(height, TDI_MARK_BAND_ROWS);
}

/* Returns the number of tiles. */
static int64_t list_canvases(const tdi_sketch *sketch, const td_array *dst, tdi_axes axes,
                             tdi_canvas *canvas)
{
    const tdi_mark *marks = sketch->marks;
    int64_t tiles = 0;
    for (int32_t i = 0; i < sketch->count; canvas++) {
        *canvas =
            (tdi_canvas){tdi_image_view(dst, axes, marks[i].image), marks[i].bounds, i, 0, tiles};
        for (; i < sketch->count && marks[i].image == marks[canvas->first_mark].image; i++) {
            canvas->bounds = around(canvas->bounds, marks[i].bounds);
            canvas->mark_count++;
        }
        tiles += tiles_of(canvas->bounds, tdi_runs_gpu_kernels(sketch->stream));
    }
    return tiles;
}

static td_status run(tdi_drawing *drawing, td_stream *stream)
{
    if (tdi_runs_gpu_kernels(stream)) {
        return tdi_gpu_draw(drawing, stream);
    }
    return tdi_is_capturing(stream)
               ? tdi_capture_call_with(stream, tdi_cpu_draw, drawing, sizeof *drawing)
               : tdi_cpu_draw(drawing);
}

/* Its name differs from the operator's, which is that of the copy before it. */
static void begin_span(const char *name, td_stream *stream)
{
    tdi_phrase whole;
    snprintf(whole.text, sizeof whole.text, "%s (drawing)", name);
    tdi_span_begin(TDI_SPAN_OPERATOR, whole.text, stream, TDI_UNKNOWN_BYTES);
}

static td_status queue(const char *name, tdi_drawing *drawing, const td_array *dst,
                       td_stream *stream)
{
    TDI_TRY(tdi_array_begin(dst, stream));
    TDI_TRY(TDI_SPAN_AFTER(begin_span(name, stream), run(drawing, stream)));
    return tdi_array_end(dst, stream);
}

/* A destination with no layout has that of the source. */
static tdi_axes axes_of_dst(const tdi_sketch *sketch, const td_array *dst)
{
    tdi_axes axes = sketch->axes;
    if (dst->layout[0] != '\0' || dst->ndim != sketch->src->ndim) {
        tdi_axes_of(dst->layout, dst->ndim, &axes);
    }
    return axes;
}

/* The device gets one block: the marks, their canvases, and room for any grids. */
typedef struct workspace {
    int32_t canvas_count;
    int64_t mark_bytes;
    int64_t table_bytes; /* of the marks and the canvases */
    int64_t bytes;
    char *memory; /* NULL if there are no marks */
} workspace;

/* This comes before dst is written, so that running out of memory leaves dst as it was. */
static td_status reserve(tdi_sketch *sketch, workspace *space)
{
    if (sketch->count == 0) {
        return TD_OK;
    }
    space->canvas_count = sort_marks(sketch);
    const bool has_grids = sketch->marks[0].kind == TDI_MARK_BLUR;
    space->mark_bytes = sketch->count * (int64_t)sizeof(tdi_mark);
    space->table_bytes = space->mark_bytes + space->canvas_count * (int64_t)sizeof(tdi_canvas);
    space->bytes = space->table_bytes + (has_grids ? sketch->count * TDI_GRID_CELLS * 4 : 0);
    tdi_mark *table = realloc(sketch->marks, (size_t)space->table_bytes);
    if (table == NULL) {
        return tdi_no_memory();
    }
    sketch->marks = table;
    return tdi_alloc(sketch->stream, space->bytes, (void **)&space->memory);
}

static td_status paint(const char *name, tdi_sketch *sketch, const workspace *space,
                       const td_array *dst)
{
    const td_dtype dtype = sketch->format.dtype;
    const bool has_grids = space->bytes > space->table_bytes;
    tdi_canvas *canvases = (tdi_canvas *)((char *)sketch->marks + space->mark_bytes);
    tdi_drawing drawing = {
        .marks = (const tdi_mark *)space->memory,
        .canvases = (const tdi_canvas *)(space->memory + space->mark_bytes),
        .grids = has_grids ? (uint32_t *)(space->memory + space->table_bytes) : NULL,
        .canvas_count = space->canvas_count,
        .mark_count = (int32_t)sketch->count,
        .tile_count = list_canvases(sketch, dst, axes_of_dst(sketch, dst), canvases),
        .channels = sketch->format.channels,
        .item_size = td_dtype_size(dtype),
        .is_float = dtype == TD_F16 || dtype == TD_F32 || dtype == TD_F64,
        .is_signed = dtype != TD_U8 && dtype != TD_U16};
    TDI_TRY(tdi_copy_bytes_now(sketch->stream, space->memory, sketch->marks, space->table_bytes));
    return queue(name, &drawing, dst, sketch->stream);
}

static bool is_source(const tdi_sketch *sketch, const td_array *dst)
{
    const td_array *src = sketch->src;
    if (dst == NULL || dst == src) {
        return dst == src;
    }
    const tdi_axes axes = axes_of_dst(sketch, dst);
    if (src->deferred != NULL || dst->deferred != NULL || src->device != dst->device ||
        src->dtype != dst->dtype || src->ndim != dst->ndim ||
        memcmp(src->shape, dst->shape, sizeof src->shape) != 0 ||
        memcmp(&axes, &sketch->axes, sizeof axes) != 0) {
        return false;
    }
    if (src->images != NULL && dst->images != NULL) {
        return memcmp(src->images, dst->images, (size_t)src->shape[0] * sizeof(tdi_view)) == 0;
    }
    return src->images == dst->images && src->data == dst->data &&
           memcmp(src->strides, dst->strides, sizeof src->strides) == 0;
}

/* A GPU faults on a misaligned element. A copy checks this for itself. */
static td_status check_alignment(const tdi_op *op, const tdi_sketch *sketch)
{
    for (int64_t i = 0; tdi_runs_gpu_kernels(sketch->stream) && i < sketch->count; i++) {
        const tdi_view view = tdi_image_view(sketch->src, sketch->axes, sketch->marks[i].image);
        if (!tdi_view_is_aligned(&view, (uint64_t)td_dtype_size(sketch->format.dtype))) {
            return tdi_fail(TD_INVALID,
                            "%s: on a GPU, the address and strides of dst must be multiples of its "
                            "element size",
                            op->name);
        }
    }
    return TD_OK;
}

static td_status lower_copy(tdi_lowering *image, const void *options)
{
    (void)options;
    return tdi_add_copy(image);
}

/* Leaves the pixels of the source in `*dst`. Deferred calls before it fuse into the copy. */
static td_status prepare_dst(const tdi_op *op, const tdi_sketch *sketch, td_array **dst,
                             const void *options)
{
    if (is_source(sketch, *dst)) {
        TDI_TRY(tdi_array_prepare_write(op->name, *dst));
        return check_alignment(op, sketch);
    }
    tdi_op copy = *op;
    copy.apply = NULL;
    copy.lower = lower_copy;
    TDI_TRY(tdi_apply(&copy, sketch->stream, dst, sketch->src, options));
    return tdi_array_resolve(*dst);
}

static td_status make_sketch(const tdi_op *op, tdi_sketcher *sketcher, tdi_sketch *sketch,
                             const void *options)
{
    const td_array *src = sketch->src;
    sketch->format = (tdi_format){TD_U8, 1};
    sketch->axes = (tdi_axes){0, 1, 2, -1};
    /* An empty ragged batch has no format of its own. */
    if (!td_array_is_ragged(src) || src->shape[0] > 0) {
        TDI_TRY(tdi_image_axes("src", src, src->layout, &sketch->axes));
        TDI_TRY(tdi_check_dtype(op, "src", src->dtype));
        sketch->format =
            (tdi_format){src->dtype, (int32_t)tdi_axis_extent(src, sketch->axes.channel)};
    }
    TDI_TRY(tdi_check_options(op, options, tdi_axis_extent(src, sketch->axes.image), false));
    return sketcher(sketch, options);
}

td_status tdi_draw(const tdi_op *op, tdi_sketcher *sketcher, td_stream *stream, td_array **dst,
                   const td_array *src, const void *options)
{
    tdi_sketch sketch = {.src = src};
    TDI_TRY(tdi_stream_for(op->name, src->device, stream, &sketch.stream));
    td_array *result = *dst;
    td_status status = make_sketch(op, sketcher, &sketch, options);
    if (status != TD_OK) {
        tdi_set_message("%s: %s", op->name, td_last_error());
    }
    workspace space = {0};
    status = status == TD_OK ? reserve(&sketch, &space) : status;
    status = status == TD_OK ? prepare_dst(op, &sketch, &result, options) : status;
    if (status == TD_OK && sketch.count > 0) {
        status = paint(op->name, &sketch, &space, result);
        tdi_note_opaque(op->name, src->device);
    }
    if (space.memory != NULL) {
        tdi_free(sketch.stream, space.memory, space.bytes);
    }
    free(sketch.marks);
    return *dst == NULL ? tdi_array_deliver(status, result, dst) : status;
}
