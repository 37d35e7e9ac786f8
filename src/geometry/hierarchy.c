#include "geometry/hierarchy.h"

#include "array/array.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/memory.h"
#include "geometry/builders.h"
#include "launch/code.h"
#include "profile/span.h"

typedef struct update {
    tdi_items items;
    tdi_tree *tree;
    td_stream *stream; /* the default one, which outlives any graph */
    bool rebuilds;
} update;

static td_status read_column(const char *what, const td_array *array, bool holds_indices,
                             const td_stream *stream, tdi_column *out)
{
    TDI_TRY(tdi_array_require_strided(what, array));
    const bool fits = holds_indices ? array->ndim == 1
                                    : array->dtype == TD_F32 && array->ndim == 2 &&
                                          array->shape[1] == 3 && array->strides[1] == 4;
    if (!fits || array->device != stream->device) {
        return tdi_fail(TD_WRONG_TYPE, "%s: an array has the wrong type or device", what);
    }
    if (((uintptr_t)array->data | (uintptr_t)array->strides[0]) % 4 != 0) {
        return tdi_fail(TD_INVALID, "%s: the arrays must be aligned to 4 bytes", what);
    }
    *out = (tdi_column){array->data, array->strides[0]};
    return TD_OK;
}

static td_status read_source(tdi_tree_source source, const td_stream *stream, tdi_items *out)
{
    out->are_triangles = source.others->dtype == TD_I32;
    const char *what = out->are_triangles ? "Mesh" : "Bvh";
    TDI_TRY(read_column(what, source.points, false, stream, &out->points));
    TDI_TRY(read_column(what, source.others, out->are_triangles, stream, &out->others));
    const int64_t points = source.points->shape[0];
    const int64_t others = source.others->shape[0];
    if (out->are_triangles && others % 3 != 0) {
        return tdi_fail(TD_INVALID, "Mesh: indices needs three entries for each triangle, got %lld",
                        (long long)others);
    }
    if (!out->are_triangles && points != others) {
        return tdi_fail(TD_INVALID, "Bvh: lowers has %lld entries, but uppers has %lld",
                        (long long)points, (long long)others);
    }
    const int64_t count = out->are_triangles ? others / 3 : others;
    if (count > TDI_TREE_MAX_ITEMS || points > INT32_MAX) {
        return tdi_fail(TD_INVALID, "%s: at most 2^28 %s are allowed", what,
                        out->are_triangles ? "triangles and 2^31 - 1 points" : "boxes");
    }
    out->count = (int32_t)count;
    out->point_count = (int32_t)points;
    return TD_OK;
}

static td_status visit(tdi_tree_source source, const td_array *tree, td_stream *stream,
                       td_status (*step)(const td_array *, td_stream *))
{
    TDI_TRY(step(source.points, stream));
    TDI_TRY(step(source.others, stream));
    return tree != NULL ? step(tree, stream) : TD_OK;
}

static td_status refuse_corner(td_stream *stream, const tdi_items *items, int32_t corner)
{
    int32_t index = 0;
    const char *entry = items->others.data + corner * items->others.stride;
    TDI_TRY(tdi_copy_bytes(stream, &index, entry, sizeof index));
    return tdi_fail(TD_INVALID, "Mesh: indices[%d] is %d, but there are %d points", corner, index,
                    items->point_count);
}

static td_status new_in_cuda(td_stream *stream, const tdi_items *items, bool has_dipoles,
                             td_array **out)
{
    tdi_tree header;
    const int64_t bytes = tdi_lbvh_layout(items, has_dipoles, &header);
    TDI_TRY(tdi_array_new_on(stream, TD_U8, 1, &bytes, out));
    TDI_TRY(tdi_array_begin(*out, stream));
    TDI_TRY(tdi_lbvh_build(stream, (tdi_tree *)(*out)->data, &header, items));
    if (items->are_triangles) {
        TDI_TRY(tdi_copy_bytes(stream, &header, (*out)->data, sizeof header));
    }
    return header.bad_corner == TDI_NO_BAD_CORNER ? TD_OK
                                                  : refuse_corner(stream, items, header.bad_corner);
}

/* Boxes get room for any plan, so that a rebuild leaves the tree where graphs expect it. */
static int64_t layout_in_c(const tdi_tree_plan *plan, const tdi_items *items, bool has_dipoles,
                           tdi_tree *header)
{
    int64_t nodes = tdi_most_nodes(items->count) + 1;
    int64_t leaves = 0;
    if (items->are_triangles) {
        tdi_tree_plan_size(plan, &nodes, &leaves);
    }
    const int64_t leaves_offset = TDI_TREE_HEADER_BYTES + nodes * (int64_t)sizeof(tdi_group);
    const int64_t end = leaves_offset + leaves * (int64_t)sizeof(tdi_triangles);
    *header = (tdi_tree){.leaves_offset = leaves_offset, .dipoles_offset = has_dipoles ? end : 0};
    return end + (has_dipoles ? nodes * (int64_t)sizeof(tdi_dipoles) : 0);
}

