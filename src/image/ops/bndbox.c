#include "image/plan/draw.h"

static const tdi_enum box_lists = {"BndBoxesI", (const tdi_choice[]){{NULL, 0}}};

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_RECORDS, td_bndbox_opts, bboxes, "A list of BndBoxI for each image.",
              .length = sizeof(td_bounding_box), .choices = &box_lists),
    {0},
};

/* The pixels that lie more than `inset` inside the edges; with a negative one, outside them too. */
static tdi_rect inside(tdi_rect edges, int32_t inset)
{
    return (tdi_rect){edges.left + inset + 1, edges.top + inset + 1, edges.right - inset,
                      edges.bottom - inset};
}

static td_status add_color(tdi_sketch *sketch, int64_t image, tdi_rect bounds, tdi_rect hole,
                           const uint8_t color[4])
{
    tdi_mark mark = {bounds, hole, TDI_MARK_BLEND, .channel_mask = 0xF, .image = image};
    memcpy(mark.as.color, color, sizeof mark.as.color);
    if (color[3] == UINT8_MAX) {
        mark.kind = TDI_MARK_SET;
        for (int c = 0; c < 4; c++) {
            mark.as.values[c] = color[c];
        }
    }
    return color[3] > 0 ? tdi_add_mark(sketch, mark) : TD_OK;
}

static td_status add_box(tdi_sketch *sketch, const td_bounding_box *box)
{
    tdi_rect extent = {0};
    TDI_TRY(tdi_sketch_extent(sketch, "a box", box->image, &extent));
    const tdi_rect edges = tdi_box_edges(box->box, extent);
    if (tdi_rect_is_empty(edges) || box->border_color[3] == 0) {
        return TD_OK;
    }
    TDI_TRY(add_color(sketch, box->image, inside(edges, 0), (tdi_rect){0},
                      box->thickness < 0 ? box->border_color : box->fill_color));
    if (box->thickness <= 0) {
        return TD_OK;
    }
    const int32_t thickness = tdi_min(box->thickness, 2 * TD_MAX_IMAGE_SIDE);
    return add_color(sketch, box->image,
                     tdi_rect_within(inside(edges, -((thickness + 1) / 2)), extent),
                     inside(edges, thickness / 2), box->border_color);
}

static td_status add_boxes(tdi_sketch *sketch, const void *options)
{
    const td_bndbox_opts *opts = options;
    for (int64_t i = 0; i < opts->bbox_count; i++) {
        TDI_TRY(add_box(sketch, &opts->bboxes[i]));
    }
    return TD_OK;
}

static td_status apply(td_stream *stream, td_array **dst, const td_array *src, const void *options)
{
    return tdi_draw(&tdi_op_bndbox, add_boxes, stream, dst, src, options);
}

const tdi_op tdi_op_bndbox = {
    .name = "bndbox",
    .doc =
        "Draws boxes in their order, each a fill and then an outline, blended by their alpha. As "
        "in CV-CUDA, a box's corner is first moved into the image. The fill lies strictly inside "
        "the box's edge pixels, and the outline within half the thickness of them. A box that is "
        "one pixel wide or high, or whose border has alpha 0, draws nothing. With dst as src, "
        "only the boxes' pixels are touched.",
    .promise = "A NumPy model of that rule, in which blends round to nearest and a fourth channel "
               "is an alpha: exact.",
    .params = params,
    .opts_size = sizeof(td_bndbox_opts),
    .dtypes = TDI_DTYPE(TD_U8),
    .apply = apply,
};

td_status td_bndbox(td_stream *stream, td_array **dst, const td_array *src,
                    const td_bndbox_opts *opts)
{
    return tdi_apply(&tdi_op_bndbox, stream, dst, src, opts);
}
