#include "image/plan/draw.h"

static const tdi_enum box_lists = {"BlurBoxesI", (const tdi_choice[]){{NULL, 0}}};

static const tdi_param params[] = {
    TDI_PARAM(TDI_PARAM_RECORDS, td_boxblur_opts, bboxes, "A list of BlurBoxI for each image.",
              .length = sizeof(td_blur_box), .choices = &box_lists),
    {0},
};

static td_status add_boxes(tdi_sketch *sketch, const void *options)
{
    const td_boxblur_opts *opts = options;
    for (int64_t i = 0; i < opts->bbox_count; i++) {
        const td_blur_box *box = &opts->bboxes[i];
        tdi_rect extent = {0};
        TDI_TRY(tdi_sketch_extent(sketch, "a box", box->image, &extent));
        const tdi_rect edges = tdi_box_edges(box->box, extent);
        if (edges.right - edges.left >= 2 && edges.bottom - edges.top >= 2 &&
            box->kernel_size >= 1) {
            const tdi_mark mark = {.bounds = edges,
                                   .kind = TDI_MARK_BLUR,
                                   .image = box->image,
                                   .as.radius = box->kernel_size / 2};
            TDI_TRY(tdi_add_mark(sketch, mark));
        }
    }
    return TD_OK;
}

static td_status apply(td_stream *stream, td_array **dst, const td_array *src, const void *options)
{
    return tdi_draw(&tdi_op_boxblur, add_boxes, stream, dst, src, options);
}

const tdi_op tdi_op_boxblur = {
    .name = "boxblur",
    .doc =
        "Hides what is in some boxes; averageblur is the box filter. Each box is sampled from src "
        "on a grid of 32x32, which is mean-filtered and enlarged over all but the box's last row "
        "and column. Later boxes cover earlier ones, and a fourth channel becomes 255. As in "
        "CV-CUDA, a box's corner is first moved into the image, and one under 3 pixels a side or "
        "with a kernelSize under 1 is skipped. With dst as src, only the boxes' pixels are "
        "touched.",
    .promise = "A NumPy model of that rule, in which means round down: exact.",
    .params = params,
    .opts_size = sizeof(td_boxblur_opts),
    .dtypes = TDI_DTYPE(TD_U8),
    .apply = apply,
};

td_status td_boxblur(td_stream *stream, td_array **dst, const td_array *src,
                     const td_boxblur_opts *opts)
{
    return tdi_apply(&tdi_op_boxblur, stream, dst, src, opts);
}