static td_status new_in_c(td_stream *stream, const tdi_items *items, bool has_dipoles,
                          td_array **out)
{
    for (int32_t corner = 0; items->are_triangles && corner < 3 * items->count; corner++) {
        if (tdi_corner_index(items, corner) < 0) {
            return refuse_corner(stream, items, corner);
        }
    }
    tdi_tree_plan *plan = NULL;
    TDI_TRY(tdi_tree_plan_new(stream, items, &plan));
    tdi_tree header;
    const int64_t bytes = layout_in_c(plan, items, has_dipoles, &header);
    const td_status status = tdi_array_new_on(stream, TD_U8, 1, &bytes, out);
    if (status == TD_OK) {
        tdi_tree *tree = (tdi_tree *)(*out)->data;
        *tree = header;
        tdi_tree_plan_write(plan, tree);
        tdi_refit_on_cpu(tree, items);
    }
    tdi_tree_plan_free(plan);
    return status;
}

td_status tdi_tree_new(td_stream *stream, tdi_tree_source source, bool has_dipoles, td_array **out)
{
    stream = stream != NULL ? stream : td_default_stream(source.points->device);
    tdi_items items;
    TDI_TRY(read_source(source, stream, &items));
    TDI_TRY(tdi_refuse_in_capture(items.are_triangles ? "making a Mesh" : "making a Bvh",
                                  stream->device));
    TDI_TRY(visit(source, NULL, stream, tdi_array_begin));
    td_array *tree = NULL;
    td_status status =
        TDI_SPAN(TDI_SPAN_GEOMETRY, items.are_triangles ? "Mesh" : "Bvh", stream, TDI_UNKNOWN_BYTES,
                 (tdi_runs_cuda(stream->device) ? new_in_cuda : new_in_c)(stream, &items,
                                                                          has_dipoles, &tree));
    if (status == TD_OK) {
        status = visit(source, tree, stream, tdi_array_end);
    }
    return tdi_array_deliver(status, tree, out);
}

static td_status update_in_c(void *context)
{
    const update *self = context;
    if (self->rebuilds) {
        tdi_tree_plan *plan = NULL;
        TDI_TRY(tdi_tree_plan_new(self->stream, &self->items, &plan));
        tdi_tree_plan_write(plan, self->tree);
        tdi_tree_plan_free(plan);
    }
    tdi_refit_on_cpu(self->tree, &self->items);
    return TD_OK;
}

static td_status queue(td_stream *stream, update *self)
{
    if (!tdi_runs_cuda(stream->device)) {
        return tdi_is_capturing(stream)
                   ? tdi_capture_call_with(stream, update_in_c, self, sizeof *self)
                   : update_in_c(self);
    }
    if (!self->rebuilds) {
        return tdi_lbvh_refit(stream, self->tree, &self->items);
    }
    tdi_tree header;
    tdi_lbvh_layout(&self->items, false, &header);
    return tdi_lbvh_build(stream, self->tree, &header, &self->items);
}

static td_status run_update(td_stream *stream, tdi_tree_source source, td_array *tree,
                            bool rebuilds)
{
    stream = stream != NULL ? stream : td_default_stream(tree->device);
    update self = {.tree = (tdi_tree *)tree->data,
                   .stream = td_default_stream(stream->device),
                   .rebuilds = rebuilds};
    TDI_TRY(read_source(source, stream, &self.items));
    TDI_TRY(visit(source, tree, stream, tdi_array_begin));
    static const char *const names[2][2] = {{"Bvh.refit", "Bvh.rebuild"},
                                            {"Mesh.refit", "Mesh.rebuild"}};
    TDI_TRY(TDI_SPAN(TDI_SPAN_GEOMETRY, names[self.items.are_triangles][rebuilds], stream,
                     TDI_UNKNOWN_BYTES, queue(stream, &self)));
    return visit(source, tree, stream, tdi_array_end);
}

td_status tdi_tree_refit(td_stream *stream, tdi_tree_source source, td_array *tree)
{
    return run_update(stream, source, tree, false);
}

td_status tdi_tree_rebuild(td_stream *stream, tdi_tree_source source, td_array *tree)
{
    return run_update(stream, source, tree, true);
}
