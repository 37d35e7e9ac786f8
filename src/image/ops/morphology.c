#include "image/plan/lower.h"

#include <inttypes.h>

static const tdi_enum types = {"MorphologyType",
                               (const tdi_choice[]){{"ERODE", TD_MORPHOLOGY_ERODE},
                                                    {"DILATE", TD_MORPHOLOGY_DILATE},
                                                    {"OPEN", TD_MORPHOLOGY_OPEN},
                                                    {"CLOSE", TD_MORPHOLOGY_CLOSE},
                                                    {NULL, 0}}};

#define PAIR(python_name, field, most, extra_flags, text)                                          \
    {.name = (python_name),                                                                        \
     .doc = (text),                                                                                \
     .type = TDI_PARAM_INT,                                                                        \
     .flags = TDI_PER_IMAGE | TDI_SYNONYM | (extra_flags),                                         \
     .offset = offsetof(td_morphology_opts, field),                                                \
     .length = 2,                                                                                  \
     .low = -1,                                                                                    \
     .high = (most),                                                                               \
     .fallback = -1}

static const tdi_param params[] = {
    {.name = "morphologyType",
     .doc = "OPEN erodes and then dilates; CLOSE dilates and then erodes.",
     .type = TDI_PARAM_ENUM,
     .offset = offsetof(td_morphology_opts, type),
     .choices = &types},
    PAIR("maskSize", mask_size, TDI_MAX_EXTREME_SIZE, 0,
         "The rectangle's (width, height). -1 means 3."),
    PAIR("anchor", anchor, TDI_MAX_EXTREME_SIZE - 1, TDI_OPTIONAL,
         "The (x, y) of the rectangle that lies on the pixel. -1 means size // 2."),
    PAIR("masks", mask_size, TDI_MAX_EXTREME_SIZE, TDI_KEYWORD_ONLY,
         "CV-CUDA's name for maskSize in a ragged batch."),
    PAIR("anchors", anchor, TDI_MAX_EXTREME_SIZE - 1, TDI_KEYWORD_ONLY | TDI_OPTIONAL,
         "CV-CUDA's name for anchor in a ragged batch."),
    {.name = "workspace",
     .doc = "Accepted for CV-CUDA's sake, and not needed.",
     .type = TDI_PARAM_IMAGE,
     .flags = TDI_UNUSED | TDI_KEYWORD_ONLY},
    TDI_INTS(td_morphology_opts, iteration, 1, 0, INT32_MAX,
             "How often to erode and to dilate; 0 copies. As in OpenCV, the repeats are one larger "
             "rectangle, so OPEN does all its erosions first.",
             .flags = TDI_PER_IMAGE | TDI_OPTIONAL | TDI_KEYWORD_ONLY, .fallback = 1),
    TDI_ENUM(td_morphology_opts, border, tdi_borders,
             "What lies beyond the edge. CONSTANT leaves it out.",
             .flags = TDI_OPTIONAL | TDI_KEYWORD_ONLY),
    {0},
};

/* Reaching further than this past a pixel finds nothing new. Short reaches are kept, so that a tiny
 * image needs no kernel of its own. */
static int64_t useful_reach(int64_t reach, int32_t extent, td_border border)
{
    const bool mirrors = border == TD_BORDER_REFLECT || border == TD_BORDER_REFLECT101;
    const int64_t most = tdi_max(mirrors ? 2 * extent : extent, 16);
    return reach < most ? reach : most;
}

/* The rectangle of all the iterations together, along one axis. */
static td_status fold_axis(const td_morphology_opts *opts, int axis, int32_t extent, int32_t *size,
                           int32_t *anchor)
{
    const int64_t mask = opts->mask_size[axis] < 0 ? 3 : opts->mask_size[axis];
    const int64_t origin = opts->anchor[axis] < 0 ? mask / 2 : opts->anchor[axis];
    if (mask == 0) {
        return tdi_fail(TD_INVALID, "maskSize must be positive or -1, got 0");
    }
    if (origin >= mask) {
        return tdi_fail(TD_INVALID,
                        "anchor must be inside the mask or -1, got %" PRId64
                        " for a maskSize of %" PRId64,
                        origin, mask);
    }
    const int64_t before = useful_reach(origin * opts->iteration, extent, opts->border);
    const int64_t after = useful_reach((mask - 1 - origin) * opts->iteration, extent, opts->border);
    if (before + 1 + after > TDI_MAX_EXTREME_SIZE) {
        return tdi_fail(TD_INVALID,
                        "iteration %d makes a maskSize of %" PRId64 " span %" PRId64
                        " pixels, and the most is %d",
                        opts->iteration, mask, (mask - 1) * opts->iteration + 1,
                        TDI_MAX_EXTREME_SIZE);
    }
    *size = (int32_t)(before + 1 + after);
    *anchor = (int32_t)before;
    return TD_OK;
}

static td_status lower(tdi_lowering *image, const void *options)
{
    const td_morphology_opts *opts = options;
    int32_t size[2] = {0};
    int32_t anchor[2] = {0};
    TDI_TRY(fold_axis(opts, 0, image->width, &size[0], &anchor[0]));
    TDI_TRY(fold_axis(opts, 1, image->height, &size[1], &anchor[1]));
    const bool erodes_first = opts->type == TD_MORPHOLOGY_ERODE || opts->type == TD_MORPHOLOGY_OPEN;
    const tdi_heavy_kind first = erodes_first ? TDI_HEAVY_ERODE : TDI_HEAVY_DILATE;
    const tdi_heavy_kind second = erodes_first ? TDI_HEAVY_DILATE : TDI_HEAVY_ERODE;
    TDI_TRY(tdi_add_rank(image, first, size, anchor, opts->border));
    const bool is_pair = opts->type == TD_MORPHOLOGY_OPEN || opts->type == TD_MORPHOLOGY_CLOSE;
    return is_pair ? tdi_add_rank(image, second, size, anchor, opts->border) : TD_OK;
}

const tdi_op tdi_op_morphology = {
    .name = "morphology",
    .doc = "Erodes, dilates, opens or closes each channel with a rectangle.",
    .promise = "cv2.morphologyEx: exact, in the types that it lacks too. -0 ranks below 0, and a "
               "NaN beyond the infinity of its sign.",
    .params = params,
    .opts_size = sizeof(td_morphology_opts),
    .dtypes = TDI_FILTER_DTYPES,
    .lower = lower,
};

td_status td_morphology(td_stream *stream, td_array **dst, const td_array *src,
                        const td_morphology_opts *opts)
{
    return tdi_apply(&tdi_op_morphology, stream, dst, src, opts);
}
